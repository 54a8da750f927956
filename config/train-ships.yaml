# The recipe of the shipped `ships` model: make model
version: 1
base: imagenet
size: slim
steps: 37000
learning_rate: 0.0025
fast: true
save_every: 250
