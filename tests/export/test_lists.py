"""Lists, actions and teams in every language, against a plain interpreter."""

from math import nan

import pytest

import gumption
from gumption.export import source_code
from gumption.replay.replay import replay
from tests import list_oracle
from tests.export.games import Code, Game, flat
from tests.export.tools import SUFFIXES, TARGETS, assert_godot_4_syntax, run, save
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
        game.record("a2")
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
    lines = game.play(folder)
    found = zip(expected, (line for line in lines if " " not in line), strict=True)
    assert [(*place, float(text)) for (*place, _), text in found] == expected
    if in_team:
        (folder / "it.rec").write_text("".join(f"{line}\n" for line in lines if " " in line))
        report = replay(game.brain, folder / "it.rec")
        assert (report.steps, report.differing) == (steps, 0)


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


CLASHING = """
input team
input scratch
input nth
options class = end, int
each end up to 2
  input default flag default true
  input count default 2
  input item one of class default int
each members shared
  input id_2 default 1
memory values one of class shared
slot step 1
action add(double one of class, bool flag, agent)
output fault = sum(end.count for end where end.default) + count(members) + team + scratch + nth
tree remove
  claim step
    claim memory from members by members.id_2
      run add(values, true, memory.id)
"""


@pytest.mark.parametrize("target", TARGETS)
def test_lists_actions_and_teams_may_have_any_names(target, tmp_path):
    game = Game(target, gumption.loads(CLASHING))
    game.new("a")
    game.new_team()
    game.do(game.call("team", "add", game.agent("a")))
    for name in ("team", "scratch", "nth"):
        game.set(f"a.inputs.{name}", 2.0)
    game.do(game.call("team", "step", 0.0))
    game.show("a.outputs.fault")
    assert game.play(tmp_path) == ["6"]


# The game moves, shoots and reloads. Everything that is a decision is in the brain.
_SQUAD = """
import fs from "node:fs";
import { SquadBrain, Team, Doing } from "./squad.mjs";
const team = new Team(), file = fs.openSync("squad.rec", "w");
const men = [0, 1, 2, 3].map((k) => ({ x: 0, y: 3 * k, brain: team.add(new SquadBrain()) }));
let enemies = [0, 1, 2].map((id) => ({ id, positionX: 30, positionY: 4 * id, health: 8 }));
const waypoint = [{ placeX: 24, placeY: 0 }, { placeX: 0, placeY: 0 }];
men[1].brain.record((line) => fs.writeSync(file, line + "\\n"));
let most = 0, reloads = 0;
for (let frame = 0; frame < 600; frame++) {
  for (const { x, y, brain: { inputs, outputs } } of men) {
    Object.assign(inputs, { positionX: x, positionY: y, coverX: x, coverY: y });
    Object.assign(inputs, { health: 100, waypoint });
    inputs.arrived = Math.hypot(outputs.goalX - x, outputs.goalY - y) < 0.5;
    inputs.enemy = enemies.filter((e) => Math.hypot(e.positionX - x, e.positionY - y) < 15);
  }
  team.step(0.1);
  for (const man of men) {
    const { goalX, goalY, pace, fire, aim } = man.brain.outputs;
    const gap = Math.hypot(goalX - man.x, goalY - man.y);
    const part = Math.min(1, pace / 10 / (gap || 1));
    man.x += (goalX - man.x) * part, man.y += (goalY - man.y) * part;
    if (fire) for (const enemy of enemies) enemy.health -= enemy.id === aim;
    if (man.brain.started("reload")) man.brain.finish("reload"), reloads++;
  }
  enemies = enemies.filter((enemy) => enemy.health > 0);
  most = Math.max(most, men.filter((man) => man.brain.memory.attackerWaited === 0).length);
}
console.log(enemies.length, most, reloads > 0, men[0].brain.outputs.doing === Doing.PATROLLING);
"""


def test_the_squad_fights_in_javascript_and_its_recording_replays(shared, tmp_path):
    brain = gumption.load(shared / "brains" / "squad.brain")
    save(tmp_path, brain, "js", "squad")
    (tmp_path / "game.mjs").write_text(_SQUAD)
    assert run(tmp_path, "node", "game.mjs").stdout == "0 2 true true\n"
    report = replay(brain, tmp_path / "squad.rec")
    assert (report.steps, report.differing) == (600, 0)


@pytest.mark.parametrize("target", ["js", "lua5.4"])
def test_a_team_takes_a_newer_export(target, tmp_path):
    text = "brain it\neach site shared\n  input n\ncounter total shared\n"
    text += "chunk c\n  always total += sum(site.n for site)\n"
    game = Game(target, gumption.loads(text))
    newer = source_code(gumption.loads(text.replace("+=", "+= 100 *")), game.language, name="it")
    (tmp_path / f"next{SUFFIXES[game.language]}").write_text(newer)
    game.new_team()
    for name in "ab":
        game.new(name)
        game.do(game.call("team", "add", game.agent(name)))
    game.give("team", "site", [{"n": 1}, {"n": 2}])
    game.do(game.call("team", "step"))
    module = 'await import("./next.mjs")' if target == "js" else '(require("next"))'
    game.do(game.call("team", "reload", Code(module)))
    game.do(game.call("team", "step"))
    game.show("b.memory.total")
    assert game.play(tmp_path) == ["606"]


_GARBAGE = {
    "csharp": "GC.GetAllocatedBytesForCurrentThread()",
    "lua5.4": '(collectgarbage("stop") and collectgarbage("count"))',
}


@pytest.mark.parametrize("target", _GARBAGE)
def test_a_teams_step_allocates_nothing(target, tmp_path):
    game = Game(target, gumption.loads(list_oracle.Game(3, [0], in_team=True).text))
    inputs, _ = list(list_oracle.random_frames(3, 2, 9, in_team=True))[-1]
    game.new_team()
    for key in inputs:
        game.new(f"a{key}")
        game.do(game.call("team", "add", game.agent(f"a{key}")))
        game.give(f"a{key}", "enemy", inputs[key]["enemy"])
        for name in "abcx":
            game.set(f"a{key}.inputs.{name}", 1.0)
    game.give("team", "site", inputs[0]["site"])
    for name in ("warm", "before", "after"):
        for _ in range(20):
            game.do(game.call("team", "step", 0.25))
        game.do(f"{'var' if target == 'csharp' else 'local'} {name} = {_GARBAGE[target]}")
    game.show(Code("after - before + 0 * warm"))
    assert game.play(tmp_path) == ["0"]


def test_typescript_accepts_lists_actions_and_teams(tmp_path):
    texts = (WORKER, list_oracle.Game(3, [0], in_team=True).text)
    modules = [save(tmp_path, gumption.loads(text), "js", f"b{k}") for k, text in enumerate(texts)]
    options = "--noEmit --strict --allowJs --checkJs --target es2020 --lib es2020 --module nodenext"
    tsc = npm_package("typescript") / "bin" / "tsc"
    run(tmp_path, "node", tsc, *options.split(), "--skipLibCheck", *modules)


def test_a_whole_program_cannot_take_lists():
    with pytest.raises(gumption.BrainError, match="without --main"):
        source_code(gumption.loads(WORKER), "c", main=True)


UNSURE = """brain it
input fear
working care
counter steps shared
memory total = 0
chunk all
  if fear > 0 then care = fear
  always total += care, steps += 1
"""


@every_language
def test_a_fault_in_a_later_member_steps_none(target, tmp_path):
    game = Game(target, gumption.loads(UNSURE))
    game.new_team()
    for name in "abc":
        game.new(name)
        game.do(game.call("team", "add", game.agent(name)))
        game.set(f"{name}.inputs.fear", 2.0)
    game.record("b")
    for fear in (0.0, 3.0):
        game.set("c.inputs.fear", fear)
        game.attempt("team", "step", 0.0)
        for path in ("a.memory.total", "b.memory.total", "c.memory.total", "a.memory.steps"):
            game.show(path)
    lines = game.play(tmp_path)
    refusal, *rest = (line for line in lines if line.isdigit() or line.startswith(("no ", "ok")))
    assert refusal.startswith("no rule gave 'care' a value")
    assert rest == [*"0000", "ok", *"2233"]
    assert sum(line.startswith("step ") for line in lines) == 1


@pytest.mark.parametrize("target", ["js", "lua5.4", "gdscript"])
def test_a_misspelt_field_does_not_take_its_default(target, tmp_path):
    fields = (
        "  input health default 100\n  input wealth default 0\n  input at point default (0, 0)\n"
    )
    text = f"brain it\neach enemy up to 2\n{fields}output left = sum(enemy.health for enemy)"
    game = Game(target, gumption.loads(text))
    game.new("a")
    game.name = lambda name: name
    for key in ("helth", "Health", "ID", "at", "wealth", "colour", "colour"):
        game.give("a", "enemy", [{key: 1}])
        game.attempt("a", "step")
    game.show("a.outputs.left")
    names = ("health", "health", "id", "atX" if target == "js" else "at_x")
    refusals = [f"in an item of 'enemy', the name '{name}' is misspelt" for name in names]
    assert game.play(tmp_path) == [*refusals, "ok", "ok", "ok", "100"]


@pytest.mark.parametrize("target", ["lua5.4", "luajit"])
def test_a_lua_table_that_is_keyed_by_id_is_not_taken_for_a_shorter_list(target, tmp_path):
    game = Game(target, gumption.loads("brain it\neach enemy up to 4\n  memory seen = 0"))
    game.new("a")
    for table in ("{[1] = {}, [7] = {}}", "{[0] = {}, {}}", "{bob = {}}", "{{}, {}, n = 2}"):
        game.set("a.inputs.enemy", Code(table))
        game.attempt("a", "step")
    assert game.play(tmp_path) == [*["'enemy' must be a list of at most 4 items"] * 3, "ok"]
