"""Putting a graph in order: unused values go, and each of the rest sits as deep as it can."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from gumption.support.errors import Place
from gumption.support.garbage import collector_paused
from gumption.tape.value import Value, arms


@dataclass(frozen=True)
class Guard:
    """Each (result, inner, otherwise) is a select; `steps` matter only where `condition` holds."""

    condition: Value
    steps: list[Step]
    results: list[tuple[Value, Value, Value]]
    origin: Place | None


@dataclass(frozen=True)
class Loop:
    """Runs `steps` `count` times. Between passes, all variables take their new values at once."""

    count: int
    counter: Value
    carried: list[tuple[Value, Value, Value]]  # variable, initial, following
    steps: list[Step]
    results: list[tuple[Value, Value]]  # result, the variable whose last value it is
    origin: Place | None


Step = Value | Guard | Loop


@dataclass(frozen=True)
class Tape:
    """Steps in running order. Constants are not steps; an input is one, if anything reads it."""

    inputs: tuple[Value, ...]
    steps: list[Step]
    outputs: tuple[Value, ...]


def each_value(steps: Iterable[Step]) -> Iterator[Value]:
    """Every plain step, however deep."""
    for step in steps:
        if isinstance(step, Value):
            yield step
        else:
            yield from each_value(step.steps)


def each_operation(steps: Iterable[Step]) -> Iterator[tuple[Value, str, tuple[Value, ...]]]:
    """Every value that is worked out, after its operands. A guard's results appear as selects."""
    for step in steps:
        if isinstance(step, Value):
            yield step, step.op, step.args
            continue
        yield from each_operation(step.steps)
        if isinstance(step, Guard):
            yield from ((result, "select", (step.condition, *two)) for result, *two in step.results)
        else:
            yield from ((variable, "variable", (*two,)) for variable, *two in step.carried)


def cost(steps: Iterable[Step]) -> int:
    """How many operations one run takes if nothing is skipped."""
    return sum(
        1
        if isinstance(step, Value)
        else (cost(step.steps) + 1) * (step.count if isinstance(step, Loop) else 1)
        for step in steps
    )


@dataclass(eq=False)
class _Region:
    parent: _Region | None = None
    level: int = 0
    loops: int = 0
    steps: list[Step] = field(default_factory=list)  # gathered last to first

    def child(self, *, is_loop: bool) -> _Region:
        return _Region(self, self.level + 1, self.loops + is_loop)

    def common_ancestor(self, other: _Region) -> _Region:
        mine = self
        while mine is not other:
            if mine.level < other.level:
                mine, other = other, mine
            assert mine.parent
            mine = mine.parent
        return mine


@collector_paused()
def schedule(outputs: Sequence[Value], inputs: Sequence[Value] | None = None) -> Tape:
    """The tape that computes `outputs`. Its inputs are those given, or else those it reads."""
    regions = [top := _Region()]
    homes: dict[Value, _Region] = {}
    results: dict[Value, list[Value]] = {}
    waiting: list[tuple[int, Value]] = []
    read = []

    def use(value: Value, region: _Region) -> None:
        if value in homes:
            homes[value] = region.common_ancestor(homes[value])
        elif value.op not in ("constant", "variable"):
            homes[value] = region
            heappush(waiting, (-value.id, value))

    for output in outputs:
        use(output, top)
    while waiting:  # users come before what they use, so a value's home is settled by its turn
        _, value = heappop(waiting)
        home = homes[value]
        while home.loops > value.depth and home.parent:  # the same in every pass: hoist it
            home = home.parent
        if value.op == "result":
            results.setdefault(value.args[0], []).insert(0, value)
            use(value.args[0], home)
        elif value.op in ("guard", "loop"):
            regions.append(body := home.child(is_loop=value.op == "loop"))
            build = _loop if value.op == "loop" else _guard
            step, outside, inside = build(value, results[value], body.steps)
            home.steps.append(step)
            for region, operands in ((home, outside), (body, inside)):
                for operand in operands:
                    use(operand, region)
        else:
            home.steps.append(value)
            if value.op == "input":
                read.append(value)
            for operand in value.args:
                use(operand, home)
    for region in regions:
        region.steps.reverse()
    return Tape(tuple(reversed(read) if inputs is None else inputs), top.steps, tuple(outputs))


_Built = tuple[Step, Sequence[Value], Sequence[Value]]  # and the operands used outside and inside


def _guard(guard: Value, results: list[Value], steps: list[Step]) -> _Built:
    (condition, *_), inner, otherwise = zip(*map(arms, results), strict=True)
    merges = list(zip(results, inner, otherwise, strict=True))
    return Guard(condition, steps, merges, guard.origin), [condition, *otherwise], inner


def _loop(loop: Value, results: list[Value], steps: list[Step]) -> _Built:
    counter, size = loop.args[0], len(loop.args) // 3
    variables, initial, following = (loop.args[1 + k * size :][:size] for k in range(3))
    carried = list(zip(variables, initial, following, strict=True))
    finals = [(result, variables[result.data]) for result in results]
    return Loop(loop.data, counter, carried, steps, finals, loop.origin), initial, following
