from itertools import pairwise

import numpy as np
import pytest

from avalign.inference.live_correction import CorrectedEngine
from avalign.inference.live_windows import WindowedEngine
from tests.correction.fakes import Swapper
from tests.inference.planted_speech import (
    VOCABULARY,
    PlantedListener,
    detect_by_level,
    final_words,
    plant,
    run,
    sound_of,
)


class Unsure(PlantedListener):
    """It half hears a blank in every separator, and an "e" in every "a"."""

    def listen(self, sound, first_frame):
        rows = super().listen(sound, first_frame)
        rows[:, 0] = np.maximum(rows[:, 0], rows[:, 1] - 1)
        rows[:, 6] = np.maximum(rows[:, 6], rows[:, 2] - 1)
        return rows


def corrected(monkeypatch, text, swaps, chunk=1600):
    detect_by_level(monkeypatch)
    tokens = plant(text)
    plain = WindowedEngine(Unsure(tokens, shift=0), VOCABULARY)
    engine = CorrectedEngine(plain, Swapper(swaps), VOCABULARY)
    return engine, list(run(engine, sound_of(tokens), chunk))


@pytest.mark.parametrize("chunk", [1600, 40_000])
def test_edits_are_whole_wherever_the_phrases_are_cut_and_the_sound_has_a_veto(monkeypatch, chunk):
    text = "to day more is said and than we go home now " * 7
    swaps = {"to day": "today", "than": "then", "home": "swimming"}
    engine, results = corrected(monkeypatch, text, swaps, chunk)
    words = final_words(results)
    assert [w.text for w in words] == ("today more is said and then we go home now " * 7).split()
    assert {word.raw for word in words if word.text == "today"} == {"to day"}
    assert all(earlier.end <= later.start for earlier, later in pairwise(words))
    assert engine.raw_text == text.strip()


def test_held_words_show_as_guesses_and_a_pause_lets_them_go(monkeypatch):
    _, results = corrected(monkeypatch, "and than . . . . . more", {"than": "then"})
    assert ["and", "than"] in [[word.text for word in update.provisional] for update, _ in results]
    assert [word.text for word in final_words(results[:30])] == ["and", "then"]
