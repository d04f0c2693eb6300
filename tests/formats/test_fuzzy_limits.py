"""Everyday forms of a file give the clean file's model; hostile ones get a quick refusal."""

import re

import pytest

import gumption
from gumption import formats
from gumption.support import limits
from tests.formats.samples import doubt, fcl, fis, fll, refusal

EXAMPLES = ["health.fcl", "alertness.fll", "braking.fis"]
FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "tabs": lambda text: re.sub(" +", "\t", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "blank lines": lambda text: text.replace("\n", "  \n\n").encode(),
    "a comment on top": lambda text: f"# Modèle, version 2\n{text}".encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_everyday_form_gives_the_same_model(name, form, tmp_path):
    path = tmp_path / name
    path.write_bytes(FORMS[form](gumption.example(name).read_text()))
    assert formats.read_file(path) == formats.read_file(gumption.example(name))


@pytest.mark.parametrize(
    ("name", "old"), list(zip(EXAMPLES, ["tactic", "noise", "gap"], strict=True))
)
@pytest.mark.parametrize(
    ("new", "encoding"), [("santé", "cp1252"), ("тактика", "cp1251"), ("戦術", "utf-8")]
)
def test_names_may_be_in_any_script(name, old, new, encoding, tmp_path):
    path = tmp_path / name
    path.write_bytes(gumption.example(name).read_text().replace(old, new).encode(encoding))
    assert new in formats.read_file(path, encoding=encoding).named


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("fll", fll("if " + "(" * 5000 + "a is on" + ")" * 5000 + " then y is one")),
        ("fll", fll("if a is " + "very " * 5000 + "on then y is one")),
        ("fll", fll("if a is on then " + "y is very one and " * 5000 + "y is one")),
        ("fll", fll(terms=["one Function " + "(" * 5000 + "a" + ")" * 5000])),
        ("fll", fll(terms=["one Function " + "a / " * 5000 + "a"])),
        ("fll", fll(terms=["one Function " + "-" * 5000 + "a"])),
        ("fll", fll(terms=["one Function " + "a ^ " * 5000 + "a"])),
        ("fll", fll(terms=["one Function " + "asinh(" * 12 + "a" + ")" * 12])),
        ("fll", fll(terms=[f"t{n} Constant 1" for n in range(limits.TERMS + 1)])),
        ("fcl", fcl("IF " + "NOT " * 5000 + "a IS on THEN y IS one")),
        ("fcl", fcl("IF a IS on THEN " + "(" * 5000 + "y IS one")),
        (
            "fcl",
            fcl("IF " + "a IS on OR b IS on AND " * 5000 + "c IS on THEN y IS one").replace(
                "\n", "(* dialect: jfuzzylogic *)\n", 1
            ),
        ),
        ("fll", "".join(f"InputVariable: v{n}\n" for n in range(3000))),
        ("fcl", "FUNCTION_BLOCK " + "RULEBLOCK END_RULEBLOCK " * 3000),
        ("fis", "".join(f"[Input{n}]\n" for n in range(3000))),
        ("fis", fis(terms=["'t':'constant',[1]"] * (limits.TERMS + 1))),
    ],
    ids=lambda value: value[:3],
)
def test_a_file_past_a_limit_is_refused(format, text):
    assert "the limit of" in refusal(text, format).cause


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("fll", fll(*["if a is on then y is one"] * 4)),
        ("fcl", fcl(*["IF a IS on THEN y IS one"] * 4)),
        ("fis", fis(*["1 0 0, 1 (1) : 1"] * 4)),
    ],
    ids=lambda value: value[:3],
)
def test_too_many_rules_are_refused_at_the_first_one_over(format, text, monkeypatch):
    monkeypatch.setattr(limits, "RULES", 3)
    assert refusal(text, format).line == text.rstrip().count("\n") + 1 - 2 * (format == "fcl")


@pytest.mark.parametrize("format", ["fcl", "fll", "fis"])
@pytest.mark.parametrize("text", ["", "\n# nothing\n", "x,y\n1,2\n"])
def test_a_file_with_no_model_is_refused_at_a_line(format, text):
    assert refusal(text, format).line >= 1


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_title_above_the_model_is_passed_over_with_a_warning(name, tmp_path):
    path = tmp_path / name
    path.write_text("Final version, March\n\n" + gumption.example(name).read_text())
    with doubt("text above the model"):
        assert formats.read_file(path) == formats.read_file(gumption.example(name))


def test_a_file_too_large_to_load_is_not_written(tmp_path, monkeypatch):
    brain, path = gumption.load(gumption.example("thrust")), tmp_path / "thrust.fll"
    path.write_text("the last good one")
    monkeypatch.setattr(limits, "FILE_BYTES", 500)
    with pytest.raises(gumption.BrainError, match="could not be loaded again"):
        brain.save(path)
    assert path.read_text() == "the last good one"
