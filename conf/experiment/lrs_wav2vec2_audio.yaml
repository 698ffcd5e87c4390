# @package _global_
defaults:
  - lrs_wav2vec2_av

model:
  video: null

loss:
  audio_ctc: 0.0 # with no lip reader's vote, it would count CTC twice
