# A camera's track, and the target that it shows.

string camera
uint64 track_id
uint64[] target_ids  # several while its identity is open
