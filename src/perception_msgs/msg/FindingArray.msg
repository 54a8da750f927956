# Every crack of the survey so far, in view or not.

std_msgs/Header header  # the last key frame's

Finding[] findings
