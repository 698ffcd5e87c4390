# @package _global_
# grid_av for live use. With the smoothing of the crops, it looks at most 320 ms ahead.
defaults:
  - grid_av
  - override /fusion: windowed

model:
  streaming:
    history_s: 1.0
    audio_ahead: 6 # frames
    fused_ahead: 2

tokenizer:
  closes_words: true

augment:
  joined: 0.4
  video_shift_s: 0.12 # video that is later than this has used up its look-ahead
