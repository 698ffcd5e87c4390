# @package _global_
defaults:
  - grid_wav2vec2_av

model:
  video: null

trainer:
  epochs: 3.7 # the twin's 2.6 with sound, and as many more as the time of its lips alone buys
