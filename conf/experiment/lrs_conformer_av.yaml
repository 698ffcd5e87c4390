# @package _global_
defaults:
  - /base/lrs_training
  - override /model: large
