# @package _global_
defaults:
  - lrs_conformer_av

model:
  video: null
