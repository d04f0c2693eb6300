"""What the library refuses, an export refuses too, and what it takes, an export takes."""

from math import inf, nan

import pytest

import gumption
from gumption.portable import saves
from tests.export.games import Code, Game
from tests.export.tools import build, run, save

ONE_OF_EACH = ["c", "csharp", "js", "lua5.4", "gdscript"]
every_language = pytest.mark.parametrize("target", ONE_OF_EACH)

COWARD = """
brain coward
input health 0..100
input seen flag
input stance one of crouch, "stand 'tall' ж" default crouch
param nerve = 30 in 0..100
memory waited = 0
output flees flag = health < nerve and seen
output tall flag = stance is not crouch
chunk waiting
  always waited += dt
"""


@every_language
def test_a_step_refuses_bad_inputs_params_and_dt_and_changes_nothing(target, tmp_path):
    game = Game(target, gumption.loads(COWARD))
    game.new("a")
    expected = []

    def step(word, dt=1.0):
        game.attempt("a", "step", dt)
        expected.append(word)

    step("input 'health'")
    game.set("a.inputs.health", 90.0)
    step("input 'seen'")
    game.set("a.inputs.seen", True)
    step("ok")
    for path, bad, good, word in [
        ("inputs.health", nan, 90.0, "input 'health'"),
        ("inputs.seen", nan, 1.0, "input 'seen'"),
        ("params.nerve", 101.0, 30.0, "param 'nerve' must be from 0 to 100"),
        ("params.nerve", nan, 30.0, "param 'nerve'"),
    ]:
        game.set(f"a.{path}", bad)
        step(word)
        game.set(f"a.{path}", good)
    for dt in (nan, -1.0, inf):
        step("dt must be", dt)
    step("ok", 0.0)
    game.set("a.inputs.stance", Code("(ItBrain.Stance)2") if target == "csharp" else 2)
    step("input 'stance'")
    game.show("a.memory.waited")
    *answers, waited = game.play(tmp_path)
    assert len(answers) == len(expected)
    assert all(word in answer.lower() for word, answer in zip(expected, answers, strict=True))
    assert float(waited) == 1


@pytest.mark.parametrize("target", ["js", "lua5.4", "luajit", "gdscript"])
def test_an_option_may_be_given_by_name_and_nothing_is_not_a_number(target, tmp_path):
    game = Game(target, gumption.loads(COWARD))
    game.new("a")
    game.set("a.inputs.health", 90.0)
    game.set("a.inputs.seen", False)
    for option in ("stand 'tall' ж", "crouch", "kneel", 0.5):
        game.set("a.inputs.stance", option)
        game.attempt("a", "step", 1.0)
        game.show("a.outputs.tall")
    game.set("a.inputs.seen", Code({"js": "undefined", "gdscript": "null"}.get(target, "nil")))
    game.attempt("a", "step", 1.0)
    refusal = "the input 'stance' has not been set to one of crouch, stand 'tall' ж"
    assert game.play(tmp_path) == [
        *("ok", "1", "ok", "0", refusal, "0", refusal, "0"),
        "the input 'seen' has not been set to a number",
    ]


@pytest.mark.parametrize("target", ["js", "lua5.4"])
def test_values_that_would_be_ignored_and_a_missing_dt_are_errors(target, tmp_path):
    game = Game(target, gumption.loads(COWARD))
    game.new("a")
    for path in ("a.params.nerv", "a.inputs.nerve", "a.inputs.waited"):
        game.attempt_to_set(path, 5)
    game.attempt("a", "step")
    assert game.play(tmp_path) == [
        "there is no param called 'nerv'",
        "there is no input called 'nerve'. Set params.nerve instead.",
        "there is no input called 'waited'. Set memory.waited instead.",
        "dt must be the seconds since the last step",
    ]


@pytest.mark.parametrize("target", ["csharp", "gdscript"])
def test_a_step_without_dt_does_not_compile_if_the_brain_uses_time(target, tmp_path):
    game = Game(target, gumption.loads(COWARD))
    game.new("a")
    game.attempt("a", "step")
    with pytest.raises(AssertionError, match="argument"):
        game.play(tmp_path)


CARING = """
input x 0..10
  low ramp 3 0
output care 0..1
  some triangle 0 0.5 1
rules
  if x is low then care is some
memory total = 0
chunk adding
  always total += care
output seen = x
"""


@every_language
def test_a_value_that_no_rule_gave_is_refused_before_it_spreads(target, tmp_path):
    game = Game(target, gumption.loads(CARING))
    game.new("a")
    for x in (0.0, 9.0):
        game.set("a.inputs.x", x)
        game.attempt("a", "step", 0.0)
    game.show("a.memory.total")
    game.show("a.outputs.seen")
    first, second, total, seen = game.play(tmp_path)
    assert (first, float(total), float(seen)) == ("ok", pytest.approx(0.5), 0)
    assert "'care'" in second
    assert "default" in second


def test_a_batch_steps_all_but_those_that_it_refuses(tmp_path):
    game = Game("c", gumption.loads(CARING))
    game.do("static ItBrain all[200]; double total = 0")
    game.do("for (unsigned k = 0; k < 200; k++) it_init(&all[k], 0), all[k].inputs.x = 0")
    game.do("all[3].inputs.x = 9, all[70].inputs.x = NAN, say(it_step_batch(all, 200, 0))")
    game.do("for (unsigned k = 0; k < 200; k++) total += all[k].memory.total")
    game.show("total")
    problem, total = game.play(tmp_path)
    assert ("'x'" in problem, float(total)) == (True, pytest.approx(99))


@pytest.mark.parametrize("target", ONE_OF_EACH[1:])
def test_agents_with_no_seed_each_have_their_own_dice_as_in_the_library(target, tmp_path):
    brain = gumption.loads("output roll = random()")
    game = Game(target, brain)
    for agent in "ab":
        game.new(agent, seed="")
    for agent in "ab" * 2:
        game.do(game.call(agent, "step"))
        game.show(f"{agent}.outputs.roll")
        game.do(game.call(agent, "reset"))
    rolls = [brain.agent(seed=seed).step({}).roll for seed in (0, 2**32)]
    assert [*map(float, game.play(tmp_path))] == pytest.approx(rolls * 2, abs=1e-15)


SHAPED = """
input x 0..1
  low ramp edge 0
param edge = 0.7 in 0.1..1
param peak = 3 in 1..9
output y 0..10 by centroid default 0
  some triangle 0 peak 10
rules
  if x is low then y is some
"""


@every_language
def test_saves_treat_params_as_the_library_does_or_are_refused(target, tmp_path):
    brain = gumption.loads(SHAPED)
    pinned = brain.agent(params={"edge": 0.7}).save()
    game = Game(target, brain)
    game.new("a")
    game.attempt("a", "load", brain.agent(params={"peak": 8}).save())
    game.attempt("a", "load", gumption.loads("memory gold = 300").agent().save())
    game.attempt("a", "load", brain.agent(params={"peak": 3}).save())
    game.attempt("a", "load", pinned)
    game.save("a")
    game.attempt("a", "load", brain.agent().save())
    game.save("a")
    game.set("a.params.edge", 0.7)
    if target not in ("js", "lua5.4"):  # where an assignment leaves no trace
        game.set("a.pinned.edge", True)
    game.save("a")
    game.set("a.params.edge", nan)
    if target in ("c", "gdscript"):
        game.save("a")  # it reports the reason, and gives no text
    else:
        game.attempt("a", "save")
    assert [*filter(None, game.play(tmp_path))] == [
        *(saves.FIXED_PARAM, saves.OTHER_BRAIN, "ok", "ok", *pinned.splitlines(), "ok"),
        *(brain.agent().save() + pinned).splitlines(),
        *([] if target in ("c", "gdscript") else [saves.BAD_PARAM]),
    ]


def test_godot_reads_every_literal_with_the_same_bits(tmp_path):
    numbers = [1.2345678901234567e-295, 5e-324, 1.7976931348623157e308, 1e23, 1e-30, 0.1, 2.0**53]
    numbers += [(-1.37) ** k / 7 for k in range(-150, 150, 2)] + [k / 97 for k in range(-40, 40)]
    game = Game(
        "gdscript", gumption.loads("".join(f"memory n{k} = {x!r}\n" for k, x in enumerate(numbers)))
    )
    game.new("a")
    game.save("a")
    assert [float(line.split()[2]) for line in game.play(tmp_path)[1:-1]] == numbers


def test_the_header_compiles_where_nan_is_no_constant(tmp_path):
    """As in the Windows SDK since 26100. Without __GNUC__ the header takes MSVC's path."""
    save(tmp_path, gumption.loads(CARING.replace("0..1\n", "0..1 keep last\n")), "c", "it")
    includes = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "stdlib", "string"))
    (tmp_path / "game.c").write_text(
        f"{includes}#include <stdint.h>\n#undef __GNUC__\n#undef NAN\nfloat not_constant(void);\n"
        '#define NAN not_constant()\n#include "it.h"\n'
        "int main(void) { ItBrain a; it_init(&a, 0); return a.memory.care == a.memory.care; }"
    )
    run(tmp_path, *build("c", tmp_path, tmp_path / "game.c"))


@pytest.mark.parametrize("flag", ["-ffast-math", "-fno-honor-nans"])
def test_clang_does_not_compile_where_it_cannot_keep_nan(flag, tmp_path):
    path = save(tmp_path, gumption.loads(CARING), "c", "it")
    done = run(tmp_path, "clang", flag, "-O2", "-c", "-x", "c", path, check=False)
    assert done.returncode != 0
    assert "-fno-finite-math-only" in done.stderr
