"""The usual recipe: float32 transformers in windows of 30 s, and torchaudio's aligner.

python aligning_peer.py DEVICE RECORDING|FOLDER [warm]
"""

import json
import re
import sys
import time
from pathlib import Path

import soundfile
import torch
from torchaudio.functional import forced_align, merge_tokens
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

MODEL, RATE = "facebook/wav2vec2-base-960h", 16_000
WINDOW = 30 * RATE

device, media = sys.argv[1], Path(sys.argv[2])
processor = Wav2Vec2Processor.from_pretrained(MODEL, local_files_only=True)
network = Wav2Vec2ForCTC.from_pretrained(MODEL, local_files_only=True).to(device)


@torch.inference_mode()
def align(path: Path) -> list:
    sound, _ = soundfile.read(path, dtype="float32")
    windows = (sound[start : start + WINDOW] for start in range(0, len(sound) - 400, WINDOW))
    inputs = (processor(w, sampling_rate=RATE, return_tensors="pt").to(device) for w in windows)
    log_probs = torch.cat([network(**each).logits for each in inputs], 1).log_softmax(-1)
    text = path.with_suffix(".txt").read_text(encoding="utf-8").upper()
    tokens = processor.tokenizer.convert_tokens_to_ids(list("|".join(re.findall("[A-Z']+", text))))
    frames, scores = forced_align(log_probs, torch.tensor([tokens], device=device))
    return merge_tokens(frames[0], scores[0])


for _ in range(2 if "warm" in sys.argv else 1):
    started_s = time.perf_counter()
    for recording in sorted(media.glob("*.flac")) if media.is_dir() else [media]:
        align(recording)
print(json.dumps({"seconds": time.perf_counter() - started_s}))
