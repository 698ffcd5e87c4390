# @package _global_
defaults:
  - lrs_paper_av

model:
  video: null
