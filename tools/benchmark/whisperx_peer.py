"""WhisperX's `align`, which needs the rough times of a long text's parts. It gets the true ones.

python whisperx_peer.py DEVICE RECORDING|FOLDER
"""

import json
import sys
from pathlib import Path

import soundfile
from nltk.tokenize import PunktSentenceTokenizer
from whisperx import alignment

MODEL = "facebook/wav2vec2-base-960h"

device, media = sys.argv[1], Path(sys.argv[2])
# An untrained sentence splitter spares it a download.
alignment.nltk_load = lambda _: PunktSentenceTokenizer()
model = alignment.load_align_model("en", device, MODEL, model_cache_only=True)
for path in sorted(media.glob("*.flac")) if media.is_dir() else [media]:
    sound, rate = soundfile.read(path, dtype="float32")
    text = path.with_suffix(".txt").read_text(encoding="utf-8").strip()
    parts = [{"start": 0.0, "end": len(sound) / rate, "text": text}]
    if (listed := path.with_suffix(".parts")).exists():
        parts = json.loads(listed.read_bytes())
    if not alignment.align(parts, *model, sound, device)["word_segments"]:
        sys.exit(f"{path}: no words were aligned")
