# @package _global_
defaults:
  - lrs_wav2vec2_av

model:
  video: null
