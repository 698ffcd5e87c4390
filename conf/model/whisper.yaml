# Whisper, with gated attention to the video in its decoder. The sizes are those of all that is new.
audio:
  family: whisper
  pretrained: openai/whisper-tiny
  language: en
video:
  front_end: motion
  pretrained: null
  size: 32
  zoom: 0.65
  channels: [16, 32, 48, 64]
  layers: 2
gate: true
encoder: conformer
decoder: null # Whisper's own serves
frame_ms: 20
width: 96
heads: 4
feedforward: 192
kernel: 9
dropout: 0.05
fused_layers: 1 # under the CTC head that times the words
decoder_layers: 0
