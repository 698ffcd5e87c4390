# @package _global_
# Commands write only where they are told to, so Hydra keeps no folders or logs of its own,
# except for jobs that it submits.
defaults:
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none

hydra:
  run:
    dir: .
  sweep:
    dir: ${sweep_folder:${hydra.launcher._target_}}
  output_subdir: null
