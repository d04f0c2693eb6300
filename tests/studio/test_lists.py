"""Lists, actions and teams, in explanations and on the page."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import gumption
from gumption.studio import attach, commands
from gumption.studio.live import timeline
from gumption.studio.live.game import Game
from gumption.studio.live.recording import Recording
from gumption.studio.session import GameSession, RecordingSession, Session
from tests.studio.test_feed import no_waiting, sent  # noqa: F401
from tests.studio.test_page import button, output, type_in

HUNTER = """\
input me point
each enemy up to 3 remembered for 2
  input position point
  input kind one of orc, elf default orc
  let gap = distance(me, enemy.position)
  memory sightings = 0
  chunk noticing
    if enemy.gap < 5 then enemy.sightings += 1
pick target from enemy where enemy.kind == orc by -enemy.gap margin 2
output aim = target.id
"""
WORKER = """\
input me point
each site shared
  input place point
counter jobs shared
slot foreman 1
action work(site_id)
output goal point persists
tree day
  claim spot from site by -distance(me, site.place)
    do goal = spot.place
    run work(spot.id)
    do jobs += 1
tree rank
  claim foreman by me.x
    wait 99
output busy = jobs
"""
SITES = {"id": [7, 123456789], "place": [(0, 0), (10, 0)]}


def enemies(*xs):
    return [{"id": k, "position": (x, 0)} for k, x in enumerate(xs)]


def test_an_explanation_gives_each_items_score_and_why_it_lost():
    agent = gumption.loads(HUNTER).agent()
    agent.step({"me": (0, 0), "enemy": enemies(4, 9)}, 1)
    elf = {"id": 2, "position": (1, 0), "kind": "elf"}
    agent.step({"me": (0, 0), "enemy": [*enemies(4, 3), elf]}, 1)
    why = agent.explain()
    assert [(item.label, item.degree, item.remark) for item in why.trace[1].children] == [
        ("enemy 0", -4, "scores -4"),
        ("enemy 1", -3, "scores -3, which leads by only 1"),
        ("enemy 2", -1, "scores -1"),
    ]
    assert "target = enemy 0: no rival leads by the margin" in str(why)
    assert "'enemy.kind == orc' is false: enemy.kind is elf" in str(why)
    agent.step({"me": (0, 0), "enemy": enemies(4)}, 0.5)
    lines = [line.strip() for line in str(agent.explain()).splitlines()]
    assert {"Each enemy: 3 items", "enemy.age = 0.5", "enemy.position = (3, 0)"} <= {*lines}
    assert "enemy 2" in agent.explain()._repr_svg_()


def working_crowd(brain, steps):
    crowd = brain.crowd(3, teams=["red", "red", "blue"])
    for _ in range(steps):
        work(crowd)
    return crowd


def work(crowd):
    crowd.step({"me": [(1, 0), (2, 0), (0, 0)], "site": SITES}, 1)


def test_an_explanation_says_who_holds_what_with_which_bid_and_who_wrote_last():
    crowd, seen = working_crowd(gumption.loads(WORKER), 1), []
    crowd.watch(seen.append, 1)
    work(crowd)
    text = str(seen[-1])
    assert "(bids -8 for site 123456789; site 7 scores -2, but is taken)" in text
    assert "agent 0 holds site 7, with a bid of -1" in text
    assert "foreman: 1 of 1 held\n    this agent holds a place, with a bid of 2" in text
    assert "jobs = 0, which nobody has written" in text
    crowd.finish("work", [0])
    work(crowd)
    assert "jobs = 1, last written by agent 0" in str(seen[-1])
    team = json.loads(json.dumps(seen[-1].to_dict()))["team"]
    assert (team["label"], team["size"], team["holders"]["foreman"]["ids"]) == ("red", 2, [1])


def test_items_are_added_changed_dragged_forgotten_and_removed(serve, ship, page):
    ship.write_text(HUNTER)
    page.goto(serve(ship))
    for _ in range(3):
        button(page, "Add enemy").click()
    expect(button(page, "Add enemy")).to_be_disabled()
    type_in(page, "enemy 0 position.x", 9)
    type_in(page, "enemy 2 position.y", 6)
    expect(output(page, "aim")).to_have_text("1")
    page.get_by_label("enemy 1 kind").select_option("elf")
    pick = page.get_by_role("region", name="pick target")
    expect(pick.locator(".attempt")).to_contain_text(["3 behind", "kind is elf", "scores -6"])
    button(page, "enemy 2 (0, 6)").press("Shift+ArrowUp")
    expect(page.get_by_label("enemy 2 position.y")).to_have_value("7")

    page.get_by_label("Length of a step").select_option("1 s")
    button(page, "Step").click()
    button(page, "Step").click()
    button(page, "Remove enemy 2").click()
    expect(page.locator(".items .absent")).to_contain_text("(0, 7)")
    expect(output(page, "aim")).to_have_text("2")
    button(page, "Step").click()
    expect(page.locator(".items .absent")).to_have_count(0)
    expect(output(page, "aim")).to_have_text("0")
    button(page, "enemy 1").click()
    expect(page.get_by_role("region", name="each enemy").locator(".fired")).to_be_visible()


def test_the_sandbox_claims_items_and_has_its_actions_answered(serve, ship, page):
    ship.write_text(WORKER)
    page.goto(serve(ship))
    button(page, "Add site").click()
    type_in(page, "site 0 place.x", 4)
    expect(button(page, "Finish work")).to_be_disabled()
    button(page, "Step").click()
    expect(output(page, "goal")).to_have_text("(4, 0)")
    expect(page.get_by_role("region", name="Actions")).to_contain_text("site_id 0")
    expect(page.get_by_role("region", name="team")).to_contain_text("this agent has site 0")
    button(page, "Finish work").click()
    expect(output(page, "busy")).to_have_text("1")


def test_a_click_goes_to_a_holder(page):
    crowd = working_crowd(gumption.loads(WORKER), 2)
    with attach(crowd, open_browser=False) as studio:
        work(crowd)
        page.goto(studio.url)
        team = page.get_by_role("region", name="team red")
        expect(team).to_contain_text("agent 1 has site 123456789")
        team.get_by_role("button", name="agent 1").first.click()
        expect(page.get_by_label("Id in the crowd")).to_have_value("1")
        expect(page.locator(".transport .tag")).to_have_text("no step yet")
        work(crowd)
        expect(output(page, "goal")).to_have_text("(10, 0)")
        page.goto("about:blank")


def test_a_past_step_of_the_second_team_is_taken_again_with_its_own_tables():
    crowd = working_crowd(gumption.loads(WORKER), 0)
    session = GameSession(Game(crowd, history=10))
    commands.watch(session, id=2)
    session.poll()
    for _ in range(2):
        work(crowd)
    commands.set_item(session, "site", 7, {"site.place.y": 3})
    decision = sent(session)["decision"]
    assert (decision["outputs"]["goal.y"], decision["recorded"]["goal.y"]) == (3, 0)
    assert [item["fields"]["site.taken"] for item in decision["lists"][0]["items"]] == [1, 0]


def test_a_recording_shows_its_items_and_tables(tmp_path):
    brain, path = gumption.loads(WORKER), tmp_path / "worker.rec"
    crowd = working_crowd(brain, 0)
    crowd.record(path, [1])
    for _ in range(3):
        work(crowd)
    session = RecordingSession(brain, Recording(path, None, 100))
    update = sent(session)
    assert update["decision"]["outputs"]["goal.x"] == 10
    assert [item["id"] for item in update["decision"]["lists"][0]["items"]] == SITES["id"]
    assert (update["timeline"]["differences"], update["timeline"]["marks"]) == ([], [])
    session.recording.close()


def test_a_shared_list_that_keeps_changing_shortens_the_timeline(monkeypatch):
    monkeypatch.setattr(timeline, "_MOST_BYTES", 10 * 8_000)
    agent = gumption.loads("each site shared\n  input x\noutput y = max(site.x for site)").agent()
    game = Game(agent, history=100)
    for step in range(50):
        agent.step({"site": {"x": np.full(1000, step)}})
    kept = game.watched.timeline.steps()
    assert 4 <= len(kept) <= 10
    assert kept[-1].explanation.outputs == {"y": 49}


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        (commands.add_item, ["enemies"], "no list called"),
        (commands.set_item, ["enemy", -1, {}], "an id"),
        (commands.set_item, ["enemy", 0, {"enemy.gap": 1}], "no input called"),
        (commands.set_item, ["enemy", 0, {"enemy.kind": "imp"}], "imp"),
        (commands.finish, ["work", True], "not running"),
    ],
)
def test_bad_commands_change_nothing(command, arguments, cause):
    session = Session.of_brain(gumption.loads(HUNTER), history=10)
    with pytest.raises(gumption.BrainError, match=cause):
        command(session, *arguments)
    assert (session.view.moved, session.view.step) == ({}, None)


def test_an_only_item_is_explained_in_full():
    text = str(gumption.loads(HUNTER).explain(me=(0, 0), enemy=enemies(4)))
    assert "enemy.gap = 4" in text and "enemy 0 scores -4" in text
