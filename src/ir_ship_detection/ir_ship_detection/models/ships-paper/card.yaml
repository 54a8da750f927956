version: 1
task: ships
classes: [ship]
input:
  multiple_px: 32
  usual_shape: [512, 640]
enhancement: {stretch: false, percentile: 1.0, headroom: 0.15, min_span_counts: 24.0, min_span_noise: 16.0, time_constant_s: 1.0,
  gamma: 4.0}
threshold: 0.35
weak_threshold: 0.2
nms_iou: 0.6
network:
  backbone_blocks: 11
  block: csp
  strides: [8, 16, 32]
  widths: [128, 256, 512]
  anchors_px:
  - - [10.0, 13.0]
    - [16.0, 30.0]
    - [33.0, 23.0]
  - - [30.0, 61.0]
    - [62.0, 45.0]
    - [59.0, 119.0]
  - - [116.0, 90.0]
    - [156.0, 198.0]
    - [373.0, 326.0]
  reach_cells: 1.0
  size_power: 2
onnx_sha256: 9138b5956ba8b17ea643fbd560349770105146b845011a60ff85b7e28615a87c
training:
  base: imagenet
  loss: yolov5
  steps: 5000
  batch: 16
  optimiser: adamw
  learning_rate: 0.002
  momentum: 0.9
  weight_decay: 0.03
  seed: 0
  fast: true
  crop: [256, 320]
data:
- {set: simulator, source: ir_ship_detection.simulator, licence: Apache-2.0}
- {set: thermal/surf (train), source: 'https://github.com/FJsRepo/InfML-HDD', labels: model-checked as free of ships, licence: 'MIT,
    (c) 2022 FuJian, (c) 2020 Lucas Tabelini Torres'}
- {set: visible/coral (train), source: 'https://github.com/tunai/hybrid-boat-detection', labels: 'Marques et al., University
    of Victoria (WACV 2021)', licence: none stated; citation requested}
- {set: visible/shore (train), source: 'https://github.com/HSU-ANT/shore_livecams', labels: 'Ahlers, Bhattacharya, Nowak
    and Zoelzer (SITIS 2023)', licence: none stated; citation requested}
- {set: visible/types (train), source: 'https://github.com/gopichand7202/ship_dataset2', labels: 'Roboflow Universe projects
    personsthermaldrone/ship2-sxpwi, some1/typesofships, convert-g59qi/yolov5-1kjvs and valenspace/boatdetectionyolov8',
  licence: 'CC BY 4.0, as the uploaders state'}
scores:
  found_at_iou: 0.1
  simulator (validation): {frames: 600, objects: 2461, found: 0.427, false_per_frame: 0.815}
  thermal/mardct (test): {frames: 175, objects: 237, found: 0.021, false_per_frame: 1.606}
  thermal/ships (test): {frames: 30, objects: 41, found: 0.463, false_per_frame: 0.2}
  thermal/surf (test): {frames: 172, objects: 0, found: null, false_per_frame: 0.023}
licences: {weights: Apache-2.0. See `data` for the terms of the images that they learned from., backbone: 'timm/mobilenetv3_small_100.lamb_in1k:
    Apache-2.0, pretrained on ImageNet-1k'}
