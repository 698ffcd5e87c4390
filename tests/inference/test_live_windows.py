from itertools import pairwise

import numpy as np
import pytest

from avalign.inference.live_windows import WindowedEngine
from avalign.inference.live_words import read_words
from tests.inference.planted_speech import (
    FRAME_S,
    HUM,
    VOCABULARY,
    PlantedListener,
    detect_by_level,
    final_words,
    plant,
    rows_of,
    run,
    sound_of,
)

TEXT = "he had had a very very long day . and i knew that that was all . . . . so we all left " * 2


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    detect_by_level(monkeypatch)


def spoken(text):
    return text.replace(".", "").split()


@pytest.mark.parametrize("chunk", [320, 1111, 8000, 50_000, 10**6])
@pytest.mark.parametrize("seed", range(4))
def test_each_word_comes_once_and_whole_at_its_own_time(chunk, seed):
    tokens = plant(TEXT)
    engine = WindowedEngine(PlantedListener(tokens, seed, shift=1), VOCABULARY)
    results = list(run(engine, sound_of(tokens), chunk))
    words, truth = final_words(results), read_words(rows_of(tokens), FRAME_S, VOCABULARY)
    assert [word.text for word in words] == spoken(TEXT)
    assert [word.start for word in words] == pytest.approx([w.start for w in truth], abs=0.021)
    assert all(earlier.end <= later.start for earlier, later in pairwise(words))
    assert sum(len(update.settled.log_probs) for update, _ in results) == len(tokens)


def test_a_word_is_guessed_at_first_and_is_final_after_the_stated_latency():
    tokens = plant("one two three four five six seven eight nine " * 6)
    engine = WindowedEngine(PlantedListener(tokens), VOCABULARY)
    results = list(run(engine, sound_of(tokens)))
    delays_s = [heard_s - word.end for update, heard_s in results for word in update.final]
    assert np.median(delays_s) == pytest.approx(engine.latency_s, abs=0.1)
    assert max(delays_s) < engine.latency_s + 0.8
    update, _ = results[49]
    assert update.provisional[0].text == "one"
    assert not final_words(results[:50])


def test_a_word_that_is_still_changing_waits_for_another_window():
    class Hesitant(PlantedListener):
        def listen(self, sound, first_frame):
            self.tokens = plant(("bat" if len(sound) == 24_000 else "cat") + " sat down here" * 4)
            return super().listen(sound, first_frame)

    listener = Hesitant(plant("cat" + " sat down here" * 4), shift=0)
    results = run(WindowedEngine(listener, VOCABULARY), sound_of(listener.tokens))
    assert final_words(results)[0].text == "cat"


def test_a_last_letter_that_moves_past_the_cut_is_no_new_word():
    class Drifting(PlantedListener):
        def listen(self, sound, first_frame):
            rows = super().listen(sound, first_frame)
            if len(sound) > 24_000 and not first_frame:
                rows[16:22] = rows_of([0, 0, 0, 0, VOCABULARY.spell("t")[0], 1])
            return rows

    listener = Drifting(plant("cat sat down here today"), shift=0)
    results = run(WindowedEngine(listener, VOCABULARY), sound_of(listener.tokens))
    assert " ".join(word.text for word in final_words(results)) == "cat sat down here today"


def test_silence_costs_nothing_and_windows_stay_short():
    tokens = plant("start " + ". " * 60 + "and so on " * 100)
    listener = PlantedListener(tokens, shift=0)
    assert len(final_words(run(WindowedEngine(listener, VOCABULARY), sound_of(tokens)))) == 301
    assert not [window for window in listener.windows if 150 < window.stop < 3000]
    assert max(map(len, listener.windows)) * FRAME_S <= listener.context_s + 0.5


@pytest.mark.parametrize("level", [HUM, 0.4])
def test_words_in_hum_or_music_are_dropped(level):
    tokens = plant("nobody said any of this")
    results = list(
        run(WindowedEngine(PlantedListener(tokens), VOCABULARY), sound_of(tokens, level))
    )
    assert not any(update.final or update.provisional for update, _ in results)


def test_letters_without_spaces_are_still_made_final():
    text = "abcdefghij" * 40
    listener = PlantedListener(plant(text), shift=0)
    words = final_words(run(WindowedEngine(listener, VOCABULARY), sound_of(listener.tokens)))
    assert "".join(word.text for word in words) == text
    assert max(map(len, listener.windows)) * FRAME_S < 7


def test_a_long_chunk_takes_few_windows():
    listener = PlantedListener(plant("and so on " * 20))
    engine, sound = WindowedEngine(listener, VOCABULARY), sound_of(listener.tokens)
    listener.windows.clear()
    engine.hear(sound[: 12 * 16_000])
    assert len(listener.windows) == 3


@pytest.mark.parametrize("samples", [0, 1, 600])
def test_a_stream_may_end_at_once(samples):
    engine = WindowedEngine(PlantedListener(plant("")), VOCABULARY)
    assert not final_words(run(engine, np.full(samples, 0.5, np.float32)))
