# All that is around the ship. An empty list is an empty sea only as far as the sensors are "ok".

std_msgs/Header header  # the moment for which all of it holds
SensorState[] sensors

# Own ship. A number that is unknown is NaN.
float64 lat
float64 lon
float64 sog_kn
float64 cog_deg
float64 heading_deg

Target[] targets
Sighting[] sightings
Station[] stations
