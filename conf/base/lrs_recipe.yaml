# @package _global_
# What recipe=lrs2 and recipe=lrs3 share: all but the corpus.
systems:
  - lrs_paper_av
  - lrs_paper_audio
  - lrs_conformer_av
  - lrs_conformer_audio
  - lrs_wav2vec2_av
  - lrs_wav2vec2_audio
  - lrs_whisper_av
  - lrs_whisper_audio
families: [lrs_paper, lrs_conformer, lrs_wav2vec2, lrs_whisper]
noise:
  snr_db: [clean, 10, 5, 0, -5, -10]
video: [intact, absent]
clips: 0 # the corpus may not be passed on, and reports are
language_model:
  train: true
rehearsal: [trainer.epochs=2]

costs:
  # Speeds are seconds of speech trained on in a second, on one H100.
  assumed_speed: 500 # a round figure, for the systems whose speed is null because it was not measured
  systems:
    lrs_paper_av: {million_parameters: 10, speed: 1120}
    lrs_paper_audio: {million_parameters: 7, speed: null}
    lrs_conformer_av: {million_parameters: 51, speed: 435}
    lrs_conformer_audio: {million_parameters: 31, speed: 690}
    lrs_wav2vec2_av: {million_parameters: 117, speed: 380}
    lrs_wav2vec2_audio: {million_parameters: 94, speed: null}
    lrs_whisper_av: {million_parameters: 292, speed: null}
    lrs_whisper_audio: {million_parameters: 245, speed: null}
