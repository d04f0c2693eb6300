import numpy as np
import pytest

from gumption.evolve import Genes
from gumption.evolve.genes import reflect


def test_values_bounce_between_their_bounds():
    values = np.array([-0.25, 0.5, 1.25, 2.25, -1.75])
    assert reflect(values, np.zeros(5), np.ones(5)).tolist() == [0.25, 0.5, 0.75, 0.25, 0.25]
    assert reflect(values, np.zeros(5), np.full(5, np.inf)).tolist() == abs(values).tolist()


def test_the_spread_is_a_quarter_of_the_range_or_else_a_half():
    assert Genes([1, 1], low=0, high=[100, np.inf]).spread.tolist() == [25, 0.5]


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        ([], {}, "flat list"),
        ([[1, 2]], {}, "flat list"),
        ([1, np.nan], {}, "gene 1: its start must be finite"),
        ([1, 5], {"high": 2, "names": ["a", "b"]}, "gene b: it starts outside"),
        ([1], {"low": 2, "high": 0}, "low must be below high"),
        ([1], {"spread": 0}, "spread"),
        ([1], {"spread": [1, 2]}, "one number or 1"),
        ([1], {"discrete": True}, "whole numbers"),
        ([1], {"names": ["a", "b"]}, "2 names for 1"),
    ],
)
def test_mistakes_name_the_gene(start, options, message):
    with pytest.raises(ValueError, match=message):
        Genes(start, **options)


@pytest.mark.parametrize("setting", ["start", "spread", "low", "high"])
def test_a_masked_number_is_refused(setting):
    settings = {"start": [1, 1], "spread": [1, 1], "low": [0, 0], "high": [2, 2]}
    settings[setting] = np.ma.array(settings[setting], mask=[False, True])
    with pytest.raises(ValueError, match="gene 1"):
        Genes(**settings)
