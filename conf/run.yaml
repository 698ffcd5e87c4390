defaults:
  - corpus: grid
  - face: mediapipe
  - noise: test
  - decode: joint
  - _self_
  - recipe: ???
  - base/hydra

out: ???
systems: ??? # the experiments to train and compare; NAME+VARIANT adds a variant's overrides
variants:
  no_au: [loss.action_units=0]
families: [] # systems whose names start with one of these are compared only with each other
seed: [0] # each system is trained with each
splits: [test] # those that the corpus lacks are passed over
video: null # null for the default study of `avalign ablate`; a list is crossed with every noise
noise_seeds: [0, 1, 2] # noisy scores pool these draws of the test noise
word_times: true
caveat: null # printed with every table; GRID has one of its own
language_model:
  train: false # true learns one from the training transcripts, and tunes its weights on validation
  texts: [] # files to learn from as well
targets: null
features:
  root: null
  fps: null
costs: null # what the estimate of disk and time rests on
dry_run: false # true prints that estimate, and stops
rehearsal: [] # training overrides for the systems of those families, when there is a limit
clips: 6 # the worst utterances to embed in each report, with their sound and faces
limit: null # rehearse on this many clips
jobs: null # processes that prepare, and that score; null as in prepare and ablate
overwrite: false
