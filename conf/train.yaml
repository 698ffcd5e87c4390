defaults:
  - model: small
  - fusion: time_biased
  - noise: train
  - trainer: default
  - _self_
  - experiment: ???
  - base/hydra

store: ???
out: ???
seed: 0
limit: null # rehearse on this many clips
overwrite: false

start_from:
  run: null # a trained model to copy weights from
  parts: null # such as [lip_front_end, video_encoder]; null for all that the two share

tokenizer:
  kind: characters # or subwords
  size: 500 # the most subwords to learn
  closes_words: false # a separator after the last word too, which tells a live model's words are over

# Zero turns any of these off.
augment:
  speed: 0.1 # from this much slower to this much faster
  trim_to_s: null # cut silence at the ends down to about this long; null keeps it all
  joined: 0.0 # the share of batches whose utterances come in pairs, with a pause between
  time_masks_per_s: 1.0 # SpecAugment
  time_mask_s: 0.1
  band_masks: 2
  band_mask_share: 0.15
  crop_shift: 0.1 # the most that each side of a mouth crop is cut by
  flip: 0.5
  frame_mask_s: 0.0 # the longest stretch in which the face is lost
  video_shift_s: 0.2 # the most that the video is early or late
  # Shares of utterances with one stream spoilt, so that a model can do without either.
  video_absent: 0.15
  video_frozen: 0.04
  video_swapped: 0.12
  audio_absent: 0.1
  whole_window: 0.0 # Whisper only: the share of steps padded to its 30 s, which is slow

loss:
  ctc: 0.7
  attention: 0.3
  audio_ctc: 0.4 # CTC on each encoder alone
  lip_ctc: 0.3
  gate: 0.3 # teaches the gate which video was spoilt
  action_units: 10.0
  label_smoothing: 0.1
  silence_penalty: 4.0 # per frame, for a letter where the clean sound is silent
  blank_penalty: 0.0 # per frame, for a blank where it is not
  timestamps: 0.5 # Whisper only: the share of utterances that it writes with timestamp tokens
