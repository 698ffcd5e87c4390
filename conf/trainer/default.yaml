epochs: 40
max_minutes: null # if this runs out first, the learning rate follows the clock and still reaches zero
batch_s: 200 # seconds of padded sound in a step's batch, over all devices and passes
accumulate: 1 # passes on each device for one step; more need less memory, and change nothing else
recompute: false # activation checkpointing: less memory, for about a third more time
length_curriculum: [] # the longest utterance, in seconds, of each of the first epochs
longest_s: 20 # longer utterances are left out, and listed
optimiser: muon # or adamw
learning_rate: 1.0e-3
weight_decay: 0.05
warm_up: 0.05 # the share of the run over which the rate rises
lips_alone: 0.0 # the share of the run in which only the video encoder learns, which is quick
frozen_until: {} # by part, the share of the run before it learns; 1 for never
rate_factors: {} # by part, a factor on the learning rate
gradient_clip: 5.0
validations: 10
validation_snr_db: [0, -5] # beside clean speech, in the training noise
average: 1 # at the end, try the mean of so many best checkpoints, and keep it if it is no worse
device: auto # cpu or cuda
devices: 1 # GPUs on each node; on a CPU, processes
nodes: 1
precision: auto # bf16-mixed where the hardware has it; or 32-true, 16-mixed
workers: null # data loading processes; null for none on a CPU, and up to 12 for each a GPU
