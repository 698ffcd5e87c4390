# @package _global_
defaults:
  - /base/wav2vec2_training
  - /base/lrs_tuning
  - override /model: wav2vec2

model:
  fused_layers: 6
