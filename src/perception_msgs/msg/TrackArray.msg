# The confirmed tracks of one frame.

std_msgs/Header header  # the frame's

bool usable   # false: the camera showed nothing to judge by, so an empty list is not an empty sea
string fault  # "flat", "frozen", or why the frame was unreadable; empty if usable

Track[] tracks
