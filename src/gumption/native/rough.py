"""Ruling out most of a search's items without their exact square roots, which are its main cost.

Every operation rounds monotonically. So if a score only falls as a root grows, the same operations
on a number just under that root give a bound that the exact score cannot exceed.
"""

from __future__ import annotations

from math import inf

from gumption.native.ir import IRWriter
from gumption.tape import Loop, Value
from gumption.tape.schedule import each_operation

_UNDER, _EXACT, _OVER = -1, 0, 1  # how a value compares with the exact one; true is over false


def is_bounded_by_low_roots(search: Loop) -> bool:
    """Whether the score has square roots, and can only rise if they all are made smaller."""
    sides: dict[Value, int | None] = {}  # None if it may be on either
    for value, op, args in each_operation(search.steps):
        sides[value] = _side(op, args, [sides.get(arg, _EXACT) for arg in args])
    has_loops = any(op == "variable" for _, op, _ in each_operation(search.steps))
    return not has_loops and search.score is not None and sides.get(search.score) == _OVER


def _side(op: str, args: tuple[Value, ...], sides: list[int | None]) -> int | None:
    if all(side == _EXACT for side in sides):
        return _UNDER if op == "sqrt" else _EXACT
    signs = _signs(op, args)
    if signs is None or any(side is None for side in sides):
        return None
    pulls = {sign * side for sign, side in zip(signs, sides, strict=True) if side}
    if len(pulls) > 1 or 0 in pulls:
        return None
    (pull,) = pulls
    # An exact NaN may have a bound that is a number. That is safe only because it never wins, and
    # makes a comparison false.
    return None if op in ("lt", "le") and pull == _UNDER else pull


def _signs(op: str, args: tuple[Value, ...]) -> tuple[int, ...] | None:
    """Which way the result moves as each operand rises, or 0 if that is not known."""
    if op == "select":
        return int(args[2].constant == -inf), 1, 1
    if op in ("mul", "div"):
        left, right = (0 if not arg.constant else 1 if arg.constant > 0 else -1 for arg in args)
        return right, left if op == "mul" else 0
    same, opposed = (1, 1), (-1, 1)
    known = {"add": same, "and": same, "or": same, "lt": opposed, "le": opposed}
    return {**known, "sub": (1, -1), "neg": (-1,)}.get(op)


def low_root(out: IRWriter, x: str) -> str:
    """Just under √x, by way of single precision. The last term covers what underflows there."""
    fitting = out.select(out.compare("olt", 1e38, x), 1e38, x)
    root = out.intrinsic("sqrt", out.convert(fitting, "double", "float"), element="float")
    scaled = out.arithmetic("mul", out.convert(root, "float", "double"), 1 - 2**-20)
    return out.arithmetic("sub", scaled, 1e-18)
