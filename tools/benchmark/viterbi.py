"""Our search alone, beside `torchaudio.functional.forced_align`, on the default model's output.

Memory here is what the call adds to its process.
"""

import pickle
import re
import sys
from collections.abc import Iterator

import numpy as np

from tools.benchmark.costs import HERE, Row, Setting, self_timed


def compare(setting: Setting) -> Iterator[Row]:
    import avalign
    from avalign.alignment.emissions import Emissions
    from avalign.files import read_text
    from avalign.inference.recording import open_recording
    from avalign.text.normaliser import normalise
    from avalign.text.script import Script
    from avalign.text.spelling import spell_script

    model, media = avalign.load(device=setting.device), setting.data / "longform/printing.flac"
    once, vocabulary = model.emissions(open_recording(media)), model.vocabulary
    said = re.findall("[a-z']+", normalise(read_text(media.with_suffix(".txt"))))
    for repeats in (1, 4):
        emissions = Emissions(np.tile(once.log_probs, (repeats, 1)), once.frame_s)
        targets = spell_script(Script(said * repeats, []), vocabulary, "en")
        tokens = [
            t for word in said * repeats for t in [*vocabulary.spell(word), vocabulary.separator]
        ]
        np.savez(theirs := setting.scratch / "viterbi.npz", emissions.log_probs, tokens[:-1])
        (ours := setting.scratch / "viterbi.pickle").write_bytes(
            pickle.dumps((emissions, vocabulary, targets))
        )
        yield Row(
            f"Viterbi alone, {len(emissions.log_probs) * once.frame_s / 60:.0f} minutes",
            "torchaudio",
            self_timed(sys.executable, HERE / "viterbi_call.py", ours),
            self_timed(setting.peer_python, HERE / "viterbi_call.py", theirs),
        )
