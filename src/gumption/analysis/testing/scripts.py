"""A play that the search found, as the lines of a test."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, groupby
from math import floor

from gumption.analysis.testing.controls import Change, Control, Controls, Play
from gumption.lower.program import ActionMemory
from gumption.model import Assign, Call, Expression, Model, Number, Option
from gumption.model.testing import STEPS_A_SECOND, Instruction, steps_in


def script_of(
    play: Play, model: Model, controls: Controls, wanted: Expression | None = None
) -> tuple[Instruction, ...]:
    """Its last stretch expects that `wanted` holds, or else is a plain wait."""
    lines, now = list[Instruction](), 0
    items = _Items(model, controls)
    for step, together in groupby(play.changes, lambda change: change.step):
        if step > now:
            lines.append(Instruction("wait", seconds=_seconds(step - now)))
        changes, now = list(together), step
        inputs = [
            _assign(controls[k], values) for _, k, values in changes if controls[k].kind == "input"
        ]
        lines += [Instruction("set", tuple(inputs))] if inputs else []
        lines += items.lines(changes)
        for _, k, values in changes:
            if controls[k].kind == "answer":
                is_ok = values == (ActionMemory.SUCCEEDED,)
                lines.append(Instruction("finish" if is_ok else "fail", target=controls[k].name))
    rest = _seconds(play.steps - now)
    if wanted is None:
        return *lines, Instruction("wait", seconds=rest)
    if play.steps - now == 1:
        return *lines, Instruction("expect", condition=wanted)
    return *lines, Instruction("expect", condition=wanted, manner="for", seconds=rest)


class _Items:
    """In a play an absent item keeps its fields, so `add` must give all that were ever changed."""

    def __init__(self, model: Model, controls: Controls) -> None:
        self._model, self._controls = model, controls
        self._present: set[tuple[str, int]] = set()
        self._fields: dict[tuple[str, int], dict[str, Assign]] = {}

    def lines(self, changes: list[Change]) -> Iterator[Instruction]:
        before, changed = set(self._present), dict[tuple[str, int], dict[str, Assign]]()
        for _, index, values in changes:
            control = self._controls[index]
            if control.kind == "item":
                changed.setdefault(item := (control.name, control.item), {})
                (self._present.add if values[0] else self._present.discard)(item)
            elif control.kind == "field":
                item = self._model.list_of[control.name].name, control.item
                for fields in (changed, self._fields):
                    fields.setdefault(item, {})[control.name] = _assign(control, values)
        for item, new in changed.items():
            if item in self._present:
                given = new if item in before else self._fields.get(item, {})
                yield Instruction("add", tuple(given.values()), *item)
            elif item in before:
                yield Instruction("remove", (), *item)


def _assign(control: Control, values: tuple[float, ...]) -> Assign:
    if options := control.parts[0].options:
        return Assign(control.name, Option(control.name, options[int(values[0])]))
    numbers = tuple(map(Number, values))
    return Assign(control.name, Call("point", numbers) if numbers[1:] else numbers[0])


def _seconds(steps: int) -> Number:
    """The plainest duration that lasts so many steps."""
    lengths = (floor(steps * 10**digits / STEPS_A_SECOND) / 10**digits for digits in count())
    return Number(next(seconds for seconds in lengths if steps_in(seconds) == steps))
