# @package _global_
defaults:
  - grid_wav2vec2_av

model:
  video: null

trainer:
  epochs: 8.3 # the twin's 6.8 with sound, and as many more as the time of its lips alone buys
