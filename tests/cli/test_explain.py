import json
import math

import pytest

from tests.cli.helpers import call


@pytest.mark.parametrize(
    ("options", "seconds"),
    [([], 0), (["--steps", 30], 0.5), (["--dt", 2], 2), (["--steps", 3, "--dt", 0.5], 1.5)],
)
def test_time_passes_with_steps_and_dt(options, seconds):
    inputs = ["sees_enemy=true", "distance=90", "health=100"]
    why = json.loads(call("explain", "example:guard", *inputs, *options, "--json").stdout)
    alert = 1 - math.exp(-2 * seconds)
    assert why["outputs"]["pace"] == pytest.approx(2 + 2 * alert)
