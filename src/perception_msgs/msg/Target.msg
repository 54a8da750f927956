# One vessel or boat, whichever sensors have it. A number that is unknown is NaN.

uint64 id         # below 2^53, and never given out again, not even after a restart
uint32 mmsi       # 0 without AIS
string name       # empty until AIS gives it
string[] sources  # the names of the sensors that have it
string[] alerts   # "no_ais", "cpa", "steady_bearing"
bool degraded     # own position or heading is missing or old

float64[16] covariance  # 4x4, of east, north and their rates, in metres and seconds
float64 age_s           # since the last report that placed it

float64 lat
float64 lon
float64 sog_kn
float64 cog_deg

# From own ship's GNSS antenna. Bearings are true.
float64 range_m
float64 range_sigma_m
float64 bearing_deg
float64 bearing_sigma_deg
float64 bearing_rate_deg_s
float64 cpa_m
float64 tcpa_s  # negative once the closest approach is past

float64 length_m
float64 beam_m
