"""A list's items reach a kernel by rising id, from a crowd's columns or an agent's objects."""

import sys
from array import array
from collections import UserDict
from math import nan
from types import SimpleNamespace

import numpy as np
import pytest

from gumption.native import BatchKernel, ScalarKernel
from gumption.native.buffers import Items
from gumption.native.steps import Parameter, Plan
from gumption.portable.items import give_all
from gumption.tape import Fill, Pass, TapeBuilder, schedule

PLACES = 5
DOUBLE = np.dtype(float)


def weighing(*more_inputs):
    """From a list with a point and a kind, to x + 10 y + 100 kind + 1000 id for each place."""
    tape = TapeBuilder()
    count, *given = inputs = [tape.input(str(k)) for k in range(1 + 4 * PLACES)]
    arrays = [tape.array(given[k : k + PLACES]) for k in range(0, len(given), PLACES)]

    def weigh(place, _):
        id, x, y, kind = (tape.element(each, place) for each in arrays)
        return Pass([], [Fill(PLACES, place, x + 10 * y + 100 * kind + 1000 * id)])

    (weights,) = tape.repeat(count, PLACES, [], weigh)
    outputs = [tape.element(weights, k) for k in range(PLACES)]
    return schedule(outputs, [*inputs, *map(tape.input, more_inputs)])


@pytest.fixture(scope="module")
def run():
    return BatchKernel(weighing(), [DOUBLE] * PLACES, DOUBLE, 0).bind([1, 1, 2, 1, 0])


@pytest.mark.parametrize("agents", [1, 17, 64, 700])
def test_a_crowds_columns_are_gathered_into_places(run, agents):
    rng = np.random.default_rng(agents)
    owners = rng.permutation(np.repeat(np.arange(agents), rng.integers(1, PLACES + 1, agents)))
    count, counts, starts = len(owners), np.empty(agents), np.empty(agents + 1, np.int64)
    ids, cells = rng.permutation(count), np.empty(2 * count, np.int64)
    assert not give_all(cells, starts, counts, agents, PLACES, owners, ids, count, True)
    points, kinds = rng.integers(0, 9, (count, 2)) * 1.0, rng.integers(0, 3, count)
    found = np.zeros((PLACES, agents))

    def attempt(point, kind):
        given = (ids, 0), (point, 0), (kind, 3)
        fields = (Items(column, cells, starts, PLACES, options) for column, options in given)
        return run((counts, *fields, found), agents, 1)

    for point, kind in [(points, kinds), ((1, 2), kinds > 0), (points.astype(np.float32), 2)]:
        assert attempt(point, kind)
        weights = np.dot(point, (1, 10)) + 100 * kind + 1000 * ids
        for agent in range(agents):
            wanted = sorted(zip(ids[owners == agent], weights[owners == agent], strict=True))
            assert found[: len(wanted), agent].tolist() == [weight for _, weight in wanted]
    assert attempt(np.r_[points[1:], [(0, nan)]], kinds) is False
    assert attempt(points, np.r_[kinds[1:], 3]) is False
    assert attempt(points, kinds[1:]) is None
    assert attempt(kinds, kinds) is None


@pytest.fixture(scope="module")
def step():
    fields = [Parameter("at", None, [nan, nan]), Parameter("kind", {"a": 0.0, "b": 1.0}, [1])]
    plan = Plan(
        ScalarKernel(weighing("dt")),
        [Parameter("enemy", None, (), PLACES, fields)],
        [1] * PLACES,
        tuple,
        memory=0,
        needs_dt=False,
        refused=frozenset(),
        convert=float,
        refuse=None,
    )
    state = array("q", [0] * 3), array("d"), array("d"), array("d", [0] * (2 + 5 * PLACES))
    return plan.step(*state, lambda inputs: "Python", print)


@pytest.mark.parametrize("make", [dict, SimpleNamespace])
def test_an_agents_items_are_read_and_none_is_kept(step, make):
    point = (float("1"), 2)
    items = [make(id=7, at=point, kind="a", spare=None), make(id=3, at=[4, 5])]
    counts = [sys.getrefcount(each) for each in (point, items, items[0])]
    assert step({"enemy": items})[:2] == (3154, 7021)
    assert step({"enemy": (make(at=point), make(at=(0, 0)))})[:2] == (121, 1100)
    for odd in [
        [*items, make(id=3, at=point)],
        [*items, make(at=point)],
        [make(id=0.5, at=point)],
        [make(at=point, kind="c")],
        [make(kind="a")],
        [make(at=point)] * (PLACES + 1),
        [{"at": point, "knid": "a"}],
        [UserDict(at=point)],
        [point],
        iter(items),
    ]:
        assert step({"enemy": odd}) == "Python"
    assert step({}) != "Python" == step({"enemies": items})
    del odd
    assert [sys.getrefcount(each) for each in (point, items, items[0])] == counts
