"""Small models in each classic format, and short ways to try them."""

import warnings

import pytest

import gumption
from gumption import formats
from gumption.support.errors import Source
from tests.oracle import decide

# In each, the degrees of `a is on`, `b is on` and `c is on` are simply a, b and c. By default `y`
# is a weighted sum, so a rule that concludes `y is one` shows its strength.


def fll(*rules, output="", block="", terms=("one Constant 1",), method="WeightedSum"):
    inputs = "".join(
        f"InputVariable: {name}\n  range: 0 1\n  term: on Ramp 0 1\n" for name in "abc"
    )
    if not method.startswith("Weighted"):  # which need these two
        output += "" if "aggregation" in output else "\n  aggregation: Maximum"
        block += "" if "implication" in block else "\n  implication: Minimum"
    return (
        f"Engine: sample\n{inputs}OutputVariable: y\n  range: 0 10\n  defuzzifier: {method}\n"
        + "".join(f"  term: {term}\n" for term in terms)
        + f"  {output}\nRuleBlock:\n  conjunction: Minimum\n  disjunction: Maximum\n  {block}\n"
        + "".join(f"  rule: {rule}\n" for rule in rules)
    )


def fcl(*rules, output="TERM one := 1; METHOD : COGSS;", block="ACCU : MAX;", head=""):
    inputs = "".join(
        f"FUZZIFY {name}\n  TERM on := (0, 0) (1, 1);\nEND_FUZZIFY\n" for name in "abc"
    )
    return (
        f"{head}\nFUNCTION_BLOCK sample\nVAR_INPUT\n  a, b, c : REAL;\nEND_VAR\n"
        f"VAR_OUTPUT\n  y : REAL;\nEND_VAR\n{inputs}DEFUZZIFY y\n  {output}\nEND_DEFUZZIFY\n"
        f"RULEBLOCK rules\n  {block}\n"
        + "".join(f"  RULE {number} : {rule};\n" for number, rule in enumerate(rules, 1))
        + "END_RULEBLOCK\nEND_FUNCTION_BLOCK\n"
    )


def fis(*rules, terms=("'one':'constant',[1]",), method="wtsum", head=""):
    inputs = "".join(
        f"[Input{number}]\nName='{name}'\nRange=[0 1]\nMF1='on':'trimf',[0 1 2]\n"
        for number, name in enumerate("abc", 1)
    )
    return (
        f"{head}[System]\nName='sample'\nAggMethod='max'\nDefuzzMethod='{method}'\n{inputs}"
        "[Output1]\nName='y'\nRange=[0 10]\n"
        + "".join(f"MF{number}={term}\n" for number, term in enumerate(terms, 1))
        + "[Rules]\n"
        + "".join(f"{rule}\n" for rule in rules)
    )


def read(text, format, **options):
    return formats.read(Source(f"sample.{format}", text), format, **options)


def y_of(text, format, a=0.0, b=0.0, c=0.0, **options):
    """By the oracle, which is quicker than compiling a model for one decision."""
    value = decide(read(text, format, **options), {"a": a, "b": b, "c": c})["y"]
    return pytest.approx(value, abs=2e-4, nan_ok=True)


def refusal(text, format, **options):
    with pytest.raises(gumption.BrainError) as caught, warnings.catch_warnings(action="ignore"):
        gumption.loads(text, format, **options)
    assert caught.value.fix
    return caught.value


def pointed_at(error):
    return error.text[error.column - 1 :]


def doubt(match):
    return pytest.warns(gumption.BrainWarning, match=match)


def assert_asks_for_the_dialect(text, format, doubt):
    error = refusal(text, format)
    assert doubt in error.cause and "dialect=" in error.fix and error.line
