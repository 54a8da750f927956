string name
string state   # "ok", "stale" (it has gone silent), "fault", or "absent" (never heard, and not asked for)
float64 age_s  # since it was last heard, or NaN
string fault   # what is wrong, in words
