"""Which utterances each step trains on. It depends on the seed alone, not on the processes."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from avalign.data.batching import batches_by_duration
from avalign.data.store import Entry
from avalign.errors import UsageError
from avalign.seeds import generator_for
from avalign.timeline import SAMPLE_RATE
from avalign.training.settings import TrainSettings


class Plan:
    def __init__(self, utterances: Sequence[Entry], settings: TrainSettings) -> None:
        self._durations_s = np.array([entry.samples for entry in utterances]) / SAMPLE_RATE
        self._seed, self._settings = settings.seed, settings.trainer
        curriculum, shortest_s = self._settings.length_curriculum, self._durations_s.min()
        if curriculum and min(curriculum) < shortest_s:
            raise UsageError(
                f"trainer.length_curriculum has an epoch of {min(curriculum):g} s, "
                f"but the shortest utterance lasts {shortest_s:.1f} s"
            )
        # Epochs with the same utterances differ by a few batches at most.
        limits = [*curriculum, np.inf]
        batches = {limit: len(self._epoch(limits.index(limit))) for limit in set(limits)}
        epochs = self._settings.epochs
        shares = [*np.clip(epochs - np.arange(len(curriculum)), 0, 1), epochs - len(curriculum)]
        pairs = zip(limits, shares, strict=True)
        self.steps = max(1, round(sum(batches[limit] * max(share, 0) for limit, share in pairs)))

    def from_step(self, first: int) -> Iterator[tuple[int, list[int]]]:
        """Each step, and the numbers of its utterances, epoch after epoch."""
        batches = (batch for epoch in count() for batch in self._epoch(epoch))
        return ((step, batch) for step, batch in enumerate(batches) if step >= first)

    def _epoch(self, epoch: int) -> list[list[int]]:
        curriculum = self._settings.length_curriculum
        longest_s = curriculum[epoch] if epoch < len(curriculum) else np.inf
        numbers = np.flatnonzero(self._durations_s <= longest_s)
        rng = generator_for("epoch", self._seed, epoch)
        batches = batches_by_duration(self._durations_s[numbers], self._settings.batch_s, rng)
        return [numbers[batch].tolist() for batch in batches]
