# One physical crack.

uint64 id            # the same as its track's, also when the camera comes back to it
uint64[] former_ids  # of findings that proved to be parts of this one
float64 confidence
uint32 sightings     # key frames in which it was detected

# Pixels are those of the frame that shows it best. Millimetres are NaN without a scale.
float64 length_px
float64 width_px
float64 length_mm
float64 width_mm

# Its box in that frame.
float64 x1
float64 y1
float64 x2
float64 y2

# Stamps of frames, in seconds.
float64 best_stamp_s
float64 first_stamp_s
float64 last_stamp_s
