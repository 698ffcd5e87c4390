# @package _global_
defaults:
  - grid_av
  - /base/wav2vec2_training
  - override /model: wav2vec2

augment:
  video_shift_s: 0.08

trainer:
  epochs: 26
  batch_s: 25
  lips_alone: 0.74
  weight_decay: 0.05
  validations: 2
  validation_snr_db: [-5]
