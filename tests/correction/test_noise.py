import json
import re
import tracemalloc

import pytest

from avalign.correction.lexicon import Lexicon
from avalign.correction.noise import NOISE_TYPES, bare, spoilt
from avalign.correction.oddities import with_oddities
from avalign.correction.pairs import CleanText, clean_tokens, made_pair, real_pairs
from avalign.errors import TextError
from avalign.seeds import generator_for
from tests.correction.tiny import write_text

LEXICON = Lexicon.of(["see", "sea", "with", "out"] * 3)
LONG = "Why, she doesn't see that the printing of books was invented without him in 1455. " * 3


def outcomes(text, name):
    tokens = clean_tokens(text, spoken=False)
    noisy = (spoilt(tokens, [name], LEXICON, generator_for(seed)) for seed in range(100))
    return {" ".join(map(str, each)) for each in noisy}


@pytest.mark.parametrize(
    ("name", "clean", "expected"),
    [
        ("homophones", "See.", "Sea."),
        ("agreement", "she writes", "she write"),
        ("auxiliaries", "she is going", "she going"),
        ("tense", "they went", "they go"),
        ("question_words", "Where now?", "When now?"),
        ("contractions", "we don't", "we dont"),
        ("articles", "an egg", "a egg"),
        ("prepositions", "at home", "in home"),
        ("pronouns", "tell him", "tell he"),
        ("repeats", "Go home.", "Go home home."),
        ("repeated_phrases", "go home", "go home go home"),
        ("merged_words", "Go home.", "Gohome."),
        ("split_words", "without", "with out"),
        ("fillers", "go", "um go"),
        ("mishearings", "with", "wit"),
        ("cut_words", "printing", "print"),
        ("fragments", "printing", "prin printing"),
    ],
)
def test_each_fault_is_what_its_name_says(name, clean, expected):
    assert expected in outcomes(clean, name)


@pytest.mark.parametrize("name", NOISE_TYPES)
def test_noise_follows_its_seed_and_spares_figures(name):
    tokens = clean_tokens(LONG, spoken=False)
    first, again = (spoilt(tokens, [name] * 5, LEXICON, generator_for(1)) for _ in range(2))
    assert first == again != tokens
    assert {token.word for token in first if not token.word.replace("'", "").isalpha()} == {"1455"}


def test_windows_repeat_words_and_cut_them():
    clean = [f"word{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    texts = [text.split() for text in outcomes(" ".join(clean), "overlap")]
    assert sum(len(set(words)) < len(words) for words in texts) > 40
    assert sum(not set(words) <= set(clean) for words in texts) > 70
    assert all(len(set(words) & set(clean)) > len(clean) * 0.6 for words in texts)


def test_spoken_text_is_as_a_recogniser_writes_it():
    tokens = clean_tokens('"Mr. Hale--a _well-read_ man--paid $5."', spoken=True)
    assert " ".join(map(str, tokens)) == "Mister Hale, a well read man, paid five dollars."
    assert " ".join(map(str, bare(tokens[:3]))) == "mister hale a"


def test_pairs_take_no_more_memory_from_a_larger_text(tmp_path):
    small = write_text(tmp_path / "small.txt")
    (tmp_path / "large.txt").write_text(small.read_text() * 1000)
    for seed in range(30):  # Fills the dictionaries' caches.
        made_pair(CleanText(tmp_path / "large.txt"), LEXICON, generator_for(seed))
    tracemalloc.start()
    for seed in range(30):
        assert made_pair(CleanText(tmp_path / "large.txt"), LEXICON, generator_for(seed)).clean
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "large.txt").stat().st_size / 20


def test_the_part_that_is_kept_back_is_never_drawn_for_training(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("early " * 9700 + "later " * 300)
    drawn = {
        shares: {
            token.word
            for seed in range(300)
            for token in CleanText(path, *shares).passage(30, generator_for(seed), spoken=True)
        }
        for shares in [(0, 0.97), (0.97, 1)]
    }
    assert drawn == {(0, 0.97): {"early"}, (0.97, 1): {"later"}}


def test_real_pairs_are_distinct_and_a_foreign_file_is_refused(tmp_path):
    path = tmp_path / "hypotheses.jsonl"
    rows = [
        {"reference": "Bin blue", "hypothesis": text} for text in ("been blue", "been blue", "")
    ]
    path.write_text("\n".join(map(json.dumps, rows)) + "\n\n")
    (pair,) = real_pairs([path])
    assert [list(map(str, side)) for side in (pair.raw, pair.clean)] == [
        ["been", "blue"],
        ["bin", "blue"],
    ]
    path.write_text("model,wer\n")
    with pytest.raises(TextError, match="line 1 lacks a reference"):
        real_pairs([path])


@pytest.mark.parametrize("content", ["", "\n\n", '{"reference": "bin", "hypothesis": ""}'])
def test_a_file_of_no_pairs_is_refused_even_beside_a_good_one(tmp_path, content):
    (tmp_path / "good.jsonl").write_text('{"reference": "bin", "hypothesis": "been"}')
    (tmp_path / "empty.jsonl").write_text(content)
    with pytest.raises(TextError, match=r"empty\.jsonl: has no line with words"):
        real_pairs([tmp_path / "good.jsonl", tmp_path / "empty.jsonl"])


def test_a_decomposed_accent_makes_no_new_word(tmp_path):
    (tmp_path / "text.txt").write_text("Re\u0301sume\u0301", encoding="utf-8")
    assert list(CleanText(tmp_path / "text.txt").words()) == ["résumé"]


def test_oddities_are_strange_names_and_meant_repeats():
    tokens = clean_tokens("Well, come in, it is very cold for Elinor.", spoken=True)
    texts = {" ".join(map(str, with_oddities(tokens, generator_for(n)))) for n in range(300)}
    shape = r"Well, (come in, ){1,2}it is (very, )?very cold for [A-Z][a-z]+\."
    assert all(re.fullmatch(shape, text) for text in texts)
    assert any("very, very" in text for text in texts)
    assert any("come in, come in" in text for text in texts)
    assert len({text.split()[-1] for text in texts}) > 50
