"""The Python fuzzy libraries as peers. Each takes a model and gives a function of one row."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

import gumption

Decider = Callable[..., float]


def pyfuzzylite(fll: str) -> Decider:
    """The inputs may also be arrays, which pyfuzzylite evaluates as a batch."""
    import fuzzylite

    engine = fuzzylite.FllImporter().from_string(fll)

    def decide(*row: float) -> float:
        for variable, value in zip(engine.input_variables, row, strict=True):
            variable.value = value
        engine.process()
        return engine.output_variables[0].value

    return decide


def scikit_fuzzy(brain: gumption.Brain) -> Decider:
    """For tables of triangles, with 201 points on each axis."""
    from skfuzzy import control, trimf

    def variable(kind: type, part: object) -> object:
        made = kind(np.linspace(part.low, part.high, 201), part.name)
        for term in part.terms:
            made[term.name] = trimf(made.universe, [number.value for number in term.parameters])
        return made

    inputs = {part.name: variable(control.Antecedent, part) for part in brain.model.inputs}
    output = variable(control.Consequent, brain.model.outputs[0])
    rules = [
        control.Rule(
            reduce(operator.and_, (inputs[t.variable][t.term] for t in rule.condition.operands)),
            output[rule.conclusions[0].term],
        )
        for rule in brain.model.parts[-1].rules
    ]
    simulation = control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)

    def decide(*row: float) -> float:
        simulation.inputs(dict(zip(inputs, row, strict=True)))
        simulation.compute()
        return simulation.output.get(output.label, np.nan)

    return decide
