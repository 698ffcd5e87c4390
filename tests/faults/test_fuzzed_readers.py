"""Each input gives a result or our own error. Inputs are good files with a few random faults."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from avalign.corpora.settings import CorpusSettings, read_corpus
from avalign.data.features import FeatureSettings
from avalign.data.preparation import clip_fingerprint
from avalign.errors import AvalignError
from avalign.export.json_format import json_text
from avalign.export.textgrid import textgrid_text
from avalign.export.transcript import FORMATS, Transcript
from avalign.face.openface import read_openface
from avalign.inference.align import read_script

fuzzed = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

NUMBERS = ["0", "-1", "1e999", "-1e999", "nan", "NaN", "1e-99", "9" * 400, "9" * 5000, "²", "٣"]
MARKS = [*'\x00\n\r\t\x85"/\\:,.[]{}()<>', "", "..", "-->", "<v ", "\\ud800", "[" * 2000, "x" * 300]
ODD = st.one_of(st.sampled_from(NUMBERS), st.sampled_from(MARKS), st.text(max_size=4))


@st.composite
def spoilt(draw, text):
    """The bytes of `text`, with some of its words, numbers or marks changed, moved or lost."""
    tokens = re.findall(r"\d+\.\d+|\w+|.", text, re.DOTALL)
    filled = [n for n, token in enumerate(tokens) if token != " "] or [0]
    for place in draw(st.lists(st.sampled_from(filled), min_size=1, max_size=3)):
        tokens[place : place + 1] = [draw(ODD | st.sampled_from(tokens or [""]))]
    content = "".join(tokens).encode(draw(st.sampled_from(["utf-8"] * 3 + ["utf-16"])))
    return content[: draw(st.sampled_from([None] * 4 + [1, len(content) // 2, -3]))]


TIMED = Transcript.load(Path(__file__).parents[1] / "export" / "format_1.json")
LRS = "Text:  ONE TWO\nConf:  4\n\nWORD START END ASDSCORE\nONE 0.5 1.0 5\nTWO 13.0 13.5 5\n"
TRANSCRIPTS = {
    "a.txt": 'A title\n[00:01] Ann Lee: "Dr. Who, $43,000?" (laughs)\n\nQ: 12/03/2024 - yes.\n',
    "a.lab": "0 2500 sil\n2500 9000 bin\n0.9 1.25 blue\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n<i>Hello</i> &amp; bye\n- No.\n\n2\n",
    "a.vtt": "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:02.000\n<v Ann>Hi <00:01.500>there\n",
    "lrs.txt": LRS,
    "a.json": json_text(TIMED),
    "a.TextGrid": textgrid_text(TIMED),
}
CORPORA = {
    "grid": {
        "s1/bbaf2n.mpg": "",
        "s1/bbaf3s.mpg": "",
        "align/bbaf2n.align": "0 9000 sil\n9000 12000 bin\n",
        "test.txt": "s1/bbaf2n\n",
    },
    "lrs2": {
        "pretrain/1/01.txt": LRS,
        "main/1/01.txt": LRS,
        "pretrain.txt": "1/01\n",
        "test.txt": "1/01 NF\n",
    },
    "lrs3": {"pretrain/a/01.txt": LRS, "trainval/a/01.txt": LRS, "trainval/b/01.txt": LRS},
    "folder": {"a.mp4": "", "a.srt": TRANSCRIPTS["a.srt"], "b/c.wav": "", "val.txt": "a.mp4\n"},
    "auto_avsr": {
        "labels/lrs3_train.csv": "lrs3,lrs3_video_seg16s/trainval/a/01.mp4,25,7 9\n",
        "lrs3/lrs3_text_seg16s/trainval/a/01.txt": "ONE TWO",
    },
    "av_hubert": {
        "train.tsv": "/\ntrainval/a/01\tvideo/01.mp4\taudio/01.wav\t25\t16000\n",
        "train.wrd": "one two\n",
    },
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_transcripts(name, tmp_path):
    path = tmp_path / name
    path.write_text(TRANSCRIPTS[name], "utf-8")
    assert read_script(path, "en").words

    @fuzzed
    @example(TRANSCRIPTS[name].replace("&amp", "&#" + "9" * 5000).encode())
    @given(spoilt(TRANSCRIPTS[name]))
    def read(content):
        path.write_bytes(content)
        with suppress(AvalignError):
            script = read_script(path, "en")
            assert len(script.annotations()) == len(script.words) > 0

    read()


@pytest.mark.parametrize("name", ["a.json", "a.TextGrid"])
def test_a_timed_transcript_that_loads_can_be_saved_in_every_format(name, tmp_path):
    @fuzzed
    @given(spoilt(TRANSCRIPTS[name]))
    def convert(content):
        (tmp_path / name).write_bytes(content)
        with suppress(AvalignError):
            transcript = Transcript.load(tmp_path / name)
            for extension in FORMATS:
                transcript.save(tmp_path / f"out.{extension}")

    convert()
    assert json.loads((tmp_path / "out.json").read_text("utf-8"))["words"]


@pytest.mark.parametrize("name", CORPORA)
def test_corpora(name, tmp_path):
    files, corpus = CORPORA[name], CorpusSettings(name, tmp_path)
    for file, text in files.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    assert read_corpus(corpus).clips
    last = list(files)[-1]

    @fuzzed
    @example((last, files[last].replace("/", "\0").encode()))
    @given(st.one_of(st.tuples(st.just(f), spoilt(text)) for f, text in files.items() if text))
    def read(change):
        file, content = change
        (tmp_path / file).write_bytes(content)
        with suppress(AvalignError):
            for clip in read_corpus(corpus).clips:
                assert clip_fingerprint(clip, FeatureSettings())
        (tmp_path / file).write_text(files[file])

    read()


@pytest.mark.parametrize(
    "value",
    ["1e999", "9" * 5000, "[" * 2000, '"\\ud800"'],
    ids=["infinite", "long", "deep", "half a letter"],
)
def test_json_that_could_not_be_written_again_is_refused(value, tmp_path):
    (tmp_path / "a.json").write_text(TRANSCRIPTS["a.json"].replace("{", f'{{"x": {value},', 1))
    with pytest.raises(AvalignError, match="impossible"):
        Transcript.load(tmp_path / "a.json")


def test_openface(tmp_path):
    @fuzzed
    @example(b"x" * 200_000)
    @given(spoilt("frame, success, AU25_r, AU26_r\n1, 1, 0.50, 2.25\n2, 0, 0.00, 0.00\n"))
    def read(content):
        (tmp_path / "a.csv").write_bytes(content)
        with suppress(AvalignError):
            targets = read_openface(tmp_path / "a.csv", frames=2)
            assert not ((targets < 0) | (targets > 1)).any()

    read()
