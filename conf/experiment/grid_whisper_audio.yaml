# @package _global_
defaults:
  - grid_whisper_av

model:
  video: null
