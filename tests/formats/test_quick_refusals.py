"""A file over a limit is refused before its rules are read.

Each has a mistake near its start, which only reading it in full would find.
"""

import pytest

import gumption
from gumption.support import limits

HEAD = "input x 0..9\n" + "".join(f"  t{k} step {k}\n" for k in range(6)) + "output y\n"
MISTAKE = "let z = 1 1\n"
BLOCKS = {
    "rules": lambda n: "rules\n" + "  if x > 1\n    then y = 2  # if\n" * n,
    "chunks": lambda n: "chunk\n  IF x > 1 then y = 2\n" * (n - 1) + "chunk\n  else y = 1\n",
    "blend": lambda n: "output b blend\n" + "  1 when x > 2\n" * n,
    "transitions": lambda n: 'states s\n  a\n  "b,"\n' + '  a, "b," -> a # ->\n' * (n // 2),
    "table": lambda n: (
        'input w\n  "a b" step 1\n  c step 2\ntable y from x, w\n  "a b" c  # d e\n'
        + "".join(f"  t{k} 1 -\n" for k in range(n // 2))
    ),
}


@pytest.mark.parametrize("kind", BLOCKS)
def test_rules_in_a_brain_file_are_counted_first(kind, monkeypatch):
    monkeypatch.setattr(limits, "RULES", 10)
    gumption.loads(HEAD + BLOCKS[kind](10))
    with pytest.raises(gumption.BrainError, match="limit of 10 rules"):
        gumption.loads(HEAD + MISTAKE + BLOCKS[kind](12))


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "fcl",
            "FUNCTION_BLOCK ? (* RULE *)\nRULEBLOCK\n" + "RULE 1: IF a IS b THEN c IS d;\n" * 11,
        ),
        ("xml", "<rulebase><wrong/><!-- <rule> -->\n<chunk>\n" + "<rule><then/></rule>\n" * 11),
    ],
)
def test_rules_in_other_formats_are_counted_first(format, text, monkeypatch):
    monkeypatch.setattr(limits, "RULES", 10)
    with pytest.raises(gumption.BrainError, match="limit of 10 rules") as refusal:
        gumption.loads(text, format=format)
    assert refusal.value.line == 13


@pytest.mark.parametrize(
    "text",
    [
        "input x\n" + "".join(f"  t{k} step 1\n" for k in range(1002)) + "  $",
        "output x highest\n" + "".join(f"  t{k} = 1\n" for k in range(1001)) + "  t = 1\n  $",
        "states x\n" + "".join(f"  t{k}\n" for k in range(1001)) + "  t\n  $",
        "input x\n  t points " + "1 1, " * 5001 + "(1 1)",
    ],
    ids=["terms", "scores", "states", "points"],
)
def test_reading_stops_at_the_first_member_too_many(text):
    with pytest.raises(gumption.BrainError, match="limit of"):
        gumption.loads(text)


@pytest.mark.parametrize("kind", ["", " by max-min"])
@pytest.mark.parametrize("when", ["", " when x", " when x > {}"])
def test_a_thousand_states_that_each_have_any_are_refused_unbuilt(kind, when, monkeypatch):
    for step in ("_flow", "_max_min"):
        monkeypatch.delattr(f"gumption.lower.states.{step}")
    lines = [f"  s{k}\n  any -> s{k}{when.format(k)}\n" for k in range(1000)]
    with pytest.raises(gumption.BrainError, match="limit of 1,000,000 operations"):
        gumption.loads(f"input x\nstates s{kind}\n" + "".join(lines))
