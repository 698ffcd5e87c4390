# The settings of `avalign train experiment=corrector`.
defaults:
  - _self_
  - base/hydra

text: ??? # clean English, in UTF-8; its last 3% is kept back for choosing the margin
out: ???
pretrained: google-t5/t5-small # or google-t5/t5-base, or a folder
pairs: [] # hypotheses.jsonl files from avalign evaluate
pairs_share: 0.2 # of the training pairs, if there are any such files
harm_share: 0.003 # of the rightly heard words that may be edited
seed: 0
overwrite: false

trainer:
  steps: 20000
  max_minutes: 57 # if this runs out first, the learning rate follows the clock and still reaches zero
  batch_pairs: 14
  learning_rate: 2.5e-3 # as a share of each pretrained tensor's size, since T5's differ a hundredfold
  head_learning_rate: 1.0e-3
  warm_up: 0.01 # the share of the run over which the rate rises
  device: auto # cpu or cuda
  precision: auto # bf16-mixed where the hardware has it; or 32-true
