# The recipe of the shipped `cracks` model: make model MODEL=cracks
version: 1
task: cracks
base: imagenet
steps: 30000
learning_rate: 0.0012
weight_decay: 0.05
fast: true
save_every: 250
