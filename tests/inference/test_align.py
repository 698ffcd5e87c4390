from contextlib import nullcontext

import numpy as np
import pytest

import avalign
from avalign.alignment.scores import DOUBTFUL_BELOW
from avalign.errors import AlignmentError, MediaError, TextError, UsageError
from avalign.inference import voice_activity
from avalign.media.audio import read_audio
from avalign.media.encode import write_sound
from avalign.records import Span
from tests.alignment.planted import PlantedModel

MODEL = PlantedModel("the cafe is open it's late")
TEXT = "The café is “open”.\r\nIt’s late."
SOUND = 0.1 * np.random.default_rng(0).standard_normal(32_000).astype(np.float32)


def align(text):
    return avalign.align(SOUND, text, model=MODEL, sample_rate=16_000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_gives_what_its_words_give(tmp_path, encoding):
    (tmp_path / "talk.txt").write_bytes(TEXT.encode(encoding))
    transcript = align(tmp_path / "talk.txt")

    assert [word.text for word in transcript.words] == TEXT.split()
    assert [segment.words for segment in transcript.segments] == [(0, 4), (4, 6)]
    assert transcript == align(TEXT)


@pytest.mark.parametrize("name", ["talk.json", "talk.TextGrid"])
def test_saved_transcripts_give_their_words_and_speakers(tmp_path, name):
    first = align("Ann: The café is — open.\nBob: It’s late.")
    first.save(tmp_path / name)
    again = align(tmp_path / name)

    assert again.words == first.words
    assert again.segments == first.segments
    assert again.segments[-1].speaker == "Bob"


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (" \n — ", TextError, "no words"),
        ("Привет, как дела?", TextError, "--model .*russian"),
        ("Something else was written down", AlignmentError, "does not match the speech"),
        (TEXT * 10, AlignmentError, "more text than the audio can hold"),
    ],
)
def test_refusals(text, error, message, monkeypatch):
    monkeypatch.setattr(voice_activity, "speech_in", lambda _: [Span(0, 2)])
    with pytest.raises(error, match=message):
        align(text)


def test_what_would_be_misread_in_silence_is_refused(tmp_path):
    for name in ("talk.txt", "talk.rtf"):
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    with pytest.raises(UsageError, match="pass Path"):
        align(str(tmp_path / "talk.txt"))
    with pytest.raises(TextError, match="save it as plain text"):
        align(tmp_path / "talk.rtf")
    with pytest.raises(MediaError, match="int64"):
        avalign.align([100, -100] * 16_000, TEXT, model=MODEL, sample_rate=16_000)


def test_a_refusal_names_the_recordings_damage(tmp_path):
    write_sound(path := tmp_path / "talk.wav", SOUND)
    path.write_bytes(path.read_bytes()[:8000])
    with pytest.raises(AlignmentError, match=r"talk.wav: the file is cut short.*0.2 s; more text"):
        avalign.align(path, TEXT, model=MODEL)


@pytest.mark.parametrize("someone_speaks", [True, False])
def test_poor_sound_is_taken_on_trust_only_if_someone_speaks(someone_speaks, monkeypatch):
    monkeypatch.setattr(voice_activity, "speech_in", lambda _: [Span(0, 2)] * someone_speaks)
    unsure = PlantedModel(MODEL.spoken, peak=2.0, noise=1.5)

    with nullcontext() if someone_speaks else pytest.raises(AlignmentError, match="no speech"):
        words = avalign.align(SOUND, TEXT, model=unsure, sample_rate=16_000).words
        assert all(word.start is not None for word in words)


def test_real_silence_and_music_get_no_words(real_data):
    model = avalign.load()
    music = read_audio(real_data / "noise/test/music.ogg")[:160_000]
    for sound in (music, np.zeros(48_000, np.float32)):
        with pytest.raises(AlignmentError, match="no speech"):
            avalign.align(sound, "From fairest creatures", model=model, sample_rate=16_000)


def test_a_real_reading(real_data):
    folder = real_data / "longform"
    text = (folder / "sonnet1.txt").read_text(encoding="utf-8")
    unspoken = "Nobody ever said this sentence."
    words = avalign.align(folder / "sonnet1.mp3", f"{text}\n{unspoken}").words
    spoken = words[: len(text.split())]

    assert [word.text for word in spoken] == text.split()
    assert all(word.start < word.end for word in spoken)
    assert sum(word.score < DOUBTFUL_BELOW for word in spoken) <= 3
    assert [word.start for word in words[len(spoken) :]] == [None] * 5
