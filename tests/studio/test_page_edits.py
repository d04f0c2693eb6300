"""Edits in a real browser, while the file changes or the game ends."""

import re

import pytest
from playwright.sync_api import expect

import gumption
from gumption.studio import attach
from tests.studio.helpers import SHIP, Client
from tests.studio.test_merge import POINTS, brain_with
from tests.studio.test_page import button, output, slider, type_in


def source(page):
    return page.get_by_role("region", name="Source")


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [("points 3 0, 6 1, 8 1, 9 0", None), ("points 1 0, 6 1, 9 0", "points 1 0, 7 1, 9 0")],
)
def test_a_half_typed_number_keeps_to_its_vertex(serve, ship, page, theirs, expected):
    ship.write_text(brain_with(POINTS))
    page.goto(serve(ship))
    page.locator(".chip").click()
    page.get_by_label("a t x value").nth(2).fill("7")
    ship.write_text(brain_with(theirs))
    expect(source(page)).to_contain_text(theirs)
    page.keyboard.press("Enter")
    if expected is None:
        expect(page.locator(".toast")).to_contain_text("6 → 7 was not made")
    expect(source(page)).to_contain_text(expected or theirs)


def test_a_ramp_is_not_turned_round_and_undoing_every_edit_ends_the_conflict(serve, ship, page):
    ship.write_text(brain_with("ramp 30 5"))
    page.goto(serve(ship))
    page.locator(".chip").click()
    type_in(page, "a t zero at value", 15)
    expect(source(page)).to_contain_text("ramp 15 5")
    ship.write_text(brain_with("ramp 30 20"))
    expect(page.get_by_role("alert")).to_contain_text("would turn it round")
    button(page, "Undo").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(source(page)).to_contain_text("ramp 30 20")


def test_an_older_draft_says_what_it_would_replace(serve, ship, page):
    for value in (5, 7):
        with attach(gumption.load(ship).agent(), open_browser=False) as studio:
            Client(studio.url).do("edit", changes=[[["param", "boost"], value]])
    page.goto(serve(ship))
    button(page, "Restore them").click()
    expect(page.get_by_role("alert")).to_contain_text("2 → 5 (it would replace your unsaved 7)")
    button(page, "Restore them").click()
    expect(page.locator(".toast")).to_have_text("Boost is now 5, in place of 7")


def test_another_format_that_changed_elsewhere_gives_the_same_choice(serve, tmp_path, page):
    brain = gumption.load(gumption.example("thrust"))
    brain.save(path := tmp_path / "thrust.fll")
    page.goto(serve(path))
    page.locator(".cell").first.click()
    page.get_by_role("dialog").get_by_role("button", name="no rule").click()
    expect(page.get_by_text("edited", exact=True)).to_be_visible()
    path.write_text(re.sub(r"default: \S+", "default: 3.25", path.read_text()))
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("was not saved")
    assert list(tmp_path.iterdir()) == [path]
    button(page, "Apply my edits to the new file").click()
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("Saved as")
    text = path.with_suffix(".brain").read_text()
    assert "3.25" in text and " - " in text.replace("-\n", "- ")


def test_a_comma_is_a_decimal_point_unless_it_may_mark_thousands(serve, ship, page):
    page.goto(serve(ship))
    box = page.get_by_label("boost value")
    expect(page.locator(".control .comment")).to_have_text("tuned by hand")
    for typed, refusal in (("2,5", None), ("1,000", "without the comma"), ("3x", "not a number")):
        box.select_text()
        page.keyboard.type(typed + "\n")
        box.blur()
        if refusal:
            expect(page.locator(".toast")).to_contain_text(refusal)
        expect(box).to_have_value("2.5")
        expect(output(page, "speed")).to_have_text("125")


def test_nothing_can_be_typed_once_the_game_has_ended(ship, page):
    with attach(gumption.load(ship).agent(), open_browser=False) as studio:
        page.goto(studio.url)
        page.get_by_label("boost value").fill("9")
    expect(page.get_by_label("boost value")).to_be_disabled()
    expect(page.get_by_label("boost value")).to_have_value("2")
    expect(slider(page, "boost")).to_be_disabled()
    assert ship.read_text() == SHIP


def test_a_search_brings_its_match_into_view(serve, ship, page):
    branches = "".join(f"    while x > {k}\n      do y = {k}\n      wait 1\n" for k in range(24))
    ship.write_text(f"input x\noutput y default 0\ntree t\n  selector\n{branches}")
    page.goto(serve(ship))
    page.get_by_label("Search").fill("y = 23")
    expect(page.locator(".attempt.found")).to_be_in_viewport()
    page.get_by_label("Search").fill("y = 2")
    for _ in range(5):
        page.keyboard.press("Enter")
    expect(page.locator(".attempt.found").last).to_be_in_viewport()


def test_each_of_several_points_at_one_place_can_be_dragged(serve, ship, page):
    ship.write_text("input a point\ninput b point\ninput c point\noutput all = a + b + c\n")
    page.goto(serve(ship))
    for name in "abc":
        dot = page.get_by_role("button", name=f"{name} (0, 0)")
        dot.drag_to(page.locator(".map"), target_position={"x": 30, "y": 30})
        expect(dot).to_have_count(0)


def test_an_interrupted_branch_stays_marked_for_a_second(serve, page):
    page.goto(serve(gumption.example("watchman")))
    page.get_by_label("Length of a step").select_option("0.1 s")
    button(page, "Step").click()
    page.get_by_role("switch", name="sees_enemy").click()
    tree = page.get_by_role("region", name="tree duty")
    stopped = tree.locator(".interrupted")
    expect(stopped).to_contain_text(["as patrolling", "do goal = waypoint"])
    expect(tree.get_by_role("button", name="running while")).to_contain_text("'sees_enemy' is true")
    for _ in range(3):
        button(page, "Step").click()
    expect(stopped.last).to_contain_text("interrupted 0.3 s ago")
    page.get_by_label("Length of a step").select_option("1 s")
    button(page, "Step").click()
    expect(stopped).to_have_count(0)


TESTED = """\
input health 0..100
param panic = 10 in 0..100
output move one of fight, flee
memory waited = 0
chunk legs all
  always waited += dt
  if health < panic then move = flee

test "he flees when hurt"
  set health = 90
  wait 0.5
  set health = 20
  expect move is flee

never move is flee and health > 25
"""


def test_tests_run_after_each_edit_and_a_failure_opens_on_the_timeline(
    serve, ship, page, no_findings
):
    no_findings.undo()
    ship.write_text(TESTED)
    page.goto(serve(ship))
    failed = page.get_by_role("region", name="Tests").locator(".failed")
    expect(failed).to_contain_text("he flees when hurt")
    failed.get_by_role("button", name="open").click()
    expect(page.locator(".clock")).to_contain_text("step 31 · 0.52 s")
    expect(page.locator(".reason")).to_contain_text("health is 20, panic is 10")

    type_in(page, "panic value", 50)
    expect(failed).to_contain_text("never move is flee and health > 25")
    failed.get_by_role("button", name="open").click()
    expect(page.get_by_role("alert")).to_contain_text("never move")
    assert 25 < float(page.get_by_label("health value").input_value()) < 50
    button(page, "Close the test").click()
    expect(page.get_by_label("health value")).to_have_value("50")


def test_a_reset_a_restore_and_a_reused_id_are_marked_on_the_timeline(walker, page):
    crowd = gumption.load(walker).crowd(1)
    without = crowd.snapshot()
    crowd.add(1)
    saved = crowd.snapshot()
    changes = [
        crowd.reset,
        lambda: crowd.restore(saved),
        lambda: (crowd.restore(without), crowd.add(1)),
    ]
    with attach(crowd, open_browser=False) as studio:
        studio.watch(id=1)
        crowd.step({"pace": 1}, 1)
        for change in changes:
            change()
            crowd.step({"pace": 1}, 1)
        page.goto(studio.url)
        expect(page.locator(".mark title")).to_have_text(["reset", "restored", "new character"])
        page.goto("about:blank")
