"""Recordings from agents and crowds, and what `gumption replay` makes of them."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gumption
from gumption.cli import main
from gumption.replay.reader import Reader

SENTRY = (Path(__file__).parents[1] / "promises" / "saved" / "sentry.brain").read_text("utf-8")
COWARD = """brain coward
input health 0..100
input seen flag default true
param nerve = 30 in 0..100
memory wounds = 0
output move one of fight, flee
chunk legs
  if seen and health < nerve then move = flee, wounds += 1
  else move = fight
output scars = wounds
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "play.rec"


@pytest.fixture
def replay(path):
    def replay(text, status=0):
        brain = path.with_name("edited.brain")
        brain.write_text(text, "utf-8")
        result = CliRunner().invoke(main, ["replay", str(brain), str(path)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return replay


def record(path, text, steps, dt=0.5):
    agent = gumption.loads(text).agent()
    agent.record(path)
    for inputs in steps:
        agent.step(inputs, dt)
    return agent


def healths(*values):
    return [{"health": value} for value in values]


def test_the_file_has_a_header_and_each_step_as_soon_as_it_is_taken(path):
    agent = record(path, COWARD, [{"health": 12.5}, {"health": lambda: 1 / 0, "seen": False}])
    assert path.read_text().splitlines() == [
        "gumption-recording 1 coward",
        *("input health 0", "input seen 1", "output move 0 fight flee", "output scars 0"),
        "memory wounds 0",
        "set 0 0 ;",
        "step 0 0.5 12.5 1 1 1 1 ;",
        "step 0 0.5 ? 0 0 1 1 ;",
    ]
    agent.record(None)
    agent.step({"health": 1}, 1)
    assert path.read_text().count("step") == 2


def test_an_edit_shows_with_the_rule_that_now_wins_and_why_the_other_lost(path, replay):
    record(path, COWARD, healths(90, 25, 24, 50, 10))
    assert replay(COWARD) == "Every decision is the same, in 5 steps.\n"
    assert replay(COWARD.replace("= 30", "= 20"), 1).startswith(
        "Steps 2 to 3, at 1.00 s (line 9 of the recording)\n"
        "  move is now fight, and was flee\n"
        "    move is set by line 9: else move = fight\n"
        "    and not by line 8: if seen and health < nerve then move = flee, wounds += 1\n"
        "      'health < nerve' is false: health is 25, nerve is 20\n"
    )
    output = replay(COWARD.replace("fight, flee", "flee, hide, fight").replace("+= 1", "+= 2"), 1)
    assert output.endswith("Decisions differ in 4 of 5 steps: scars in 4.\n")
    assert "scars is now 2, and was 1\n" in output
    assert "wounds is set by line 8: if seen" in output


def test_an_edit_to_memory_alone_shows_when_it_comes_to_matter(path, replay):
    text = "memory n = 0\nchunk c\n  always n += 1\noutput ripe flag = n > 5"
    record(path, text, [{}] * 8)
    assert "Steps 3 to 5, " in replay(text.replace("+= 1", "+= 2"), 1)
    assert "Step 5, " in replay(text.replace("n = 0", "n = 1"), 1)  # it began as a new agent


def test_the_node_of_a_tree_and_the_strongest_fuzzy_rule_are_named(path, replay):
    record(path, SENTRY, [{"threat": 0.75}])
    output = replay(SENTRY.replace("threat > 0.8", "threat > 0.7"), 1)
    assert "doing is now fighting, and was strolling\n" in output
    assert "duty is set by line 44: do pace = boldness for 0.4" in output
    guard = gumption.example("guard").read_text()
    record(path, guard, [{"sees_enemy": True, "distance": 5, "health": 90}])
    assert "the strongest rule for voice, at " in replay(
        guard.replace("voice is loud", "voice is not loud"), 1
    )


def test_it_copes_with_all_that_a_game_does_between_steps(path, replay):
    brain = gumption.loads(SENTRY)
    agent, earlier = brain.agent(seed=9), brain.agent(seed=1).snapshot()
    agent.on_enter("gun", "aiming", lambda: agent.set_memory({"ammo": 1}))
    changes = [
        lambda: agent.record(path),
        lambda: agent.set_params({"boldness": 9}),
        lambda: agent.set_params({"boldness": 2}),
        lambda: agent.set_memory({"mood": "afraid", "task": "search"}),
        agent.reset,
        lambda: agent.restore(earlier),
        lambda: agent.reload(gumption.loads(SENTRY.replace("rest, combat", "combat, rest"))),
    ]
    for step in range(20 * len(changes) + 20):
        if step and step % 20 == 0:
            changes[step // 20 - 1]()
        agent.step({"threat": step % 11 / 10, "hurt": step % 5 == 0}, 0.1)
    assert replay(SENTRY) == "Every decision is the same, in 140 steps.\n"


def test_a_game_that_sets_one_memory_in_every_step_hides_no_edit_to_another(path, replay):
    text = "memory a = 0\nmemory n = 0\nchunk c\n  always n += 1\noutput ripe flag = n > 5"
    agent = record(path, text, [])
    for step in range(8):
        agent.set_memory({"a": step + 1})
        agent.step({}, 1)
    assert "Steps 3 to 5, " in replay(text.replace("+= 1", "+= 2"), 1)


@pytest.mark.parametrize(("ids", "summary"), [(None, "51 steps of 7"), ([1, 3], "15 steps of 2")])
def test_a_crowd_whose_members_come_and_go(ids, summary, path, replay):
    crowd, generator = gumption.loads(SENTRY).crowd(5), np.random.default_rng(0)
    crowd.record(path, ids)

    def step(count, **options):
        for _ in range(count):
            size = len(options.get("ids", crowd))
            columns = {"threat": generator.random(size), "stance": ["stand up"] * size}
            crowd.step(columns, generator.random(size), **options)

    step(4)
    crowd.remove([0, 1])
    crowd.set_params({"boldness": 8}, ids=crowd.add(2))
    step(3)
    crowd.reset([3])
    step(3, ids=[6, 3])
    step(1, outputs=["far"])
    crowd.remove([3])
    step(1, ids=[2, 4, 5, 6])
    crowd.step({"threat": 1}, 1, ids=[2])
    assert replay(SENTRY) == f"Every decision is the same, in {summary} agents.\n"
    assert "Steps 1 to 4 of agent 1, " in replay(SENTRY.replace("= ammo *", "= 1 + ammo *"), 1)


def test_points_are_recorded_by_coordinate(path, replay):
    text = "input me point\nmemory last point\noutput goal = me + last\nchunk c\n  always last = me"
    crowd = gumption.loads(text).crowd(2)
    crowd.record(path)
    crowd.step({"me": np.array([[1, 2], [3, 4]])}, 1)
    assert "step 1 1 3 4 3 4 3 4 ;" in path.read_text()
    assert "goal.y is now 0, and was 2" in replay(text.replace("me + last", "(me.x, 0)"), 1)


def test_a_sensor_that_was_not_read_is_no_difference_until_an_edit_needs_it(path, replay):
    record(path, COWARD, [{"health": lambda: 50, "seen": seen} for seen in (True, False)])
    replay(COWARD)
    output = replay(COWARD.replace("seen and ", ""), 1)
    assert output.startswith("Step 2, ")
    assert "now needs the sensor health, which was not read" in output


def by_hand(path, columns, start, steps):
    """As an export with other rounding would write it."""
    lines = ["gumption-recording 1 edited", *columns, f"set 0 {start} ;"]
    path.write_text("\n".join([*lines, *(f"step 0 1 {' '.join(map(repr, s))} ;" for s in steps)]))


def test_rounding_does_not_grow_in_a_chaotic_brain(path, replay):
    text = "memory x = 0.3\nchunk c\n  always x = sin(3.14159 * x)\noutput high flag = x > 0.5"
    x, steps = 0.3, []
    for _ in range(500):
        x = math.nextafter(math.sin(3.14159 * x), 2)
        steps.append((int(x > 0.5), x))
    by_hand(path, ["output high 0", "memory x 0.3"], 0.3, steps)
    assert replay(text) == "Every decision is the same, in 500 steps.\n"
    replay(text.replace("3.14159", "3.141591"), 1)


def test_rounding_may_tip_a_threshold_but_an_exact_comparison_may_not(path, replay):
    text = "input x\nmemory n = 0\nchunk c\n  if TEST then n += 1\noutput y = n"
    by_hand(path, ["input x 0", "output y 0", "memory n 0"], 0, [(0, 0, 0), (1, 1, 1), (2, 2, 2)])
    assert "In 1 step, rounding" in replay(text.replace("TEST", "exp(x) >= 1"))
    assert "differ in 3 of 3" in replay(text.replace("TEST", "x >= 0"), 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_marks_and_a_half_written_line(encoding, path, replay):
    record(path, COWARD, healths(90, 25, 24)).record(None)
    text = path.read_text()
    path.write_text(text.rstrip(), encoding, newline="\r\n")
    assert replay(COWARD) == "Every decision is the same, in 3 steps.\n"
    path.write_text(text[:-4], encoding)
    assert "in 2 steps.\nThe last line is half written" in replay(COWARD)


def test_a_growing_file_reads_as_the_whole_one_does(path):
    crowd = gumption.loads(COWARD).crowd(2, params={"nerve": [10, 60]})
    crowd.record(path)
    for step in range(6):
        crowd.set_params({"nerve": 99 * (step // 3)}, ids=[1])
        crowd.step({"health": 30}, 1)
    crowd.record(None)
    data, (whole,) = path.read_bytes(), Reader(path).read()
    reader, pieces = Reader(path), []
    for end in range(len(data) + 1):
        path.write_bytes(data[:end])
        pieces += reader.read()
    assert whole.before[1::2].tolist() == [[0, 0], [0, 0], [0, 0], [0, 99], [1, 99], [2, 99]]
    for name in whole._fields[1:]:
        found = np.concatenate([getattr(piece, name) for piece in pieces])
        np.testing.assert_array_equal(found, getattr(whole, name))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gumption-recording", "hello", "play.rec: this is not a recording"),
        ("recording 1", "recording 2", "play.rec:1: the recording is in version '2'"),
        ("coward\ninput health", "bat\ninput sonar", "of another brain: 'bat', and not 'coward'"),
        ("input health", "input hp", "does not have the input 'health'"),
        ("0.5 25", "0.5 2x5", "play.rec:9: the recording is damaged: this line should have 7"),
        ("0.5 25 1", "0.5 25", "play.rec:9: the recording is damaged: this line should have 7"),
        ("25 1 1 1 1 ;", "25 1 1", "play.rec:9: the recording is damaged: this line is cut short"),
        ("25 1 1", "25 1 2", "play.rec:9: the recording is damaged: 'move' holds a number"),
        ("set 0 0 ;\n", "", "play.rec:7: the recording is damaged: no 'set' line"),
        ("set 0", "Hello!\nset 0", "play.rec:7: this is not a line of a recording: 'Hello!'"),
        ("fight flee", "fight fl\0e", "play.rec:4: the recording is damaged: a name on this line"),
        ("output scars", "output marks", "has the output marks, which this brain does not"),
    ],
)
def test_a_bad_recording_is_named_with_its_place(old, new, message, path, replay):
    record(path, COWARD, healths(90, 25, 24)).record(None)
    path.write_text(path.read_text().replace(old, new))
    assert message in replay(COWARD, 1)


def test_a_recording_with_no_steps_is_no_pass(path, replay):
    record(path, COWARD, [])
    assert "has no steps" in replay(COWARD, 1)


def test_recording_never_replaces_the_brain(tmp_path):
    (path := tmp_path / "coward.brain").write_text(COWARD)
    with pytest.raises(gumption.BrainError, match="would replace the brain"):
        gumption.load(path).agent().record(path)
    assert path.read_text() == COWARD


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_ends_the_recording_and_not_the_game():
    agent = gumption.loads(COWARD).agent()
    with pytest.warns(gumption.BrainWarning, match="has stopped: No space left"):
        agent.record("/dev/full")
    assert agent.step({"health": 1}, 1).move == "flee"
