# One confirmed track in one frame.

uint8 DETECTED=0   # the detector saw it in this frame
uint8 FOLLOWED=1   # CSRT found the target where the detector did not
uint8 PREDICTED=2  # nothing saw it: this is where the motion model expects it

uint64 id  # below 2^53, and never given out again, not even after a restart
string class_id
float64 score  # of the last detection
uint8 origin

# The box, in pixels of the camera's frame.
float64 x1
float64 y1
float64 x2
float64 y2

# Pixels a second, with the camera's own motion taken out.
float64 velocity_x
float64 velocity_y

float64 age_s         # since the first detection
float64 undetected_s  # since the last detection
