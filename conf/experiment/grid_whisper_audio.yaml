# @package _global_
defaults:
  - grid_whisper_av

model:
  video: null

trainer:
  epochs: 13 # the twin's 6 with sound, and as many more as the time of its lips alone buys
