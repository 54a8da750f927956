# The default profile, to copy and change. docs/nodes.md lists all the settings.
#   keelwatch inspect tank.mp4 --out survey --config my.yaml
#   keelwatch run cracks --config my.yaml
#   ros2 launch keelwatch cracks.launch.py config:=my.yaml
/**/inspection:
  ros__parameters:
    merge: outlines
    interval_s: 0.4
    travel: 0.12
    confirm_hits: 3
    # mm_per_px: 0.25

# For all nodes. Keep this section last, or the one above would win over -p on the command line.
/**:
  ros__parameters:
    ignore: [""]  # polygons in pixels, such as ["0,0 420,60"] for burned-in text; two corners make a rectangle
