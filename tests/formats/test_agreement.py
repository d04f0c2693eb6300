"""A file that loads with no dialect has the same values in each one that could run it."""

import random
from itertools import product

import numpy as np
import pytest

import gumption
from tests.formats.samples import read
from tests.oracle import decide


def corners(rng):
    start = rng.randrange(-4, 4)
    return start, start + rng.choice([0, 1]), start + 1, start + rng.choice([1, 2, 2])


def random_fis(rng):
    def terms(shapes):
        return "".join(f"MF{k}='t{k}':{shape}\n" for k, shape in enumerate(shapes, 1))

    def trapezoids():
        return [f"'trapmf',[{' '.join(map(str, corners(rng)))}]" for _ in range(3)]

    method = rng.choice(["centroid", "mom", "lom", "som", "wtaver", "wtsum"])
    spikes = [f"'constant',[{rng.randrange(3)}]" for _ in range(3)]
    rules = [f"{rng.choice([1, 2, 3, -1])}, {rng.randint(1, 3)} (1) : 1\n" for _ in range(2)]
    return (
        f"% by hand\n[System]\nAggMethod='{rng.choice(['max', 'sum', 'probor'])}'\n"
        f"DefuzzMethod='{method}'\n[Input1]\nName='a'\nRange=[-5 5]\n{terms(trapezoids())}"
        f"[Output1]\nName='y'\nRange=[-5 6]\n{terms(spikes if 'wt' in method else trapezoids())}"
        f"[Rules]\n{''.join(rules)}"
    )


def random_fcl(rng):
    def terms(are_spikes):
        shapes = ["({}, 0) ({}, 1) ({}, 1) ({}, 0)".format(*corners(rng)) for _ in range(3)]
        spikes = [rng.randrange(3) for _ in range(3)]
        return "".join(f"TERM t{k} := {v};" for k, v in enumerate(spikes if are_spikes else shapes))

    method = rng.choice(["COG", "COGS", "MM", "LM"])
    rules = [
        f"RULE {k} : IF a IS t{rng.randrange(3)} THEN y IS t{rng.randrange(3)};" for k in range(2)
    ]
    return (
        "FUNCTION_BLOCK f VAR_INPUT a : REAL; END_VAR VAR_OUTPUT y : REAL; END_VAR\n"
        f"FUZZIFY a\n{terms(False)} END_FUZZIFY DEFUZZIFY y\n{terms(method == 'COGS')}\n"
        f"METHOD : {method}; RANGE := (-5 .. 6); END_DEFUZZIFY\n"
        f"RULEBLOCK r\n{rng.choice(['', 'ACCU : NSUM;'])} {' '.join(rules)}\n"
        "END_RULEBLOCK END_FUNCTION_BLOCK"
    )


@pytest.mark.parametrize(
    ("format", "make", "dialects"),
    [
        ("fis", random_fis, ("octave", "fuzzylite")),
        ("fcl", random_fcl, ("iec", "jfuzzylogic")),
    ],
)
def test_a_model_that_needs_no_dialect_has_one_value_in_all(format, make, dialects):
    rng, loaded = random.Random(0), 0
    for _ in range(40):
        text = make(rng)
        try:
            models = [read(text, format)]
        except gumption.BrainError as error:
            assert "dialect=" in error.fix
            continue
        loaded += 1
        models += [read(text, format, dialect=dialect) for dialect in dialects]
        values = [decide(m, {"a": a})["y"] for m, a in product(models, np.arange(-4, 5.1, 0.5))]
        ours, *others = np.reshape(values, (len(models), -1))
        for theirs in others:
            fired = ~np.isnan(theirs)
            np.testing.assert_allclose(ours[fired], theirs[fired], atol=1e-9, err_msg=text)
    assert 20 < loaded < 40
