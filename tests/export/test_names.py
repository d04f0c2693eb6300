"""Whatever a brain calls things and says in its comments, the code is valid and means the same."""

import re
from functools import cache

import pytest

import gumption
from gumption import model as m
from gumption.export import source_code
from gumption.export.languages import LANGUAGES
from gumption.support.errors import Place, Source
from tests.export.conformance import Case, assert_conforms
from tests.export.tools import LANGUAGES as LANGUAGE_OF
from tests.export.tools import SUFFIXES, TARGETS, assert_godot_4_syntax, build, run

ESCAPES = [
    "*/ #error escaped /*",
    "??/",
    "ends with \\",
    "]] error() --[[",
    "a\nescaped()",
    "a\rescaped()",
    "a\u2028escaped()",
    "a\x85escaped()",
    "\u202e\x00\x1a",
    "\\u000a escaped()",
    '"; escaped(); "',
    "</script><!--",
    "${brain} $Brain {0} %s %n",
    "@ts-expect-error",
]
CLASHES = [
    "table",
    "Table",
    "a b",
    "a_b",
    "a-b",
    "aB",
    "AB",
    "a_b_2",
    "a b 2",
    "1",
    "1 2",
    "12",
    "_",
    "__proto__",
    "é",
    "e",
    "здоровье",
    "体力",
    "🙂",
    "x" * 300,
    "x" * 301,
]


def _words_of(language):
    """Each word that generated code uses or reserves, and some that engines do."""
    brain = gumption.loads(
        "input a flag\nparam p = 1\nmemory n = 0\n"
        "output b = tanh(a) + exp(p) + log(n) + a ^ random() + floor(a) + atan2(a, p) + asin(a / p)"
    )
    code = source_code(brain, language, name="b0", main=True)
    syntax = LANGUAGES[language][0]
    code += f"\n{syntax.keywords} {syntax.reserved} {syntax.members}"
    code = re.sub(r"(//|/\*|# |-- ).*", "", code)
    words = {*re.findall(r"\b[A-Za-z]\w*", code), "color", "node", "position", "name", "size_t"}
    return sorted({word.lower() for word in words} - {"dt"})


def _brain_named(names, choices):
    """Each name is an input, a local and an option. Each of `choices` is an output and a type."""
    source = Source("a\n*/ b.brain", "\n".join(f"input {t}" for t in ESCAPES if "\n" not in t))
    places = [Place(source, line + 1) for line in range(len(source.lines))]
    parts = [m.Input(n, low=0, high=1, place=places[k % len(places)]) for k, n in enumerate(names)]
    terms = tuple(m.Call("*", (m.Name(name), m.Number(k + 2))) for k, name in enumerate(names))
    parts.append(m.Define("the total", m.Call("+", terms), is_output=True))
    for function in ("floor", "tanh", "exp", "log", "asin", "random"):
        value = m.Call(function, (m.Name("the total"),))
        parts.append(m.Define(f"the {function}", m.Call("^", (value, terms[0])), is_output=True))
    for k, name in enumerate(choices):
        options = ("p", "q") if k else tuple(names)
        parts.append(m.Variable(name, "choice", is_output=True, options=options, default=1))
    return gumption.Brain(m.Model("named", tuple(parts), place=places[0]))


@cache
def _cases(language):
    words, odd = _words_of(language), ESCAPES + CLASHES
    pairs = [(words, ["the pick"]), (["the first", "the second"], words + odd), (odd, ["pick"])]
    return [
        Case.of(f"names {k}", _brain_named(a, dict.fromkeys(b)), 3)
        for k, (a, b) in enumerate(pairs)
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_any_names_and_comments_give_code_that_runs_and_agrees(target, tmp_path):
    cases = _cases(LANGUAGE_OF[target])
    assert_conforms(target, cases, tmp_path)
    if target == "gdscript":
        assert_godot_4_syntax(tmp_path.glob("b*.gd"))
    assert "</script" not in cases[2].source(LANGUAGE_OF[target], "b2")


@pytest.mark.parametrize("target", TARGETS)
def test_any_name_will_do_for_the_brain(target, tmp_path):
    brain, language = gumption.loads("input x\noutput y = 2 * x"), LANGUAGE_OF[target]
    path = tmp_path / f"out{SUFFIXES[language]}"
    for name in ('3 ж */ "\n', "int"):
        path.write_text(source_code(brain, language, name=name, main=True), encoding="utf-8")
        assert run(tmp_path, *build(target, tmp_path, path), text="4\n").stdout == "8\n"


def test_a_name_that_needs_no_change_keeps_its_spelling():
    brain = gumption.loads('input "top speed"\ninput top_speed\ninput class\noutput y = top_speed')
    code = source_code(brain, "c")
    assert "    double top_speed;" in code
    assert "double top_speed_2;  /* top speed */" in code
    assert "double class_;" in code


def test_an_evolved_brain_keeps_the_names_that_the_game_uses(tmp_path):
    path = tmp_path / "wolf.evolved.brain"
    path.write_text("input x\noutput y = x")
    assert "*wolf_step(" in source_code(gumption.load(path), "c")
