# A parameter file to copy and fill in. docs/nodes.md lists all settings, and ships.yaml has the camera's and tracker's.
#   keelwatch run vessel --config my.yaml
#   keelwatch fuse voyage --out targets.jsonl --config my.yaml
#   ros2 launch keelwatch vessel.launch.py config:=my.yaml
/**/nmea:
  ros__parameters:
    nmea: ""  # such as "udp://:10110, /dev/ttyUSB0@38400"; empty takes the nmea topic

/**/fusion:
  ros__parameters:
    cpa_m: 500.0
    tcpa_s: 720.0
    nmea_out: ""  # a plotter, such as udp://192.168.1.20:10110
    camera:
      latency_s: 0.0
      # yaw_deg: 0.0    # for a fixed camera; without it, TF gives the pose
      # fov_deg: 50.0   # where no driver publishes camera_info
      # height_m: 8.0   # for ranges from the waterline
    # cameras:          # more cameras, each a ship graph in the namespace of its name
    #   stern: {yaw_deg: 180.0, fov_deg: 50.0, forward_m: -20.0}
