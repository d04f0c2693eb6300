"""Each mistake is refused at the ¦ in its text, with its cause and a fix."""

import pytest

import gumption
from gumption.support import limits
from tests.language.helpers import refusal

HEAD = """input enemy flag
input gap 0..9
  near ramp 9 0
  far ramp 0 9
output move one of stand, flee
output speed 0..9
  slow triangle 0 1 2
output count
"""


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        ("¦inptu x", "cannot start with 'inptu'", "'input'"),
        ("¦if enemy then move = flee", "not in a block", "'chunk'"),
        ("¦// a note", "cannot start", "'#'"),
        ("¦x = 1", "'let'", "Add"),
        ("¦shared memory calls = 0", "cannot start", "the end of the line"),
        ("let y = 3 ¦if enemy else 0", "found 'if'", "choose("),
        ("let y = (enemy ¦? 3 : 0)", "'?'", "choose("),
        ("let y = ¦max(gap)", "2 or more", "commas"),
        ("each foe up to 2\nlet y = max(foe.age¦)", "'for'", "max(enemy.health for enemy)"),
        ("each foe up to 2\nlet y = min(f.age for ¦f in foe)", "name of a list", "for enemy)"),
        ("each foe up to 2\nlet y = count(¦foe.age > 1)", "name of a list", "where"),
        ("each foe up to 2\nlet y = sum(1 for foe ¦if enemy)", "found 'if'", "'where'"),
        ("each foe up to 2\nlet y = ¦len(foe)", "no function", "'count'"),
        ("each foe up to 2\npick one from foe by ¦one.age", "before it is picked", "called 'foe'"),
        ("action dig(depth)\ntree job\n  do ¦dig(1)", "only sets values", "'run'"),
        ("action dig(depth)\ntree job\n  ¦dig(1)", "kind of node", "'run'"),
        ('test "calm"\n  ¦assert not enemy', "cannot start", "'expect'"),
        ("version ¦2", "version 2", "Upgrade"),
        ("input ¦gap", "already declared on line 2", "another name"),
        ("input ¦true", "already means", "quotes"),
        ("input x ¦9..0", "empty", "lower end"),
        ("input x 0..1 ¦wrap", "describes 'x'", "'wraps'"),
        ("input x 0..1 wraps ¦unclamped", "cannot go with", "Keep one"),
        ("input x 0..1¦,5", "decimal comma", "1.5"),
        ("input x\n  a triangle 0 1¦,5 3", "decimal comma", "1.5"),
        ("input x\n  a ¦triangel 0 1 2", "shape", "'triangle'"),
        ("input x\n  a triangle ¦0 1", "takes 3 values", "LEFT PEAK RIGHT"),
        ("input x\n  ¦a triangle 2 1 0", "goes back", "left to right"),
        ("input x flag\n  ¦a ramp 0 1", "no terms", "Line it up"),
        ('input ¦"x', "not a name", "Close the quotes"),
        ('input ¦"a\\b"', "not an escape", "/"),
        ("output y one of a, b default ¦c", "an option of 'y'", "a, b"),
        ("output y by ¦centre", "a method", "centroid"),
        ("output y ¦initial 1\n  a = 1", "does not apply", "Leave it out"),
        ("param p = ¦12 in 0..9", "from 0 to 9", "range"),
        ("let y¦", "'='", "let y ="),
        ("let y = ¦enmy", "'enmy' is not declared", "'enemy'"),
        ("let y = ¦near", "not declared", "'gap is near'"),
        ("let y = ¦sqr(2)", "no function", "'sqrt'"),
        ("let y = ¦sqrt(2, 3)", "arguments", "commas"),
        ("let y = 1 + ¦(2\nlet z = 1", "never closed", "')'"),
        ("let y = 1 +¦\nlet z = 1", "a value", "number"),
        ("let y = gap is¦", "the line ends", "Name one"),
        ("let y = gap ¦gap", "the end of the line", "operator"),
        ("let y = 0.2 < ¦random() < 0.5", "more than once", "'let'"),
        ("let y = 0 < (0 < ¦gap + 1 < 5) < 2", "nested chained", "'let'"),
        ("states m\n  a\n  b\n  a, b -> a when ¦chance(0.5)", "more than once", "'let'"),
        ("let y = gap is ¦3", "a term", "'=='"),
        ("chunk\n  if enemy ¦&& gap < 3 then move = flee", "'&'", "'and'"),
        ("chunk\n  if enemy ¦xor enemy then move = flee", "found 'xor'", "'or'"),
        ("chunk\n  if ¦gap is naer then move = flee", "naer", "'near'"),
        ("chunk\n  if gap ¦= 3 then move = flee", "assigns", "'=='"),
        ("chunk\n  if enemy then move = ¦flea", "no option 'flea'", "'flee'"),
        ("chunk\n  if enemy then move ¦is flee", "with '='", "move ="),
        ("chunk\n  if enemy then ¦count", "not a flag", "value"),
        ("chunk\n  if enemy then ¦cuont = 3", "not declared", "'count'"),
        ("chunk\n  if enemy then ¦gap = 3", "cannot be set", "memory"),
        ("chunk\n  if enemy then ¦roused", "nothing reads it", "output roused flag"),
        ("chunk all\n  if enemy then roused\n  if ¦rouesd then count = 1", "rouesd", "'roused'"),
        (
            "chunk all\n  if enemy then count = 1\n  else ¦if enemy then count = 2",
            "every",
            "'else'",
        ),
        ("rules\n  if enemy then speed is ¦slwo", "no term 'slwo'", "'slow'"),
        ("rules\n  ¦else speed is slow", "no 'else'", "default"),
        ("rules and by ¦prod", "'and'", "'product'"),
        (
            "rules\n  if enemy then speed is slow with 1¦, move is flee",
            "end of the line",
            "bracket",
        ),
        ("let y = speed\nrules\n  if enemy then ¦speed is slow", "was used", "above"),
        ("table move from gap, enemy\n  yes no\n  near ¦flee", "1 cells for 2", "'-'"),
        ("table move from gap, enemy\n  yes no\n  ¦naer flee -", "'naer'", "'near'"),
        ("table move from gap\n  near ¦fly", "'fly'", "flee"),
        ("table move from gap\n  near -\n  far -\n  near ¦flee", "already has a cell", "repeated"),
        ("table move from gap and enemy ¦or gap\n  near -", "mix", "'rules'"),
        ("states m\n  a\n  ¦a -> b", "'b'", "a"),
        ("states ¦m", "no states", "below"),
        ("net n from gap to count\n  ¦layer 2", "2 neurons for 1", "'layer 1'"),
        ("net n from gap to count\n  layer 1\n    ¦0.5", "1 weights and a bias", "without bias"),
        ("net n from gap to count\n  layer 300\n  ¦layer 300", "limit of 50,000", "smaller"),
    ],
)
def test_a_mistake_is_shown_where_it_stands(text, cause, fix):
    before, _, after = (HEAD + text).partition("¦")
    error = refusal(before + after)
    assert cause in error.cause and fix in error.fix
    assert (error.line, error.column) == (before.count("\n") + 1, len(before.split("\n")[-1]) + 1)
    assert error.text in str(error)


def test_an_empty_file_is_refused():
    assert "empty" in refusal("# nothing yet\n").cause


NESTINGS = {
    "brackets": lambda n: "output y = " + "abs(" * n + "gap" + ")" * n,
    "operators": lambda n: "output y = " + "1 - (" * n + "gap" + ")" * n,
    "nots": lambda n: "output y = " + "not " * n + "enemy",
    "signs": lambda n: "output y = " + "- " * n + "gap",
    "powers": lambda n: "output y = gap" + " ^ gap" * n,
    "divisions": lambda n: "output y = gap" + " / gap" * n,
    "clocks": lambda n: "output y = " + "time in " * n + "enemy",
    "hedges": lambda n: "output y = gap is " + "very " * n + "near",
    "chunks": lambda n: "".join(" " * i + "chunk when enemy\n" for i in range(n)),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(kind):
    brain = gumption.loads(HEAD + NESTINGS[kind](limits.NESTING))
    assert gumption.loads(brain.dumps())(1, 1).move == "stand"
    for depth in (limits.NESTING + 1, 3000):
        assert "limit of 64" in refusal(HEAD + NESTINGS[kind](depth)).cause


def test_too_many_terms_options_or_rules_are_refused(monkeypatch):
    many = [f"t{i}" for i in range(limits.TERMS + 1)]
    assert "limit" in refusal("input x one of " + ", ".join(many)).cause
    assert "limit" in refusal("input x" + "".join(f"\n  {t} step 1" for t in many)).cause
    assert "64 inputs" in refusal(HEAD + "table move from gap" + ", gap" * 64).cause
    monkeypatch.setattr(limits, "TAPE_STEPS", 50)
    assert "tokens" in refusal("let y = (1" + "\n + 1" * 30 + ")").cause
    assert "weights in all" in refusal(HEAD + "net n from gap to count\n  layer 1\n" * 30).cause
    monkeypatch.setattr(limits, "RULES", 5)
    assert refusal(HEAD + "chunk" + "\n  always count = 1" * 9).line == 15
