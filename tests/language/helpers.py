from textwrap import dedent

import pytest

import gumption


def load(text, format="brain"):
    """The brain, after checking that writing it and reading it back changes nothing."""
    brain = gumption.loads(dedent(text), format)
    written = brain.dumps()
    again = gumption.loads(written)
    assert again.dumps() == written
    assert meaning(again) == meaning(brain)
    return brain


def meaning(brain):
    """The model as text, in which NaN equals itself, without the layout of tables."""
    return [repr(part).partition(", table=")[0] for part in brain.model.parts]


def run(brain, output, *steps, dt=0.0):
    """One output of one agent over these steps."""
    agent = brain.agent(seed=0)
    return [getattr(agent.step(inputs, dt=dt), output) for inputs in steps]


def refusal(text, format="brain"):
    with pytest.raises(gumption.BrainError) as caught:
        gumption.loads(text, format)
    return caught.value
