# A frame that arrived and could not be read.

std_msgs/Header header  # the frame's
string reason
