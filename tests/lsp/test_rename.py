"""A rename gives the same brain, or is refused."""

import re
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption.lsp.index import Index
from gumption.lsp.rename import Refusal, rename
from gumption.support.errors import Source

EXAMPLES = [  # lists have tests of their own
    path
    for path in sorted(Path(gumption.example("guard")).parent.glob("*.brain"))
    if "\neach " not in path.read_text("utf-8")
]


def applied(text, edits):
    lines = text.split("\n")
    for token, new in sorted(edits.items(), key=lambda edit: -edit[0].column):
        line, start = lines[token.line - 1], token.column - 1
        lines[token.line - 1] = line[:start] + new + line[start + token.length :]
    return "\n".join(lines)


def renames(template, new, path="<text>"):
    """The text after a rename from each `{name}` in turn. Those are the ones that should change."""
    text = re.sub("[{}]", "", template)
    index = Index(Source(str(path), text))
    for found in re.finditer("{", template):
        *above, before = re.sub("[{}]", "", template[: found.start()]).split("\n")
        yield applied(text, rename(index, index.token_at(len(above) + 1, len(before) + 1), new))


@pytest.mark.parametrize(
    "template",
    [
        "input low\ninput hp\n  {low} ramp 9 0\noutput y = low + (hp is not very {low})",
        "input {low}\ninput hp\n  low ramp {low} 0\noutput y = {low} + (hp is low)",
        "input a\n  {a} ramp 0 1\n  b ramp 1 0\noutput o 0..1\n  a ramp 0 1\n"
        "table o from a\n  {a} b\n  a -",
        "input a\n  a ramp 0 1\noutput o 0..1\n  {a} ramp 0 1\ntable o from a\n  a {a}",
        "input {a}\n  a ramp 0 1\noutput o\ntable o from {a}\n  a {a}",
        "input go flag\nmemory m one of stay, {go} = {go}\nchunk\n  if go then m = {go}\n"
        "output y = (m == {go}) + {go} of m + (m in (stay, {go})) + (previous(m) != {go})",
        "input c flag\noutput m one of {p}, q default {p}\nrules\n  if c then m = {p}\n"
        "  if not c then m is {p}",
        "input order one of {p}, q\noutput task one of q, {p}\noutput other one of p, q\n"
        "chunk\n  always task = order, other = p",
        "states s crisp\n  {on}\n  off\n  {on}, off -> {on} after 1\n  any -> off when s is {on}\n"
        "output t = s\noutput u = t is {on}",
        "input {rate}\nstates s\n  a\n  b\n  a -> b when {rate} > 1 rate {rate}\noutput y = s",
        "subtree s\n  wait 1 as {rest}\ntree t\n  run s\n  wait 2 as {rest}\n"
        "output y = t is {rest}",
        "input run\nsubtree {run}\n  wait run\ntree t\n  run {run}\noutput y = t",
        "input {wait}\ntree t\n  wait {wait}\noutput y = t",
        "input f\nfunction {f}(d) = d * f\noutput y = {f}(f) + {f}(2)",
        "input d point\nfunction f({d}) = {d}.x + length({d})\noutput y = f(d)",
        "input {me} point\noutput y = {me}.x + length({me})",
        "input a flag\nchunk\n  if a then {seen}\n  else not {seen}\noutput y = {seen}",
        "input a\nnet n from a to {o}\n  layer 1\noutput y = {o}",
        "output {legs} flag\nchunk legs\n  always {legs}",
        "input a\noutput {b} blend\n  1 when a > 0\noutput h highest\n  b = {b}",
    ],
)
def test_just_the_right_words_change(template):
    assert set(renames(template, "new")) == {re.sub(r"{\w+}", "new", template)}


@pytest.mark.parametrize(
    ("new", "written"),
    [("a b", '"a b"'), ('"a b"', '"a b"'), ("not", '"not"'), ("x", '"x"'), ('a"#', r'"a\"#"')],
)
def test_a_name_gets_the_quotes_that_it_needs(new, written):
    template = "input {k}\ninput v\n  t function x * {k}\noutput y = v is t"
    assert set(renames(template, new)) == {template.replace("{k}", written)}


@pytest.mark.parametrize(
    ("template", "new", "reason"),
    [
        ("input {a}\ninput b\noutput y = a", "b", "already defined on line 2"),
        ("input a\n  {p} ramp 0 1\n  q ramp 1 0\noutput y = a", "q", "already defined on line 3"),
        ("input {a}\noutput y = a * dt", "dt", "change what the brain does"),
        ("input {a}\noutput m one of p, q\nchunk\n  always m = a", "q", "change what"),
        ("input {a}\nfunction f(d) = d + a\noutput y = f(1)", "d", "change what"),
        ("input {a}\noutput y = a +", "b", "error on line 2"),
        ("input {a}\noutput y = a", " ", "empty"),
        ("{input} a\noutput y = a", "b", "not a name"),
        ('input {gap}\nuse "legs.brain"\noutput y = legs.speed', "b", "change what"),
        ('use "legs.brain"\noutput y = {legs.speed}', "b", "defined in legs"),
        ('input kind one of {p}, q\nuse "legs.brain"\noutput y = 1', "b", "defined in legs"),
    ],
)
def test_refusals(template, new, reason, tmp_path):
    legs = "input gap default 1\ninput kind one of p, q default p\noutput speed = gap + (kind is p)"
    (tmp_path / "legs.brain").write_text(legs)
    with pytest.raises(Refusal, match=reason):
        list(renames(template, new, tmp_path / "body.brain"))


def test_an_alias(tmp_path):
    (tmp_path / "legs.brain").write_text("input gap\noutput speed = gap")
    template = 'use "legs.brain" as {legs} with gap = 1\noutput y = legs.speed'
    [text] = renames(template, "feet", tmp_path / "body.brain")
    assert text == 'use "legs.brain" as feet with gap = 1\noutput y = feet.speed'


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_name_of_an_example(path):
    text = path.read_text("utf-8")
    index = Index(Source(str(path), text))
    tokens = {definition: token for token, definition in index.references.items()}
    brain, edits = gumption.load(path), {}
    assert {name.partition(".")[0] for name in brain.model.named} <= {d.name for d in tokens}
    for number, token in enumerate(tokens.values()):
        if token not in edits:
            edits |= rename(index, token, f"name{number}")
    renamed = gumption.loads(applied(text, edits))
    assert not brain.model.named.keys() & renamed.model.named.keys()
    random = np.random.default_rng(0)
    columns = [
        random.integers(len(part.options), size=50) if part.options else random.uniform(0, 30, 50)
        for part in brain.model.inputs
    ]
    before, after = (
        list(
            each.evaluate(
                {p.name: c for p, c in zip(each.model.inputs, columns, strict=True)}
            ).values()
        )
        for each in (brain, renamed)
    )
    np.testing.assert_equal([*map(np.asarray, after)], [*map(np.asarray, before)])


ERRAND = """\
options tool = axe, pick
input order one of tool default pick
action swing(seconds)
subtree fetch(wanted one of tool, place point)
  check wanted is axe or wanted == order
  run swing(place.x)
tree duty
  run fetch(pick, (1, 2))
test "it"
  set order = pick
  expect order is pick
  finish swing
never order is axe
"""


@pytest.mark.parametrize("name", ["tool", "axe", "pick", "order", "swing", "wanted", "place"])
def test_names_of_options_arguments_and_actions_and_in_tests(name):
    index = Index(Source("<text>", ERRAND))
    token = next(token for token in index.references if token.text == name)
    assert applied(ERRAND, rename(index, token, "new")) == ERRAND.replace(name, "new")
