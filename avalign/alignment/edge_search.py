"""Where words begin and end, by forward-backward over their phones and optional pauses.

Each edge is the median of its posterior, which is the guess with the least expected absolute
error and, unlike a best path's, is not tied to the frame grid. Position `t` is the start of
frame `t`, so there is one more position than there are frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray

from avalign.alignment.edge_network import (
    STATES_PER_PHONE,
    EdgeNetwork,
    mel_features,
    power_spectra,
)
from avalign.alignment.edge_phones import Pronunciation, sound_members

# Neighbouring frames say much the same thing, so each counts for less than it claims.
_STATE_WEIGHT = 0.27
_CHANGE_WEIGHT = 0.6
# A phone begins in about one frame of eight.
_USUAL_CHANGE_LOGIT = -2.0
# No phone's likelihood, against that of sound in general, is taken to be less than this.
_MISHEARD = 0.01
_UNTRANSCRIBED = 0.3

# The odds of passing over 0, 1, 2 or 3 states, as fast speech does.
_PHONE_SKIPS = np.exp(-3.0 * np.arange(4))
_NO_SKIPS = np.ones(1)
_PAUSE_SCORE = -5.0
_PAUSE = np.full(3, -1)
"""The last column, for at least three frames."""
_MEMBERS = torch.from_numpy(sound_members())


@dataclass(frozen=True)
class Evidence:
    states: NDArray[np.floating]
    """(frames, columns): log-likelihoods of each sound's three states, and last of a pause."""
    changes: NDArray[np.floating]
    """(positions,): log-odds that one phone gives way to another."""
    doubt: float = 0.0
    """The network's mean entropy in the speech: 1 nat if it is clear, 3.5 if drowned."""


@dataclass(frozen=True)
class Expected:
    """One word, and the log-priors of its edges at every position."""

    pronunciations: Sequence[Pronunciation]
    start_prior: NDArray[np.float64]
    end_prior: NDArray[np.float64]


@dataclass(frozen=True)
class Located:
    edges: NDArray[np.float64]
    """(words, 2): start and end positions, in order."""
    log_likelihood: float


@torch.inference_mode()
def listen(network: EdgeNetwork, sound: NDArray[np.float32], spoken: NDArray[np.bool_]) -> Evidence:
    """`spoken` marks the frames that surely hold the voice in question."""
    spectra = power_spectra(torch.tensor(sound)[None])
    states, changes = network(mel_features(spectra, torch.tensor(spoken)[None]))
    posteriors = states.mean(0)[0].softmax(-1)
    likelihoods = (_by_sound(posteriors) / _by_sound(network.state_shares[None])).numpy()
    # Away from the words a pause may hold any sound, such as speech that the text lacks.
    as_if_transcribed = (posteriors[:, :-1].square() / network.state_shares[:-1]).sum(-1).numpy()
    likelihoods[:, -1] += _UNTRANSCRIBED * as_if_transcribed * ~spoken
    change_odds = changes.mean(0)[0].numpy().clip(-5, 5) - _USUAL_CHANGE_LOGIT
    return Evidence(
        _STATE_WEIGHT * np.log(likelihoods + _MISHEARD),
        _CHANGE_WEIGHT * np.pad(change_odds, (0, 1)),
        float(torch.special.entr(posteriors[spoken]).sum()) / max(spoken.sum(), 1),
    )


def _by_sound(by_phone: torch.Tensor) -> torch.Tensor:
    # Not in NumPy, whose threads spin after a product, and take the cores from PyTorch's.
    phones = by_phone[:, :-1].unflatten(1, (-1, STATES_PER_PHONE))
    sounds = torch.einsum("fps,pm->fms", phones, _MEMBERS)
    return torch.hstack([sounds.flatten(1), by_phone[:, -1:]])


def locate(evidence: Evidence, words: Sequence[Expected], *, pauses: bool = True) -> Located | None:
    """The words' edges, or None if they can't fit where their priors allow."""
    backwards = Evidence(evidence.states[::-1].copy(), evidence.changes[::-1].copy())
    chains = [[_states_of(way) for way in word.pronunciations] for word in words]
    priors = np.array([(word.start_prior, word.end_prior) for word in words])
    pause_score = _PAUSE_SCORE if pauses else -np.inf
    forward = _sweep(evidence, chains, priors, pause_score)
    reversed_chains = [[chain[::-1].copy() for chain in ways] for ways in chains[::-1]]
    backward = np.flip(_sweep(backwards, reversed_chains, np.flip(priors), pause_score))
    joint = forward + priors + backward
    peaks = joint.max(-1, keepdims=True)
    if np.isinf(peaks).any():
        return None
    weights = np.exp(joint - peaks)
    return Located(_medians(weights), float(peaks[0, 0, 0] + np.log(weights[0, 0].sum())))


def _states_of(pronunciation: Pronunciation) -> NDArray[np.int64]:
    firsts = np.array(pronunciation)[:, None] * STATES_PER_PHONE
    return (firsts + np.arange(STATES_PER_PHONE)).ravel()


def _sweep(
    evidence: Evidence, chains: list[list[NDArray]], priors: NDArray, pause_score: float
) -> NDArray[np.float64]:
    """(words, 2, positions): the log-probability of all that comes before each edge."""
    before = np.empty_like(priors)
    ended = np.full(priors.shape[-1], -np.inf)
    ended[0] = 0.0
    heard = evidence.states, evidence.changes
    for index, (ways, (start_prior, end_prior)) in enumerate(zip(chains, priors, strict=True)):
        before[index, 0] = ended
        _cross(ended + pause_score, _PAUSE, _NO_SKIPS, *heard, start_prior, before[index, 0])
        started = before[index, 0] + start_prior
        before[index, 1] = -np.inf
        for chain in ways:
            _cross(started, chain, _PHONE_SKIPS, *heard, end_prior, before[index, 1])
        ended = before[index, 1] + end_prior
    return before


@njit(cache=True, nogil=True)
def _cross(
    entering: NDArray,
    chain: NDArray,
    skips: NDArray,
    states: NDArray,
    changes: NDArray,
    exit_prior: NDArray,
    leaving: NDArray,
) -> None:
    """Add to `leaving` every way from `entering` through the states of `chain`."""
    entries, exits = np.flatnonzero(entering > -np.inf), np.flatnonzero(exit_prior > -np.inf)
    if len(entries) == 0 or len(exits) == 0:
        return
    count = len(chain)
    max_skipped = len(skips) - 1
    # Probabilities, kept in range by dividing them by exp(scale).
    inside, scale = np.zeros(count), entering[entries[0]]
    for frame in range(entries[0], exits[-1]):
        new_scale = max(scale + np.log(inside.max() + 1e-300), entering[frame])
        inside *= np.exp(scale - new_scale)
        scale = new_scale
        change = np.exp(changes[frame])
        # The change at a word's edge is shared with its neighbour.
        entry = np.exp(entering[frame] - scale + changes[frame] / 2)
        for state in range(count - 1, -1, -1):
            total = inside[state] + (entry * skips[state] if state <= max_skipped else 0.0)
            for source in range(max(state - 1 - max_skipped, 0), state):
                same_phone = source // STATES_PER_PHONE == state // STATES_PER_PHONE
                total += inside[source] * skips[state - source - 1] * (1 if same_phone else change)
            inside[state] = total * np.exp(states[frame, chain[state]])
        out = 0.0
        for skipped in range(min(max_skipped + 1, count)):
            out += inside[count - 1 - skipped] * skips[skipped]
        if out > 0:
            score = scale + np.log(out) + changes[frame + 1] / 2
            leaving[frame + 1] = np.logaddexp(leaving[frame + 1], score)


def _medians(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Along the last axis, with each position's weight spread over the half frame either side."""
    below = weights.cumsum(-1)
    half = below[..., -1:] / 2
    middle = (below < half).sum(-1, keepdims=True)
    excess = np.take_along_axis(below, middle, -1) - half
    return (middle + 0.5 - excess / np.take_along_axis(weights, middle, -1))[..., 0]
