"""Brain files of every released version open and mean what they did.

Weights and checkpoints are kept in `tests/evolve/saved`, and snapshots in `tests/engine`.
"""

import json
import math
from pathlib import Path

import pytest

import gumption
from gumption.replay.replay import replay

SAVED = Path(__file__).parent / "saved"


def test_version_1_of_the_language():
    agent = gumption.load(SAVED / "language-1.brain").agent()
    first = agent.step({"gap": 10, "heard": True}, dt=0.5)

    near, far, alert = 0.75, 0.25, 1 - math.exp(-2 * 0.5)
    fast, slow = (degree * (2 - degree) for degree in (near, far))  # shares of a clipped triangle
    assert first._asdict() == {
        "speed": pytest.approx((8 * fast + 2 * slow) / (fast + slow)),
        "grip": pytest.approx(near * 1 + far * 0.2),
        "tactic": "attack",
        "pace": pytest.approx(2 + 4 * alert),
        "plan": "fight",
        "fire": False,
        "aim": 4,
        "steer": pytest.approx(2 * (0.1 + (1 + 3 * 0.5) + 0.5)),
        "orders": "flee",
        "alarm": pytest.approx(0.5 * near**2),
        "facing": 110,
        "is_new": True,
        "listening": 0,
    }
    second = agent.step({"gap": 10, "heard": True}, dt=0.5)
    assert second.listening == 0.5
    assert (second.fire, second.aim, second.is_new, agent.memory["shots"]) == (True, 7, False, 1)


def test_version_1_of_the_xml_schema():
    agent = gumption.load(SAVED / "rules-1.xml").agent()
    rows = [
        {"enemy": True},
        {"enemy": False},
        {"enemy": False, "health": 9},
        *[{"enemy": True}] * 2,
    ]
    assert [tuple(agent.step(row)) for row in rows] == [
        (True, "stand", 10),
        (False, "chase", 10),
        (False, "flee", 10),
        (True, "stand", 20),
        (False, "stand", 20),
    ]


def test_a_tree_carries_on_from_a_saved_snapshot():
    """Its state is named after the text of its branches, so those names must never change."""
    saved = Path(__file__).with_name("saved")
    agent = gumption.load(saved / "trees-1.brain").agent()
    agent.restore(json.loads((saved / "trees-1.json").read_text(encoding="utf-8")))
    # It was saved 1 s into the second of three rounds, each of which takes 2 s.
    steps = [agent.step({"alarm": False}, 1) for _ in range(5)]
    assert [step.act for step in steps] == ["work", "work", "rest", "rest", "rest"]
    assert [step.greets for step in steps] == [False, False, True, False, False]


def test_a_crowds_snapshot_keeps_its_events_and_whose_params_are_their_own():
    text = "input health\nparam nerve = 40\noutput flees flag = health < nerve"
    crowd = gumption.loads(text).crowd(0)
    crowd.track("flees")
    crowd.restore(json.loads((SAVED / "crowd-1.json").read_text(encoding="utf-8")))
    assert crowd.params["nerve"].tolist() == [40, 30]
    crowd.step({"health": 0})
    assert crowd.entered("flees", True).tolist() == [False, True]


def test_version_1_of_a_save():
    agent = gumption.load(SAVED / "sentry.brain").agent()
    agent.restore((SAVED / "save-1.txt").read_text())
    assert agent.memory == {
        "nearest": math.inf,
        "ammo": 3,
        'a "quote", 100% = жук': 0.1,
        "task": "combat",
        "mood.calm": 0.05612771702514767,
        "mood.wary": 0.21204787957051202,
        "mood.afraid": 0.7318244034043407,
        "gun": "aiming",
        "plan": "charge",
    }
    assert agent.params["boldness"] == 7
    assert "choice (duty+position) do+5bb6f9a4eedb\n" in agent.save()


def test_version_1_of_a_recording():
    report = replay(gumption.load(SAVED / "sentry.brain"), SAVED / "recording-1.txt")
    assert (report.steps, report.differing, report.rounded) == (17, 0, 0)


def test_version_1_of_a_teams_snapshot_and_a_members_recording():
    brain = gumption.load(SAVED / "team-1.brain")
    crowd = brain.crowd(0)
    crowd.restore(json.loads((SAVED / "team-1.json").read_text()))
    crowd.add(teams="gone")
    assert crowd.teams.tolist() == ["a", "a", "b", "gone"]
    assert crowd.memory["naps"].tolist() == [2, 2, 1, 1]
    crowd.finish("tuck", [1])  # the first was answered before the snapshot
    found = crowd.step({"bed": {"id": [20, 10], "soft": [2, 1]}}, 1)
    assert found["asleep_in"].tolist() == [20, 10, -1, -1]
    assert found["warm"].tolist() == [0, 3 + 4, 0, 0]
    report = replay(brain, SAVED / "team-1.rec")
    assert (report.steps, report.differing) == (4, 0)


def test_a_recording_of_dice_in_nested_repeats():
    report = replay(gumption.load(SAVED / "dice-1.brain"), SAVED / "dice-1.rec")
    assert (report.steps, report.differing) == (20, 0)


def test_version_1_of_a_save_with_items_a_claim_and_an_action():
    agent = gumption.load(SAVED / "team-1.brain").agent()
    agent.restore((SAVED / "team-1.txt").read_text())
    assert [(friend["id"], friend["age"]) for friend in agent.memory["friend"]] == [(5, 1), (8, 1)]
    assert agent.started("tuck") == {"bed_id": 20}
    agent.finish("tuck")
    assert tuple(agent.step({"bed": [{"id": 20, "soft": 2}]}, 1)) == (20, 3 + 4)
    assert agent.memory["naps"] == 1
