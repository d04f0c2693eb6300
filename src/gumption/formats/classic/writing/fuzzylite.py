"""What fuzzylite and pyfuzzylite can be told about an output, in any format."""

from __future__ import annotations

from gumption.formats.classic.meaning import MISPLACED
from gumption.formats.classic.writing.outputs import Joining
from gumption.formats.classic.writing.plain import CannotSay
from gumption.model import FuzzyOutput, Input


def method_and_norm(joining: Joining, *, is_python: bool = False) -> tuple[str, str | None]:
    """The method to name, and the aggregation if it matters."""
    output = joining.output
    refuse_stage(output)
    if output.method == ("first_plateau" if is_python else "mean_of_maxima"):
        raise CannotSay(f"the method '{output.method}'", output)
    for term in output.terms:
        if term.shape == "singleton" and not joining.is_weighted:
            raise CannotSay(f"a singleton under the method '{output.method}'", term)
        if joining.is_weighted and not is_python and term.shape in MISPLACED:
            raise CannotSay(f"the true inverse of the {term.shape} '{term.name}'", term)
    norm = joining.one_norm(combines=is_python and joining.is_weighted)
    if is_python and joining.is_weighted and norm != "sum":
        positions = [term.parameters for term in output.terms]
        if len(set(positions)) < len(positions):  # it joins by name, not by position
            raise joining.refusal()
    return output.method.replace("first_plateau", "mean_of_maxima"), norm


def refuse_stage(output: FuzzyOutput) -> None:
    if not output.is_output:
        raise CannotSay(f"that '{output.name}' is a stage and not an output", output)


def refuse_optional(variable: Input) -> None:
    if variable.default is not None:
        raise CannotSay(f"that the input '{variable.name}' has a default", variable)
