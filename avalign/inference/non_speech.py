"""Keeping words out of music, hum and digital silence.

To a speech model these sound much like speech in heavy noise, which the aligner takes on trust. The
voice detector can tell them apart, so it is asked wherever the model's result is in doubt.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from avalign.alignment.emissions import Emissions
from avalign.alignment.scores import WELL_HEARD
from avalign.alignment.spoken import spoken_spans
from avalign.alignment.timing import Timing
from avalign.inference.recording import Recording
from avalign.records import Span
from avalign.timeline import Seconds

_MIN_TELLING_LETTERS = 4
_VOUCHED_S = 1.0


def without_non_speech(
    emissions: Emissions, blank: int, timing: Timing, recording: Recording
) -> Emissions | None:
    """`emissions`, blank wherever nobody speaks; or None if `timing` put nothing there."""
    spans = spoken_spans(timing.words)
    telling = [
        span
        for index, span in spans.items()
        if (timing.words[index].score or 0) >= WELL_HEARD
        and len(timing.words[index].text) >= _MIN_TELLING_LETTERS
    ]
    # The detector misses some speech in noise, so a word that was plainly heard overrules it.
    unvouched = ~_covered(emissions, telling, _VOUCHED_S)
    in_doubt = unvouched & _covered(emissions, [*spans.values(), *timing.untranscribed])
    if not in_doubt.any():
        return None

    from avalign.inference.voice_activity import speech_in

    voiceless = unvouched & ~_covered(emissions, speech_in(recording))
    return emissions.silenced(voiceless, blank) if (voiceless & in_doubt).any() else None


def _covered(
    emissions: Emissions, spans: Iterable[Span], margin_s: Seconds = 0
) -> NDArray[np.bool_]:
    frames = np.zeros(len(emissions.log_probs), bool)
    for span in spans:
        first = max(round((span.start - margin_s) / emissions.frame_s), 0)
        frames[first : round((span.end + margin_s) / emissions.frame_s)] = True
    return frames
