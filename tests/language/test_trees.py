"""Behaviour trees, against the manual's meanings, an independent interpreter and py_trees."""

import json
from collections import Counter

import numpy as np
import pytest

import gumption
from gumption.analysis import check
from tests import tree_oracle
from tests.analysis.helpers import examined
from tests.language.helpers import load, refusal, run
from tests.tree_oracle import World, random_steps, random_tree

HEAD = """
input alarm flag default false
input arrived flag default false
output act one of idle, a, b, c
"""


def tree(body, head=HEAD):
    indent = min(len(line) - len(line.lstrip()) for line in body.split("\n") if line.strip())
    lines = "\n".join(f"  {line[indent:]}" for line in body.split("\n") if line.strip())
    return f"{head}tree duty\n{lines}\noutput doing = duty\n"


def acts(brain, alarms, dt=1, **steady):
    """A letter for each step, and `.` for idle. An `!` in `alarms` is a step with the alarm on."""
    agent = brain if isinstance(brain, gumption.Agent) else brain.agent()
    found = (agent.step({"alarm": mark == "!", **steady}, dt).act for mark in alarms)
    return "".join("." if act == "idle" else act for act in found)


INTERRUPTED = """
reactive selector
  while alarm as fleeing
    do act = c for 9
  {}
"""


@pytest.mark.parametrize(
    ("body", "alarms", "expected"),
    [
        pytest.param(
            INTERRUPTED.format("sequence\n    do act = a for 1\n    do act = b for 9"),
            "---!--",
            "abbcab",
            id="stale branch",
        ),
        pytest.param(
            INTERRUPTED.format("cooldown 2\n    do act = a"),
            "--!!!--",
            "a.ccca.",
            id="cooldown away",
        ),
        pytest.param(
            INTERRUPTED.format("sequence\n    repeat 3\n      do act = a\n    do act = b for 9"),
            "--!-----",
            "aacaabbb",  # the third round and the next child share a step
            id="count that never resets",
        ),
        pytest.param("repeat\n  do act = a for 1", "-" * 5, "aaaaa", id="flicker"),
        pytest.param("timeout 0\n  do act = a for 9\nwait 9", "---", "aaa", id="first step"),
        pytest.param("selector\n  repeat 0\n    do act = a\n  do act = b", "-", ".", id="repeat 0"),
        pytest.param("selector\n  retry 0\n    do act = a\n  do act = b", "-", "b", id="retry 0"),
    ],
)
def test_cases_that_trip_other_tools(body, alarms, expected):
    assert acts(load(tree(body)), alarms) == expected


def test_no_waypoint_is_skipped():
    brain = load(tree("\n".join(f"do act = {act} until arrived" for act in "abc")))
    assert acts(brain, "-" * 6, arrived=True) == "abcabc"


@pytest.mark.parametrize(
    "body",
    [
        "repeat\n  do n += 1",
        "retry 1000\n  do n += 1\n  check false",
        "repeat\n repeat\n  do n += 1",
    ],
)
def test_rounds_that_end_at_once_take_a_step_each(body):
    brain = load(tree(body, "output n persists\n"))
    assert run(brain, "n", *[{}] * 4) == [1, 2, 3, 4]


@pytest.mark.parametrize(("seconds", "rate", "steps"), [(0.5, 60, 30), (0.4, 10, 4), (0.25, 10, 3)])
@pytest.mark.parametrize(
    "body",
    [
        "do act = a for {}\ndo act = b for inf",
        "race\n  wait {}\n  do act = a for inf\ndo act = b for inf",
        "optional\n  timeout {}\n    do act = a for inf\ndo act = b for inf",
    ],
)
def test_durations_end_on_time(body, seconds, rate, steps):
    found = acts(load(tree(body.format(seconds))), "-" * (steps + 2), 1 / rate)
    assert found == "a" * steps + "bb"


@pytest.mark.parametrize(("seed", "size"), [*((seed, 20) for seed in range(20)), (20, 330)])
def test_random_trees_agree_with_an_interpreter_alone_and_in_a_crowd(seed, size):
    kinds = [k for k in tree_oracle.KINDS if size < 99 or k not in ("parallel", "race", "run")]
    worlds = [World(random_tree(seed, size, kinds)) for _ in range(3)]
    brain = load(worlds[0].text())
    agent, crowd = brain.agent(), brain.crowd(len(worlds))
    for rows in zip(*(random_steps(seed + 100 * k, 120) for k in range(len(worlds))), strict=True):
        inputs, dt = [inputs for inputs, _ in rows], rows[0][1]
        expected = [world.step(row, dt) for world, row in zip(worlds, inputs, strict=True)]
        columns = {name: np.array([row[name] for row in inputs]) for name in inputs[0]}
        results = crowd.step(columns, dt, names=True)
        assert tuple(agent.step(inputs[0], dt)) == expected[0]
        assert list(zip(*(column.tolist() for column in results.values()), strict=True)) == expected
        if seed < 3:
            assert tuple(agent.explain().outputs.values()) == expected[0]
            agent.restore(json.loads(json.dumps(agent.snapshot())))


def as_py_trees(node, world):
    py_trees = pytest.importorskip("py_trees")
    status = py_trees.common.Status

    class Leaf(py_trees.behaviour.Behaviour):
        def initialise(self):
            self.is_first = True

        def update(self):
            holds = node.condition and tree_oracle.CONDITIONS[node.condition](world)
            is_first, self.is_first = self.is_first, False
            if not node.kind.startswith("do"):
                otherwise = status.FAILURE if node.kind == "check" else status.RUNNING
                return status.SUCCESS if holds else otherwise
            if holds and not is_first:
                return status.SUCCESS
            world.log, world.count = (world.log * 31 + node.code) % 1000003, world.count + 1
            return status.SUCCESS if node.kind == "do" else status.RUNNING

    if not node.children:
        return Leaf(node.kind)
    children = [as_py_trees(child, world) for child in node.children]
    composite = (
        py_trees.composites.Selector if "selector" in node.kind else py_trees.composites.Sequence
    )
    body = composite(node.kind, memory="reactive" not in node.kind, children=children)
    decorators = py_trees.decorators
    decorator = {"invert": decorators.Inverter, "optional": decorators.FailureIsSuccess}
    return decorator[node.kind](node.kind, body) if node.kind in decorator else body


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_agree_with_py_trees(seed):
    shared = (
        "check",
        "do",
        "do until",
        "wait until",
        *tree_oracle.BLOCKS[:4],
        "invert",
        "optional",
    )
    world = World(random_tree(seed, kinds=shared))
    agent, root = gumption.loads(world.text()).agent(), as_py_trees(world.root, world)
    for world.inputs, dt in random_steps(seed, 100):
        world.log, was_running = 0, root.status.name == "RUNNING"
        root.tick_once()
        if was_running and root.status.name != "RUNNING":  # our trees waste no step between rounds
            root.tick_once()
        assert agent.step(world.inputs, dt)[:2] == (world.log, world.count)


def test_random_picks_by_weight_and_keeps_to_its_pick():
    weights = "".join(
        f"  weight {w}\n    do act = {a} for 2\n" for a, w in zip("abc", (1, 0, 3), strict=True)
    )
    brain = load(tree("random\n" + weights))
    crowd = brain.crowd(20_000)
    first, second, third = (crowd.step({}, 1, names=True)["act"] for _ in range(3))
    assert (first == second).all()
    pairs = Counter(zip(first, third, strict=True))
    expected = {("a", "a"): 1 / 16, ("a", "c"): 3 / 16, ("c", "a"): 3 / 16, ("c", "c"): 9 / 16}
    assert {pair: n / 20_000 for pair, n in pairs.items()} == pytest.approx(expected, abs=0.012)
    assert [acts(brain.agent(seed=k), "---") for k in range(9)] == [
        "".join(steps) for steps in zip(first[:9], second, third, strict=False)
    ]
    assert (
        acts(load(tree("selector\n  random\n    weight 0\n      do act = a\n  do act = b")), "-")
        == "b"
    )


def test_draws_in_a_tree_continue_the_generators_sequence():
    """L'Ecuyer's generator in whole numbers, from the agent's saved state."""
    text = "output p = random()\noutput q\noutput r\nsubtree s\n  do r = q, q = random()\n"
    agent = gumption.loads(text + "tree t\n  run s\n  run s\n").agent(seed=5)
    first, second = (int(agent.snapshot()["memory"][f"(random {k})"][0]) for k in (1, 2))
    for _ in range(20):
        drawn = []
        for _ in range(3):
            first, second = first * 40014 % 2147483563, second * 40692 % 2147483399
            drawn.append(((first - second - 1) % 2147483562 + 1) / 2147483563)
        p, q, r = agent.step({}, 0)
        assert [p, r, q] == drawn


def test_an_amount_is_worked_out_as_its_node_starts():
    brain = load(tree("do act = a for 1 + 2 * alarm\ndo act = b for 1"))
    assert acts(brain, "!----") == "aaaba"
    brain = load(tree("cooldown 1 + 2 * alarm\n  do act = a for 1"))
    assert acts(brain, "!-------") == "a...a.a."


@pytest.mark.parametrize("seed", range(6))
def test_sensors_are_read_only_by_nodes_that_are_reached(seed):
    world = World(random_tree(seed, kinds=[k for k in tree_oracle.KINDS if k != "utility"]))
    agent = gumption.loads(world.text()).agent()

    class Reads(dict):
        def __getitem__(self, name):
            wanted.add(name)
            return self.get(name)

    for inputs, dt in random_steps(seed, 60):
        wanted, read = set(), []
        expected = world.step(Reads(inputs), dt)
        sensors = {k: lambda k=k, v=v, read=read: read.append(k) or v for k, v in inputs.items()}
        assert tuple(agent.step(sensors, dt)) == expected
        wanted |= (
            {"c"} if "b" in wanted else {"x"} if "a" in wanted else set()
        )  # either side of `or`
        assert set(read) <= wanted | ({"x"} if "a" in wanted else set())
        assert len(read) == len(set(read))


NAMED = """
reactive selector
  while alarm as fleeing
    parallel
      wait 2 as panting
      do act = c for 9 as running
  sequence as patrolling
    do act = a for 2
    do act = b for 3
"""


def test_a_tree_is_a_choice_of_its_innermost_named_node():
    brain = load(tree(NAMED) + "output afraid flag = duty is fleeing\noutput long = time in duty")
    agent, log = brain.agent(), []
    agent.on_enter("duty", "panting", lambda: log.append("in"))
    agent.on_exit("duty", "panting", lambda: log.append("out"))
    steps = [agent.step({"alarm": mark == "!"}, 1)[1:] for mark in "-!!!!"]
    assert steps == [
        ("patrolling", False, 0),
        ("panting", True, 0),
        ("panting", True, 1),
        ("running", True, 0),
        ("running", True, 1),
    ]
    assert log == ["in", "out"]
    assert brain.choices["doing"] == ("none", "fleeing", "panting", "running", "patrolling")


def test_above_the_tree_it_is_as_the_last_step_left_it():
    brain = load(tree(NAMED, HEAD + "output before = duty\n"))
    assert run(brain, "before", {}, {"alarm": 1}, {}, dt=1) == ["none", "patrolling", "panting"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("wait 2 as", "wait 5 as", "bba"),
        (
            "  sequence as",
            "  sequence\n    check alarm\n    do act = b for 3\n  sequence as",
            "bba",
        ),
        ("reactive selector", "check not alarm\nreactive selector", "bba"),
        ("b for 3", "b for 4", "aab"),
        ("a for 2", "c for 2", "ccb"),
    ],
)
@pytest.mark.parametrize("how", ["reload", "restore"])
def test_an_edit_restarts_only_the_branch_that_changed(old, new, expected, how):
    agent, edited = load(tree(NAMED)).agent(), load(tree(NAMED.replace(old, new)))
    assert acts(agent, "---") == "aab"
    if how == "reload":
        agent.reload(edited)
    else:
        saved, agent = json.loads(json.dumps(agent.snapshot())), edited.agent()
        agent.restore(saved)
    assert acts(agent, "---") == expected


def test_an_edit_to_one_child_of_a_parallel_leaves_the_others_running():
    body = "race\n  do act = a for 3\n  wait {}\ndo act = b for 9"
    agent = load(tree(body.format(9))).agent()
    assert acts(agent, "--") == "aa"
    agent.reload(load(tree(body.format(8))))
    assert acts(agent, "--") == "ab"


def test_a_cooldown_outlives_an_edit_elsewhere():
    body = "optional\n  cooldown 3\n    do act = a\ncheck {}"
    agent = load(tree(body.format("alarm"))).agent()
    assert acts(agent, "--") == "a."
    agent.reload(load(tree(body.format("arrived"))))
    assert acts(agent, "--") == ".a"


def test_twin_branches_keep_their_own_state_when_a_third_comes():
    def text(acts):
        branches = "".join(
            f"  sequence\n    check {c}\n    run pause\n    do act = {a}\n" for c, a in acts
        )
        return tree("selector\n" + branches, HEAD + "subtree pause\n  selector\n    wait 2\n")

    agent = load(text([("alarm", "a"), ("true", "b")])).agent()
    assert acts(agent, "-") == "."
    agent.reload(load(text([("arrived", "c"), ("alarm", "a"), ("true", "b")])))
    assert acts(agent, "--") == ".b"


def test_a_used_files_tree_runs_only_where_it_is_run(tmp_path):
    (tmp_path / "legs.brain").write_text(tree("do act = a for 1\ndo act = b for 9 as striding"))
    (tmp_path / "top.brain").write_text(
        'input alarm flag\nuse "legs.brain" as legs\ntree main\n  while not alarm\n    run legs\n'
        "output act = legs.act\noutput inner = legs.doing\noutput outer = main\n"
    )
    brain = gumption.load(tmp_path / "top.brain")
    for each in (brain, gumption.loads(brain.dumps())):
        assert acts(each, "--!-") == "ab.a"
        steps = [{"alarm": mark == "!"} for mark in "--!"]
        for output in ("inner", "outer"):
            assert run(each, output, *steps, dt=1) == ["none", "striding", "none"]


def test_it_explains_the_running_path_and_why_earlier_branches_failed():
    agent = load(tree(NAMED)).agent()
    acts(agent, "---")
    why = agent.explain()
    (selector,) = why.trace[0].children
    fleeing, patrolling = selector.children
    assert (fleeing.status, fleeing.reason) == ("failed", "'alarm' is false")
    assert [node.status for node in (selector, patrolling, *patrolling.children)] == [
        *("running", "running", "fired", "running")
    ]
    assert fleeing.children[0].status == "skipped"
    assert "do act = b for 3 (3 s left)" in str(why)
    assert "parallel" not in str(why)
    assert "while alarm as fleeing" in why._repr_svg_()


def test_check_finds_what_can_never_happen():
    examined("""
        input health 0..100
        input seen flag
        output y default 0
        subtree spare                  # unused
          wait 1
        subtree strike
          selector
            check seen
            do y = 3
        tree duty
          selector
            sequence
              check seen
              run strike
            while health > 200         # never-fires
              do y = 1
            run strike
            sequence                   # never-fires
              do y = 2
              wait 1
          while seen
            do y = 4 until false
        tree stuck
          wait until health < 0        # never-fires never-ends
          do y = 5                     # never-fires
    """)


def test_check_sees_an_output_that_a_tree_leaves_without_a_value():
    assert [
        f.kind for f in check(load("input x flag\noutput y\ntree t\n  check x\n  do y = 1"))
    ] == ["gap"]
    assert check(load("input x flag\noutput y\ntree t\n  do y = 1 until x")) == []


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("tree t\n  wait 1\n    do fire", 3, "nothing can be indented under 'wait'"),
        ("tree t\n  sequence\n  wait 1", 2, "this 'sequence' has no nodes"),
        ("tree t", 1, "'t' has no nodes"),
        ("tree t\n  run t", 2, "cannot run itself: t -> t"),
        ("subtree a\n  run b\nsubtree b\n  run a\ntree t\n  run a", 4, "itself: a -> b -> a"),
        ("tree t\n  run shot\nsubtree shoot\n  do fire", 2, "no subtree called 'shot'"),
        ("tree t\n  utility\n    do fire", 3, "must be a 'score'"),
        ("tree t\n  weight 1\n    do fire", 2, "must be directly under 'random'"),
        ("tree t\n  fire", 2, "'fire' is not a kind of node"),
        ("tree t\n  timeout\n    do fire", 2, "'timeout' needs something after it"),
        ("tree t\n  reactive parallel\n    do fire", 2, "'sequence' or 'selector'"),
        ("tree t\n  wait 1 as none", 2, "'none' is what a tree is"),
        ("tree t\n  do fire until fire for 2", 2, "expected the end of the line"),
        ("tree t\n  sequence\n      wait 1\n    wait 2", 4, "lines up with none above it"),
        ("tree t\n  do t = 0", 2, "'t' cannot be set"),
        ("wait 1", 1, "not in a tree"),
    ],
)
def test_mistakes_are_errors_at_their_line_with_a_fix(body, line, cause):
    error = refusal(f"{body}\noutput fire flag")
    assert (error.line, cause in error.cause, bool(error.fix)) == (line, True, True), error


def test_a_tree_cannot_grow_past_the_limits_through_its_subtrees():
    doubling = "".join(f"subtree s{k}\n  run s{k + 1}\n  run s{k + 1}\n" for k in range(40))
    assert "10,000 nodes" in refusal(f"tree t\n  run s0\n{doubling}subtree s40\n  wait 1").cause
    chain = "".join(f"subtree s{k}\n  run s{k + 1}\n" for k in range(2000))
    assert "64 levels" in refusal(f"tree t\n  run s0\n{chain}subtree s2000\n  wait 1").cause


def test_the_new_words_are_still_free_as_names():
    brain = load("""
        input tree one of tree, subtree
        input wait 0..9
        input until flag
        output run
        table run from tree
        tree     1
        subtree  2
        tree do
          wait until until
          do fire for wait as as
        output fire flag
    """)
    assert tuple(brain("subtree", 1, True)) == (2, True)


def test_evolution_tunes_a_param_that_a_tree_reads():
    from gumption.evolve import Evolution

    brain = gumption.loads(
        tree("wait pause\ndo act = a for inf", HEAD + "param pause = 1 in 0..9\n")
    )

    def fitness(candidate):
        return -abs(acts(candidate.agent(), "-" * 12).count(".") - 6)

    best = Evolution(brain, population=12).run(fitness, generations=6)
    assert acts(best, "-" * 8) == "......aa"
