# @package _global_
defaults:
  - grid_wav2vec2_av

model:
  video: null

loss:
  audio_ctc: 0.0 # with no lip reader's vote, it would count CTC twice

trainer:
  epochs: 8.3 # the twin's 6.8 with sound, and as many more as the time of its lips alone buys
