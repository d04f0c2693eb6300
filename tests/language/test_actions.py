"""Subtree arguments, named options, scores that are out, runners-up, and actions."""

import random

import pytest

import gumption
from gumption.analysis import check
from tests.language.helpers import load, refusal, run
from tests.tree_oracle import FAILURE, SUCCESS, WITH_ACTIONS, World, random_steps, random_tree


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_with_actions_agree_with_an_interpreter_across_a_save(seed):
    world, rng = World(random_tree(seed, 18, WITH_ACTIONS)), random.Random(seed)
    brain = load(world.text())
    agent, crowd = brain.agent(), brain.crowd(1)
    for step, (inputs, dt) in enumerate(random_steps(seed, 60)):
        expected = world.step(inputs, dt)
        assert tuple(agent.step(inputs, dt)) == expected
        assert (
            tuple(column[0] for column in crowd.step(inputs, dt, names=True).values()) == expected
        )
        for name in world.actions:
            given = [world.started[name]] if name in world.started else []
            assert agent.started(name) == ({"n": given[0]} if given else None)
            assert crowd.started(name)["n"].tolist() == given
            assert agent.cancelled(name) == len(crowd.cancelled(name)) == (name in world.cancelled)
        for name, job in world.jobs.items():
            if rng.random() < 0.4:
                job.status = rng.choice([SUCCESS, SUCCESS, FAILURE])
                agent.finish(name, ok=job.status == SUCCESS)
                crowd.finish(name, [0], ok=job.status == SUCCESS)
        if step % 20 == 10:
            saved, agent = agent.save(), brain.agent()
            agent.restore(saved)


def test_arguments_are_worked_out_once_and_hide_other_names():
    brain = load("""
        input place point
        input speed
        output goal point persists
        output pace default 0
        subtree go(place point, speed)
          do goal = (place.x, place.y + 1), pace = speed for 2
        tree duty
          run go(2 * place, speed)
    """)
    steps = [{"place": (k, 0), "speed": k} for k in (1, 2, 3)]
    assert run(brain, "goal", *steps, dt=1) == [(2, 1), (2, 1), (6, 1)]
    assert run(brain, "pace", *steps, dt=1) == [1, 1, 3]


def test_an_argument_that_is_a_choice_meets_others_by_name():
    brain = load("""
        input order one of pick, axe
        output held one of tool
        output reversed one of saw, pick, axe
        output chops flag
        options tool = axe, pick, saw
        subtree fetch(wanted one of tool, quickly flag)
          do held = wanted, reversed = wanted, chops = wanted is axe and wanted in (axe, saw)
          check quickly and wanted != pick
          run keep(saw)
        subtree keep(it one of tool)
          do held = it
        tree duty
          run fetch(order, 3)
    """)
    assert brain.choices["held"] == ("axe", "pick", "saw")
    assert [tuple(brain(order)) for order in ("pick", "axe")] == [
        ("pick", "pick", False),
        ("saw", "axe", True),
    ]


def test_a_used_brain_brings_its_options_subtrees_and_actions(tmp_path):
    (tmp_path / "hands.brain").write_text(
        "options tool = axe, pick\naction swing(it one of tool)\n"
        "subtree chop(it one of tool)\n  check it == pick\n  run swing(it)"
    )
    (tmp_path / "top.brain").write_text(
        'input order one of hands.tool\nuse "hands.brain"\ntree duty\n'
        "  run hands.chop(order) as busy\noutput doing = duty"
    )
    brain = gumption.load(tmp_path / "top.brain")
    assert [brain(order).doing for order in ("axe", "pick")] == ["none", "busy"]
    assert list(load(brain.dumps()).actions) == ["hands.swing"]


def test_an_option_that_is_out_loses_whatever_margin_and_hold_say():
    brain = load("""
        input armed flag
        input tired flag
        output plan highest margin 5 hold 9
          fight = 2 when armed
          rest = 1 when tired
    """)
    steps = [{"armed": a, "tired": t} for a, t in ((1, 1), (0, 1), (1, 1), (0, 0), (1, 0))]
    assert run(brain, "plan", *steps, dt=1) == ["fight", "rest", "rest", "none", "fight"]


UTILITY = """
    input can flag
    input lasts flag default true
    tree duty
      utility
        score 1 as resting
          wait 3
          wait 1 as rested
        score 2 as eating
          check can
          while lasts
            wait 9
    output doing = duty
"""


def test_the_runner_up_carries_on_until_the_leader_can_start():
    steps = [{"can": can} for can in (False, False, False, False, True)]
    assert run(load(UTILITY), "doing", *steps, dt=1) == [*["resting"] * 3, "rested", "eating"]


def test_a_leader_that_failed_after_running_lets_the_runner_up_finish():
    steps = [{"can": True, "lasts": k != 1} for k in range(6)]
    doing = run(load(UTILITY), "doing", *steps, dt=1)
    assert doing == ["eating", *["resting"] * 3, "rested", "eating"]


def test_the_explanation_shows_why_the_leader_gave_way():
    text = str(load(UTILITY).explain(can=False))
    assert "no  line 10: check can" in text and "run line 7: wait 3" in text


def test_a_chance_that_decides_a_child_is_drawn_once():
    brain = load("""
        output got default 0
        tree duty
          utility
            score 2
              check chance(0.5)
              do got = 2
            score 1
              do got = 1
    """)
    got = brain.crowd(2000, seed=1).step({}, dt=1)["got"]
    assert set(got) == {1, 2} and abs(got.mean() - 1.5) < 0.05


def test_nested_utilities_take_room_in_proportion():
    lines = ["input a flag", "tree t"]
    for level in range(12):
        indent = "  " * (2 * level + 1)
        lines += [f"{indent}utility", f"{indent}  score 1", f"{indent}    check a"]
        lines += [f"{indent}  score 2"]
    assert load("\n".join([*lines, "  " * 25 + "wait 1 as deep", "output y = t"]))(0).y == "deep"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("action a\ntree t\n  race\n    run a\n    run a", 5, "twice at once, here and on line 4"),
        ("action a\ntree t\n  run a\ntree u\n  run a", 5, "twice at once"),
        ("action a\nsubtree s\n  run a\ntree t\n  parallel\n    run s\n    run s", 3, "twice"),
        ("action a(x)\ntree t\n  run a", 3, "takes 1 argument, not 0"),
        ("action a(x point)\ntree t\n  run a(1)", 3, "a point belongs here"),
        ("action a(id)", 1, "'id'"),
        ("action a\nsubtree a\n  wait 1", 2, "already declared"),
        ("subtree s(x, x)\n  wait x", 1, "two arguments"),
        ("subtree s(x one of a, b)\n  wait x", 1, "no list of options called 'a'"),
        ("subtree s(x)\n  do x = 2", 2, "is an argument"),
        ("subtree s(x)\n  wait previous(x)", 2, "only while its subtree runs"),
        ("subtree s(x)\n  wait x\ntree t\n  wait x", 4, "'x' is not declared"),
        ("tree t(x)\n  wait x", 1, "a tree takes no arguments"),
        ("options o = p, q\naction a(x one of o)\ntree t\n  run a(r)", 4, "no option 'r'"),
        ("options o = p\ninput i one of p, q\naction a(x one of o)\ntree t\n  run a(i)", 5, "'q'"),
        ("options o = p, p", 1, "declared twice"),
        ("options o = p, q\ninput o", 2, "list of options"),
    ],
)
def test_mistakes_are_errors_at_their_line(text, line, cause):
    error = refusal(text)
    assert (error.line, cause in error.cause, bool(error.fix)) == (line, True, True), error


def test_the_new_words_are_still_names():
    brain = load(
        """
        input action 0..1
          options ramp 0 1
          action ramp 1 0
        input when default 0
        output options one of when, action
        table options from action
        options when
        action action
        action work
        output plan highest
          a = when
          b = 1 - when
    """.replace("        action work", "\n        action work")
    )
    assert tuple(brain(1)) == ("when", "b") and brain.choices["plan"] == ("a", "b")


def test_check_knows_that_the_game_answers():
    brain = load("""
        action work
        action spare
        subtree rest(seconds)
          wait 1
        tree duty
          selector
            run work
            run rest(2)
          wait 1
    """)
    assert [(found.kind, found.line) for found in check(brain)] == [("unused", 3), ("unused", 4)]


def test_the_builder_makes_the_same_brain():
    b = gumption.Builder("b")
    kind = b.input("kind", options=b.options("sort", ["axe", "meal"]))
    b.action("work", it="sort", at="point")
    with b.subtree("visit", wanted="sort", seconds="number") as (wanted, seconds):
        b.run("work", wanted, (seconds, 0))
    b.highest("plan", {"eat": 1, "idle": 0}, when={"eat": kind["meal"]})
    with b.tree("day"), b.node("utility"), b.node("score", 1, when=kind["axe"]):
        b.run("visit", "meal", 3)
    expected = load("""
        brain b
        options sort = axe, meal
        input kind one of sort
        action work(it one of sort, at point)
        subtree visit(wanted one of sort, seconds)
          run work(wanted, (seconds, 0))
        output plan highest
          eat = 1 when kind is meal
          idle = 0
        tree day
          utility
            score 1 when kind is axe
              run visit(meal, 3)
    """)
    assert b.build().dumps() == expected.dumps()


TWINS = "counter n\noutput total = n\ntree duty\n  parallel\n{}" + (
    "    sequence\n      wait 2\n      do n += 1\n" * 2
)


def test_twin_branches_carry_on_when_a_third_is_put_above():
    agent = load(TWINS.format("")).agent()
    agent.step({}, dt=1)
    agent.step({}, dt=1)
    agent.reload(load(TWINS.format("    wait 9\n")))
    assert [agent.step({}, dt=1).total for _ in range(2)] == [0, 2]


TWINS_AS_THE_FIRST_SAVES_NAMED_THEM = """\
gumption-save 1 unnamed
memory n 0
choice (duty+position) parallel+785102312181
choice (duty+sequence+8a286ac05359+position) wait+28ef25f87647
memory (duty+sequence+8a286ac05359+seconds+left) 1
choice (duty+sequence+8a286ac05359+1+position) wait+28ef25f87647+1
memory (duty+sequence+8a286ac05359+1+seconds+left) 1
end 300191
"""


def test_twin_branches_carry_on_from_a_save_with_their_former_names():
    agent = load(TWINS.format("")).agent()
    agent.restore(TWINS_AS_THE_FIRST_SAVES_NAMED_THEM)
    assert [agent.step({}, dt=1).total for _ in range(2)] == [0, 2]
