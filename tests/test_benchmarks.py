"""The benchmarks generate the models that the performance page names."""

import numpy as np
import pytest

import gumption
from benchmarks import fuzzy_models


@pytest.mark.parametrize("name", ["thrust", "grid625"])
def test_a_generated_model_is_the_published_one(name, shared):
    generated = getattr(fuzzy_models, name)()
    assert "defuzzifier: Centroid 100\n" in generated  # which sets the peer's time
    published = gumption.load(shared / "fuzzy" / "bench" / f"{name}.fll")
    columns = {
        name: 1.2 * column - 0.1  # some are out of range, where clamping would show
        for name, column in fuzzy_models.random_columns(published, 20_000).items()
    }
    np.testing.assert_equal(
        gumption.loads(generated, "fll").evaluate(columns), published.evaluate(columns)
    )
