version: 1
task: cracks
notes: 'No real set of cracks in ship tanks was available, so this model has never seen a crack in a ship. It learned from
  cracked welds, concrete, aircraft skin and simulated steel. To fine-tune it on your own tanks, outline the cracks in some
  hundred frames with LabelMe, add crack-free frames, and run: keelwatch train FRAMES --model cracks --out my_model'
classes: [crack]
input:
  multiple_px: 32
  usual_shape: [736, 1280]
enhancement: {colour: true, stretch: false, percentile: 1.0, headroom: 0.15, min_span_counts: 24.0, min_span_noise: 16.0,
  time_constant_s: 1.0, gamma: 1.0}
threshold: 0.51
weak_threshold: 0.27
nms_iou: 0.3
network:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  channels: 64
  head_convs: 2
  strides: [16, 32, 64]
  ratios: [0.12, 0.35, 1.0, 2.85, 8.3]
  scales: [0.5, 0.8, 1.25]
  sides_px: null
onnx_sha256: f4be7531299b3e70ef08eb04092f557bd7d74089b8344be13c818b1370d46107
training:
  base: imagenet
  steps: 30000
  batch: 16
  optimiser: adamw
  learning_rate: 0.0012
  momentum: 0.9
  weight_decay: 0.05
  seed: 0
  fast: true
  crop: [320, 320]
data:
- {set: simulator, source: crack_tracking.simulator, licence: Apache-2.0}
- {set: cracks/welds (train), source: 'https://github.com/SegBin-ai/VortexLens', labels: the authors of Roboflow's welding-2bplp/weld-quality-inspection-rei9l,
  licence: CC BY 4.0}
- {set: cracks/concrete (train), source: 'https://github.com/Orchid7csy/Road_fixer_SWS3009', labels: the authors of crack-seg
    (Roboflow's university-bswxt/crack-bphdr), licence: none stated for the images; the set's data.yaml has an AGPL-3.0
    header}
- {set: cracks/aircraft (train), source: 'https://github.com/cparyoto/Aircraft-Skin-Defect-Detection-YOLOv9-Vs.-RT-DETR',
  labels: the authors of Roboflow's innovation-hangar/innovation-hangar-v2, licence: CC BY 4.0; the repository is GPL-3.0}
- {set: 'cracks/clean, tanks (train)', source: 'https://github.com/ntnu-arl/ballast_water_tank_dataset', labels: model-labelled
    crack-free, licence: none stated}
- {set: 'cracks/clean, hull (train)', source: 'https://github.com/Scream-Prox/Hull-inspection-system', labels: model-labelled
    crack-free, licence: Apache-2.0}
scores:
  found_at_iou: 0.3
  welds and concrete (val): {frames: 96, objects: 95, found: 0.684, false_per_frame: 0.219}
  cracks/welds (test): {frames: 72, objects: 31, found: 0.548, false_per_frame: 0.097}
  cracks/concrete (test): {frames: 120, objects: 145, found: 0.793, false_per_frame: 0.108}
  cracks/aircraft (test): {frames: 31, objects: 31, found: 0.387, false_per_frame: 0.484}
  cracks/steel (test): {frames: 2, objects: 2, found: 0.5, false_per_frame: 2.0}
  cracks/clean (test): {frames: 25, objects: 0, found: null, false_per_frame: 0.08}
licences: {weights: Apache-2.0. See `data` for the terms of the images that they learned from., backbone: see timm/mobilenetv4_conv_small.e2400_r224_in1k}
