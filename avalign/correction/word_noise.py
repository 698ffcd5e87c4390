"""Faults of a word or two. Each gives the texts that might stand in a word's place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lemminflect import getAllInflections, getAllLemmas
from numpy.random import Generator

from avalign.correction.lexicon import Lexicon, verb_of
from avalign.correction.misspelling import misheard, misspelt


@dataclass(frozen=True)
class Site:
    """A word that noise may strike."""

    before: str
    word: str
    after: str
    lexicon: Lexicon
    random: Generator


Fault = Callable[[Site], Sequence[str]]


def _confusions(groups: str) -> dict[str, list[str]]:
    """Each word's alternatives, which are the others of its groups. A dash is no word at all."""
    table: dict[str, list[str]] = {}
    for group in map(str.split, groups.split(";")):
        for word in group:
            table.setdefault(word, []).extend(w.strip("-") for w in group if w != word)
    return table


def _among(groups: str) -> Fault:
    table = _confusions(groups)
    return lambda site: table.get(site.word, [])


_NEAR_HOMOPHONES = _confusions(
    """then than; accept except; affect effect; of off; were where we're; lose loose; our are;
    quite quiet; whether weather; your you're; its it's; their there they're; whose who's"""
)
_AGREEMENT = _confusions(
    """is are; am is; am are; was were; has have; does do; doesn't don't; isn't aren't;
    wasn't weren't; hasn't haven't"""
)
_AUXILIARIES = """am is are was were be been has have had do does did will would shall should can
    could"""
_SUBJECTS = {"i", "you", "he", "she", "it", "we", "they", "who", "to", "not"}
FILLERS = ("um", "uh", "um", "uh", "er", "ah", "erm", "hmm", "eh", "mm", "uhm")
FILLING_WORDS = ("like", "you know", "i mean", "well", "so", "basically", "actually")
_SHORT_WORDS = ("a", "the", "and", "i", "in", "it", "to", "of", "an", "o", "e", "s", "t", "th")


@lru_cache(50_000)
def _verb_forms(word: str) -> dict[str, tuple[str, ...]]:
    return getAllInflections(verb, "VERB") if (verb := verb_of(word)) else {}


def _forms(site: Site, tags: Sequence[str]) -> list[str]:
    """The word's other forms, if it is likely to be a verb here."""
    forms = _verb_forms(site.word)
    if not forms or (site.before not in _SUBJECTS and "NOUN" in getAllLemmas(site.word)):
        return []
    return [forms[tag][0] for tag in tags if tag in forms and forms[tag][0] != site.word]


def _homophones(site: Site) -> list[str]:
    return site.lexicon.homophones(site.word) + _NEAR_HOMOPHONES.get(site.word, [])


def _agreement(site: Site) -> list[str]:
    if site.word in _AGREEMENT:
        return _AGREEMENT[site.word]
    present = _forms(site, ("VB", "VBZ"))
    return present if len(present) == 1 and site.before != "to" else []


def _contractions(site: Site) -> list[str]:
    stem, apostrophe, ending = site.word.partition("'")
    if not apostrophe:
        is_slurred = site.word == "have" and site.before in ("could", "would", "should", "must")
        return ["of"] if is_slurred else []
    return [stem + ending] * 3 + [f"{stem} {ending}"] + ([] if ending == "t" else [stem])


def _articles(site: Site) -> list[str]:
    swaps = {"a": ["an", "the"], "an": ["a", "the"], "the": ["a", "an"]}
    if site.word in swaps:
        return [*swaps[site.word], "", ""]
    is_stray = site.random.random() < 0.02 and site.before not in swaps
    return [f"the {site.word}", f"a {site.word}"] if is_stray else []


def _fillers(site: Site) -> list[str]:
    return [f"{filler} {site.word}" for filler in (*FILLERS, *FILLERS, *FILLING_WORDS)]


def _cut_words(site: Site) -> list[str]:
    word = site.word
    starts = [word[:end] for end in range(max(len(word) // 2, 2), len(word))]
    ends = [word[start:] for start in range(1, len(word) // 2 + 1)]
    return starts * 2 + ends if len(word) > 3 else []


def _fragments(site: Site) -> list[str]:
    word, cuts = site.word, range(1, len(site.word) - 1)
    false_starts = [f"{word[:cut]} {word}" for cut in cuts]
    echoes = [f"{word} {word[cut + 1 :]}" for cut in cuts]
    return [*false_starts * 2, *echoes, f"{site.random.choice(_SHORT_WORDS)} {word}"]


def _split_words(site: Site) -> list[str]:
    halves = [(site.word[:cut], site.word[cut:]) for cut in range(1, len(site.word))]
    words = site.lexicon.counts
    natural = [pair for pair in halves if all(words.get(half, 0) > 2 for half in pair)]
    return [" ".join(pair) for pair in halves[1:-1] + natural * 4] if len(site.word) > 3 else []


WORD_FAULTS: dict[str, Fault] = {
    "homophones": _homophones,
    "agreement": _agreement,
    "auxiliaries": _among(";".join(f"{word} -" for word in _AUXILIARIES.split())),
    "tense": lambda site: _forms(site, ("VB", "VBD", "VBN", "VBG")),
    "question_words": _among("what which who where when why how; who whom whose"),
    "contractions": _contractions,
    "articles": _articles,
    "prepositions": _among("in on at to for of with by from -; in into; about of on"),
    "pronouns": _among(
        """i me my; he him his; she her; we us our; they them their; you your; he she; him her;
        his her; it its; this these; that those"""
    ),
    "repeats": lambda site: [f"{site.word} {site.word}"] * 6 + [" ".join([site.word] * 3)],
    "split_words": _split_words,
    "fillers": _fillers,
    "misspellings": lambda site: [misspelt(site.word, site.random)] if site.word[3:] else [],
    "mishearings": lambda site: [misheard(site.word, site.lexicon, site.random)],
    "cut_words": _cut_words,
    "fragments": _fragments,
}

PAIR_FAULTS: dict[str, Fault] = {
    "merged_words": lambda site: [site.word + site.after],
    "repeated_phrases": lambda site: [" ".join([site.word, site.after] * 2)],
}
"""These stand in the place of a word and the next."""
