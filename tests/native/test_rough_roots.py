"""A search that rules items out by rough square roots finds what an exact one does."""

from array import array
from math import inf, nan

import numpy as np
import pytest

from gumption.native import ScalarKernel
from gumption.native.rough import is_bounded_by_low_roots
from gumption.tape import Loop, TapeBuilder, schedule

# Each score is of an item's root and worth. `where` is np.where, or the tape's select.
SCORES = {
    "nearest": (True, lambda root, worth, where: -root),
    "trade": (True, lambda root, worth, where: worth - root * 3 / 7),
    "within": (True, lambda root, worth, where: where(root < worth, worth + root * -2, -inf)),
    "farthest": (False, lambda root, worth, where: root),
    "beyond": (False, lambda root, worth, where: where(root > worth, -root, -inf)),
    "weighted": (False, lambda root, worth, where: -root * worth),
    "either": (False, lambda root, worth, where: where(root < worth, -root, 0.0)),
}


@pytest.mark.parametrize("name", SCORES)
def test_the_best_item_is_exact(name):
    tape, (is_rough, score) = TapeBuilder(), SCORES[name]
    squares, worths = tape.table(0), tape.table(1)

    def score_at(place):
        root = tape.apply("sqrt", tape.element(squares, place))
        return score(root, tape.element(worths, place), tape.select)

    steps = schedule(tape.search(tape.size(squares), 1000, score_at), [])
    (search,) = (step for step in steps.steps if isinstance(step, Loop))
    assert is_bounded_by_low_roots(search) == is_rough
    decide, rng = ScalarKernel(steps), np.random.default_rng(0)
    for scale in np.repeat([1e-320, 1e-90, 1e-44, 1e-39, 1, 7, 1e38, 4e38, 1e300], 10):
        count, gap = rng.integers(1, 100), rng.choice([2**-52, 2**-26, 0.01])
        square = scale * (1 + gap * rng.integers(0, 30, count))  # which singles cannot tell apart
        worth = np.sqrt(scale) * (1 + gap * rng.integers(0, 15, count))
        for column in (square, worth):
            column[rng.random(count) < 0.02] = rng.choice([nan, inf, -1])
        with np.errstate(all="ignore"):
            scores = np.fmax(score(np.sqrt(square), worth, np.where), -inf)
        tables = array("q", [square.ctypes.data, count, worth.ctypes.data, count])
        wanted = scores.argmax() if scores.max() > -inf else -1
        assert list(decide(array("d"), tables)) == [wanted, scores.max()]
