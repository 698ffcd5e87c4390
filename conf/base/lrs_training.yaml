# @package _global_
# What the LRS2 and LRS3 systems share.
tokenizer:
  kind: subwords

trainer:
  epochs: 60
  batch_s: 400
  accumulate: 2
  # The first epochs see only short utterances and short pieces of the pretrain clips.
  length_curriculum: [4, 4, 4, 6, 6, 8]
  validations: 30
  average: 5
