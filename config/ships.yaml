# A parameter file to copy, with the settings that are changed most, at their defaults. docs/nodes.md lists them all.
#   keelwatch run ships --config my.yaml
#   keelwatch track night.mp4 --out tracks.jsonl --config my.yaml
#   ros2 launch keelwatch ships.launch.py config:=my.yaml
/**/camera:
  ros__parameters:
    source: ""  # a video, an image folder, a bag, rtsp://user@host/path or /dev/video0; empty takes image_raw

/**/ship_detector:
  ros__parameters:
    backend: openvino  # or onnxruntime
    threads: 0

/**/tracker:
  ros__parameters:
    confirm_hits: 3
    proof_s: 5.0
    coast_s: 0.5
    memory_s: 2.0
    csrt: recovery  # or always, or never

# For all nodes. Keep this section last, or the ones above would win over -p on the command line.
/**:
  ros__parameters:
    ignore: [""]  # polygons in pixels, such as ["250,512 320,380 390,512", "0,0 180,24"]; two corners make a rectangle
