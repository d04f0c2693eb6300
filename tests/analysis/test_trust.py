"""Findings held to independent evidence."""

from dataclasses import replace

import numpy as np
import pytest

import gumption
from gumption import model as m
from gumption.analysis import check
from gumption.analysis.search.intervals import Interval, interval_of
from gumption.support.errors import Place
from gumption.tape import TapeBuilder
from gumption.tape.operations import FLAG_OPERATIONS, OPERATIONS
from tests import oracle
from tests.formats import corpus
from tests.random_models import random_brain, random_inputs

AWKWARD = np.array([-np.inf, -1e308, -2.5, -1, -5e-324, 0, 5e-324, 0.5, 1, 3, 1e308, np.inf])


@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - {"and", "or", "not", "select"}))
def test_bounds_hold_every_result_of_an_operation(op):
    rng, tape = np.random.default_rng(0), TapeBuilder()
    count = 2 if op in ("min", "max") else OPERATIONS[op].nin
    operands, bounds = [], []
    for _ in range(count):
        low, inside, high = np.sort(rng.choice(AWKWARD, (3, 20_000)), axis=0)
        may_be_nan = rng.random(len(low)) < 0.2
        operands.append(np.where(may_be_nan & (rng.random(len(low)) < 0.5), np.nan, inside))
        bounds.append(Interval(low, high, may_be_nan))
    node = tape.apply(op, *(tape.input("x") for _ in range(count)))
    with np.errstate(all="ignore"):
        result, (low, high, nan) = OPERATIONS[op](*operands), interval_of(node, op, bounds)
    is_inside = (low <= result) & (result <= high)
    assert (
        is_inside if op in FLAG_OPERATIONS else np.where(np.isnan(result), nan, is_inside)
    ).all()


def fired_by_oracle(model, inputs):
    with np.errstate(all="ignore"):
        decision = oracle._Decision(model, inputs, {}, 2000)
        for part in model.parts:
            if isinstance(part, m.RuleBlock) and part.enabled:
                decision.run(part)
    return decision.fired


def without(model, lines):
    def pruned(part):
        if isinstance(part, m.RuleBlock):
            kept = tuple(rule for rule in part.rules if rule.place.line not in lines)
            return replace(part, rules=kept, table=None)
        return part

    return replace(model, parts=tuple(map(pruned, model.parts)))


@pytest.mark.parametrize("case", [case for case in corpus.CASES if "allterms" not in case])
def test_findings_in_real_models_are_true(case):
    model = corpus.model_of(case)
    findings = check(brain := gumption.Brain(model))
    assert all(found.certain for found in findings)
    for found in findings:
        if found.kind == "gap":
            name = next(
                part.name
                for part in model.outputs
                if part.place.line == found.line and f"'{part.name}'" in found.message
            )
            assert fired_by_oracle(model, found.example)[name] == []
    if dead := {found.line for found in findings if found.kind.startswith("never")}:
        rng = np.random.default_rng(0)
        ranges = {p.name: np.nan_to_num([p.low, p.high], neginf=-9, posinf=9) for p in model.inputs}
        inputs = {name: rng.uniform(*ends, 3000) for name, ends in ranges.items()}
        before, after = (
            brain.evaluate(inputs),
            gumption.Brain(without(model, dead)).evaluate(inputs),
        )
        for name in before:
            np.testing.assert_allclose(after[name], before[name], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("seed", [2, 8, 11, 16])
def test_no_rule_said_never_to_fire_does_so_in_a_long_random_run(seed):
    """Each rule is given a line number, and an action that raises a flag of that name."""
    source, numbers = gumption.loads("output y = 1").model.source, []

    def marked(part):
        if not isinstance(part, m.CrispRule):
            return part
        numbers.append(len(numbers) + 1)
        actions = (*part.actions, m.Assign(f"rule {numbers[-1]}", m.Number(1.0)))
        return replace(part, actions=actions, place=Place(source, numbers[-1]))

    model = m.rewrite(random_brain(seed), marked)
    flags = [m.Variable(f"rule {number}", "flag", is_output=True) for number in numbers]
    brain = gumption.Brain(replace(model, parts=(*model.parts, *flags)))
    dead = {f.line for f in check(brain) if "never fire" in f.message and "0.5" not in f.message}
    crowd, fired = brain.crowd(500), set()
    for step in range(30):
        results = crowd.step(random_inputs(model, 500, step), 0.2)
        fired |= {number for number in numbers if results[f"rule {number}"].any()}
    assert dead and fired and not dead & fired
