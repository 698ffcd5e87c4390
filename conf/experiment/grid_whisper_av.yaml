# @package _global_
defaults:
  - grid_av
  - /base/whisper_training
  - override /model: whisper

trainer:
  epochs: 24
  batch_s: 25
  lips_alone: 0.75
  weight_decay: 0.05
  validations: 2
  validation_snr_db: [-5]
