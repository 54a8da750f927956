# The recipe of the shipped `ships-paper` model: make model MODEL=ships-paper
# The network, loss and gamma are the paper's. Small views and AdamW let it train on a CPU.
version: 1
base: imagenet
size: paper
loss: yolov5
enhancement: {stretch: false, gamma: 4}
nms_iou: 0.6
steps: 5000
learning_rate: 0.002
fast: true
save_every: 250
