# The paper's profile: the detector and CSRT on every frame, and cracks merged by their boxes.
#   keelwatch inspect tank.mp4 --out survey --config config/cracks-paper.yaml
# For the paper's network too, train one with train-cracks-paper.yaml and pass it as --model.
/**/inspection:
  ros__parameters:
    merge: boxes
    interval_s: 0.0
    min_iou: 0.3
    max_iou: 0.8
    max_age: 3
