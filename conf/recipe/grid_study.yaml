# @package _global_
# Every offline GRID system that starts from nothing,
# and those that see also without the Action Unit loss.
defaults:
  - override /corpus: grid

systems:
  - grid_audio
  - grid_audio_large
  - grid_video
  - grid_video+no_au
  - grid_concat
  - grid_concat+no_au
  - grid_global
  - grid_global+no_au
  - grid_av
  - grid_av+no_au
  - grid_windowed
  - grid_windowed+no_au
  - grid_paper_lstm
  - grid_paper_lstm+no_au
  - grid_paper_transformer
  - grid_paper_transformer+no_au
splits: [test, unseen]
noise:
  snr_db: [clean, 0, -5]
video: [intact, absent, frozen, swapped]
