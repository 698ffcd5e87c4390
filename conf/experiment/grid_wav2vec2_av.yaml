# @package _global_
defaults:
  - grid_av
  - /base/wav2vec2_training
  - override /model: wav2vec2

trainer:
  epochs: 30
  batch_s: 25
  lips_alone: 0.6
  weight_decay: 0.05
  validations: 2
  validation_snr_db: [-5]
