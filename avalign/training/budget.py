"""How far a run has come: by its steps, or by the clock if that would run out first."""

import math
import time
from dataclasses import dataclass, field

from avalign.timeline import Seconds

# The clock leads only once it is clearly ahead, so that a run with time to spare is repeatable.
_CLOCK_HANDICAP = 0.05
# Kept back for the last validation and save.
_CLOSING_SHARE = 0.02
_FORECAST_STEPS = 100


@dataclass
class Budget:
    steps: int
    minutes: float | None
    spent_before_s: Seconds = 0.0
    """By the processes that this run is resumed from."""
    started_s: Seconds = field(default_factory=time.monotonic)

    @property
    def spent_s(self) -> Seconds:
        return self.spent_before_s + time.monotonic() - self.started_s

    def progress(self, steps_done: float) -> float:
        """From 0 to 1."""
        clock = self.spent_s / (60 * self.minutes * (1 - _CLOSING_SHARE)) if self.minutes else 0.0
        by_clock = (clock - _CLOCK_HANDICAP) / (1 - _CLOCK_HANDICAP)
        return min(max(steps_done / self.steps, by_clock), 1.0)


@dataclass
class Forecast:
    """The time that remains, told once, and early enough to give up on a run that is too long."""

    budget: Budget
    _ends_s: list[Seconds] = field(default_factory=list)

    def after(self, step: int) -> Seconds | None:
        """Call it after each step. All calls but one return None."""
        if len(self._ends_s) == _FORECAST_STEPS:
            return None
        self._ends_s.append(self.budget.spent_s)
        if len(self._ends_s) < _FORECAST_STEPS:
            return None
        # The first steps are slow, while the loader and the GPU's kernels warm up.
        recent = self._ends_s[_FORECAST_STEPS // 2 :]
        left_s = (recent[-1] - recent[0]) / (len(recent) - 1) * (self.budget.steps - step)
        return min(left_s, 60 * (self.budget.minutes or math.inf) - recent[-1])


def learning_rate_share(progress: float, warm_up: float) -> float:
    """A straight rise to the full rate, then a straight fall to nothing."""
    if progress < warm_up:
        return progress / warm_up
    return (1 - progress) / (1 - warm_up) if progress < 1 else 0.0
