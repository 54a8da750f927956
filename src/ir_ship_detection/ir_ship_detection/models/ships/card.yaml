version: 1
task: ships
classes: [ship]
input:
  multiple_px: 32
  usual_shape: [512, 640]
enhancement: {stretch: true, percentile: 1.0, headroom: 0.15, min_span_counts: 24.0, min_span_noise: 16.0, time_constant_s: 1.0,
  gamma: 1.0}
threshold: 0.47
weak_threshold: 0.3
nms_iou: 0.3
network:
  backbone_blocks: 10
  block: separable
  strides: [4, 8, 16]
  widths: [32, 48, 64]
  anchors_px:
  - - [12.0, 6.0]
  - - [42.0, 21.0]
  - - [150.0, 75.0]
  reach_cells: 3.0
  size_power: 3
onnx_sha256: 1355f8be72c0fc3f645edae1c73c0d45e16e69588f4dc5a2f1a4c71029b760da
training:
  base: imagenet
  loss: peaks
  steps: 37000
  batch: 16
  optimiser: adamw
  learning_rate: 0.0025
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
  simulator (validation): {frames: 600, objects: 2461, found: 0.806, false_per_frame: 0.518}
  thermal/mardct (test): {frames: 175, objects: 237, found: 0.992, false_per_frame: 0.257}
  thermal/ships (test): {frames: 30, objects: 41, found: 0.756, false_per_frame: 0.367}
  thermal/surf (test): {frames: 172, objects: 0, found: null, false_per_frame: 0.012}
licences: {weights: Apache-2.0. See `data` for the terms of the images that they learned from., backbone: 'timm/mobilenetv3_small_100.lamb_in1k:
    Apache-2.0, pretrained on ImageNet-1k'}
