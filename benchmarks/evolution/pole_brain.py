"""The simulator of `poles` as a brain that holds the cart as well as its network.

One step of the crowd is then one action of every genome, physics included, in one vector pass.
"""

import numpy as np

import gumption
from benchmarks.evolution import poles
from benchmarks.evolution.poles import CART, FRICTION, GRAVITY, POLES, TICK

STATE = ("x", "v", "angle1", "spin1", "angle2", "spin2")
ROUND = 100  # actions between looks at who has fallen


def brain():
    senses = ", ".join(f"{name} / {scale}" for name, scale in zip(STATE, poles.SCALES, strict=True))
    lines = [
        *(f"memory {name} = {value}" for name, value in zip(STATE, poles.START, strict=True)),
        "memory fallen = false",
        "counter actions",
        f"net pusher from {senses} to push",
        f"  layer {poles.HIDDEN} tanh without bias",
        *["    0 0 0 0 0 0"] * poles.HIDDEN,
        "  layer 1 tanh without bias",
        "    " + "0 " * poles.HIDDEN,
    ]
    x, _, angle1, _, angle2, _ = after = _tick(lines, _tick(lines, STATE))
    lines += [
        f"let lean = max(abs({angle1}), abs({angle2}))",
        f"let lost = abs({x}) > {poles.TRACK} or lean > {poles.FALLEN}",
        "chunk moving when not fallen",
        "  if lost then fallen",
        "  else actions += 1, " + ", ".join(map("{} = {}".format, STATE, after)),
    ]
    return gumption.loads("\n".join(lines))


def fitness(crowd):
    """The actions that each member survives. Those that have fallen leave the crowd."""
    actions = np.zeros(len(crowd))
    for _ in range(poles.GOAL // ROUND):
        for _ in range(ROUND):
            crowd.step({})
        memory = crowd.memory
        actions[crowd.ids] = memory["actions"]
        if memory["fallen"].all():
            break
        if memory["fallen"].any():
            crowd.remove(memory["fallen"] > 0)
    return actions


def _let(lines, expression):
    name = f"t{len(lines)}"
    lines.append(f"let {name} = {expression}")
    return name


def _tick(lines, state):
    def ahead(rates, h):
        return [_let(lines, f"{s} + {h} * {r}") for s, r in zip(state, rates, strict=True)]

    k1 = _rates(lines, state)
    k2 = _rates(lines, ahead(k1, TICK / 2))
    k3 = _rates(lines, ahead(k2, TICK / 2))
    k4 = _rates(lines, ahead(k3, TICK))
    return ahead(map("({} + 2 * {} + 2 * {} + {})".format, k1, k2, k3, k4), TICK / 6)


def _rates(lines, state):
    pushes, weights, parts = [f"{poles.FORCE} * push"], [str(CART)], []
    for (mass, length), angle, spin in zip(POLES, state[2::2], state[3::2], strict=True):
        sin, cos = _let(lines, f"sin({angle})"), _let(lines, f"cos({angle})")
        q = _let(lines, f"{FRICTION / (mass * length)} * {spin} + {GRAVITY} * {sin}")
        pushes.append(f"{mass * length} * {spin} * {spin} * {sin} + {0.75 * mass} * {q} * {cos}")
        weights.append(f"{mass} * (1 - 0.75 * {cos} * {cos})")
        parts.append((length, cos, q))
    a = _let(lines, f"({' + '.join(pushes)}) / ({' + '.join(weights)})")
    turns = [_let(lines, f"{-0.75 / length} * ({a} * {cos} + {q})") for length, cos, q in parts]
    return state[1], a, state[3], turns[0], state[5], turns[1]
