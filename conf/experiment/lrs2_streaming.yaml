# @package _global_
# lrs2_av for live use. With the smoothing of the crops, it looks at most 320 ms ahead.
defaults:
  - lrs2_av
  - override /fusion: windowed

model:
  frame_ms: 30 # a frame for each character of fast speech
  streaming:
    history_s: 2.0
    audio_ahead: 6 # frames
    fused_ahead: 2

# A subword cannot tell that its word is over; a separator can.
tokenizer:
  kind: characters
  closes_words: true

augment:
  joined: 0.25
  video_shift_s: 0.12
