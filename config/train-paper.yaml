# The paper's network and recipe: keelwatch train DATA --recipe config/train-paper.yaml --out my_model
# The paper gives neither a batch size nor a length. This is 300 passes over its 1,150 frames, which needs a GPU.
version: 1
base: imagenet
size: paper
loss: yolov5
enhancement: {stretch: false, gamma: 4}
nms_iou: 0.6
crop: [640, 640]
optimiser: sgd
learning_rate: 0.01
momentum: 0.937
weight_decay: 0.0005
batch: 16
steps: 21500
fast: true
save_every: 250
