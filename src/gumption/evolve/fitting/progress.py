"""How a fit is going, on standard error once it has taken long enough for anyone to wonder."""

from __future__ import annotations

import sys
import time
from math import sqrt

from gumption.evolve.fitting.errors import Step
from gumption.evolve.fitting.problem import Loss

_QUIET_SECONDS, _LOG_SECONDS, _TERMINAL_SECONDS = 1.0, 2.0, 0.1


class Progress:
    """One line that is rewritten in a terminal, and a line every few seconds in a log."""

    def __init__(self, outputs: int, *, is_shown: bool) -> None:
        self.history: list[Step] = []
        self._outputs, self._is_shown = outputs, is_shown and sys.stderr is not None
        self._is_terminal = self._is_shown and sys.stderr.isatty()
        self._due, self._width = time.monotonic() + _QUIET_SECONDS, 0

    def __call__(self, stage: str, loss: Loss) -> None:
        self.history.append(step := Step(stage, *(sqrt(part / self._outputs) for part in loss)))
        if not self._is_shown or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (_TERMINAL_SECONDS if self._is_terminal else _LOG_SECONDS)
        line = (
            f"step {len(self.history)}, {stage}: "
            f"relative error {step.fitted:.3g}, held out {step.held_out:.3g}"
        )
        ending = "\r" if self._is_terminal else "\n"
        print(line.ljust(self._width), end=ending, file=sys.stderr, flush=True)
        self._width = len(line) if self._is_terminal else 0

    def close(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
