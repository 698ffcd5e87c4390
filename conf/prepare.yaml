defaults:
  - corpus: ???
  - face: mediapipe
  - _self_
  - base/hydra

store: ???
targets: null # Action Units from elsewhere: "landmarks", or a folder of OpenFace CSVs
features:
  root: null # a folder of CLIP_ID.npy, to store in place of mouth crops
  fps: null # null if they have a row for each frame of the video
shard: null # prepare only this share, from 1 to `shards`
shards: null
limit: null # rehearse on this many clips
jobs: null # processes; null for one per core
overwrite: false
