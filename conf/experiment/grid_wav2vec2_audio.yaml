# @package _global_
defaults:
  - grid_wav2vec2_av

model:
  video: null
