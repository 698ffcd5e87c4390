"""The model against its textbook definition, and both searches with it against brute force."""

import json
import shutil
import tracemalloc
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from avalign.decoding.beam_search import beam_search
from avalign.decoding.ctc_prefix import CtcPrefixScorer
from avalign.decoding.ctc_search import ctc_search
from avalign.decoding.language_model import LanguageModel, add_letter, as_letters, word_start
from avalign.decoding.lm_folder import load_lm, save_lm, save_tuned_weights
from avalign.decoding.lm_scorer import LmScorer
from avalign.decoding.settings import DecodeSettings
from avalign.decoding.shallow_fusion import LmWeights, ShallowFusion, spellings_of
from avalign.errors import ModelError, UsageError
from avalign.inference.hub_vocabulary import Letters
from avalign.text.tokenizers import Tokenizer
from tests.decoding.plain_lm import PlainLm
from tests.decoding.test_search import all_texts, ctc_score

RELEASED = Path(__file__).parents[1] / "formats" / "lm_1"
AB = Tokenizer.of_letters("ab")
SUBWORDS = Tokenizer(("<blank>", "▁a", "b", "▁ba"), (("▁", "a"),))
ALPHABET = Tokenizer.of_letters("abcdefghijklmnopqrstuvwxyz")
STORY = [
    "the",
    "cat",
    "sat",
    "on",
    "the",
    "mat",
    "and",
    "the",
    "cat",
    "saw",
    "the",
    "dog",
    "and",
    "the",
    "dog",
    "sat",
    "on",
    "the",
    "cat",
]


def random_words(seed, count):
    rng = np.random.default_rng(seed)
    return [
        "".join(rng.choice(["a", "b"], rng.geometric(0.45), p=[0.7, 0.3])) for _ in range(count)
    ]


def score(model, text):
    place, total = word_start(model, 0), 0.0
    for letter in as_letters(text):
        place, gain = add_letter(model, place, letter)
        total += gain
    return total


def fusion_of(words, vocabulary, lm_weight=0.5, word_bonus=1.0):
    spellings = spellings_of(vocabulary, len(vocabulary))
    return ShallowFusion.of(LanguageModel.learn(words), spellings, LmWeights(lm_weight, word_bonus))


def said(text, doubts=(), sureness=12.0):
    """Each letter and then a blank. `doubts` gives, by place, a slightly likelier letter."""
    rows = np.zeros((2 * len(text), len(ALPHABET)), np.float32)
    rows[::2][range(len(text)), ALPHABET.encode(text)] = rows[1::2, 0] = sureness
    for place, letter in dict(doubts).items():
        rows[2 * place, ALPHABET.spell(letter)] = sureness + 0.5
    return torch.from_numpy(rows).log_softmax(-1).numpy()


@pytest.mark.parametrize("count", [1, 3, 40, 600])
def test_scores_are_those_of_the_definition(count):
    words = random_words(count, count)
    model, plain = LanguageModel.learn(words), PlainLm(words)
    for text in (words[:6], random_words(99, 6), ["a", "zebra", "a", "bbbbbbbab"]):
        assert score(model, " ".join(text) + " ") == pytest.approx(plain.score(text))


@pytest.mark.parametrize("before", ["t", "the c", "on the cat", "sat on the m", "zebra q"])
def test_the_next_byte_has_probabilities_that_sum_to_one(before):
    model = LanguageModel.learn(STORY)
    place = word_start(model, 0)
    for letter in before.encode():
        place, _ = add_letter(model, place, letter)
    assert sum(np.exp(add_letter(model, place, byte)[1]) for byte in range(256)) == pytest.approx(1)


def test_a_dictionary_teaches_spelling_only_in_its_own_language():
    dictionary = {*STORY, "quixotic"}
    taught, untaught = LanguageModel.learn(STORY, dictionary), LanguageModel.learn(STORY)
    assert score(taught, "quixotic ") > score(untaught, "quixotic ") + 10
    french = ["le", "chat", "sat"]
    assert score(LanguageModel.learn(french, dictionary), "quixotic ") == pytest.approx(
        score(LanguageModel.learn(french), "quixotic ")
    )


def test_accents_match_however_the_text_and_the_alphabet_hold_them():
    letters = Letters({"e": 1, "\u0301": 2, "é": 3, "-": 4}, blank=0, separator=5)
    spellings = spellings_of(letters, 6)
    pieces = [
        each.tobytes().decode() for each in np.split(spellings.letters, spellings.starts[1:-1])
    ]
    assert pieces == ["", "e", "\u0301", "e\u0301", " ", " "]
    model = LanguageModel.learn(["été", "e\u0301te\u0301", "ete"])
    assert len(model.starts) == 2 and score(model, "été ") > score(model, "éte ") + 1


@pytest.mark.parametrize("vocabulary", [AB, SUBWORDS], ids=["letters", "subwords"])
@pytest.mark.parametrize("seed", range(6))
def test_wide_beams_find_the_best_text(vocabulary, seed):
    torch.manual_seed(seed)
    words, log_probs = random_words(seed, 30), (1.5 * torch.randn(5, 4)).log_softmax(-1)
    fusion, plain = fusion_of(words, vocabulary, 0.7, 0.4), PlainLm(words)
    heard = {tuple(text): float(ctc_score(log_probs, text)) for text in all_texts(4, 5)}

    @cache
    def read(tokens):
        words = vocabulary.decode(tokens).split()
        return 0.7 * (plain.score(words) + 1.3 * len("".join(words))) + 0.4 * len(words)

    lengths = torch.tensor([5])
    scorers, rescorer = [(1.0, CtcPrefixScorer(log_probs[None], lengths))], LmScorer(fusion, 1)
    [found] = beam_search(scorers, lengths, 250, torch.inf, rescorer)
    assert tuple(found) == max(heard, key=lambda text: heard[text] + read(text))

    merged = defaultdict(lambda: -np.inf)
    for text, value in heard.items():
        pairs = zip(text, (vocabulary.separator, *text), strict=False)
        key = tuple(token for token, last in pairs if not token == last == vocabulary.separator)
        merged[key] = np.logaddexp(merged[key], value)
    assert tuple(ctc_search(log_probs.numpy(), vocabulary, 400)) == max(merged, key=merged.get)
    found = ctc_search(log_probs.numpy(), vocabulary, 400, fusion)
    assert tuple(found) == max(merged, key=lambda text: merged[text] + read(text))


def test_context_settles_a_doubt_and_an_unknown_name_survives():
    log_probs, fusion = said("the cat sat on zbigniew", {4: "m"}), fusion_of(STORY * 3, ALPHABET)
    assert ALPHABET.decode(ctc_search(log_probs, ALPHABET, 20)) == "the mat sat on zbigniew"
    assert ALPHABET.decode(ctc_search(log_probs, ALPHABET, 20, fusion)) == "the cat sat on zbigniew"


def test_batch_mates_of_other_lengths_change_nothing():
    texts = ["the cat sat on the mat", "dog", "the cat saw"]
    rows = [torch.from_numpy(said(text, {4: "m"} if " " in text else {})) for text in texts]
    log_probs = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    lengths = torch.tensor([len(each) for each in rows])
    rescorer = LmScorer(fusion_of(STORY, ALPHABET), 3)
    found = beam_search([(1.0, CtcPrefixScorer(log_probs, lengths))], lengths, 4, rescorer=rescorer)
    assert list(map(ALPHABET.decode, found)) == texts


def test_an_hour_comes_back_whole_in_little_memory():
    sentence, fusion = "the cat sat on the mat and", fusion_of(STORY, ALPHABET)
    text = " ".join([sentence] * 3400)
    log_probs = said(text, dict.fromkeys(range(4, len(text), len(sentence) + 1), "m"))
    ctc_search(log_probs[:9], ALPHABET, 8, fusion)
    tracemalloc.start()
    found = ctc_search(log_probs, ALPHABET, 8, fusion)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(log_probs) > 180_000 and ALPHABET.decode(found) == text
    assert peak < log_probs.nbytes / 5


def test_no_frames_and_ruled_out_tokens_are_no_trouble():
    fusion, log_probs = fusion_of(STORY, ALPHABET), said("dog")
    assert ctc_search(log_probs[:0], ALPHABET, 5, fusion) == []
    certain = np.where(log_probs > -1, 0, -np.inf)
    assert ALPHABET.decode(ctc_search(certain, ALPHABET, 5, fusion)) == "dog"


def test_a_folder_of_format_1_still_opens():
    assert score(load_lm(RELEASED), "the cat saw a rat ") == pytest.approx(
        PlainLm(STORY).score(["the", "cat", "saw", "a", "rat"])
    )
    assert DecodeSettings(lm=RELEASED).tuned_for("some/model").lm_weight == 0.7


def test_tuned_weights_follow_their_model_and_give_way_to_the_users(tmp_path):
    (tmp_path / "old" / "run").mkdir(parents=True)
    save_lm(tmp_path / "old" / "lm", LanguageModel.learn(STORY))
    save_tuned_weights(tmp_path / "old" / "lm", str(tmp_path / "old" / "run"), LmWeights(0.2, 3))
    moved = (tmp_path / "old").rename(tmp_path / "new")
    decode = DecodeSettings(lm=moved / "lm")
    assert decode.tuned_for(str(moved / "run")) == decode.weighted(LmWeights(0.2, 3))
    insisting = replace(decode, lm_weight=0.0)
    assert insisting.tuned_for(str(moved / "run")) == decode.weighted(LmWeights(0, 3))
    assert decode.tuned_for("another/model") == decode


@pytest.mark.parametrize("damage", ["cut", "flipped", "missing", "newer", "looping", "outside"])
def test_a_damaged_folder_is_refused(tmp_path, damage):
    folder = shutil.copytree(RELEASED, tmp_path / "lm")
    ngrams, card, model = (
        folder / "ngrams.safetensors",
        folder / "lm.json",
        LanguageModel.learn(STORY),
    )
    match damage:
        case "cut":
            ngrams.write_bytes(ngrams.read_bytes()[:-9])
        case "flipped":
            ngrams.write_bytes(ngrams.read_bytes()[:-3] + b"zzz")
        case "missing":
            ngrams.unlink()
        case "newer":
            card.write_text(json.dumps({"format": 2}))
        case "looping":
            model.words.shorter[5] = 5
            save_lm(folder, model)
        case "outside":
            model.spelling.first_children[-1] += 1
            save_lm(folder, model)
    with pytest.raises(ModelError, match="upgrade" if damage == "newer" else "damaged"):
        load_lm(folder)


@pytest.mark.parametrize(
    "given",
    [
        {"method": "greedy", "lm": RELEASED},
        {"lm_weight": 0.0},
        {"lm": RELEASED, "lm_weight": -1},
        {"lm": RELEASED, "word_bonus": float("nan")},
    ],
)
def test_contradictory_settings_are_refused(given):
    with pytest.raises(UsageError, match="language model"):
        DecodeSettings(**given)
