"""Lists, teams, actions and tests, as an editor sees them. A | is the caret."""

import re

import pytest

from gumption.lsp.completion import complete
from gumption.lsp.hover import hover
from gumption.lsp.index import Index
from gumption.lsp.rename import Refusal, occurrences, rename
from gumption.support.errors import Source
from tests.lsp.test_rename import applied, renames

# No name is part of another word, so replacing text is an independent way to rename.
CAMP = """\
options sort = axe, timber
input origin point
param span = 5
each enemy up to 4 remembered for span
  input spot point
  input health 0..100
    weak ramp 50 20
  input tool one of sort default timber
  memory grudge = 0
  chunk
    if enemy.present then enemy.grudge += dt, enemy.noticed
  states mood crisp
    calm
    angry
    calm -> angry when enemy.noticed
  stage menace 0..1
    grave ramp 0 1
  table enemy.menace from enemy.health
    weak grave
  let threat = enemy.menace - distance(origin, enemy.spot) + enemy.spot.x
each site shared
  input kind one of sort
pick target from enemy where enemy.mood is angry by enemy.threat margin span
slot attacker 2
counter calls shared
action work(job one of sort, seconds)
subtree visit(wanted one of sort)
  claim prize from site where site.kind == wanted by -site.id
    check prize.kind is axe or wanted is timber
    run work(prize.kind, prize.id)
tree duty
  utility
    score 1 when target.found and target.health is weak
      claim attacker by target.spot.y as fighting
        do calls += 1 for span
    score 0.5
      for rival from enemy where enemy.tool == axe
        wait rival.grudge
      run visit(timber)
output armed = target.tool
output odds = count(attacker) + any(enemy where enemy.noticed) + sum(enemy.threat for enemy)
test "it"
  add enemy 3 with spot = (1, 2), tool = axe, enemy.health = 10
  expect target.mood is angry and armed is axe within span
  remove enemy 3
  fail work
never count(attacker) > 2 or (duty is fighting and not target.found)
"""
NAMES = (
    *("sort", "axe", "timber", "span", "enemy", "spot", "health", "weak", "tool", "grudge"),
    *("noticed", "mood", "angry", "menace", "grave", "threat", "site", "kind", "target"),
    *("attacker", "calls", "work", "job", "visit", "wanted", "prize", "rival", "fighting"),
)


def indexed(text):
    return Index(Source("<text>", text))


def places_of(name, text):
    return [
        (number, found.start() + 1)
        for number, line in enumerate(text.split("\n"), 1)
        for found in re.finditer(rf"\b{name}\b", line)
    ]


def at_caret(piece, text=CAMP):
    *above, before = text[: text.index(piece.replace("|", "")) + piece.index("|")].split("\n")
    return len(above) + 1, len(before) + 1


@pytest.mark.parametrize("name", NAMES)
def test_renaming(name):
    index = indexed(CAMP)
    token = index.token_at(*places_of(name, CAMP)[-1])
    assert applied(CAMP, rename(index, token, "new")) == CAMP.replace(name, "new")


@pytest.mark.parametrize(
    "text",
    [
        CAMP,
        CAMP + "let late = ",
        CAMP.replace("memory grudge = 0", "memory grudge = (0"),
        CAMP.replace("input spot point", "input spot point ;"),
        CAMP.replace("up to 4", "up"),
    ],
    ids=["whole", "unfinished", "open bracket", "stray sign", "half a heading"],
)
def test_every_use_finds_every_other(text):
    index = indexed(text)
    for name in NAMES:
        places = places_of(name, text)
        for place in places:
            found = occurrences(index, index.references[index.token_at(*place)])
            assert [(token.line, token.column) for token in found] == places, name


@pytest.mark.parametrize(
    "template",
    [
        "input hp\neach e up to 2\n  input {hp}\noutput y = hp + sum(e.{hp} for e)",
        "each e up to 2\n  input {hp}\neach f up to 2\n  input hp\npick t from f by f.hp\n"
        "pick u from e by 1\noutput y = t.hp + u.{hp}",
        "each e up to 2\n  input hp\ntree t\n  for {it} from e\n    wait {it}.hp\n"
        "  for it from e\n    wait it.hp\noutput y = t",
        "each {e} up to 2\n  input hp\nsubtree s(e point)\n  wait e.x\ntree t\n  run s((1, 2))\n"
        "output y = count({e})",
        "subtree s({rest})\n  wait {rest} as rest\ntree t\n  run s(1)\noutput y = t is rest",
        "input a\noutput h highest\n  {p} = 1 when a > 0\n  q = 0\nnever h is {p}",
    ],
)
def test_namesakes_are_told_apart(template):
    assert set(renames(template, "new")) == {re.sub(r"{\w+}", "new", template)}


def test_quotes_go_round_a_field_in_full():
    index = indexed("each e up to 2\n  input hp\noutput y = sum(e.hp for e)")
    text = applied(index.source.text, rename(index, index.token_at(2, 9), "a b"))
    assert text == 'each e up to 2\n  input "a b"\noutput y = sum("e.a b" for e)'
    index = indexed(text)
    assert applied(text, rename(index, index.token_at(3, 17), "f")) == (
        'each f up to 2\n  input "a b"\noutput y = sum("f.a b" for f)'
    )


@pytest.mark.parametrize(
    ("piece", "new", "reason"),
    [
        ("enemy.pre|sent", "here", "every item has"),
        ("input sp|ot", "age", "every item has"),
        ("input sp|ot", "health", "already defined on line 6"),
        ("slot att|acker", "origin", "already defined on line 2"),
        ("for ri|val", "target", "would not load"),
    ],
)
def test_refusals(piece, new, reason):
    index = indexed(CAMP)
    with pytest.raises(Refusal, match=reason):
        rename(index, index.token_at(*at_caret(piece)), new)


def test_a_used_brains_lists(tmp_path):
    (tmp_path / "camp.brain").write_text(CAMP)
    text = (
        'use "camp.brain" as base with origin = (0, 0)\n'
        "pick foe from base.enemy by base.enemy.threat\n"
        "output y = foe.grudge + base.target.health + count(base.attacker)"
    )
    index = Index(Source(str(tmp_path / "body.brain"), text))
    lines = {"foe.gr|udge": 9, "target.he|alth": 6, "base.tar|get": 23, "base.att|acker": 24}
    for piece, line in lines.items():
        assert index.references[index.token_at(*at_caret(piece, text))].place.line == line
    token = index.token_at(*at_caret("as ba|se", text))
    assert applied(text, rename(index, token, "home")) == text.replace("base", "home")


@pytest.mark.parametrize(
    ("piece", "words"),
    [
        ("target.he|alth", "remembered for span\n  input health 0..100\n    weak ramp 50 20"),
        ("tar|get.health", "pick target from enemy"),
        ("ri|val.grudge", "for rival from enemy"),
        ("from si|te", "each site shared\n  input kind one of sort"),
        ("enemy.pre|sent", "gave the item in this step"),
        ("cla|im prize", "Bids"),
        ("  in|put spot", "A value from the game"),
        ("su|m(", "sum(VALUE for LIST where CONDITION)"),
        ("calls sha|red", "whole team"),
        ("exp|ect", "must hold"),
    ],
)
def test_hover(piece, words):
    index = indexed(CAMP)
    assert words in hover(index, index.token_at(*at_caret(piece)))


def suggested(piece):
    """With the rest of the line not yet typed."""
    line, column = at_caret(piece)
    lines = CAMP.split("\n")
    lines[line - 1] = lines[line - 1][: column - 1]
    return [each.text for each in complete(indexed("\n".join(lines)), line, column)[1]]


@pytest.mark.parametrize(
    ("piece", "first"),
    [
        ("  |input spot", "input let"),
        ("  mem|ory grudge", "input let"),
        ("tool one of |", "sort"),
        ("sort default |", "axe timber"),
        ("    weak |ramp", "points triangle"),
        ("each site |", "up to"),
        ("pick target |", "from"),
        ("target from |", "enemy site"),
        ("target from enemy |", "where by"),
        ("enemy.mood is |", "calm angry"),
        ("target.health is |", "weak"),
        ("prize.kind is |", "axe timber"),
        ("wanted is |", "axe timber"),
        ("claim |attacker", "attacker"),
        ("claim attacker |", "by as"),
        ("rival from |", "enemy site"),
        ("run visit(|", "axe timber"),
        ("odds = count(|", "enemy site attacker"),
        ("enemy.threat for |", "enemy site"),
        ("add |", "enemy site"),
        ("3 with |", "spot health tool"),
        ("tool = |axe, enemy", "axe timber"),
        ("fail |", "work"),
    ],
)
def test_the_first_completions(piece, first):
    assert " ".join(suggested(piece)).startswith(first)


@pytest.mark.parametrize(
    ("piece", "among", "absent"),
    [
        ("wait rival.|", "rival.grudge rival.id target.found", "prize.kind enemy.found grudge"),
        ("run visit(t|imber", "timber origin", "rival.id"),
        ("check |prize", "wanted prize.kind count", "rival.id sort"),
        ("  run |work", "work", "origin"),
        ("never |", "duty target.spot any", "rival.id"),
        ("remembered for |", "span", "spot"),
        ("angry by |", "enemy.threat margin", "threat"),
        ("any(enemy |", "where", "margin"),
        ("score 1 |", "when", "rival.id"),
    ],
)
def test_what_is_in_reach(piece, among, absent):
    found = set(suggested(piece))
    assert {*among.split()} <= found and found.isdisjoint(absent.split())
