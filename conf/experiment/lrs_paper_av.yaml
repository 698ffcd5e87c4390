# @package _global_
# The AV Align Transformer, with its paper's losses and noise curriculum.
defaults:
  - /base/lrs_training
  - /base/paper_training
  - override /model: paper_transformer
  - override /fusion: global
