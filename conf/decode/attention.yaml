defaults:
  - /base/language_model
  - _self_

method: attention
beam: 10
