"""The walk where an implication leaves only a sliver at the top of each term."""

import numpy as np
import pytest

import gumption

LONG = np.longdouble
NEAR = np.geomspace(1e-14, 100, 3000).astype(LONG)


def sigmoid(x, centre, gain):
    return 1 / (1 + np.exp(gain * (centre - x)))


# Each shape's parameters from a place c and a size s, and its degree.
SHAPES = {
    "gaussian": ("{c} {s}", lambda x, c, s: np.exp(-(((x - c) / s) ** 2) / 2)),
    "triangle": (
        "({c} - {s}) {c} ({c} + 3 * {s})",
        lambda x, c, s: np.maximum(0, np.minimum(1 + (x - c) / s, 1 - (x - c) / (3 * s))),
    ),
    "spike": ("{c} (5 * {s})", lambda x, c, s: np.exp(-abs(2 * (x - c) / s))),
    "bell": ("{c} {s} 1.5", lambda x, c, s: 1 / (1 + abs((x - c) / s) ** 3)),
    "function": ("1 / (1 + ((x - {c}) / {s})^2)", lambda x, c, s: 1 / (1 + ((x - c) / s) ** 2)),
    "points": (
        "({c} - {s}) 0, {c} 1, ({c} + {s}) 0.5, ({c} + 2 * {s}) 1, ({c} + 3 * {s}) 0",
        lambda x, c, s: np.maximum(0, 1 - np.minimum(*(_dip(x - c, s, top) for top in (0, 2)))),
    ),
    "sigmoid_product": (  # four times this is 1 at c
        "({c} - 1e-9) (1 / {s}) ({c} + 1e-9) (-1 / {s}) height 4",
        lambda x, c, s: 4 * sigmoid(x, c - LONG(1e-9), 1 / s) * sigmoid(x, c + LONG(1e-9), -1 / s),
    ),
}
IMPLICATIONS = {
    "bounded difference": lambda a, mu: np.maximum(a - (1 - mu), 0),
    "nilpotent min": lambda a, mu: np.where(a > 1 - mu, np.minimum(a, mu), 0),
    "min": np.minimum,
    "hamacher product": lambda a, mu: a * mu / (a + mu - a * mu),
}


def _dip(offset, s, top):
    away = offset / s - top
    return np.where((away > 0) == (top == 0), abs(away) / 2, abs(away))


def integrated(shares, join, tops, method):
    """On a grid that closes in on each top, cut where any share begins or ends."""
    edges = np.concatenate(
        [np.linspace(0, 100, 4001), *(t + s * NEAR for t in tops for s in (-1, 1))]
    )
    edges = np.unique(np.clip(edges, 0, 100))
    for share in shares:
        (at,) = np.nonzero(np.diff(share(edges) > 0))
        low, high = edges[at], edges[at + 1]
        for _ in range(40):
            is_same = (share((low + high) / 2) > 0) == (share(low) > 0)
            low, high = np.where(is_same, [(low + high) / 2, high], [low, (low + high) / 2])
        edges = np.union1d(edges, high)
    middles = (edges[1:] + edges[:-1]) / 2
    areas = join([share(middles) for share in shares], axis=0) * np.diff(edges)
    if method == "centroid":
        return float(areas @ middles / areas.sum())
    return np.interp(0.5, (np.cumsum(areas) / areas.sum()).astype(float), edges[1:].astype(float))


def test_two_weak_rules_under_a_bounded_difference():
    brain = gumption.loads("""
input g 0..100
input a 0..1
input b 0..1
output y 0..100
  low gaussian g 10
  high triangle 50 60 100
rules then by bounded difference
  if a then y is low
  if b then y is high
""")
    # A parabolic cap of area 4/3 × a × 10√(2a) at 20, and a triangle of area 25b² at 60.01
    cap, tip = 4 / 3 * 1e-4 * 10 * 2e-4**0.5, 25e-6
    expected = (20 * cap + 60.01 * tip) / (cap + tip)
    assert expected == pytest.approx(42.807, abs=1e-3)
    assert brain(g=20, a=1e-4, b=1e-3).y == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("implication", ["bounded difference", "nilpotent min"])
def test_a_flat_top_answers_to_the_weakest_rule(implication):
    brain = gumption.loads(
        "input a 0..1\noutput y 0..100\n  t trapezoid 0 10 30 100\n"
        f"rules then by {implication}\n  if a then y is t"
    )
    assert brain(a=1e-200).y == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_weak_rules_agree_with_fine_integration(seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(list(SHAPES), 2)
    implication = list(IMPLICATIONS)[[0, 1, 0, 1, 0, 2, 0, 3][seed % 8]]
    method, join = rng.choice(["centroid", "bisector"], p=[0.7, 0.3]), rng.choice(["max", "sum"])
    places, sizes = rng.uniform(5, 95, 2).round(2), rng.uniform(1, 15, 2).round(2)
    first = "g" if rng.random() < 0.6 else places[0]
    text = f"input g\ninput a0 0..1\ninput a1 0..1\noutput y 0..100 by {method} aggregate {join}\n"
    for k, (name, c, s) in enumerate(zip(names, [first, places[1]], sizes, strict=True)):
        text += f"  t{k} {name} {SHAPES[name][0].format(c=c, s=s)}\n"
    text += f"rules then by {implication}\n  if a0 then y is t0\n  if a1 then y is t1\n"
    brain = gumption.loads(text)
    for scale in (1, 1e-2, 1e-4, 1e-7, 3e-9):
        strengths = scale * 10 ** rng.uniform(-1.5, 0, 2)
        shares = [
            lambda x, a=a, name=name, c=c, s=s: IMPLICATIONS[implication](
                LONG(a), SHAPES[name][1](x, LONG(c), LONG(s))
            )
            for a, name, c, s in zip(strengths, names, places, sizes, strict=True)
        ]
        tops = [*places, *(places + 2 * sizes)]
        expected = integrated(shares, getattr(np, join), tops, method)
        got = brain(g=places[0], a0=strengths[0], a1=strengths[1]).y
        assert got == pytest.approx(expected, abs=0.01), (text, strengths)
