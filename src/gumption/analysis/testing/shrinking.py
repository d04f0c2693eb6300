"""Making a play as short as it can be while it still meets its goal. Variants run side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from gumption.analysis.testing.controls import Change, Controls, Play, rounded
from gumption.analysis.testing.simulator import AGENTS, Simulator
from gumption.model.testing import STEPS_A_SECOND

_MOST_ROUNDS = 300
_MOST_CHANGES = 100_000  # in all the variants of one round


def shrunk(simulator: Simulator, play: Play, goal: int) -> Play:
    controls = simulator.controls
    for _ in range(_MOST_ROUNDS):
        room = min(AGENTS, max(_MOST_CHANGES // (len(play.changes) + 1), 32))
        variants = list(islice(_variants(play, controls), room))
        best = play
        for variant, steps in zip(variants, simulator.first_steps(variants, goal), strict=True):
            if steps:
                kept = tuple(change for change in variant.changes if change.step < steps)
                best = min(best, Play(kept, int(steps)), key=_size)
        if best is play:
            break
        play = best
    return play


def _size(play: Play) -> tuple[int, ...]:
    """Fewer changes come first, then fewer moments, then less time, then plainer numbers."""
    moments = {0, *(change.step for change in play.changes)}
    numbers = (number for change in play.changes for number in change.values)
    digits = sum(len(f"{number:g}") + (number != 0) for number in numbers)
    return len(play.changes), len(moments), play.steps, digits


def _variants(play: Play, controls: Controls) -> Iterator[Play]:
    """The boldest first. Each may run a little longer, in case what it dropped saved time."""
    changes, steps = play.changes, play.steps + STEPS_A_SECOND
    yield play
    for control in dict.fromkeys(change.control for change in changes):
        yield Play(tuple(change for change in changes if change.control != control), steps)
    moments = sorted({0, *(change.step for change in changes)})
    for start, end in _spans(len(moments) - 1):  # as if that time had never been
        yield _earlier(play, moments[end], moments[end] - moments[start], moments[start])
    for start, end in _spans(len(changes)):
        yield Play(changes[:start] + changes[end:], steps)
    for before, moment in pairwise(moments):
        gap = moment - before
        for cut in {gap, gap - 1, gap // 2, gap // 4, gap // 8, gap % 30, gap % 6, 1} - {0}:
            yield _earlier(play, moment, cut, moment)
        moved = (c._replace(step=before) if c.step == moment else c for c in changes)
        yield Play(_latest(moved), steps)
    for k, change in enumerate(changes):
        others = changes[:k] + changes[k + 1 :]
        if change.step:
            yield Play(_latest([change._replace(step=0), *others]), steps)
        for values in _plainer(change, controls):
            yield Play((*changes[:k], change._replace(values=values), *changes[k + 1 :]), steps)
        for j in range(k + 1, len(changes)):  # such as a flag that goes on and off again
            if changes[j].control == change.control:
                yield Play(others[: j - 1] + others[j:], steps)
                break


def _spans(count: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, and so on down to single places."""
    size = count
    while size:
        size = (size + 1) // 2
        yield from ((start, min(start + size, count)) for start in range(0, count, size))
        size *= size > 1


def _earlier(play: Play, moment: int, cut: int, dropped_from: int) -> Play:
    """With all from `moment` on brought forward, and the changes just before it dropped."""
    changes = (
        change._replace(step=change.step - cut) if change.step >= moment else change
        for change in play.changes
        if not dropped_from <= change.step < moment
    )
    return Play(_latest(changes), play.steps + STEPS_A_SECOND)


def _latest(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Of two changes to one control before one step, only the later counts."""
    return tuple({change[:2]: change for change in changes}.values())


def _plainer(change: Change, controls: Controls) -> Iterator[tuple[float, ...]]:
    for k, part in enumerate(controls[change.control].parts):
        if part.kind != "number":
            continue
        number = change.values[k]
        plainer = {0.0, 1.0, abs(number), rounded(number, 1), rounded(number, 2)} - {number}
        for other in sorted(plainer):
            if part.low <= other <= part.high:
                yield (*change.values[:k], other, *change.values[k + 1 :])
