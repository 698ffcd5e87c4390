import io
import re

import av
import numpy as np
import pytest
from rich.console import Console

import avalign
from avalign.errors import MediaError
from avalign.inference.live import Update
from avalign.media.encode import write_sound
from avalign.media.sources import FileSource
from avalign.media.video import Frame
from avalign.records import Word
from avalign.workflows.stream import stream, updates
from avalign.workflows.stream_views import Captions, JsonLines
from tests.inference.planted_speech import detect_by_level
from tests.inference.test_live_trained import recogniser


class Race:
    """A live source and a model in one, on a made-up clock. Each call of `hear` has its cost."""

    reads_lips = True

    def __init__(self, late_s, call_s, per_second_s):
        self.clock_s, self._call_s, self._per_second_s = late_s, call_s, per_second_s
        self.read_s = self.heard_s = self.pictures = 0
        self.remarks = []
        self.remark = self.remarks.append

    @property
    def backlog_s(self):
        return self.clock_s - self.read_s

    def pieces(self, video):
        for number in range(600):
            self.read_s = (number + 1) / 10
            self.clock_s = max(self.clock_s, self.read_s)
            yield Frame(number, number / 10, av.VideoFrame(2, 2))
            yield np.zeros(1600, np.float32)

    def see_frame(self, frame):
        self.pictures += 1

    def hear(self, samples):
        self.heard_s += len(samples) / 16_000
        self.clock_s += self._call_s + self._per_second_s * len(samples) / 16_000
        return Update()

    def flush(self):
        return Update()


@pytest.mark.parametrize(
    ("late_s", "call_s", "per_second_s"), [(0, 0.01, 0.1), (15, 0.01, 0.5), (0, 0.5, 0.3)]
)
def test_a_late_start_or_a_slow_model_catches_up_and_loses_nothing(late_s, call_s, per_second_s):
    race = Race(late_s, call_s, per_second_s)
    list(updates(race, race, race, video=True))
    assert race.clock_s < 62
    assert (race.heard_s, race.pictures, race.remarks) == (pytest.approx(60), 600, [])


def test_a_hopeless_model_says_so_once_and_gives_up_pictures_but_no_sound():
    race = Race(0, 0.1, 1.5)
    list(updates(race, race, race, video=True))
    assert race.heard_s == pytest.approx(60)
    assert race.pictures < 200
    assert [remark[:14] for remark in race.remarks] == ["Falling behind"]


def test_a_source_that_fails_loses_no_words(tmp_path, monkeypatch, capsys):
    class Failing:
        backlog_s, damage = 0.0, None

        def pieces(self, video):
            yield np.random.default_rng(0).uniform(-0.6, 0.6, 16_000).astype(np.float32)
            raise MediaError("pipe: damaged")

    detect_by_level(monkeypatch)
    live = avalign.LiveTranscriber(recogniser(tmp_path))
    with pytest.raises(MediaError, match="damaged"):
        stream(Failing(), live, JsonLines(), outputs=[tmp_path / "out.json"])
    saved = avalign.Transcript.load(tmp_path / "out.json")
    assert len(saved.words) == capsys.readouterr().out.count('"word"') > 0
    assert "Partial result: pipe: damaged." in saved.notes


def test_a_model_that_fails_loses_no_final_words(tmp_path, monkeypatch):
    detect_by_level(monkeypatch)
    write_sound(tmp_path / "a.wav", np.zeros(1600, np.float32))
    live = avalign.LiveTranscriber(recogniser(tmp_path))
    hear = live.hear

    def hear_one_word(samples):
        if live.heard_s:
            raise MemoryError
        hear(samples)
        return Update((Word("hello", 0.0, 0.02),))

    monkeypatch.setattr(live, "hear", hear_one_word)
    with pytest.raises(MemoryError):
        stream(FileSource(tmp_path / "a.wav"), live, JsonLines(), outputs=[tmp_path / "out.json"])
    assert avalign.Transcript.load(tmp_path / "out.json").text == "hello"


def test_an_output_that_cannot_be_written_does_not_cost_the_others(tmp_path, monkeypatch):
    detect_by_level(monkeypatch)
    write_sound(tmp_path / "a.wav", np.zeros(1600, np.float32))
    (tmp_path / "taken").touch()
    live = avalign.LiveTranscriber(recogniser(tmp_path))
    outputs = [tmp_path / "taken" / "out.srt", tmp_path / "out.json"]
    with pytest.raises(OSError, match="taken"):
        stream(FileSource(tmp_path / "a.wav"), live, JsonLines(), outputs=outputs)
    assert avalign.Transcript.load(tmp_path / "out.json").duration == 0.1


def test_captions_break_at_pauses_and_at_the_edge_and_leave_no_guess_behind():
    screen = io.StringIO()
    terminal = Console(file=screen, width=24, force_terminal=True, _environ={"TERM": "xterm"})
    captions = Captions(terminal)
    for text, start_s in [("[red]", 1), ("one", 1.5), ("two", 2), ("three", 2.5), ("four", 65)]:
        guess = Word("maybe", start_s + 0.4, start_s + 0.5)
        captions.show(Update((Word(text, start_s, start_s + 0.4),), (guess,)), start_s)
    captions.close()
    assert "\x1b[2;3m maybe" in screen.getvalue()
    assert on_screen(screen.getvalue()) == ["0:01  [red] one two", "0:02  three", "1:05  four"]


def on_screen(output):
    """The lines that a terminal is left with."""
    lines, row = {}, 0
    for part in re.findall(r"\x1b\[[\d;?]*\w|\n|[^\x1b\n\r]+", output):
        row += (part == "\n") - (part == "\x1b[1A")
        if part == "\x1b[2K":
            lines[row] = ""
        elif part[0] not in "\x1b\n":
            lines[row] = lines.get(row, "") + part
    return [line.strip() for _, line in sorted(lines.items()) if line.strip()]
