# @package _global_
defaults:
  - /base/whisper_training
  - /base/lrs_tuning
  - override /model: whisper

model:
  audio:
    pretrained: openai/whisper-small
  fused_layers: 2
