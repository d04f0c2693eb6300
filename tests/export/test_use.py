"""Exported brains as a game uses them: params, seeds, defaults, enums, and no garbage."""

import numpy as np
import pytest

import gumption
from gumption.export import source_code
from tests.export.conformance import decisions, numbers
from tests.export.tools import LANGUAGES, SUFFIXES, TARGETS, build, run, save

DICE = """
input keen flag default true
input stance one of crouch, stand
input reach 0..10 default 4
param sides = 6 in 2..100
memory total = 0
chunk rolling
  if keen and stance is stand then total = total + floor(random() * sides) + reach
output score = total
output verdict one of poor, good
output lucky flag
chunk judging
  if total > 30 then verdict = good, lucky
"""
SEEDS = (0, 1, 2**32 - 1, 2**52 + 12345)

# Each takes three steps with 20 sides, forgets, and takes two more with a bool for a flag.
_LUA = """
local Dice = require("dice")
for _, seed in ipairs({ SEEDS }) do
  local agent = Dice.new(seed)
  agent.params.sides, agent.inputs.stance = 20, Dice.Stance.STAND
  for step = 1, 5 do
    if step == 4 then agent:reset(7) agent.inputs.keen = false end
    if step == 5 then agent.inputs.keen = true end
    agent:step()
    local out = agent.outputs
    print(out.score, out.verdict == Dice.Verdict.GOOD and 1 or 0, out.lucky == true and 1 or 0)
  end
end
"""
_GAMES = {
    "c": """
#include <stdio.h>
#include "dice.h"
#include "dice.h"
int main(void) {
    const uint64_t seeds[] = { SEEDS };
    for (int k = 0; k < 4; k++) {
        DiceBrain agent;
        dice_init(&agent, seeds[k]);
        agent.params.sides = 20;
        agent.inputs.stance = DICE_STANCE_STAND;
        for (int step = 1; step <= 5; step++) {
            if (step == 4) dice_reset(&agent, 7);
            if (step >= 4) agent.inputs.keen = step == 5;
            dice_step(&agent, 0);
            printf("%g %d %d ", agent.outputs.score, agent.outputs.verdict == DICE_VERDICT_GOOD,
                   agent.outputs.lucky);
        }
    }
}
""",
    "csharp": """
static class Driver { static void Main() {
    foreach (long seed in new long[] { SEEDS }) {
        var agent = new DiceBrain(seed);
        agent.Params.Sides = 20f;
        agent.Inputs.Stance = DiceBrain.Stance.Stand;
        for (int step = 1; step <= 5; step++) {
            if (step == 4) { agent.Reset(7); agent.Inputs.Keen = 0.25f; }
            if (step == 5) agent.Inputs.Keen = true;
            agent.Step();
            bool good = agent.Outputs.Verdict == DiceBrain.Verdict.Good;
            int lucky = agent.Outputs.Lucky ? 1 : 0;
            System.Console.WriteLine($"{agent.Outputs.Score} {(good ? 1 : 0)} {lucky}");
        }
    }
} }
""",
    "js": """
import { DiceBrain, Stance, Verdict } from "./dice.mjs";
for (const seed of [SEEDS]) {
  const agent = new DiceBrain(seed);
  agent.params.sides = 20;
  agent.inputs.stance = Stance.STAND;
  for (let step = 1; step <= 5; step++) {
    if (step === 4) agent.reset(7);
    if (step >= 4) agent.inputs.keen = step === 5;
    agent.step();
    const { score, verdict, lucky } = agent.outputs;
    console.log(score, +(verdict === Verdict.GOOD), +(lucky === true));
  }
}
""",
    "lua": _LUA,
    "gdscript": """
extends SceneTree
const Dice = preload("res://dice.gd")
func _initialize():
	quit()
	for number in [SEEDS]:
		var agent = Dice.new(number)
		agent.params.sides = 20
		agent.inputs.stance = Dice.StanceChoice.STAND
		for step in range(1, 6):
			if step == 4:
				agent.reset(7)
			if step >= 4:
				agent.inputs.keen = step == 5
			agent.step()
			var good = agent.outputs.verdict == Dice.VerdictChoice.GOOD
			prints(agent.outputs.score, int(good), int(agent.outputs.lucky))
""",
}


def play(target, folder, brain, name, game):
    language = LANGUAGES[target]
    exported = save(folder, brain, language, name)
    driver = folder / f"game{SUFFIXES[language]}"
    driver.write_text(game)
    return run(folder, *build(target, folder, driver, exported)).stdout


@pytest.mark.parametrize("target", TARGETS)
def test_params_seeds_defaults_and_enums_work_as_in_the_library(target, tmp_path):
    brain, expected = gumption.loads(DICE), []
    for seed in SEEDS:
        for agent_seed, keenness in ((seed, [1, 1, 1]), (7, [0, 1])):
            agent = brain.agent(seed=agent_seed, params={"sides": 20})
            expected += decisions(brain, agent, np.array([[k, 1, 4] for k in keenness])).tolist()
    game = _GAMES[LANGUAGES[target]].replace("SEEDS", ", ".join(map(str, SEEDS)))
    assert numbers(play(target, tmp_path, brain, "dice", game)).reshape(-1, 3).tolist() == expected


def test_a_param_that_shapes_an_output_is_a_constant_and_the_file_says_so():
    brain = gumption.loads(
        "input x 0..1\n  low ramp edge 0\nparam edge = 0.7\nparam peak = 3\nlet top = peak + 1\n"
        "output y 0..10 by centroid\n  some triangle 0 top 10\nrules\n  if x is low then y is some"
    )
    code = source_code(brain, "js")
    assert "params.edge" in code
    assert "params.peak" not in code
    assert "peak = 3" in code.partition("export")[0]


_WARM_THEN_COUNT = {
    "lua5.4": """
local agent = require("soldier").new()
for name in pairs(agent.inputs) do agent.inputs[name] = 1.0 end
collectgarbage("stop")
local function garbage()
  local before = collectgarbage("count")
  for k = 1, 20000 do agent.inputs.distance = k / 200 agent:step(0.1) end
  return collectgarbage("count") - before
end
garbage() -- the stack grows once
print(garbage())
""",
    "csharp": """
static class Driver { static void Main() {
    var agent = new SoldierBrain();
    agent.Inputs = new SoldierBrain.InputValues { Enemy = true };
    agent.Step(0.1);
    long before = System.GC.GetAllocatedBytesForCurrentThread();
    for (int k = 0; k < 20000; k++) { agent.Inputs.Distance = k / 200.0; agent.Step(0.1); }
    System.Console.WriteLine(System.GC.GetAllocatedBytesForCurrentThread() - before);
} }
""",
}


@pytest.mark.parametrize("target", _WARM_THEN_COUNT)
def test_a_step_allocates_nothing(target, tmp_path):
    brain = gumption.load(gumption.example("soldier"))
    assert float(play(target, tmp_path, brain, "soldier", _WARM_THEN_COUNT[target])) == 0


_SPELLINGS = {
    "js": """
import { ItBrain } from "./it.mjs";
const { inputs } = new ItBrain();
for (const name of NAMES) {
  try { inputs[name] = 7; console.log(inputs[name]); } catch (error) { console.log(error.message); }
}
""",
    "lua": """
local inputs = require("it").new().inputs
inputs.health = nil
for _, name in ipairs(NAMES) do
  local _, answer = pcall(function() inputs[name] = 7 return inputs[name] end)
  print(answer)
end
""",
}


@pytest.mark.parametrize("target", ["js", "lua5.4", "luajit"])
def test_a_misspelt_input_is_an_error_and_a_spare_name_is_not(target, tmp_path):
    inputs = ("health", "distance", "enemy_x", "height", "x", "me point")
    brain = gumption.loads("".join(f"input {each}\n" for each in inputs))
    is_js = target == "js"
    own, other, spare = (
        ("enemyX", "enemy_x", "enemyZ") if is_js else ("enemy_x", "enemyX", "enemy_z")
    )
    wrong = {"helth": "health", "healht": "health", "Health": "health", "healt": "health"}
    wrong |= {"distence": "distance", "distannce": "distance", other: own}
    wrong["me"] = "meX" if is_js else "me_x"
    right = ["health", own, spare, "enemy", "health2", "weight", "y", "name", "name"]
    names = str([*wrong, *right])
    game = _SPELLINGS[LANGUAGES[target]].replace("NAMES", names if is_js else f"{{{names[1:-1]}}}")
    answers = [
        line.split(": ")[-1] for line in play(target, tmp_path, brain, "it", game).splitlines()
    ]
    assert answers == [
        *(f"there is no input called '{a}'. Did you mean '{b}'?" for a, b in wrong.items()),
        *["7"] * len(right),
    ]


_WRAPPED_AND_RECORDED = """
local It = require("it")
local agent, plain, calls = It.new(), It.step, 0
function It:step(dt)
  calls = calls + 1
  plain(self, dt)
end
agent:record(function(line) if line:match("^step") then print(line) end end)
for _, x in ipairs({ 1, {}, 2 }) do
  agent.inputs.x = x
  print((pcall(agent.step, agent, 1)))
end
print(calls)
"""


@pytest.mark.parametrize("target", ["lua5.4", "luajit"])
def test_a_lua_recording_goes_on_after_a_failed_step_and_under_a_games_wrapper(target, tmp_path):
    brain = gumption.loads("input x\noutput y = 2 * x")
    lines = play(target, tmp_path, brain, "it", _WRAPPED_AND_RECORDED).splitlines()
    assert lines == ["step 0 1 1 2 ;", "true", "false", "step 0 1 2 4 ;", "true", "3"]


_CROWD = """
#include <stdlib.h>
#include "it.h"
void step_all(ItBrain *agents, size_t count) { it_step_batch(agents, count, 0.1); }
int main(void) {
    static ItBrain together[150], apart[150];
    for (unsigned k = 0; k < 150; k++) it_init(&together[k], k), it_init(&apart[k], k);
    for (int step = 0; step < 40; step++) {
        for (int k = 0; k < 150; k++) {
            ItBrain *agent = &apart[k];
            INPUTS
            together[k].inputs = agent->inputs;
            it_step(agent, 0.1);
        }
        step_all(together, 150);
        if (memcmp(together, apart, sizeof apart)) return 1;
    }
    return 0;
}
"""


@pytest.mark.parametrize("example", ["thrust", "guard", "soldier"])
def test_the_batch_function_is_vectorised_and_gives_the_bits_of_single_steps(example, tmp_path):
    brain = gumption.load(gumption.example(example))
    lines = save(tmp_path, brain, "c", "it").read_text().splitlines()
    loop = lines.index("        ItBrain one, *agent = &one;")  # so the line before, from 1
    inputs = "".join(
        f"agent->inputs.{part.name} = {100 if part.terms else 1} * drand48();"
        for part in brain.model.inputs
    )
    (tmp_path / "crowd.c").write_text(_CROWD.replace("INPUTS", inputs))
    flags = ["-O3", "-march=native", "-Wall", "-Wextra", "-Werror", "-fopt-info-vec-optimized"]
    report = run(tmp_path, "gcc", *flags, "crowd.c", "-o", "crowd", "-lm").stderr
    assert any(
        f"it.h:{loop}:" in line and "loop vectorized" in line for line in report.splitlines()
    )
    run(tmp_path, tmp_path / "crowd")


def test_a_rule_is_a_branch_under_its_source_line_and_a_flag_is_a_boolean():
    brain = gumption.loads(
        "input x 0..10\nmemory shots = 0\noutput fire flag\n"
        "chunk c all\n  if x > 1 then fire, shots = 3\n  if x > 9 then not fire"
    )
    lines = [line.strip() for line in source_code(brain, "c").splitlines()]
    first = lines.index("/* line 5: if x > 1 then fire, shots = 3 */")
    second = lines.index("/* line 6: if x > 9 then not fire */")
    branch = lines.index("if (x > 1.0) {")
    assert "bool fire = false;" in lines[first:branch]
    assert {*lines[branch + 1 : second]} == {"fire = true;", "shots = 3.0;", "}", ""}
    assert lines[second + 1 : second + 3] == ["if (x > 9.0) {", "fire = false;"]
