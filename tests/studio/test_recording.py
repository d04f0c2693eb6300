"""The studio on a recording, which a game may still be writing."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import gumption
from gumption.export import source_code
from gumption.studio import commands
from gumption.studio.feed import Feed
from gumption.studio.live.recording import Recording
from gumption.studio.session import RecordingSession
from gumption.studio.views.findings import Checker
from tests.required import program
from tests.studio.helpers import WALKER
from tests.studio.test_page import button, output, slider, type_in

# Takes a step of a second at each pace that it is given.
GAME = """
import fs from "node:fs";
import readline from "node:readline";
import { WalkerBrain } from "./walker.mjs";
const walker = new WalkerBrain(), file = fs.openSync("walker.rec", "w");
walker.record((line) => fs.writeSync(file, line + "\\n"));
console.log("ready");
for await (const pace of readline.createInterface({ input: process.stdin })) {
  walker.inputs.pace = Number(pace);
  walker.step(1);
}
"""


def test_the_page_watches_a_running_node_game(walker, page, tmp_path):
    (tmp_path / "walker.mjs").write_text(source_code(gumption.load(walker), "js"), "utf-8")
    (tmp_path / "game.mjs").write_text(GAME)
    arguments = ["-m", "gumption", "studio", walker, "--recording", "walker.rec", "--no-browser"]
    with ExitStack() as stack:

        def start(*command):
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, text=True, **pipes)
            )
            stack.callback(process.terminate)
            return process, process.stdout.readline().strip()

        game, _ = start(program("node"), "game.mjs")
        page.goto(start(sys.executable, *arguments)[1])
        stack.callback(page.goto, "about:blank")
        expect(page.get_by_role("alert")).to_contain_text("no step of this agent yet")
        print("10\n600", file=game.stdin, flush=True)
        expect(output(page, "gait")).to_have_text("run")
        print("20", file=game.stdin, flush=True)
        expect(output(page, "gait")).to_have_text("walk")
        expect(output(page, "distance")).to_have_text("610")

        button(page, "Pause").click()
        type_in(page, "Go to step", 2)
        expect(output(page, "distance")).to_have_text("10")
        expect(output(page, "gait")).to_have_text("run")
        slider(page, "pace").fill("100")
        expect(page.get_by_text("was run")).to_be_visible()
        print("1", file=game.stdin, flush=True)
        button(page, "Go live").click()
        expect(output(page, "distance")).to_have_text("630")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "walker.rec"


@pytest.fixture
def open_on(walker, path):
    sessions = []

    def open_on(id=None, length=100):
        sessions.append(RecordingSession(gumption.load(walker), Recording(path, id, length)))
        return sessions[-1], Feed(sessions[-1], Checker())

    yield open_on
    for session in sessions:
        session.recording.close()


def walk(agent, paces):
    for pace in paces:
        agent.step({"pace": pace}, 1)


def walking(path, paces, text=WALKER):
    agent = gumption.loads("brain walker\n" + text).agent()
    agent.record(path)
    walk(agent, paces)
    return agent


def test_a_long_recording_is_thinned_in_its_tracks_and_every_step_is_there(path, open_on):
    agent = walking(path, [1] * 25)
    session, feed = open_on(length=10)
    tracks = feed.update()["tracks"]
    assert (tracks["stride"], tracks["end"], tracks["values"][0]) == (4, 29, [*range(0, 25, 4)])
    agent.reset()
    walk(agent, [1] * 8)
    session.poll()
    tracks = feed.update()["tracks"]
    assert (tracks["isWhole"], tracks["values"][0]) == (False, [3, 7])
    assert tracks["seams"] == [(29, "loaded or reset")]
    commands.scrub(session, 18)
    frame = feed.update()["frame"]
    assert (frame["step"], frame["seconds"], frame["outputs"]["distance"]) == (18, 18, 17)


def test_a_step_that_the_game_decided_otherwise_says_so(path, open_on):
    walking(path, [400, 1], WALKER.replace("500", "300"))
    session, feed = open_on()
    assert feed.update()["frame"]["decidedOtherwise"] == []
    commands.scrub(session, 1)
    frame = feed.update()["frame"]
    assert frame["decidedOtherwise"] == ["gait"]
    assert (frame["outputs"]["gait"], frame["recorded"]["gait"]) == ("walk", "run")


def test_an_edit_that_the_game_reloads_is_noticed_by_its_decisions(walker, path, open_on):
    agent = gumption.load(walker).agent()
    agent.record(path)
    walk(agent, [400])
    session, feed = open_on()
    walker.write_text(WALKER.replace("500", "300.0"))
    for is_reloaded in (False, True):
        if is_reloaded:
            agent.reload()
        walk(agent, [400])
        session.poll()
        update = feed.update()
        assert update["frame"]["isRetaken"] != is_reloaded
        assert update["frame"]["decidedOtherwise"] == []
    assert update["tracks"]["seams"] == [(3, "new brain")]
    assert update["tracks"]["values"][1] == [1]  # run


def test_damage_keeps_what_was_read_and_a_game_that_starts_again_is_followed(path, open_on):
    walking(path, [1, 2, 3]).record(None)
    session, feed = open_on()
    path.write_text(path.read_text() + "step 0 oops ;\n", newline="")
    session.poll()
    update = feed.update()
    assert update["frame"]["step"] == 3
    assert "damaged" in update["status"]["recording"]["problem"]
    walking(path, [5] * 9)
    session.poll()
    update = feed.update()
    assert (update["frame"]["step"], update["frame"]["outputs"]["distance"]) == (9, 40)
    assert update["status"]["recording"]["problem"] is None


def test_one_member_of_a_crowd(walker, path, open_on):
    crowd = gumption.load(walker).crowd(3, params={"stride": [1, 2, 3]})
    crowd.record(path)
    for _ in range(3):
        crowd.step({"pace": 10}, 1)
    assert [open_on(id)[1].update()["frame"]["outputs"]["distance"] for id in (None, 2)] == [20, 60]
