# @package _global_
# Tuning wav2vec2's upper layers gently, and all that is new at the full rate.
loss:
  ctc: 1.0
  attention: 0.0
  audio_ctc: 1.0 # here, CTC without the lip reader's vote

trainer:
  frozen_until: {audio_front_end: 1, audio_encoder: 1}
  rate_factors: {fused_encoder: 0.05, ctc_head: 0.3}
