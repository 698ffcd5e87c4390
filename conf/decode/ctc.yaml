defaults:
  - /base/language_model
  - _self_

method: ctc
beam: 10
