# @package _global_
# What `evaluate` and `ablate` share.
store: ???
split: test
out: ???
seed: [0, 1, 2] # noisy scores pool these draws of the noise
word_times: true # score them, where the corpus has reference ones
per_utterance: false # true averages each utterance's rate, as the AV Align papers do
limit: null # rehearse on this many clips
device: auto
jobs: null # processes for one of your runs, on a Linux CPU; null for up to 8 if the model is small
allow_other_crops: false # true scores a model on crops that were not made as its own were
overwrite: false # true empties the cache first
caveat: null # printed with every table; GRID has one of its own
