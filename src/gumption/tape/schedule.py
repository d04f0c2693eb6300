"""Putting a graph in order: unused values go, and each of the rest sits as deep as it can."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from gumption.support.errors import Place
from gumption.support.garbage import collector_paused
from gumption.tape.value import LoopShape, Value, arms

_USUAL_PASSES = 256  # a guess, for a loop over a table whose length is not known


@dataclass(frozen=True)
class Guard:
    """Each (result, inner, otherwise) is a select; `steps` matter only where `condition` holds."""

    condition: Value
    steps: list[Step]
    results: list[tuple[Value, Value, Value]]
    origin: Place | None


@dataclass(frozen=True)
class Loop:
    """Runs `steps` `count` times. Between passes, all variables take their new values at once.

    One that `is_bounded` stops as soon as the counter reaches its first variable, so it may not
    run at all. A search has a `score`, and carries the passes, the best place and the best score.
    """

    count: int
    counter: Value
    carried: list[tuple[Value, Value, Value]]  # variable, initial, following
    steps: list[Step]
    results: list[tuple[Value, Value]]  # result, the variable whose last value it is
    origin: Place | None
    is_bounded: bool
    fills: list[tuple[Value, Value, Value]]  # in each pass: array[position] = number
    score: Value | None


Step = Value | Guard | Loop


@dataclass(frozen=True)
class Tape:
    """Steps in running order. Constants and tables are not steps; an input that is read is one."""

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
            yield from ((array, "fill", (*two,)) for array, *two in step.fills)


def operands_from_outside(loop: Loop) -> list[Value]:
    """All that a loop reads but does not work out, apart from constants and tables."""
    operations = list(each_operation([loop]))
    own = {*(value for value, _, _ in operations), *_loop_values([loop])}
    read = (arg for _, _, args in operations for arg in args)
    return [v for v in dict.fromkeys(read) if v not in own and v.op not in ("constant", "table")]


def _loop_values(steps: Iterable[Step]) -> Iterator[Value]:
    """The counters and results of all the loops."""
    for step in steps:
        if isinstance(step, Loop):
            yield step.counter
            yield from (result for result, _ in step.results)
        if not isinstance(step, Value):
            yield from _loop_values(step.steps)


def cost(steps: Iterable[Step]) -> int:
    """How many operations one run takes if nothing is skipped."""
    return sum(
        1 if isinstance(step, Value) else (cost(step.steps) + 1) * _passes(step) for step in steps
    )


def _passes(step: Guard | Loop) -> int:
    if isinstance(step, Guard):
        return 1
    return min(step.count, _USUAL_PASSES) if step.is_bounded else step.count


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
        elif value.op not in ("constant", "variable", "table"):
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
    shape: LoopShape = loop.data
    (counter, *operands), size = loop.args, shape.variables
    variables, initial, following = (operands[k * size : (k + 1) * size] for k in range(3))
    positions, numbers = operands[3 * size :: 2], operands[3 * size + 1 :: 2]
    fills = [(r, positions[r.data - size], numbers[r.data - size]) for r in results if r.length]
    step = Loop(
        count=shape.passes,
        counter=counter,
        carried=list(zip(variables, initial, following, strict=True)),
        steps=steps,
        results=[(result, variables[result.data]) for result in results if not result.length],
        origin=loop.origin,
        is_bounded=shape.is_bounded,
        fills=fills,
        score=following[2].args[1] if shape.is_search else None,
    )
    return step, initial, [*following, *(operand for _, *two in fills for operand in two)]
