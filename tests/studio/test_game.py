import socket
import threading

import numpy as np
import pytest

import gumption
from gumption import BrainError
from gumption.native import jit
from gumption.studio import attach
from gumption.studio.live.game import Game
from gumption.studio.session import GameSession
from gumption.studio.status import describe_status
from tests.studio.helpers import SHIP, WALKER, Client

STRIDE = ("param", "stride")


def paces(game):
    return [step.explanation.inputs["pace"].value for step in game.watched.timeline.steps()]


def game_status(session):
    session.poll()
    return describe_status(session)["game"]


def test_only_the_watched_agent_is_traced_and_only_its_latest_steps(walker):
    brain = gumption.load(walker)
    agents = {"red": brain.agent(), "blue": brain.agent()}
    game = Game(agents, history=3)
    game.watch("blue")
    for pace in range(10):
        agents["red"].step({"pace": 100}, 0)
        agents["blue"].step({"pace": pace}, 0)
    assert paces(game) == [7, 8, 9]
    assert not agents["red"]._state.observers
    game.detach()
    agents["blue"].step({"pace": 10}, 0)
    assert paces(game) == [7, 8, 9]


def test_a_paused_timeline_keeps_its_moment_while_the_game_runs_on(walker):
    agents = {"red": (agent := gumption.load(walker).agent())}
    session = GameSession(Game(agents, history=3))
    agent.step({"pace": 42}, 0)
    session.view.scrub(0)
    for _ in range(5):
        agent.step({"pace": 1}, 0)
    agents["red"] = agent.brain.agent()
    session.poll()
    agents["red"].step({"pace": 7}, 0)
    assert session.view.step.explanation.inputs["pace"].value == 42
    session.view.scrub(None)
    assert session.view.step.explanation.inputs["pace"].value == 7


def test_a_name_is_followed_to_its_next_agent(walker):
    agents = {"red": gumption.load(walker).agent()}
    game = Game(agents, history=3)
    agents["red"] = agents["red"].brain.agent()
    game.poll()
    agents["red"].step({"pace": 5}, 0)
    assert paces(game) == [5]


def test_a_push_reaches_all_who_run_the_file_and_keeps_memory_and_own_params(walker, ship):
    agents = [
        gumption.load(walker).agent(),
        gumption.load(walker).agent(),
        gumption.load(walker).agent(params={"stride": 2}),
    ]
    stranger = gumption.load(ship).agent()
    other_brain, session = stranger.brain, GameSession(Game([*agents, stranger], history=3))
    session.document.edit({STRIDE: 5.0})
    session.push()
    for _ in range(2):
        stranger.step({"gap": 1, "fuel": 1})
        for agent in agents:
            agent.step({"pace": 10}, dt=1)
    assert [agent.memory["walked"] for agent in agents] == [10 + 50, 10 + 50, 20 + 20]
    assert stranger.brain is other_brain
    assert not agents[1]._state.observers
    agents[0].reload()
    assert agents[0].params == {"stride": 1}


def test_a_push_reaches_a_crowd_whose_watched_member_has_gone(walker):
    crowd = gumption.load(walker).crowd(3)
    session = GameSession(Game(crowd, history=3))
    crowd.remove([0])
    session.document.edit({STRIDE: 5.0})
    session.push()
    crowd.step({"pace": 1}, 0)
    assert crowd.brain.params["stride"] == 5
    assert not session.game.is_watched_present
    assert paces(session.game) == []
    session.game.watch(id=2)
    crowd.step({"pace": [1, 2]}, 0)
    assert paces(session.game) == [2]


def test_the_games_thread_compiles_nothing_for_a_push(walker, monkeypatch):
    walker.write_text(WALKER + "param spare = 1 in 0..2\n")
    crowd = gumption.load(walker).crowd(3, params={"spare": 2})
    agent = crowd.brain.agent()
    agent.on_enter("gait", "run", lambda: None)

    def play():
        crowd.step({"pace": np.ones(3, np.float32)}, 0, outputs=["gait"])
        agent.step({"pace": lambda: 1}, 0)

    play()
    with attach([crowd, agent], open_browser=False) as studio:
        compilers, compile = [], jit.object_code

        def spy(*arguments, **options):
            compilers.append(threading.current_thread().name)
            return compile(*arguments, **options)

        monkeypatch.setattr(jit, "object_code", spy)
        client = Client(studio.url)
        client.do("edit", changes=[[STRIDE, 5]])
        client.do("push")
        play()
        play()
    assert crowd.brain.params["stride"] == agent.params["stride"] == 5
    assert set(compilers) == {"studio"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WALKER + "input wind\n", "may not give the input 'wind'"),
        (WALKER.replace("output distance", "let distance"), "expects the outputs"),
        (WALKER.replace("walk, run", "run, walk"), "expects 'gait'"),
        (WALKER + "output more = 1\n", "expects the outputs"),
        (
            WALKER.replace("distance = walked", "distance = (walked, 0)"),
            "'distance' to be a number",
        ),
        (WALKER.replace("distance = walked", "distance flag"), "'distance' to be a number"),
        (
            WALKER.replace("pace 0..1000", "pace point default (0, 0)")
            .replace("pace *", "pace.x *")
            .replace("pace >", "pace.x >"),
            "'pace' to be a number",
        ),
        (WALKER.replace("in 0..10", "in 0..5"), "sets the param 'stride'"),
        (WALKER.replace("chunk legs", "chunk feet"), "follows 'legs'"),
    ],
)
def test_a_brain_that_would_break_the_game_is_not_pushed(walker, text, cause):
    agent = gumption.load(walker).agent(params={"stride": 1})
    agent.on_enter("legs", 1, print)
    brain, session = agent.brain, GameSession(Game(agent, history=3))
    walker.write_text(text)
    session.poll()
    with pytest.raises(BrainError, match=cause):
        session.push()
    agent.step({"pace": 1}, 0)
    assert agent.brain is brain


def test_an_input_that_the_game_leaves_out_under_outputs_is_not_read(walker):
    walker.write_text(text := WALKER + "input wind\noutput chill = wind\n")
    crowd = gumption.load(walker).crowd(2)
    crowd.step({"pace": 1}, 0, outputs=["gait"])
    session = GameSession(Game(crowd, history=3))
    walker.write_text(text.replace("pace > 500", "pace > wind"))
    session.poll()
    with pytest.raises(BrainError, match="'wind' when it asks only for gait"):
        session.push()


@pytest.mark.parametrize("make", [lambda brain: brain.agent(), lambda brain: brain.crowd(2)])
@pytest.mark.parametrize("spare", [{"wind": "north"}, {"wind": np.nan}, {"winds": 1}])
def test_a_push_is_refused_by_a_step_that_it_would_break(walker, make, spare):
    character = make(brain := gumption.load(walker))
    session = GameSession(Game(character, history=3))
    walker.write_text(WALKER + "input wind default 0\n")
    session.poll()
    session.push()
    for _ in range(2):
        character.step({"pace": 1, **spare}, 0)
    status = game_status(session)
    assert character.brain is brain
    assert "wind" in status["refusal"]
    assert not status["has_this_edit"] and not status["is_pushing"]


def test_a_pushed_param_reaches_all_of_a_crowd_but_those_with_their_own(walker):
    walker.write_text(WALKER + "output speed = stride\n")
    crowd = gumption.load(walker).crowd(5)
    crowd.set_params({"stride": [2, 1]}, ids=[1, 3])
    crowd.remove([2])
    crowd.add(9)
    session = GameSession(Game(crowd, history=3))
    crowd.step({"pace": 1}, 0)
    for stride in (5.0, 6.0):
        session.document.edit({STRIDE: stride})
        what_if = session.view.moment(session.view.step).explain(session.document.current.brain)
        assert what_if.outputs["speed"] == stride
        session.push()
        assert game_status(session)["is_pushing"]
        crowd.step({"pace": 1}, 0, ids=[4])  # without the watched one
        assert crowd.params["stride"].tolist() == [stride, 2, 1] + [stride] * 10
        assert game_status(session)["has_this_edit"]


def test_in_the_game_means_everyone_who_runs_the_file_by_any_path(walker):
    (walker.parent / "levels").mkdir()
    agents = [gumption.load(p).agent() for p in (walker, walker.parent / "levels/../walker.brain")]
    agents[1].watch((seen := []).append)
    session = GameSession(Game(agents, history=3))
    session.document.edit({STRIDE: 5.0})
    session.push()
    for agent, lacking in zip(list(agents), (1, 0), strict=True):
        agent.step({"pace": 1}, 0)
        status = game_status(session)
        assert (status["lacking"], status["has_this_edit"]) == (lacking, not lacking)
    assert (agents[1].params, len(seen)) == ({"stride": 5}, 1)

    agents.clear()
    assert not game_status(session)["has_this_edit"]
    with pytest.raises(BrainError, match="no character"):
        session.push()


def test_a_character_in_a_list_is_watched_wherever_it_moves(walker):
    _, b, c = agents = [gumption.load(walker).agent() for _ in range(3)]
    with attach(agents, open_browser=False) as studio:
        studio.watch(1)
        agents.pop(0)
        studio._game.poll()
        b.step({"pace": 2}, 0)
        c.step({"pace": 3}, 0)
        assert (studio._game.watched.name, paces(studio._game)) == ("1", [2])
        agents.remove(b)
        studio._game.poll()
        assert not studio._game.is_watched_present
        studio.watch(0)  # the game's own index
        assert studio._game.watched[:2] == ("2", c)


def test_timelines_and_edits_outlast_a_look_elsewhere_and_a_respawn():
    agents = {name: gumption.loads(text).agent() for name, text in (("a", WALKER), ("b", SHIP))}
    session = GameSession(game := Game(agents, history=9))
    session.document.edit({STRIDE: 5.0})
    agents["a"].step({"pace": 1}, 0)
    for name in "ba":
        game.watch(name)
        session.poll()
    agents["a"].step({"pace": 2}, 0)
    agents["a"] = gumption.loads(WALKER).agent()
    session.poll()
    agents["a"].step({"pace": 3}, 0)
    assert paces(game) == [1, 2, 3]
    marks = [step.mark for step in session.view.timeline.steps()]
    assert marks == [None, "watched again", "new character"]
    assert session.document.current.brain.params == {"stride": 5}


def test_each_file_keeps_its_unsaved_edits_as_the_watch_moves(walker, ship):
    agents = {path.stem: gumption.load(path).agent() for path in (walker, ship)}
    session = GameSession(Game(agents, history=3))
    session.document.edit({STRIDE: 5.0})
    for name, params in (("ship", {"boost": 2}), ("walker", {"stride": 5})):
        session.game.watch(name)
        session.poll()
        assert session.document.current.brain.params == params


def test_the_game_plays_on_while_the_page_and_the_server_are_stuck(walker, monkeypatch):
    crowd, is_stuck, release = gumption.load(walker).crowd(10), threading.Event(), threading.Event()
    with attach(crowd, open_browser=False) as studio:
        client = Client(studio.url)
        with socket.create_connection(("127.0.0.1", client.port)) as page:
            host = f"Host: 127.0.0.1:{client.port}"
            page.sendall(f"GET /{client.token}/updates HTTP/1.1\r\n{host}\r\n\r\n".encode())
            monkeypatch.setattr(Game, "poll", lambda _: (is_stuck.set(), release.wait(60)))
            assert is_stuck.wait(60)
            for _ in range(500):
                crowd.step({"pace": 1}, dt=1)
            release.set()
    assert (crowd.memory["walked"] == 500).all()


def test_mistakes_in_attaching_are_named(walker):
    brain = gumption.load(walker)
    for wrong in (brain, "", "walker.brain", [brain]):
        with pytest.raises(TypeError, match="an agent, a crowd"):
            attach(wrong)
    with pytest.raises(BrainError, match="history"):
        attach(brain.agent(), history=0)
    with attach({"guards": brain.crowd(2)}, open_browser=False) as studio:
        with pytest.raises(BrainError, match="Did you mean 'guards'"):
            studio.watch("gards")
        with pytest.raises(BrainError, match="no agent with the id 2"):
            studio.watch(id=2)
