# @package _global_
# Tuning Whisper's decoder gently, and all that is new at the full rate.
augment:
  whole_window: 0.05

loss:
  ctc: 0.3
  attention: 1.0
  audio_ctc: 0.0
  label_smoothing: 0.0

trainer:
  frozen_until: {audio_front_end: 1, audio_encoder: 1}
  rate_factors: {whisper_decoder: 0.03}
