"""What the page is sent."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import gumption
from gumption.analysis import check
from gumption.plot.scene import Scene
from gumption.plot.surface import ResponseSampler
from gumption.runtime.explain.explainer import gaps_of
from gumption.studio import commands, feed
from gumption.studio.feed import Feed
from gumption.studio.live import timeline
from gumption.studio.live.game import Game
from gumption.studio.live.replay import Moment
from gumption.studio.live.sweep import sweep
from gumption.studio.session import GameSession, Session

NO_CHECKER = SimpleNamespace(findings=lambda version: [], tests=lambda version: [])


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(feed, "_SETTLING", -1)


def sent(session):
    return json.loads(json.dumps(Feed(session, NO_CHECKER).update(), allow_nan=False))


def readings(update):
    return {node["label"]: node["value"] for node in update["decision"]["readings"]}


def test_nothing_is_sent_twice(walker):
    agent = gumption.load(walker).agent()
    page = Feed(GameSession(Game(agent, history=10)), NO_CHECKER)
    agent.step({"pace": 1}, 0)
    page.update()
    assert page.update() == {}
    for pace in (900, 2):
        agent.step({"pace": pace}, 0)
    update = page.update()
    assert "brain" not in update
    assert readings(update)["pace"] == 2
    assert update["timeline"]["values"][1] == [1, 0]


def test_the_sandbox_steps_as_an_agent_does():
    brain = gumption.load(gumption.example("soldier"))
    session, agent = Session.of_brain(brain, history=100), brain.agent()
    inputs = {"enemy": 1, "heard_shot": 0, "bearing": 0, "distance": 20, "ammo": 8}
    commands.move(session, inputs)
    commands.advance(session, dt=0.15, count=9)
    expected = [tuple(agent.step(inputs, dt)) for dt in [0] + [0.15] * 9]
    steps = session.view.timeline.steps()
    assert [tuple(step.explanation.outputs.values()) for step in steps] == expected


def test_stepping_on_from_an_earlier_step_forgets_the_later_ones(walker):
    session = Session.of_brain(gumption.load(walker), history=100)
    commands.move(session, {"pace": 10})
    commands.advance(session, dt=1, count=5)
    commands.scrub(session, 2)
    commands.move(session, {"pace": 100})
    commands.advance(session, dt=1, count=1)
    walked = [step.explanation.values["walked"].value for step in session.view.timeline.steps()]
    assert walked == [0, 10, 110, 210]


def test_a_sensor_that_was_not_read_is_shown_as_unknown():
    text = "input a flag\ninput b 0..1\noutput c default 0\nchunk x when a\n  if b > 0 then c = 1\n"
    agent = gumption.loads(text).agent()
    session = GameSession(Game(agent, history=10))
    agent.step({"a": False, "b": lambda: 1})
    assert readings(sent(session))["b"] is None


def test_nothing_is_made_up_for_a_step_that_was_not_taken_or_an_input_that_was_not_given():
    crowd = gumption.loads("input a 0..1\ninput b 0..1\noutput c = a\noutput d = b > 0.5\n").crowd(
        1
    )
    session = GameSession(Game(crowd, history=10))
    update = sent(session)
    assert (update["decision"]["outputs"], update["surface"]) == ({"c": None, "d": None}, None)
    crowd.step({"a": 1}, outputs=["c"])
    update = sent(session)
    assert update["decision"]["outputs"] == {"c": 1, "d": None}
    assert update["timeline"]["values"] == [[1], [None]]
    moment = session.view.moment(session.view.step)
    assert np.isnan(sweep(crowd.brain, moment, {"a": np.zeros(2)}, "d").values).all()


def test_a_past_step_keeps_its_brain_and_choices_keep_their_names():
    text = (
        "input a one of {0}\n{1}output b one of {0}\nchunk\n  if a is x then b = x\n  else b = y\n"
    )
    agent = gumption.loads(old := text.format("x, y", "")).agent()
    session = GameSession(Game(agent, history=10))
    agent.step({"a": "x"})
    agent.reload(gumption.loads(text.format("y, x", "input new\n")))
    agent.step({"a": "y", "new": 1})
    session.poll()
    tracks = sent(session)["timeline"]
    assert [tracks["tracks"][0]["options"][int(k)] for k in tracks["values"][0]] == ["x", "y"]

    commands.scrub(session, 0)
    update = sent(session)
    assert (update["brain"]["text"], update["brain"]["is_past"]) == (old, True)
    commands.retake(session, True)
    inputs = readings(sent(session))
    assert (inputs["a"], inputs["new"]) == ("x", None)


def test_the_sandbox_plays_by_one_clock_however_many_pages_are_open(walker, monkeypatch):
    session, clock = Session.of_brain(gumption.load(walker), history=100), [0.0]
    monkeypatch.setattr(timeline, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    pages = [Feed(session, NO_CHECKER) for _ in range(2)]
    commands.set_dt(session, 0.125)
    commands.play(session, True)
    for _ in range(4):
        clock[0] += 0.25
        for page in pages:
            page.update()
    commands.scrub(session, 2)
    clock[0] += 0.25
    pages[1].update()
    assert (session.view.step.number, session.view.source.latest.number) == (2, 8)


@pytest.mark.parametrize(
    ("first", "second", "track"),
    [(" as calm", " as busy", ["calm", "busy"]), ("", "", ["wait 1", "do y = 1 for 1"])],
)
def test_a_tree_has_a_track_though_no_output_shows_it(first, second, track):
    text = f"output y default 0\ntree duty\n  wait 1{first}\n  do y = 1 for 1{second}\n"
    session = Session.of_brain(gumption.loads(text), history=10)
    commands.advance(session, dt=1, count=1)
    tracks = sent(session)["timeline"]
    assert [lane["name"] for lane in tracks["tracks"]] == ["duty", "y"]
    assert [tracks["tracks"][0]["options"][int(k)] for k in tracks["values"][0]] == track


def test_the_surface_finds_the_gaps_of_a_table(ship):
    gaps = np.array([0.0, 10, 59, 60, 80])
    no_fuel = Moment.first().with_inputs({"fuel": 0})
    response = sweep(gumption.load(ship), no_fuel, {"gap": gaps}, "burn")
    assert response.gaps.tolist() == [True, False, False, True, True]  # outside `near`
    assert response.values.tolist() == [-1, 0, 0, -1, -1]


@pytest.mark.parametrize(
    ("output", "is_gap"),
    [("output y", True), ("output y default 0", False), ("output y persists", False)],
)
def test_check_plot_and_the_studio_agree_on_what_a_gap_is(output, is_gap):
    brain = gumption.loads(f"input x 0..10\n{output}\nchunk\n  if x > 5 then y = 1")
    assert [finding.kind for finding in check(brain)] == ["gap"] * is_gap
    plotted = ResponseSampler(Scene(brain.model, {}), 1, 0.1).response("y", ["x"])
    (xs,) = plotted.positions
    swept = sweep(brain, Moment.first(), {"x": xs}, "y")
    assert plotted.gaps.tolist() == swept.gaps.tolist() == ((xs <= 5) & is_gap).tolist()
    assert [gaps_of(brain.explain(x)) for x in (5, 6)] == [["y"] * is_gap, []]


def test_the_surface_starts_from_the_characters_own_memory_and_params(walker):
    walker.write_text(walker.read_text() + "output after = walked\n")
    agent = gumption.load(walker).agent(params={"stride": 2})
    for _ in range(2):
        agent.step({"pace": 10}, dt=0.5)
    why = agent.explain()
    response = sweep(agent.brain, Moment.of([why]), {"pace": np.arange(3.0)}, "after")
    assert response.values.tolist() == [10, 11, 12]


def test_a_term_that_moves_is_drawn_where_it_stands():
    brain = gumption.loads("input a 0..10\ninput b 0..10\n  up ramp a 10\noutput c = b is up\n")
    session = Session.of_brain(brain, history=1)
    commands.move(session, {"a": 5})
    assert sent(session)["decision"]["curves"] == {"b": [[[0, 0], [0.5, 0], [1, 1]]]}


@pytest.mark.parametrize(
    "text",
    [
        "output a = 1\n",
        "input a -1e308..1e308\n  t ramp 0 1\noutput b = a\n",
        "input a\n",
        "input a 5..5\n  t singleton 5\noutput b = 1 / (a - 5)\n",
    ],
)
def test_the_barest_brains_can_be_shown(text):
    update = sent(Session.of_brain(gumption.loads(text), history=1))
    assert update["brain"]["text"] == text


def test_a_point_is_shown_as_its_coordinates():
    brain = gumption.loads("input me point 0..9\nparam k = (1, 2)\noutput goal = me + k")
    session = Session.of_brain(brain, history=10)
    commands.move(session, {"me.x": 3, "me.y": 4})
    commands.advance(session, dt=0.1, count=1)
    update = sent(session)
    assert update["decision"]["outputs"] == {"goal.x": 4, "goal.y": 6}
    assert [track[-1] for track in update["timeline"]["values"]] == [4, 6]
