defaults:
  - /base/language_model
  - _self_

method: joint
beam: 10
ctc_weight: 0.5 # the attention decoder has the rest
