"""Random numbers from L'Ecuyer's combined generator (1988), with a period of about 2⁶¹.

Its products stay under 2⁴⁸, so plain float64 arithmetic repeats it exactly in any language.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from gumption.lower.program import RANDOM_MODULI, RANDOM_STATE
from gumption.lower.scope import Scope
from gumption.model import Function, FunctionCall, Model, Part, Subtree, Tree, walk
from gumption.model.expressions import is_draw
from gumption.tape import Value

_MULTIPLIERS = (40014, 40692)
_HALF = 2**16


def draw(scope: Scope, user: Part, calls: tuple[int, ...] = ()) -> Value:
    """A number strictly between 0 and 1.

    Every call in the file draws once a step, reached or not, so skipping changes nothing. Those in
    trees come last, and each jumps ahead to its own number, so one that is not reached is free.
    Each item of a list makes its own number from the call's.
    """
    with scope.outside_items():
        fraction = _of_brain(scope, user, calls)
    return reduce(_for_item, scope.item_ids, fraction)


def _for_item(fraction: Value, item_id: Value) -> Value:
    """A quartic in the id, with random coefficients, so that items' numbers are unrelated."""
    tape, modulus = fraction.tape, RANDOM_MODULI[0]
    seed = tape.floor(fraction * modulus)
    mixed = _modulo(seed + _modulo(item_id, modulus) * _MULTIPLIERS[1], modulus)
    for _ in range(2):
        high = tape.floor(mixed / _HALF)
        square = _modulo(mixed * high, modulus) * _HALF + mixed * (mixed - high * _HALF)
        mixed = _modulo(square + seed, modulus)
    return (mixed + 0.5) / modulus


def _of_brain(scope: Scope, user: Part, calls: tuple[int, ...]) -> Value:
    if not scope.draws:
        states = [scope.remember(name, 1).before for name in RANDOM_STATE]
        parts = (
            part for part in scope.model.parts if not isinstance(part, Tree | Subtree | Function)
        )
        for path in (path for part in parts for path in _draws_in(scope.model, part)):
            scope.draws[0, *path] = _fraction(scope, states := _advanced(states, 1))
        scope.random_state = states
    path = (*calls, id(user))
    key = (0, *path) if (0, *path) in scope.draws else (scope.visit, *path)
    if key not in scope.draws:
        scope.draws[key] = skip(scope, 1)
    return scope.draws[key]


def skip(scope: Scope, count: int) -> Value:
    """Move the trees on by so many numbers, and return the last."""
    scope.tree_draws += count
    return _fraction(scope, _advanced(scope.random_state, scope.tree_draws))


def _draws_in(model: Model, root: Part) -> Iterator[tuple[int, ...]]:
    """The ids of the calls that lead to each. A function draws afresh wherever it is called."""
    for part in walk(root):
        if is_draw(part):
            yield (id(part),)
        elif isinstance(part, FunctionCall) and part.function in model.random_functions:
            inner = _draws_in(model, model.functions[part.function])
            yield from ((id(part), *path) for path in inner)


def _advanced(states: list[Value], draws: int) -> list[Value]:
    following = []
    for state, multiplier, modulus in zip(states, _MULTIPLIERS, RANDOM_MODULI, strict=True):
        high, low = divmod(pow(multiplier, draws, modulus), _HALF)
        product = state * low + _modulo(state * high, modulus) * _HALF if high else state * low
        following.append(_modulo(product, modulus))
    return following


def _modulo(number: Value, modulus: int) -> Value:
    return number - number.tape.floor(number / modulus) * modulus


def _fraction(scope: Scope, states: list[Value]) -> Value:
    """The number that these states give. Unless a later draw moves them on, they are kept."""
    for name, state in zip(RANDOM_STATE, states, strict=True):
        scope.memory[name].after = state
    gap, modulus = states[0] - states[1], RANDOM_MODULI[0]
    return scope.tape.select(gap < 1, gap + (modulus - 1), gap) / modulus
