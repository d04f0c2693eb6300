"""When a run should end."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from gumption.evolve.checks import real, whole
from gumption.evolve.generation import Result

USUAL_GENERATIONS = 100


class StoppingRules:
    """The first rule that holds ends the run.

    `target` and `patience` judge the whole history, so a resumed run ends where it would have.
    """

    def __init__(
        self,
        done: int,
        generations: int | None,
        target: float | None,
        patience: int | None,
        seconds: float | None,
    ) -> None:
        if (generations, target, patience, seconds) == (None,) * 4:
            generations = USUAL_GENERATIONS
        self.last = None if generations is None else done + whole("generations", generations, 0)
        self._target = None if target is None else real("target", target)
        self._patience = math.inf if patience is None else whole("patience", patience, 1)
        allowed = math.inf if seconds is None else real("seconds", seconds, 0)
        self._deadline = time.monotonic() + allowed
        self._record = -math.inf
        self._record_set = self._seen = 0

    def reason(self, history: Sequence[Result]) -> str | None:
        """Why to stop now, or None to go on."""
        if not history:
            return None  # there is no winner until something has been scored
        for result in history[self._seen :]:
            if result.best > self._record:
                self._record, self._record_set = result.best, result.generation
        self._seen = len(history)
        if self._target is not None and history[-1].best >= self._target:
            return "the target is reached"
        if self.last is not None and len(history) >= self.last:
            return "that was the last generation"
        if len(history) - self._record_set >= self._patience:
            return f"no gain since generation {self._record_set}"
        return "the time is up" if time.monotonic() >= self._deadline else None
