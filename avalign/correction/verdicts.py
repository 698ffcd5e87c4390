"""What a tagger makes of each word of a line, however long the line is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from avalign.correction import caution
from avalign.correction.clues import joined
from avalign.correction.labels import Action
from avalign.correction.lexicon import is_content_word, is_known
from avalign.correction.tagger import Tagger, Tags
from avalign.correction.tokens import CASES, MARKS, STOPS, Token

_WINDOW_WORDS, _CONTEXT_WORDS = 44, 8
_WINDOWS_PER_BATCH = 16


@dataclass(frozen=True, slots=True)
class Edit:
    words: str
    """What to write: any number of words."""
    replaces: int
    """How many words go: none for a missing word, and two for a join."""
    lead: float
    """In nats: by how much the tagger prefers this edit to none, less its handicap."""


@dataclass(frozen=True, slots=True)
class Verdict:
    missing: Edit | None
    change: Edit | None
    case: str
    mark: str

    def surer_than(self, margin: float) -> "Verdict":
        """Without the edits whose lead is no more than `margin`."""
        missing, change = (
            e if e and e.lead > margin else None for e in (self.missing, self.change)
        )
        return Verdict(missing, change, self.case, self.mark)


def verdicts(tagger: Tagger, lines: Sequence[Sequence[Token]]) -> list[list[Verdict]]:
    """The best edits for each word, whether or not they are better than none."""
    windows = [(n, *window) for n, line in enumerate(lines) for window in _windows(len(line))]
    windows.sort(key=lambda window: len(window[1]))
    found: list[dict[int, Verdict]] = [{} for _ in lines]
    for first in range(0, len(windows), _WINDOWS_PER_BATCH):
        batch = windows[first : first + _WINDOWS_PER_BATCH]
        judged = iter(_judge(tagger, [lines[n][seen.start : seen.stop] for n, seen, _ in batch]))
        for n, seen, kept in batch:
            found[n] |= {at: each for at, each in zip(seen, judged, strict=False) if at in kept}
    return [[line[at] for at in range(len(line))] for line in found]


def _windows(words: int) -> Iterator[tuple[range, range]]:
    """The words that the tagger sees, and those of them with enough context on both sides."""
    start = 0
    while start < words:
        first = max(min(start - _CONTEXT_WORDS, words - _WINDOW_WORDS), 0)
        last = min(first + _WINDOW_WORDS, words)
        stop = last if last == words else last - _CONTEXT_WORDS
        yield range(first, last), range(start, stop)
        start = stop


@torch.inference_mode()
def _judge(tagger: Tagger, lines: Sequence[Sequence[Token]]) -> list[Verdict]:
    tags = tagger(lines)
    tokens = [token for line in lines for token in line]
    following = [token for line in lines for token in (*line[1:], None)]
    leads = tags.action - tags.action[:, :1]
    replacements = _best_words(tagger, tags, leads[:, Action.REPLACE], [t.word for t in tokens])
    gaps = tags.gap[:, 1] - tags.gap[:, 0]
    insertions = _best_words(tagger, tags, gaps - caution.DOUBTFUL, None)
    deletions = _deletions(tagger, lines, leads[:, Action.DELETE])
    cases, marks = [CASES[n] for n in tags.case.argmax(dim=1).tolist()], _marks(tags.mark)
    found = []
    for n, (token, lead) in enumerate(zip(tokens, leads.tolist(), strict=True)):
        opens = n == 0 or following[n - 1] is None or (tokens[n - 1].mark or marks[n - 1]) in STOPS
        has_capital = not opens and (token.case, cases[n]) != ("lower", "lower")
        edits = [
            deletions[n],
            _join(tagger, token, following[n], lead[Action.JOIN]),
            _split(tagger, token.word, lead[Action.SPLIT]),
            _replacement(tagger, replacements.get(n), token.word, has_capital),
        ]
        change = max(filter(None, edits), key=lambda edit: edit.lead) if token.is_plain else None
        missing = insertions.get(n) if token.is_plain else None
        found.append(Verdict(missing, change, cases[n], marks[n]))
    return found


def _best_words(
    tagger: Tagger, tags: Tags, leads: Tensor, heard: Sequence[str] | None
) -> dict[int, Edit]:
    """A word to write in place of each doubtful one of `heard`, or else in each likely gap."""
    rows = (leads > 0).nonzero()[:, 0].tolist()
    if not rows:
        return {}
    logits = tagger.word_logits(tags.states[rows], heard and [heard[n] for n in rows])
    log_probs, choices = logits.log_softmax(dim=1).max(dim=1)
    found = zip(rows, choices.tolist(), (leads[rows] + log_probs).tolist(), strict=True)
    words = tagger.lexicon.words
    return {n: Edit(words[choice], int(heard is not None), lead) for n, choice, lead in found}


def _deletions(tagger: Tagger, lines: Sequence[Sequence[Token]], leads: Tensor) -> list[Edit]:
    edits = []
    for line, part in zip(lines, leads.split(list(map(len, lines))), strict=True):
        words = [token.word for token in line]
        shared = caution.deletion_leads(words, part.tolist(), tagger.lexicon)
        edits += [Edit("", 1, lead) for lead in shared]
    return edits


def _join(tagger: Tagger, token: Token, following: Token | None, lead: float) -> Edit | None:
    if token.mark or not (following and following.is_plain):
        return None
    whole = joined(token.word, following.word)
    if not is_known(whole.removesuffix("'s")):
        return None
    return Edit(whole, 2, lead - caution.for_joining(token.word, following.word, tagger.lexicon))


def _split(tagger: Tagger, word: str, lead: float) -> Edit | None:
    """Only into two everyday words, since CMUdict has a name for nearly any half."""
    halves = tagger.speller.halves(word)
    if not halves or not all(tagger.lexicon.counts.get(h) or is_content_word(h) for h in halves):
        return None
    return Edit(" ".join(halves), 1, lead - caution.for_splitting(word, halves, tagger.lexicon))


def _replacement(tagger: Tagger, best: Edit | None, word: str, has_capital: bool) -> Edit | None:
    if not best or best.words == word:
        return None
    # A tagger knows only its own books' names, and would put them in place of others.
    if has_capital and "i" not in (word.split("'")[0], best.words.split("'")[0]):
        return None
    return Edit(best.words, 1, best.lead - caution.for_replacing(word, best.words, tagger.lexicon))


def _marks(logits: Tensor) -> list[str]:
    """Whether there is a mark is settled first, since the marks would split the vote for one."""
    chances = logits.softmax(dim=1)
    is_stop = torch.tensor([mark in STOPS for mark in MARKS], device=logits.device)
    ends = chances[:, is_stop].sum(dim=1) > chances[:, ~is_stop][:, 1:].sum(dim=1)
    best = (chances * (is_stop == ends[:, None]))[:, 1:].argmax(dim=1) + 1
    return [MARKS[n] for n in (best * (chances[:, 0] < 0.5)).tolist()]
