"""Derivatives, as more values on the same tape.

A gradient is one sweep from a result back to what it was made from, so its cost does not grow with
the number of inputs. A tape keeps no history of a loop's passes, so a sweep cannot go back through
them. It treats the loop as one operation, whose partial derivatives a second loop carries forwards.

Each derivative is that of the branch that was taken: a comparison, `floor` or look-up has none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from math import inf

from gumption.tape.builder import Fill, Pass, TapeBuilder
from gumption.tape.copying import Copy, LoopParts
from gumption.tape.intervals import is_finite
from gumption.tape.value import Operand, Value, arms

Gradient = dict[Value, Value]
"""Partial derivatives, by the value that each is taken with respect to. Those left out are 0."""

_Partial = Callable[..., Operand]  # of the result and then the operands

_PARTIALS: dict[str, tuple[_Partial, ...]] = {
    "add": (lambda *_: 1, lambda *_: 1),
    "sub": (lambda *_: 1, lambda *_: -1),
    "mul": (lambda _, a, b: b, lambda _, a, b: a),
    "div": (lambda _, a, b: 1 / b, lambda result, a, b: -result * (1 / b)),
    "neg": (lambda *_: -1,),
    "abs": (lambda _, x: x.tape.select(x < 0, -1, 1),),
    "sqrt": (lambda result, x: 0.5 / result,),
    "fmod": (lambda *_: 1, lambda result, a, b: (result - a) / b),
    "exp": (lambda result, x: result,),
    "log": (lambda _, x: 1 / x,),
    "tanh": (lambda result, x: 1 - result * result,),
    "pow": (
        lambda _, a, b: _times(b, a.tape.apply("pow", a, b - 1)),
        lambda result, a, b: _times(result, a.tape.log(a)),
    ),
    "sin": (lambda _, x: x.tape.apply("cos", x),),
    "cos": (lambda _, x: -x.tape.apply("sin", x),),
    "tan": (lambda result, x: 1 + result * result,),
    "asin": (lambda _, x: 1 / x.tape.sqrt(1 - x * x),),
    "acos": (lambda _, x: -1 / x.tape.sqrt(1 - x * x),),
    "atan": (lambda _, x: 1 / (1 + x * x),),
    "atan2": (lambda _, y, x: x / (x * x + y * y), lambda _, y, x: -y / (x * x + y * y)),
}


def gradients(results: Sequence[Value], inputs: Sequence[Value]) -> list[Gradient]:
    """Each result's derivatives with respect to those of the inputs in which it is not flat."""
    if not results:
        return []
    tape = results[0].tape
    tape.step_limit = inf  # what it adds is in proportion to a tape that kept to the limit
    sweeper = _Sweeper(tape, _moved_by(inputs, results))
    return [sweeper.gradient(result, lambda value: value.op == "input") for result in results]


def _times(a: Value, b: Value) -> Value:
    """a × b, where 0 × ∞ and 0 × NaN are 0: a branch that was not taken may hold anything."""
    product = a * b
    if product is a or product is b or a.constant == -1 or b.constant == -1:
        return product
    if is_finite(a.interval) and is_finite(b.interval):
        return product
    return a.tape.select(product.equals(product), product, 0)


def _choice(value: Value) -> tuple[Value, Value, Value] | None:
    """If the value is one of two others: the flag that says it is the first, and those two."""
    if value.op == "select":
        return value.args[0], value.args[1], value.args[2]
    if value.op in ("min", "max"):
        a, b = value.args
        return a < b if value.op == "min" else a > b, a, b
    return arms(value) if value.op == "result" and value.args[0].op == "guard" else None


def _moved_by(inputs: Iterable[Value], results: Iterable[Value]) -> set[Value]:
    """The values behind the results that change smoothly with the inputs, so far as can be told."""
    users: dict[Value, list[Value]] = {}
    pending = list(results)
    seen = set(pending)
    while pending:
        for operand, user in _smooth_uses(pending.pop()):
            users.setdefault(operand, []).append(user)
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)
    moved = set(pending := list(inputs))
    while pending:
        new = set(users.get(pending.pop(), ())) - moved
        moved |= new
        pending += new
    return moved


def _smooth_uses(value: Value) -> Iterator[tuple[Value, Value]]:
    """Pairs of an operand and a value that it moves, for this value and for a loop's variables."""
    operands: Sequence[Value] = ()
    if value in value.tape.equations:
        operands = (value.tape.equations[value],)
    elif value.op in ("min", "max", "array") or value.op in _PARTIALS:
        operands = value.args
    elif value.op == "element":
        operands = value.args[:1]
    elif choice := _choice(value):
        operands = choice[1:]
    elif value.op == "result":
        loop = LoopParts.of(value.args[0])
        stored = (value.tape.value(fill.number) for fill in loop.fills)
        operands = ([*loop.variables, *stored][value.data],)
        for variable, *sources in zip(loop.variables, loop.initial, loop.following, strict=True):
            yield from ((source, variable) for source in sources)
    yield from ((operand, value) for operand in operands)


class _Sweeper:
    def __init__(self, tape: TapeBuilder, moved: set[Value]) -> None:
        self._tape, self._moved = tape, moved
        self._loops: dict[Value, list[Gradient]] = {}

    def gradient(self, result: Value, is_leaf: Callable[[Value], bool]) -> Gradient:
        """Back from the result as far as the leaves."""
        if result not in self._moved:
            return {}
        adjoints, found = {result: self._tape.value(1)}, {}
        waiting = [(-result.id, result)]
        while waiting:  # users come before what they use, so an adjoint is whole by its turn
            _, value = heappop(waiting)
            if is_leaf(value):
                found[value] = adjoints[value]
                continue
            for operand, share in self._shares(value, adjoints[value]):
                if operand in adjoints:
                    adjoints[operand] += share
                else:
                    adjoints[operand] = share
                    heappush(waiting, (-operand.id, operand))
        return found

    def _shares(self, value: Value, adjoint: Value) -> Iterator[tuple[Value, Value]]:
        """What a value adds to the adjoint of each number that moves it."""
        tape, moved = self._tape, self._moved
        if value in tape.equations:
            yield from ((v, _times(adjoint, d)) for v, d in self._of_root(value).items())
        elif choice := _choice(value):
            is_first, first, second = choice
            if first in moved:
                yield first, tape.select(is_first, adjoint, 0)
            if second in moved:
                yield second, tape.select(is_first, 0, adjoint)
        elif value.op == "result":
            yield from ((v, _times(adjoint, d)) for v, d in self._of_result(value).items())
        elif value.op == "element":
            array, index = value.args
            if array.op == "array":
                places = ((k, number) for k, number in enumerate(array.args) if number in moved)
                yield from ((v, tape.select(index.equals(k), adjoint, 0)) for k, v in places)
            else:
                for source, partials in self._of_result(array).items():
                    yield source, _times(adjoint, tape.element(partials, index))
        else:
            for operand, partial in zip(value.args, _PARTIALS[value.op], strict=True):
                if operand in moved:
                    yield operand, _times(adjoint, tape.value(partial(value, *value.args)))

    def _of_root(self, root: Value) -> Gradient:
        """Where f(x, p) = 0, dx/dp = −(∂f/∂p) / (∂f/∂x). At a jump in f, x is taken to stay."""
        tape = self._tape
        partials = self.gradient(tape.equations[root], lambda value: value.id <= root.id)
        slope = partials.pop(root, tape.value(0))
        scale = tape.select(slope.equals(0), 0, -1 / slope)
        return {source: _times(partial, scale) for source, partial in partials.items()}

    def _of_result(self, result: Value) -> Gradient:
        """With respect to what its loop reads from outside. For an array, each is an array."""
        loop = result.args[0]
        if loop not in self._loops:
            self._loops[loop] = self._through(LoopParts.of(loop))
        return self._loops[loop][int(result.data)]

    def _through(self, loop: LoopParts) -> list[Gradient]:
        """Run the loop again, carrying each variable's derivatives beside it."""
        tape, depth, size = self._tape, loop.counter.depth, len(loop.variables)
        made = [*loop.following, *(tape.value(fill.number) for fill in loop.fills)]
        with tape.inside_loops(depth):
            in_a_pass = [
                self.gradient(value, lambda v: v.depth < depth or v.op == "variable")
                for value in made
            ]
        sources = self._sources(loop, in_a_pass)
        carried = [(k, source) for k in range(size) for source in sources[k]]
        filled = [(k, source) for k in range(size, len(made)) for source in sources[k]]

        def body(counter: Value, variables: list[Value]) -> Pass:
            own = zip((loop.counter, *loop.variables), (counter, *variables), strict=False)
            copy = Copy(tape, dict(own), depth)
            so_far = {
                (loop.variables[k], source): derivative
                for (k, source), derivative in zip(carried, variables[size:], strict=True)
            }

            def derivative(k: int, source: Value) -> Value:
                return tape.sum(
                    copy(partial) if leaf is source else _times(copy(partial), so_far[leaf, source])
                    for leaf, partial in in_a_pass[k].items()
                    if leaf is source or (leaf, source) in so_far
                )

            fills = [
                Fill(fill.length, copy(fill.position), derivative(k, source))
                for k, source in filled
                for fill in [loop.fills[k - size]]
            ]
            return Pass([*map(copy, loop.following), *(derivative(*c) for c in carried)], fills)

        at_first = (tape.value(float(loop.initial[k] is source)) for k, source in carried)
        initial = [*loop.initial, *at_first]
        shape = loop.shape._replace(variables=len(initial), is_search=False)
        with tape.inside_loops(depth - 1):
            results = tape.shaped_loop(shape, initial, body)
        found: list[Gradient] = [{} for _ in made]
        for (k, source), result in zip(carried + filled, results[size:], strict=True):
            found[k][source] = result
        return found

    def _sources(self, loop: LoopParts, in_a_pass: list[Gradient]) -> list[list[Value]]:
        """For each variable and array, the values from outside that can move it."""
        places = {variable: k for k, variable in enumerate(loop.variables)}
        sources = [gradient.keys() - places.keys() for gradient in in_a_pass]
        for own, start in zip(sources, loop.initial, strict=False):
            own |= {start} & self._moved
        known = -1
        while known < (known := sum(map(len, sources))):
            for own, gradient in zip(sources, in_a_pass, strict=True):
                own.update(*(sources[places[leaf]] for leaf in gradient if leaf in places))
        return [sorted(own, key=lambda value: value.id) for own in sources]
