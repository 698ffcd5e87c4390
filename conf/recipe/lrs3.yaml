# @package _global_
defaults:
  - /base/lrs_recipe
  - override /corpus: lrs3
