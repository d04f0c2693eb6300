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
from gumption.studio.launch import Studio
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
def open_on(walker, path, monkeypatch):
    sessions = []
    monkeypatch.setattr("gumption.studio.feed._SETTLING", -1)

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
    tracks = feed.update()["timeline"]
    assert (tracks["stride"], tracks["end"], tracks["values"][0]) == (4, 29, [*range(0, 25, 4)])
    agent.reset()
    walk(agent, [1] * 8)
    session.poll()
    tracks = feed.update()["timeline"]
    assert (tracks["tracks"], tracks["values"][0]) == (None, [3, 7])
    assert tracks["marks"] == [(29, "loaded or reset")]
    commands.scrub(session, 18)
    frame = feed.update()["decision"]
    assert (frame["step"], frame["seconds"], frame["outputs"]["distance"]) == (18, 18, 17)


def test_a_step_that_the_game_decided_otherwise_says_so(path, open_on):
    walking(path, [400, 1], WALKER.replace("500", "300"))
    session, feed = open_on()
    timeline = feed.update()["timeline"]
    assert (timeline["values"][1], timeline["differences"]) == ([1, 0], [1])  # run, walk
    commands.scrub(session, 1)
    frame = feed.update()["decision"]
    assert frame["shows_game"]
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
        assert update["decision"]["is_retaken"] != is_reloaded
    assert update["timeline"]["marks"] == [(3, "new brain")]
    assert update["timeline"]["values"][1] == [1]  # run


def test_damage_keeps_what_was_read_and_a_game_that_starts_again_is_followed(path, open_on):
    walking(path, [1, 2, 3]).record(None)
    session, feed = open_on()
    path.write_text(path.read_text() + "step 0 oops ;\n", newline="")
    session.poll()
    update = feed.update()
    assert update["decision"]["step"] == 3
    assert "damaged" in update["status"]["recording"]["problem"]
    walking(path, [5] * 9)
    session.poll()
    update = feed.update()
    assert (update["decision"]["step"], update["decision"]["outputs"]["distance"]) == (9, 40)
    assert update["status"]["recording"]["problem"] is None


def test_one_member_of_a_crowd(walker, path, open_on):
    crowd = gumption.load(walker).crowd(3, params={"stride": [1, 2, 3]})
    crowd.record(path)
    for _ in range(3):
        crowd.step({"pace": 10}, 1)
    assert [open_on(id)[1].update()["decision"]["outputs"]["distance"] for id in (None, 2)] == [
        20,
        60,
    ]


TREE = """\
input health 0..100
output act one of none, hide, walk, rest default none
tree duty
  reactive selector
    while health < 30 as hiding
      do act = hide for 99
    sequence as patrolling
      do act = walk for 99
      do act = rest for 99
"""


@pytest.fixture
def watch(walker, path, page):
    """Opens the page on a recording of a brain with a tree."""
    walker.write_text(TREE)
    with ExitStack() as stack:

        def start():
            session = RecordingSession(gumption.load(walker), Recording(path, None, 100))
            page.goto(stack.enter_context(Studio(session, 0, False)).url)

        yield start
        page.goto("about:blank")


def patrol(path, healths, text=TREE):
    agent = gumption.loads("brain walker\n" + text).agent()
    agent.record(path)
    for health in healths:
        agent.step({"health": health}, 1)
    return agent


@pytest.mark.parametrize("is_opened_first", [False, True])
def test_an_edit_that_the_game_lacks_does_not_rewrite_history(
    walker, path, page, watch, is_opened_first
):
    agent = patrol(path, [90] * 3)
    if is_opened_first:
        watch()
    walker.write_text(TREE.replace("< 30", "< 20"))
    if not is_opened_first:
        watch()
    expect(page.get_by_role("region", name="Source")).to_contain_text("< 20")
    for _ in range(30):
        agent.step({"health": 25}, 1)
    expect(page.locator(".clock")).to_contain_text("step 33")
    expect(output(page, "act")).to_have_text("hide")
    expect(page.get_by_text("this edit: walk")).to_be_visible()
    expect(page.locator(".attempt.running").last).to_contain_text("do act = hide")
    expect(page.get_by_role("button", name="do act = walk")).to_contain_text("edit would run it")
    expect(page.locator(".tracks text")).to_have_text(["hiding", "hide"])
    expect(page.locator(".track-names")).to_contain_text("edit differs")
    expect(page.get_by_role("alert")).to_contain_text("The game ran another edit")


@pytest.mark.parametrize("is_opened_first", [False, True])
def test_a_tree_that_is_reloaded_in_place_with_no_new_header(
    walker, path, page, watch, is_opened_first
):
    first, second = TREE.split("    while")[0], TREE.split("    while")[1].split("    sequence")[0]
    edit = f"{first}    while health > 95 as resting\n      do act = rest for 99\n    while{second}"
    edit += "    sequence as patrolling\n      do act = walk for 99\n"
    patrol(path, [90] * 3).record(None)
    patrol(later := path.with_name("later.rec"), [25] * 3, edit).record(None)
    if is_opened_first:
        watch()
    walker.write_text(edit)
    if is_opened_first:
        expect(page.get_by_role("region", name="Source")).to_contain_text("resting")
    with path.open("a") as stream:  # the steps alone, as a game that swaps its code would write
        stream.writelines(n for n in later.read_text().splitlines(True) if n.startswith("step"))
    if not is_opened_first:
        watch()
    expect(page.locator(".clock")).to_contain_text("step 6")
    expect(page.locator(".attempt.running").last).to_contain_text("do act = hide")
    expect(page.locator(".tracks .mark title")).to_have_text(["new brain"])
    expect(page.locator(".aside:not(.interrupted *)")).to_have_count(0)


def test_it_waits_for_the_game_and_for_a_brain_that_can_read_it(walker, path, page, watch):
    walker.write_text(TREE + "input noise\n")
    watch()
    expect(page.get_by_role("alert")).to_contain_text("There is no walker.rec yet")
    patrol(path, [90, 25])
    expect(page.get_by_role("alert")).to_contain_text("does not have the input 'noise'")
    walker.write_text(TREE + "input noise default 0\n")
    expect(output(page, "act")).to_have_text("hide")
    expect(page.get_by_role("alert")).to_have_count(0)
