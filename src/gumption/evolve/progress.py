"""The best, mean and worst scores on standard error while a run goes on."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gumption.evolve.generation import Result

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH = 48
_LOG_SECONDS = 2.0


class Progress:
    """A live display in a terminal or notebook, and a line every few seconds in a log."""

    def __init__(self, history: Sequence[Result], last: int | None) -> None:
        self._history = history
        self._last = last
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._began = time.monotonic()
        self._logged_at = -math.inf
        self._logged = len(history)
        self._live = None
        if self._console.is_interactive or self._console.is_jupyter:
            self._live = Live(
                console=self._console,
                get_renderable=self._render,
                redirect_stdout=Console().is_terminal,  # what is piped must stay on its pipe
            )
            self._live.start()

    def update(self) -> None:
        if self._live is None and time.monotonic() - self._logged_at >= _LOG_SECONDS:
            self._log()

    def finish(self, reason: str | None) -> None:
        if self._live is not None:
            self._live.stop()
        elif len(self._history) > self._logged:
            self._log()
        if reason:
            self._console.print(f"Stopped: {reason}.")

    def _log(self) -> None:
        generation, best, mean, worst = self._history[-1]
        self._console.print(
            f"generation {generation}  best {best:.6g}  mean {mean:.6g}  worst {worst:.6g}"
        )
        self._logged, self._logged_at = generation, time.monotonic()

    def _render(self) -> RenderableType:
        done = len(self._history)
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        of_last = f" of {self._last}" if self._last else ""
        title = Text.assemble((f"generation {done}{of_last}", "bold"), f"  {minutes}:{seconds:02}")
        table = Table.grid(padding=(0, 2))
        table.add_column()
        table.add_column(justify="right", min_width=12)
        table.add_column(no_wrap=True)
        if done:
            count = min(done, _WIDTH)
            shown = [self._history[done * (index + 1) // count - 1] for index in range(count)]
            for name, colour in (("best", "green"), ("mean", "cyan"), ("worst", "yellow")):
                values = [getattr(result, name) for result in shown]
                table.add_row(name, f"{values[-1]:.6g}", Text(_sparkline(values), colour))
        return Group(title, table, ProgressBar(self._last, done, width=_WIDTH + 21))


def _sparkline(values: list[float]) -> str:
    finite = [value / 2 for value in values if math.isfinite(value)]  # halves cannot overflow
    low = min(finite, default=0.0)
    span = max(finite, default=0.0) - low or 1.0
    return "".join(
        _BARS[round((value / 2 - low) / span * (len(_BARS) - 1))] if math.isfinite(value) else " "
        for value in values
    )
