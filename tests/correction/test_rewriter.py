import pytest

from avalign.correction.corrector import correct_lines
from avalign.correction.rewriter import Rewriter
from avalign.errors import ModelError, UsageError
from avalign.inference.correctors import load_corrector
from tests.correction.tiny import write_t5


def test_sentences_are_rewritten_one_by_one_but_never_wholesale(monkeypatch):
    answers = {
        "He go home.": "He goes home.",
        "Tell me a long story now.": "Once upon a time there was a king.",
        "We sea 日本 from here today.": "We see from here today.",
    }
    monkeypatch.setattr(Rewriter, "_rewrite", lambda _, texts: [answers[text] for text in texts])
    lines = ["He go home. Tell me a long story now.", "", "We sea 日本 from here today."]
    assert correct_lines(Rewriter("fake", None, None, ""), lines) == [
        "He goes home. Tell me a long story now.",
        "",
        "We sea 日本 from here today.",
    ]


def test_a_transformers_t5_gets_its_prefix_and_long_lines_in_parts(tmp_path, monkeypatch):
    corrector = load_corrector(write_t5(tmp_path), prefix="fix: ")
    asked, generate = [], corrector.network.generate

    def spy(**inputs):
        asked.extend(
            corrector.tokenizer.batch_decode(inputs["input_ids"], skip_special_tokens=True)
        )
        return generate(**inputs)

    monkeypatch.setattr(corrector.network, "generate", spy)
    line = " ".join(["the baker has painted"] * 25)
    # Random weights write nonsense, which is refused.
    assert correct_lines(corrector, [line]) == [line]
    assert len(asked) == 3
    assert " ".join(text.split(":", 1)[1].strip() for text in asked) == line
    assert all(text.startswith("fix:") for text in asked)


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match=r"holds no corrector\.json"):
        load_corrector(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "wav2vec2"}')
    with pytest.raises(ModelError, match="must be a T5"):
        load_corrector(tmp_path)


def test_one_text_is_not_taken_for_a_list_of_letters():
    with pytest.raises(UsageError, match="list of lines"):
        correct_lines(Rewriter("fake", None, None, ""), "He go home.")
