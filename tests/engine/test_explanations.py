import json
import math

import numpy as np
import pytest

import gumption
from gumption import BrainError
from tests.random_models import random_brain, random_inputs

SEEN = {"sees_enemy": True, "distance": 10, "health": 80}


@pytest.mark.usefixtures("either_back_end")
def test_the_worked_thrust_example(thrust):
    why = thrust.explain(distance=275, power=6.5)
    assert why.inputs["distance"].degrees == pytest.approx(
        {"near": 1 / 6, "close": 1 / 9, "far": 0}
    )
    assert [rule.strength for rule in why.rules] == pytest.approx([1 / 6, 1 / 6, 1 / 9, 1 / 9])
    lines = gumption.example("thrust").read_text().splitlines()
    assert [lines[rule.line - 1].split()[0] for rule in why.rules] == ["near"] * 2 + ["close"] * 2
    pulls = {pull.term: pull.strength for pull in why.outcomes["thrust"].pulls}
    assert pulls == pytest.approx({"off": 0, "half": 1 / 6, "full": 1 / 6})
    assert why.outline("thrust", [0.5, 1.35, 5]) == pytest.approx([0, 0.1, 1 / 6])
    assert why.degrees("power", [3.5])["normal"] == pytest.approx([0.5])
    assert "thrust = 5.561382: the centroid of" in str(why)


def test_it_says_when_no_rule_fired(thrust):
    why = thrust.explain(0, 5)
    assert (why.rules, why.outcomes["thrust"].found) == ((), False)
    assert "no rule fired" in str(why)


def test_an_agent_explains_its_last_step_with_flows_and_failed_rules(guard):
    agent = guard.agent()
    with pytest.raises(BrainError, match="no step to explain"):
        agent.explain()
    agent.step(SEEN, 0.5)
    why = agent.explain()
    (flow,) = (flow for flow in why.states["mood"].flows if flow.amount)
    assert (flow.source, flow.target) == ("calm", "alert")
    assert flow.amount == pytest.approx(1 - math.exp(-1))
    assert [rule.status for rule in why.chunks["legs"].rules] == ["failed", "fired", "skipped"]
    assert "move = chase" in why.chunks["legs"].winner.text
    before = agent.memory
    assert agent.explain(SEEN, 0.5).states["mood"].after["calm"] == pytest.approx(math.exp(-2))
    assert agent.memory == before


def test_it_names_the_clause_that_failed_and_the_sensors_not_read(soldier):
    agent, inputs = (
        soldier.agent(),
        {"enemy": False, "distance": 5, "ammo": 20, "bearing": lambda: 0},
    )
    agent.step(inputs, 0)
    assert not agent.explain().chunks["legs"].searched
    agent.step(inputs | {"heard_shot": True}, 0)
    why = agent.explain()
    assert [rule.reason for rule in why.chunks["legs"].rules] == [
        "tactic is retreat",
        "enemy",
        None,
    ]
    assert why.inputs["bearing"].value is None
    assert "bearing = (not read)" in str(why)


def test_it_says_what_kept_a_weaker_option(soldier):
    agent = soldier.agent()
    agent.step({"enemy": 0, "bearing": 0, "distance": 5, "ammo": 50}, 0)
    far = {"enemy": 0, "bearing": 0, "distance": 26, "ammo": 50}  # rifle 8/15, shotgun 7/15
    assert [agent.explain(far, dt).contests["weapon"].kept_by for dt in (0.1, 1)] == [
        "hold",
        "margin",
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_watched_agent_is_explained_with_the_crowds_own_results(seed):
    brain, seen = gumption.Brain(random_brain(seed)), []
    crowd = brain.crowd(6, params={"gain": np.linspace(0, 2, 6)})
    crowd.remove([0])
    crowd.watch(seen.append, 3)
    for step in range(10):
        columns = random_inputs(brain.model, 5, step)
        trial, results = crowd.explain(3, columns, 0.03), crowd.step(columns, 0.03)
        assert trial.to_dict() == seen[-1].to_dict()
        for name, value in seen[-1].outputs.items():
            options = brain.choices.get(name)
            assert value == (options[results[name][2]] if options else results[name][2])
    crowd.step(dict.fromkeys(brain.inputs, 0), 0, ids=[1, 2])
    assert len(seen) == 10
    assert json.loads(json.dumps(trial.to_dict(), allow_nan=False))["dt"] == 0.03
    assert "Network net" in str(trial)


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("gun == idle", "'gun == idle' is false: gun is aiming"),
        ("gun is idle", "'gun is idle' is false: gun is aiming"),
        ("hp is low", "'hp is low' is 0.49999 and needs 0.5: hp is 50"),
        ("hp <= 50", "'hp <= 50' is false: hp is 50.001"),
        ("seen and 2 * hp < panic", "'2 * hp < panic' is false: 2 * hp is 100, panic is 30"),
        ("not seen or hp > 60", "'not seen or hp > 60' is false: seen is true, hp is 50"),
    ],
)
def test_a_failed_rule_says_what_was_found_and_what_was_needed(condition, reason):
    brain = gumption.loads(
        "input gun one of idle, aiming\ninput seen flag\nparam panic = 30\noutput fire flag\n"
        f"input hp 0..100\n  low ramp 100 0\nchunk\n  if {condition} then fire"
    )
    why = brain.explain("aiming", True, 50.001)
    assert why.trace[0].children[0].reason == reason
    assert reason in str(why)


def test_the_trace_is_one_tree_in_running_order(guard):
    why = guard.agent().explain(SEEN, 0.5)
    kinds = [(node.kind, node.label) for node in why.trace]
    assert kinds.index(("states", "mood")) < kinds.index(("chunk", "legs"))
    rules = why.trace[kinds.index(("chunk", "legs"))].children
    assert [(rule.status, rule.writes) for rule in rules] == [
        (status, ("move",)) for status in ("failed", "fired", "skipped")
    ]
    lines = gumption.example("guard").read_text().splitlines()
    assert all(rule.label in " ".join(lines[rule.line - 1].split()) for rule in rules)
    assert [(node["kind"], node["label"]) for node in why.to_dict()["trace"]] == kinds


def test_a_rule_is_shown_as_it_was_written_and_with_its_file_if_that_is_another(tmp_path):
    (tmp_path / "legs.brain").write_text("counter n\nchunk c\n  always n = n + 1\noutput y = n")
    (tmp_path / "it.brain").write_text('use "legs.brain"\ncounter k\nchunk d\n  always k += legs.y')
    why = gumption.load(tmp_path / "it.brain").explain()
    assert "line 3 of legs.brain: always legs.n = legs.n + 1\n" in str(why)
    assert "line 4: always k += legs.y\n" in str(why)
    assert why.chunks["d"].winner.text == "always k += legs.y"


LETS = """\
input hp 0..100
input seen flag
param panic = 30
function weak(h) = h < panic
let hurt = hp < panic
let in_danger = seen and hurt
let frail = weak(hp)
output fire flag
"""
HURT = "'hp < panic' is {}: hp is {}, panic is 30"


@pytest.mark.parametrize(
    ("condition", "hp", "reason"),
    [
        ("hurt", 80, "'hurt' is false, because " + HURT.format("false", 80)),
        ("not hurt", 9, "'not hurt' is false: hurt is true, because " + HURT.format("true", 9)),
        (
            "in_danger",
            80,
            "'in_danger' is false, because 'hurt' is false; " + HURT.format("false", 80),
        ),
        ("weak(hp)", 80, "'weak(hp)' is false: hp is 80, panic is 30"),
        ("frail", 80, "'frail' is false, because 'weak(hp)' is false: hp is 80, panic is 30"),
    ],
)
@pytest.mark.parametrize(
    "user",
    [
        "chunk\n  if {} then fire",
        "chunk c when {}\n  always fire",
        "tree t\n  while {}\n    do fire",
        "states s crisp\n  a start\n  b\n  a -> b when {} then fire",
    ],
)
def test_a_reason_reaches_the_comparison_and_param_behind_a_let(user, condition, hp, reason):
    assert reason in str(gumption.loads(LETS + user.format(condition)).explain(hp, True))


def test_a_let_is_explained_by_what_it_found_on_its_own_line():
    text = "memory n = 1\nlet big = n > 5\nchunk all\n  always n = 9\n  if big then n = 0"
    assert "'n > 5' is false: n is 1" in str(gumption.loads(text).explain())


def test_a_long_chain_of_lets_gives_a_short_reason():
    lets = "".join(f"let a{k + 1} = a{k} or not not a{k}\n" for k in range(60))
    text = f"input a0 flag\n{lets}output y flag\nchunk\n  if a60 then y"
    assert len(gumption.loads(text).explain(False).trace[0].children[0].reason) < 500


def test_definitions_and_blends_are_shown_in_the_files_own_words():
    text = "input duty one of a, b\noutput doing = duty\noutput pace blend\n  7 when duty is a"
    lines = str(gumption.loads(text).explain("a")).splitlines()
    assert "line 2: output doing = duty" in lines
    assert any(line.endswith("line 4: 7 when duty is a") for line in lines)
    assert not any("always" in line or "Chunk" in line for line in lines)


def test_a_tree_says_why_a_while_holds_and_what_it_interrupted():
    branches = "while hurt\n      wait 9\n    parallel\n      wait 1\n      wait 9"
    agent = gumption.loads(f"{LETS}tree t\n  reactive selector\n    {branches}").agent()
    marks = []
    for hp in (80, 80, 9, 9):
        agent.step({"hp": hp, "seen": False}, 1)
        fleeing, both = agent.explain().trace[0].children[0].children
        marks.append([node.interrupted for node in (fleeing, both, *both.children)])
    nothing = [False] * 4
    assert marks == [nothing, nothing, [False, True, False, True], nothing]  # `wait 1` had ended
    assert fleeing.remark == f"('hurt' is true, because {HURT.format('true', 9)})"
