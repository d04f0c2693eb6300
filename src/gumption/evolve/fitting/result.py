"""What a fit gives back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gumption.evolve.checks import Mask
from gumption.evolve.fitting.errors import Error, Outcome, Step
from gumption.model.text import number_text
from gumption.support.extras import require
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption import Brain

_LISTED = 30
Setting = float | str | None  # a number, or what a cell says


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """The fitted `brain`, and how it came about. Print it for a report."""

    brain: Brain
    moved: dict[str, tuple[Setting, Setting]]
    unused: tuple[str, ...]
    history: tuple[Step, ...]
    _outcomes: dict[str, Outcome]
    _is_held: Mask
    _weights: frozenset[str] = field(default_factory=frozenset)
    _remarks: tuple[str, ...] = ()

    @property
    def before(self) -> dict[str, Error]:
        """Each output's `fitted` and `held_out` error, for the brain that was given."""
        return {name: o.error(o.before, self._is_held) for name, o in self._outcomes.items()}

    @property
    def after(self) -> dict[str, Error]:
        """The same for the fitted brain, as its file runs."""
        return {name: o.error(o.after, self._is_held) for name, o in self._outcomes.items()}

    def plot(self, path: StrPath) -> None:
        """Draw the error by step, and each output against the data. Needs the `plot` extra."""
        require("plot", "matplotlib")
        from gumption.evolve.fitting.chart import draw

        draw(self.history, self._outcomes, self._is_held, path)

    def __str__(self) -> str:
        held = int(self._is_held.sum())
        rows = _counted(len(self._is_held) - held, "row")
        lines = [
            f"Fitted to {rows}, with {f'{held:,}' if held else 'none'} held out.",
            *self._remarks,
        ]
        lines += ["", *self._errors(is_any_held=bool(held)), ""]
        changes = [
            (name, _text(old), "->", _text(new))
            for name, (old, new) in self.moved.items()
            if name not in self._weights
        ]
        lines.append("Moved:" if self.moved else "Nothing moved: no other values did better.")
        lines += self._listed(aligned(changes, "<><<"), self.moved)
        if self.unused:
            names = [name for name in self.unused if name not in self._weights]
            lines += ["", "The data says nothing about:", *self._listed(names, self.unused)]
        return "\n".join(lines)

    __repr__ = __str__

    def _errors(self, *, is_any_held: bool) -> list[str]:
        width = 4 if is_any_held else 2
        table = [("", "before", "after", "held out: before", "after")[: 1 + width]]
        for (name, before), after in zip(self.before.items(), self.after.values(), strict=True):
            is_share = bool(self._outcomes[name].options)
            numbers = (before.fitted, after.fitted, before.held_out, after.held_out)[:width]
            cells = ("-" if x != x else _percentage(x) if is_share else f"{x:.3g}" for x in numbers)
            table.append((f"{name}, {'wrong' if is_share else 'RMSE'}", *cells))
        return aligned(table, "<>>>>")

    def _listed(self, lines: list[str], names: Iterable[str]) -> list[str]:
        if len(lines) > _LISTED:
            lines = [*lines[: _LISTED - 1], f"and {len(lines) - _LISTED + 1:,} more"]
        if weights := len(self._weights.intersection(names)):
            lines = [*lines, _counted(weights, "weight")]
        return [f"  {line}" for line in lines]


def _percentage(share: float) -> str:
    return f"{100 * share:.3g}%"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _text(setting: Setting) -> str:
    return "-" if setting is None else setting if isinstance(setting, str) else number_text(setting)


def aligned(table: Sequence[Sequence[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join(f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=False)).rstrip()
        for row in table
    ]
