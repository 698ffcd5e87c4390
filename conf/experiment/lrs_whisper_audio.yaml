# @package _global_
defaults:
  - lrs_whisper_av

model:
  video: null
