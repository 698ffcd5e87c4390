import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import avalign
from avalign.alignment.emissions import Emissions
from avalign.inference.hub_vocabulary import Letters
from avalign.inference.recording import Recording
from avalign.inference.transcribe import transcribe_recording
from avalign.inference.voice_activity import LiveVoice, find_speech
from avalign.inference.whisper import gather
from avalign.media.audio import read_audio
from avalign.records import Span
from tests.alignment.planted import PlantedModel

SAMPLE = Path(__file__).parents[2] / "samples" / "talk.mp4"


def silence(seconds):
    return np.zeros(round(seconds * 16_000), np.float32)


def hum(seconds):
    times = np.arange(seconds * 16_000, dtype=np.float32) / 16_000
    return sum(0.1 * np.sin(2 * np.pi * hertz * times) for hertz in (220, 277, 330))


@pytest.fixture(scope="module")
def speech():
    return read_audio(SAMPLE)[:]


class Planted:
    """Hears "ab" at 1 s and "ba" at 7 s, whatever it is given."""

    name = "planted"
    vocabulary = Letters({"a": 2, "b": 3}, blank=0, separator=1)

    def __init__(self, reads_lips):
        self.reads_lips = reads_lips

    def recognise(self, recording):
        path = np.zeros(400, int)
        path[[50, 54, 58, 350, 354]] = [2, 3, 1, 3, 2]
        return "ab ba", Emissions(np.log(np.eye(4, dtype=np.float32)[path] + 1e-6), 0.02)


@pytest.mark.parametrize(
    ("reads_lips", "has_video", "text"),
    [(False, False, "ab"), (False, True, "ab"), (True, False, "ab"), (True, True, "ab ba")],
)
def test_words_without_a_voice_need_lips(speech, monkeypatch, reads_lips, has_video, text):
    monkeypatch.setattr("avalign.inference.align.add_video_findings", lambda timed, _: timed)
    recording = Recording(None, 8.0, np.concatenate([speech[:48_000], hum(5)]), has_video)
    assert transcribe_recording(recording, Planted(reads_lips)).text == text


def test_silence_gives_no_words_and_says_so():
    transcript = avalign.transcribe(silence(8), sample_rate=16_000, model=Planted(False))
    assert transcript.words == []
    assert "No speech was found." in transcript.notes


def test_one_models_silence_is_not_noted_on_anothers_result(monkeypatch):
    monkeypatch.setattr("avalign.inference.transcribe.speech_in", lambda _: [Span(0, 8)])
    recording = Recording(None, 8.0, silence(8), False)
    assert transcribe_recording(recording, PlantedModel("")).words == []
    assert "No speech was found." not in transcribe_recording(recording, Planted(False)).notes


@pytest.mark.parametrize(
    ("text", "segments"), [("so we went on", ["so we", "went on"]), ("So we went on.", None)]
)
def test_text_without_punctuation_is_segmented_at_its_pauses(text, segments, monkeypatch):
    monkeypatch.setattr("avalign.inference.transcribe.speech_in", lambda _: [Span(0, 8)])
    model = PlantedModel(["so", "we", 1.5, "went", 0.3, "on"])
    model.recognise = lambda recording: (text, model.emissions(recording))
    transcript = avalign.transcribe(silence(8), sample_rate=16_000, model=model)
    assert [segment.text for segment in transcript.segments] == (segments or [text])


def test_speech_is_found_where_it_was_put_in_a_long_recording(speech):
    sound = np.concatenate([hum(25), speech[:], silence(20), *[speech] * 4, silence(3)])
    spans, length_s = find_speech(sound), len(speech) / 16_000
    first, later = ([s for s in spans if (s.start > 45) == late] for late in (False, True))
    assert (first[0].start, first[-1].end) == pytest.approx((25, 25 + length_s), abs=0.4)
    assert (later[0].start, later[-1].end) == pytest.approx(
        (45 + length_s, 45 + 5 * length_s), abs=0.4
    )
    assert all(a.end <= b.start for a, b in pairwise(spans))


def test_a_very_quiet_voice_is_found_offline_and_live_but_a_quiet_hum_is_not(speech):
    sound = np.concatenate([hum(3), speech[:48_000]]) * np.float32(0.001 / np.abs(speech).max())
    (span,), live = find_speech(sound), LiveVoice()
    live.hear(sound)
    assert (span.start, span.end) == pytest.approx((3, 6), abs=0.4)
    assert live.speaks(4, 5) and not live.speaks(1, 2)


def test_instrumental_music_is_not_speech(real_data):
    assert find_speech(read_audio(real_data / "noise" / "test" / "music.ogg")) == []


def test_the_voice_detector_leaves_the_thread_count_alone():
    script = (
        "import sys, numpy, torch; torch.set_num_threads(3);"
        "from avalign.inference.voice_activity import find_speech;"
        "assert find_speech(numpy.zeros(9, 'float32')) == [];"
        "assert torch.get_num_threads() == 3 and 'onnxruntime' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_whisper_gets_pieces_that_fit_and_hold_no_long_pause():
    speech = [Span(0, 10), Span(11, 29), Span(29.5, 40), Span(50, 51), Span(52, 53)]
    assert gather(speech) == [Span(0, 29), Span(29.5, 40), Span(50, 53)]
    assert gather([]) == []


@pytest.mark.parametrize(
    ("model", "ending"), [(None, "last week"), ("openai/whisper-tiny", "last week?")]
)
def test_hub_models_write_down_speech_and_not_music(real_data, speech, model, ending):
    music = read_audio(real_data / "noise" / "test" / "music.ogg")[160_000:224_000]
    sound = np.concatenate([music, speech[-56_000:]])
    transcript = avalign.transcribe(sound, sample_rate=16_000, model=model)
    assert transcript.text.endswith(ending)
    assert all(word.start > 3.9 for word in transcript.words)
    assert transcript.words[-1].end == pytest.approx(7.1, abs=0.3)
