# The paper's RetinaNet: keelwatch train DATA --recipe config/train-cracks-paper.yaml --out my_model
# Its best weights were those after three passes of 25,327 batches, which needs a GPU.
version: 1
task: cracks
base: imagenet
architecture:
  backbone: resnet50.a1_in1k
  channels: 256
  head_convs: 4
  strides: [8, 16, 32, 64, 128]  # for anchor sizes of 32 to 512
  ratios: [0.25, 0.556, 1.0, 1.797, 4.0]
  scales: [0.4, 0.521, 0.679, 0.908, 1.184]
  sides_px: [800, 1333]
nms_iou: 0.5
crop: [800, 800]
batch: 2
steps: 75981
learning_rate: 0.0001
fast: true
save_every: 250
