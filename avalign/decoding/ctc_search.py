"""CTC prefix beam search, a frame at a time (Hannun et al., 2014), on emissions of any length.

Hypotheses may differ only in their latest tokens: older ones are settled as the best hypothesis has
them. That bounds the memory, and keeps the beam from filling with variants of the distant past.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from avalign.decoding.compiled import compiled_step
from avalign.decoding.shallow_fusion import (
    LETTER_REFUND,
    PLACE_FIELDS,
    ShallowFusion,
    add_token,
    end_text,
    text_start,
)
from avalign.text.vocabulary import Vocabulary

_OPEN_TOKENS = 32
_HOPELESS = 18.0
"""How far, in log-probability, a token or a hypothesis may trail the best."""
_HASH_FACTOR = 6364136223846793005

# Its scores include all that the language model gave it.
_HYPOTHESIS = np.dtype(
    [
        ("ending_in_blank", np.float64),
        ("ending_in_token", np.float64),
        ("score", np.float64),
        ("hash", np.int64),
        ("last", np.int32),
        ("length", np.int32),
        ("place", np.float64, PLACE_FIELDS),
        ("open_tokens", np.int32, 2 * _OPEN_TOKENS),
    ],
    align=True,
)


def ctc_search(
    log_probs: NDArray[np.float32],
    vocabulary: Vocabulary,
    beam: int,
    fusion: ShallowFusion | None = None,
) -> list[int]:
    """The best text's tokens, from (frames, tokens) log-probabilities.

    Separators in a row, or before the first word, write nothing more: they count as one text.
    """
    blank = vocabulary.blank
    separator = blank if vocabulary.separator is None else vocabulary.separator
    kept = np.zeros(beam, _HYPOTHESIS)
    kept["ending_in_token"], kept["last"] = -np.inf, separator
    if fusion:
        kept["place"] = text_start(fusion)
    tried = np.zeros(beam * (min(beam, log_probs.shape[1]) + 1), _HYPOTHESIS)
    frames = np.ascontiguousarray(log_probs, np.float32)
    return _search(frames, blank, separator, fusion, kept, tried).tolist()


@njit(cache=True)
def _search(
    frames: NDArray,
    blank: int,
    separator: int,
    fusion: ShallowFusion | None,
    kept: NDArray,
    tried: NDArray,
) -> NDArray[np.int32]:
    text, settled, beam = np.empty(len(frames), np.int32), 0, kept[:1]
    for frame in frames:
        floor = _stay(beam, frame, blank, separator, tried, len(beam) == len(kept))
        count = len(beam)
        for token in _best_of(frame, len(kept)):
            if token != blank:
                count = _extend(beam, token, frame[token], separator, floor, fusion, tried, count)
        rows = _best_of(tried[:count]["score"], len(kept))
        beam = kept[: _keep(tried, rows, kept, fusion is not None)]
        if beam[0]["length"] > _OPEN_TOKENS:
            text[settled] = beam[0]["open_tokens"][0]
            beam, settled = beam[: _settle(beam, text[settled])], settled + 1

    if fusion is not None:
        for each in beam:
            each["score"] += end_text(fusion, each["place"])
    best = beam[_best_of(beam["score"], 1)[0]]
    for place in range(best["length"]):
        text[settled + place] = best["open_tokens"][place]
    return text[: settled + best["length"]]


@compiled_step
def _stay(
    beam: NDArray, frame: NDArray, blank: int, separator: int, tried: NDArray, is_full: bool
) -> float:
    """Try each hypothesis with a blank or more of its last token. Returns the score to beat."""
    best, worst = -np.inf, np.inf
    for row in range(len(beam)):
        tried[row] = beam[row]
        each = tried[row]
        if each["last"] == separator and separator != blank:
            each["ending_in_token"] = each["score"]
        each["ending_in_token"] += frame[each["last"]]
        each["ending_in_blank"] = each["score"] + frame[blank]
        each["score"] = np.logaddexp(each["ending_in_blank"], each["ending_in_token"])
        best, worst = max(best, each["score"]), min(worst, each["score"])
    return max(best - _HOPELESS, worst if is_full else -np.inf)


@compiled_step
def _extend(
    beam: NDArray,
    token: int,
    log_prob: float,
    separator: int,
    floor: float,
    fusion: ShallowFusion | None,
    tried: NDArray,
    count: int,
) -> int:
    """Try each hypothesis with `token` added, after the `count` tried. Returns the new count."""
    bonus = 0.0 if fusion is None else max(fusion.word_bonus, 0.0) + fusion.weight * LETTER_REFUND
    for row in range(len(beam)):
        parent = beam[row]
        if parent["score"] + log_prob + bonus < floor:
            break
        repeats = token == parent["last"]
        if (repeats and token == separator) or parent["length"] == 2 * _OPEN_TOKENS:
            continue
        tried[count] = parent
        new = tried[count]
        # The last token can come again only after a blank.
        score = log_prob + (parent["ending_in_blank"] if repeats else parent["score"])
        if fusion is not None:
            score += add_token(fusion, new["place"], token)
        new["hash"] = (parent["hash"] + token + 1) * _HASH_FACTOR
        if not _joins(tried[: len(beam)], new["hash"], score) and score >= floor:
            new["ending_in_blank"], new["ending_in_token"], new["score"] = -np.inf, score, score
            new["last"] = new["open_tokens"][new["length"]] = token
            new["length"] += 1
            count += 1
    return count


@compiled_step
def _joins(stayed: NDArray, text_hash: int, score: float) -> bool:
    """If the beam has this text already, add to it one more way to get there."""
    for row in range(len(stayed)):
        each = stayed[row]
        if each["hash"] == text_hash:
            each["ending_in_token"] = np.logaddexp(each["ending_in_token"], score)
            each["score"] = np.logaddexp(each["score"], score)
            return True
    return False


@compiled_step
def _keep(tried: NDArray, rows: NDArray, kept: NDArray, has_places: bool) -> int:
    """Keep these rows, best first, but for those that trail another with the same future."""
    count = 0
    for row in rows:
        if not (has_places and _is_outdone(tried[row], kept[:count])):
            kept[count] = tried[row]
            count += 1
    return count


@compiled_step
def _is_outdone(each: np.void, rivals: NDArray) -> bool:
    for row in range(len(rivals)):
        rival, field = rivals[row], PLACE_FIELDS - 1
        while field >= 0 and rival["place"][field] == each["place"][field]:
            field -= 1
        if (
            field < 0
            and rival["last"] == each["last"]
            and rival["ending_in_blank"] >= each["ending_in_blank"]
            and rival["ending_in_token"] >= each["ending_in_token"]
        ):
            return True
    return False


@compiled_step
def _settle(beam: NDArray, token: int) -> int:
    """Keep the hypotheses whose open tokens begin with `token`, and take it off them."""
    count = 0
    for row in range(len(beam)):
        if beam[row]["length"] and beam[row]["open_tokens"][0] == token:
            beam[count] = beam[row]
            each = beam[count]
            each["length"] -= 1
            for place in range(each["length"]):
                each["open_tokens"][place] = each["open_tokens"][place + 1]
            count += 1
    return count


@njit(cache=True)
def _best_of(scores: NDArray, most: int) -> NDArray[np.int64]:
    """The places of the `most` highest scores, best first, without the hopeless ones."""
    places, count = np.empty(most + 1, np.int64), 0
    floor = scores.max() - _HOPELESS
    for place in range(len(scores)):
        if not scores[place] < floor:
            rank = count
            while rank and scores[places[rank - 1]] < scores[place]:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank], count = place, min(count + 1, most)
    return places[:count]
