# @package decode
lm: null # a folder that `avalign lm train` wrote
lm_weight: null # null: as `avalign lm tune` found for each model, or else 0.5
word_bonus: null # likewise, or else 1
