# About 50 million parameters, for a few hundred hours of speech on GPUs.
audio:
  front_end: convolutional
  mel_bands: 80
  channels: 128
  layers: 4
video:
  front_end: resnet18
  pretrained: null # or timm/resnet18.a1_in1k, to start from an image classifier
  size: 88
  zoom: 0.9167 # the central 88 of 96 pixels
  channels: []
  layers: 4
gate: true
encoder: conformer
decoder: transformer
frame_ms: 40
width: 256
heads: 4
feedforward: 1536
kernel: 15
dropout: 0.1
fused_layers: 8
decoder_layers: 4
