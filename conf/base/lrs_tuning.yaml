# @package _global_
# Around a pretrained model: the field's usual eyes, and its encoder tuned once those have settled.
defaults:
  - lrs_training

model:
  video:
    front_end: resnet18
    size: 88
    zoom: 0.9167 # the central 88 of 96 pixels
    channels: []
    layers: 6
  width: 256
  feedforward: 1024
  kernel: 15
  dropout: 0.1

trainer:
  epochs: 24
  accumulate: 4
  length_curriculum: [4, 4, 6, 8]
  validations: 20
  average: 3
  frozen_until: {audio_encoder: 0.2}
  rate_factors: {audio_encoder: 0.03}
