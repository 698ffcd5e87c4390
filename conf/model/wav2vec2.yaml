# A pretrained CTC model. The sizes are those of the video encoder and the fusion.
audio:
  family: wav2vec2
  pretrained: facebook/wav2vec2-base-960h # or another wav2vec2, HuBERT or UniSpeech-SAT model
video:
  front_end: motion
  pretrained: null
  size: 32
  zoom: 0.65
  channels: [16, 32, 48, 64]
  layers: 2
gate: true
encoder: conformer
decoder: null
frame_ms: 20
width: 96
heads: 4
feedforward: 192
kernel: 9
dropout: 0.05
fused_layers: 3 # the pretrained model's last layers, which take in the video
decoder_layers: 0
