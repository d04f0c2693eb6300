"""Lists, actions and teams in every language, against a plain interpreter."""

from math import nan

import pytest

import gumption
from gumption.export import source_code
from tests import list_oracle
from tests.export.games import Code, Game, flat
from tests.export.tools import TARGETS, assert_godot_4_syntax, run, save
from tests.required import npm_package

every_language = pytest.mark.parametrize("target", ["c", "csharp", "js", "lua5.4", "gdscript"])


def assert_agrees_with_the_interpreter(target, seed, folder, *, in_team, steps=30):
    """On the way, agents are saved and loaded, reset, removed and added."""
    names = [0, 1, 2] if in_team else [0]
    oracle = list_oracle.Game(seed, [0] * len(names), in_team=in_team)
    game, expected = Game(target, gumption.loads(oracle.text)), []
    for key in range(4 if in_team else 1):
        game.new(f"a{key}")
    if in_team:
        game.new_team()
        for key in names:
            game.do(game.call("team", "add", game.agent(f"a{key}")))
    frames = list_oracle.random_frames(seed, 4, steps, in_team=in_team)
    for step, (inputs, dt) in enumerate(frames):
        for key in oracle.members if step == steps // 3 else ():
            game.reload_from_save(f"a{key}")
        if step == steps // 2:
            oracle.add(0, 0)
            game.do(game.call("a0", "reset", 0))
        if in_team and step == steps * 2 // 3:
            oracle.remove(1)
            oracle.add(3, 0)
            game.do(game.call("team", "remove", game.agent("a1")))
            game.do(game.call("team", "add", game.agent("a3")))
        for key in oracle.members:
            for name, value in inputs[key].items():
                if name == "enemy":
                    game.give(f"a{key}", name, value)
                elif name != "site":
                    game.set(f"a{key}.inputs.{name}", float(value))
        if in_team:
            game.give("team", "site", inputs[0]["site"])
        game.do(game.call("team" if in_team else "a0", "step", float(dt)))
        for key, outputs in oracle.step(inputs, dt).items():
            for name, value in flat(outputs).items():
                game.show(f"a{key}.outputs.{name}")
                number = game.brain.choices[name].index(value) if isinstance(value, str) else value
                expected.append((step, key, name, pytest.approx(float(number), abs=1e-12)))
    found = zip(expected, game.play(folder), strict=True)
    assert [(*place, float(text)) for (*place, _), text in found] == expected


@pytest.mark.parametrize("target", TARGETS)
def test_a_team_with_lists_and_claims_agrees(target, tmp_path):
    assert_agrees_with_the_interpreter(target, 2 + TARGETS.index(target), tmp_path, in_team=True)
    if target == "gdscript":
        assert_godot_4_syntax([tmp_path / "it.gd"])


@every_language
def test_one_agents_lists_agree(target, tmp_path):
    assert_agrees_with_the_interpreter(target, TARGETS.index(target), tmp_path, in_team=False)


WORKER = """
options sort = axe, timber
input alarm flag default false
each enemy up to 2 remembered for 5
  input power
  input seen flag default true
  input kind one of red, blue default blue
counter jobs shared
slot bench 1
action work(place point, tool one of sort, hurry flag)
action rest
output strength = sum(enemy.power for enemy where enemy.seen and enemy.kind == blue)
tree duty
  reactive selector
    while alarm
      run rest
    claim bench
      selector
        sequence
          run work((3, 4), timber, true)
          do jobs += 1
        do jobs += 100
output done = jobs
"""


@every_language
def test_bad_items_are_refused_and_change_nothing(target, tmp_path):
    game = Game(target, gumption.loads(WORKER))
    game.new("a")
    wanted = {
        "at most 2 items": [{"id": k, "power": 1} for k in range(4)],
        "none may come twice": [{"id": 1, "power": 1}] * 2,
        "whole numbers": [{"id": 0.5, "power": 1}],
        "from 0": [{"id": -1, "power": 1}],
        "'power' has not been set": [{"id": 1, "power": nan}],
        "ok": [{"id": 2.0**52, "power": 4}, {"id": 7, "power": 2, "seen": False}],
    }
    for items in wanted.values():
        game.give("a", "enemy", items)
        game.attempt("a", "step", 1.0)
    game.show("a.outputs.strength")
    game.show("a.memory.enemy_count")
    *answers, strength, count = game.play(tmp_path)
    assert all(words in answer.lower() for words, answer in zip(wanted, answers, strict=True))
    assert (float(strength), float(count)) == (4, 2)


def started(game, action):
    return {
        "c": f"it_started_{action}(&a, NULL)",
        "csharp": f"(a.Started{action.title()}() != null)",
        "js": f'(a.started("{action}") !== null)',
        "lua": f'(a:started("{action}") ~= nil)',
        "gdscript": f'(a.started("{action}") != null)',
    }[game.language]


def of_action(game, verb, action, *more):
    """The method and the arguments."""
    is_typed = game.language in ("c", "csharp")
    return (f"{verb}_{action}", *more) if is_typed else (verb, action, *more)


@every_language
def test_a_lone_agent_wins_its_claim_and_its_actions_are_answered(target, tmp_path):
    game, expected = Game(target, gumption.loads(WORKER)), []
    game.new("a")

    def step(*, work=False, rest=False, cancelled=False, done):
        game.do(game.call("a", "step", 1.0))
        cancelling = game.call("a", *of_action(game, "cancelled", "work"))
        for code in (started(game, "work"), started(game, "rest"), cancelling):
            game.show(Code(code))
        game.show("a.outputs.done")
        expected.extend(str(int(x)) for x in (work, rest, cancelled, done))

    def finish(ok, answer="ok"):
        game.attempt("a", *of_action(game, "finish", "work", ok))
        expected.append(answer)

    refusal = "the action 'work' is not running, or has been answered already"
    step(done=0)  # it bids
    finish(True, refusal)
    step(work=True, done=0)
    game.do(
        {
            "c": "ItWorkArguments work = {0, 0, IT_SORT_AXE, 0}; it_started_work(&a, &work)",
            "csharp": "var work = a.StartedWork().Value",
            "js": 'const work = a.started("work")',
            "lua": 'local work = a:started("work")',
            "gdscript": 'var work = a.started("work")',
        }[game.language]
    )
    for name in ("place_x", "place_y", "tool", "hurry"):
        game.show(Code(f'work["{name}"]') if target == "gdscript" else f"work.{name}")
    expected += "3411"
    step(done=0)
    finish(True)
    finish(True, refusal)
    step(done=1)
    step(done=1)
    step(work=True, done=1)
    finish(False)
    step(done=101)
    step(done=101)
    step(work=True, done=101)
    game.set("a.inputs.alarm", True)
    step(rest=True, cancelled=True, done=101)
    assert game.play(tmp_path) == expected


@every_language
def test_shared_memory_follows_a_write_and_a_load_but_not_a_reset_or_a_newcomer(target, tmp_path):
    brain = gumption.loads("brain it\nmemory gold = 5 shared\noutput has = gold")
    rich = brain.agent()
    rich.set_memory({"gold": 70})
    game = Game(target, brain)
    game.new_team()
    for name in "abc":
        game.new(name)
    changes = [
        lambda: game.do(game.call("team", "add", game.agent("a"))),
        lambda: game.do(game.call("team", "add", game.agent("b"))),
        lambda: game.set("b.memory.gold", 9.0),
        lambda: game.do(game.call("a", "reset", 0)),
        lambda: game.do(game.call("b", "load", rich.save())),
        lambda: game.do(game.call("team", "add", game.agent("c"))),
    ]
    for change in changes:
        change()
        game.do(game.call("team", "step", 0.0))
        game.show("a.outputs.has")
    game.attempt("a", "step", 0.0)
    game.attempt("team", "add", game.agent("a"))
    refusal = "the agent is in a team, which alone may step it"
    assert game.play(tmp_path) == ["5", "5", "9", "9", "70", "70", refusal, refusal]


def test_typescript_accepts_lists_actions_and_teams(tmp_path):
    texts = (WORKER, list_oracle.Game(3, [0], in_team=True).text)
    modules = [save(tmp_path, gumption.loads(text), "js", f"b{k}") for k, text in enumerate(texts)]
    options = "--noEmit --strict --allowJs --checkJs --target es2020 --lib es2020 --module nodenext"
    tsc = npm_package("typescript") / "bin" / "tsc"
    run(tmp_path, "node", tsc, *options.split(), "--skipLibCheck", *modules)


def test_a_whole_program_cannot_take_lists():
    with pytest.raises(gumption.BrainError, match="without --main"):
        source_code(gumption.loads(WORKER), "c", main=True)
