"""Seeded random expressions over points, each with its meaning in plain NumPy."""

import random
from typing import NamedTuple

import numpy as np

SIZES = {"a": 2, "b": 2, "u": 3, "v": 3, "s": 1, "t": 1}

FOLLOWER = """
input me point -50..50
input enemy point3 default (1, 2, 3)
input task one of rest, search, look
param home = (3, -4) in -10..10
memory lead = (0, 0)
output goal point persists
function flat(p) = (p.x, p.y)
function near(p, reach) = p + (random(-reach, reach), random(-reach, reach))
let away = direction(flat(enemy), me)
chunk moving all
  if task != previous(task) then lead = near(me, 2), goal = (goal.y, goal.x)
  if task in (search, look) and me != previous(me) then goal += away * dt
output turn = bearing(me, lead, away)
output drift point sum
  home - me when task is rest
  away when task not in (rest)
tree duty
  do goal = near(lead, 5) for 0.1 as going
  wait until distance(me, goal) < 40
"""


class Expressions(NamedTuple):
    text: str
    meanings: dict  # for each output, a function of the inputs, which have the shape (n, size)


def _length(p):
    return np.linalg.norm(p, axis=1, keepdims=True)


def _unit(p):
    return np.divide(p, _length(p), out=np.zeros_like(p), where=_length(p) > 0)


def _bearing(p, facing=None):
    """As the angle of a complex number."""
    turned = p[:, :1] + 1j * p[:, 1:2]
    if facing is not None:
        turned = turned * (facing[:, :1] - 1j * facing[:, 1:2])
    return np.degrees(np.angle(turned + 0.0))


def _forms(size, n):
    """Each form's text, its arguments' sizes and its meaning. `n` is the size of any point."""
    yield "({} + {})", (size, size), np.add
    yield "({} - {} + {})", (size,) * 3, lambda p, q, r: p - q + r
    yield "(-{})", (size,), np.negative
    yield "({} * {})", (size, 1), np.multiply
    yield "({} * {} * {})", (1, size, 1), lambda k, p, m: k * p * m
    yield "({} / (1 + abs({})))", (size, 1), lambda p, k: p / (1 + abs(k))
    yield "choose({} > 0.1, {}, {})", (1, size, size), lambda k, p, q: np.where(k > 0.1, p, q)
    yield "lerp({}, {}, {})", (size, size, 1), lambda p, q, k: p * (1 - k) + q * k
    yield "clamp({}, -1, 2)", (size,), lambda p: p.clip(-1, 2)
    yield "mix({}, {})", (size, size), lambda p, q: p / 2 - q
    if size > 1:
        yield f"({', '.join(['{}'] * size)})", (1,) * size, lambda *numbers: np.hstack(numbers)
        yield "direction({})", (size,), _unit
        yield "direction({}, {})", (size, size), lambda p, q: _unit(q - p)
        return
    for k in range(n):
        yield "{}." + "xyz"[k], (n,), lambda p, k=k: p[:, k : k + 1]
    yield "length({})", (n,), _length
    yield "distance({}, {})", (n, n), lambda p, q: _length(p - q)
    yield "dot({}, {})", (n, n), lambda p, q: (p * q).sum(axis=1, keepdims=True)
    # The cosine and sine have no jump at 180°.
    yield "sin(radians(bearing({})))", (n,), lambda p: np.sin(np.radians(_bearing(p)))
    yield (
        "cos(radians(bearing({}, {}, {})))",
        (n, n, 2),
        lambda p, q, facing: np.cos(np.radians(_bearing(q - p, facing))),
    )


def _expression(rng, size, depth):
    if not depth:
        name = rng.choice([name for name in SIZES if SIZES[name] == size])
        return name, lambda given: given[name]
    form, sizes, meaning = rng.choice(list(_forms(size, rng.choice((2, 3)))))
    texts, inner = zip(*(_expression(rng, k, rng.randrange(depth)) for k in sizes), strict=True)
    return form.format(*texts), lambda given: meaning(*(each(given) for each in inner))


def random_points(seed, outputs=24):
    rng, meanings = random.Random(seed), {}
    lines = [
        f"input {name} {['', 'point', 'point3'][size - 1]} -3..3" for name, size in SIZES.items()
    ]
    lines.append("function mix(p, q) = p / 2 - q")
    for k in range(outputs):
        text, meanings[f"o{k}"] = _expression(rng, 1 + k % 3, 4)
        lines.append(f"output o{k} = {text}")
    return Expressions("\n".join(lines), meanings)
