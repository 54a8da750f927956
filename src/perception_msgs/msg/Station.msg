# What sends AIS and is no vessel. A number that is unknown is NaN.

string kind  # "distress" (a beacon, and always an alert), "aid" (to navigation), "base" or "aircraft"
uint32 mmsi
string name
float64 age_s
float64 lat
float64 lon
float64 range_m
float64 bearing_deg
