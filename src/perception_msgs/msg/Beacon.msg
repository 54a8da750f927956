# An AIS distress beacon: always an alert, and never a target. A number that is unknown is NaN.

uint32 mmsi
float64 age_s
float64 lat
float64 lon
float64 range_m
float64 bearing_deg
