"""The page, in a real browser."""

import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

import gumption
from gumption.studio import attach
from tests.studio.helpers import SHIP, Client, eventually


def output(page, name):
    return page.get_by_role("status", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def type_in(page, label, value):
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Enter")
    box.blur()


def test_everything_follows_a_slider(serve, ship, page):
    page.goto(serve(ship))
    slider(page, "gap").fill("50")
    slider(page, "fuel").fill("8")
    # near 1/4, far 1/6, low 1/5, high 4/5: (0 × 1/5 + 5 × 1/4 + 10 × 1/6) / (1/5 + 1/4 + 1/6)
    expect(output(page, "burn")).to_have_text("4.73")
    expect(button(page, "near 0.25")).to_be_visible()
    expect(button(page, "near, high: half")).to_contain_text("0.25")
    expect(page.locator(".code.lit mark")).to_have_text(["off", "half", "full"])

    slider(page, "gap").press("Home")
    expect(output(page, "burn")).to_have_text("-1")
    expect(page.locator(".remark").first).to_have_text("no rule fired")
    expect(page.locator(".code.lit")).to_have_count(0)
    expect(page.locator(".keys")).to_contain_text("no rule fires")

    slider(page, "gap").fill("20")
    expect(output(page, "burn")).to_have_text("4")
    findings = page.get_by_role("region", name="Findings")
    findings.get_by_role("button", name="line 11").first.click()
    expect(page.locator(".code.linked")).to_contain_text("output burn")
    findings.get_by_role("button", name="try it").first.click()
    expect(output(page, "burn")).to_have_text("-1")


def test_a_drag_a_cell_and_a_param_are_undone_and_saved(serve, ship, page):
    page.goto(serve(ship))
    peak = slider(page, "gap near peak")
    start, foot = (handle.bounding_box() for handle in (peak, slider(page, "gap near right")))
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move((x + foot["x"] + foot["width"] / 2) / 2, y, steps=5)
    page.mouse.up()
    source = page.get_by_role("region", name="Source")
    expect(source).to_contain_text("triangle 0 40 60")
    button(page, "Undo").click()
    expect(source).to_contain_text("triangle 0 20 60")
    expect(button(page, "Undo")).to_be_disabled()
    button(page, "Redo").click()

    button(page, "far, low: no rule").click()
    page.get_by_role("dialog").get_by_role("button", name="half").click()
    slider(page, "boost").fill("3.5")
    expect(output(page, "speed")).to_have_text("175")
    assert ship.read_text() == SHIP
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved ship.brain")).to_be_visible()
    assert ship.read_text() == (
        SHIP.replace("0 20 60", "0 40 60")
        .replace("far   -     full", "far   half  full")
        .replace("2 in 0..10      #", "3.5 in 0..10    #")
    )


def test_points_and_cells_can_be_edited_by_keyboard(serve, ship, page):
    page.goto(serve(ship))
    button(page, "near 0.25").press("Enter")
    slider(page, "gap near peak").press("Shift+ArrowRight")
    page.keyboard.press("ArrowLeft")
    source = page.get_by_role("region", name="Source")
    expect(source).to_contain_text("triangle 0 29 60")
    button(page, "near, low: off").press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("button", name="half")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(button(page, "near, high: full")).to_be_focused()

    type_in(page, "gap near peak value", 99)
    expect(page.locator(".toast")).to_contain_text("goes back from 99 to 60")
    expect(page.get_by_label("gap near peak value")).to_have_value("29")


def test_the_page_follows_the_file_through_a_mistake(serve, ship, page):
    page.goto(serve(ship))
    expect(output(page, "speed")).to_have_text("100")
    ship.write_text(SHIP.replace("boost * gap", "boost + gap"))
    expect(output(page, "speed")).to_have_text("52")

    ship.write_text(SHIP.replace("boost * gap", "boots - gap"))
    expect(page.locator(".code.wrong")).to_have_attribute("data-line", "21")
    expect(page.locator(".mistake")).to_contain_text("Did you mean 'boost'?")
    slider(page, "gap").fill("10")
    expect(output(page, "speed")).to_have_text("12")

    ship.write_text(SHIP.replace("boost * gap", "boost - gap"))
    expect(output(page, "speed")).to_have_text("-8")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(output(page, "speed")).to_have_text("-8")


def test_a_conflicting_edit_is_never_overwritten(serve, ship, page):
    page.goto(serve(ship))
    slider(page, "boost").fill("5")
    expect(output(page, "speed")).to_have_text("250")
    theirs = "# Theirs.\n" + SHIP.replace("boost * gap", "boost + gap")
    ship.write_text(theirs)
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("was not saved")
    assert ship.read_text() == theirs

    button(page, "Apply my edits to the new file").click()
    expect(output(page, "speed")).to_have_text("55")
    button(page, "Save").click()
    expect(page.get_by_text("Saved ship.brain")).to_be_visible()
    assert ship.read_text() == theirs.replace("boost = 2", "boost = 5")


def test_a_brain_with_memory_is_stepped_played_and_paused(serve, page):
    page.goto(serve(gumption.example("guard")))
    page.get_by_role("switch", name="sees_enemy").click()
    page.get_by_label("Length of a step").select_option("1 s")
    button(page, "Step").click()
    expect(page.get_by_role("img", name="alert 0.86")).to_be_visible()  # 1 − e⁻²
    expect(page.locator(".flowing text")).to_have_text("0.86/s")
    legs = page.get_by_role("region", name="chunk legs")
    expect(legs.locator(".fired")).to_contain_text("move = chase")
    expect(legs.locator(".reason")).to_contain_text("is false")

    button(page, "Step back").click()
    expect(output(page, "move")).to_have_text("patrol")
    page.get_by_label("Length of a step").select_option("1/60 s")
    button(page, "Play").click()
    expect(output(page, "move")).to_have_text("chase")
    button(page, "Pause").click()
    button(page, "Start again").click()
    expect(page.get_by_role("img", name="calm 1.00")).to_be_visible()


@contextmanager
def playing(crowd, columns):
    """Steps the crowd on a thread of its own, as a game would."""
    over, latest = threading.Event(), {}

    def play():
        while not over.wait(0.02):
            latest.update(crowd.step(columns, dt=1))

    thread = threading.Thread(target=play)
    thread.start()
    try:
        yield latest
    finally:
        over.set()
        thread.join()


def test_a_live_crowd_is_watched_scrubbed_and_given_an_edit(walker, page):
    walker.write_text(walker.read_text() + "output speed = pace * stride\n")
    saved, crowd = walker.read_text(), gumption.load(walker).crowd(1000)
    with (
        attach(crowd, open_browser=False) as studio,
        playing(crowd, {"pace": np.arange(1000)}) as latest,
    ):
        page.goto(studio.url)
        expect(output(page, "gait")).to_have_text("walk")
        type_in(page, "Id in the crowd", 700)
        expect(output(page, "gait")).to_have_text("run")
        expect(page.locator(".clock")).to_have_text(re.compile(r"step \d\d"))

        slider(page, "Timeline").click(position={"x": 1, "y": 5})
        expect(page.locator(".clock")).to_contain_text("step 0 ")
        before = int(output(page, "distance").inner_text())
        slider(page, "Timeline").press("ArrowRight")
        expect(output(page, "distance")).to_have_text(str(before + 700))

        slider(page, "stride").fill("3")
        expect(output(page, "speed")).to_have_text("2100")
        expect(page.get_by_text("was 700")).to_be_visible()
        assert latest["speed"][700] == 700
        button(page, "Push to game").click()
        expect(button(page, "In the game")).to_be_disabled()
        eventually(lambda: np.array_equal(latest["speed"], 3 * np.arange(1000)))
        button(page, "Go live").click()
        expect(page.get_by_text("was 700")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("The studio has closed")
    assert walker.read_text() == saved


def test_every_kind_of_card_is_drawn_and_names_stay_text(serve, tmp_path, page):
    name = "<img src=x onerror=console.log(1)>"
    path = tmp_path / "odd.brain"
    path.write_text(f"""\
brain "{name}"
input "{name}" 0..1    # </code><script>console.log(2)</script>
  "<b>"       gaussian 0.5 0.1
  constructor points 0 1, 1 0
input __proto__ one of "<i>", b
output steer -1..1
net "<u>" from "{name}" to steer
  layer 1 identity
    3 bias -1
output plan highest
  "<s>" = "{name}" is "<b>"
  other = 0.5
""")
    page.goto(serve(path))
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_role("region", name="Source")).to_contain_text("<script>console.log(2)")
    expect(output(page, "steer")).to_have_text("0.5")
    expect(page.locator(".neuron")).to_have_count(2)
    expect(page.locator(".score.chosen")).to_contain_text("<s>")
    expect(page.locator(".surface")).to_be_visible()
    expect(page.locator("#studio :is(b, i, u, s, script, img[src=x])")).to_have_count(0)


def test_625_rules_are_one_heat_map(serve, shared, page):
    page.goto(serve(shared / "fuzzy/bench/grid625.fll"))
    expect(page.locator(".cell")).to_have_count(625)
    expect(page.locator(".cell.firing")).to_have_count(1)
    for name in ("x0", "x1", "x2", "x3"):
        slider(page, name).fill("0.6")
    expect(page.locator(".cell.firing")).to_have_count(16)
    assert page.locator(".scrolls").evaluate("box => box.scrollWidth <= box.clientWidth")


@pytest.mark.parametrize("query", ["", "?token=guess"])
def test_the_browser_is_refused_without_the_token(serve, ship, tab, query):
    assert tab.goto(serve(ship).partition("?")[0] + query).status == 403
    expect(tab.locator("body")).to_contain_text("with its token")


def test_the_browser_is_refused_under_another_host_name(serve, ship, tab):
    url = serve(ship)  # a browser takes any name under .localhost to be this computer
    assert tab.goto(url.replace("127.0.0.1", "other.localhost")).status == 403
    assert tab.goto(url.replace("127.0.0.1", "localhost")).status == 200
    tab.goto("about:blank")


def test_a_page_of_another_origin_is_refused_even_with_the_token(serve, ship, tab):
    client = Client(serve(ship))
    client.do("edit", changes=[[["param", "boost"], 9]])
    save = f"http://127.0.0.1:{client.port}/{client.token}/do/save"
    ship.with_name("index.html").write_text(f'<form method=post action="{save}"><button>Go')
    handler = partial(SimpleHTTPRequestHandler, directory=ship.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
        threading.Thread(target=other_site.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other_site.server_port}/")
        other_site.shutdown()
    button(tab, "Go").click()
    expect(tab.locator("body")).to_contain_text("another site's page")
    assert ship.read_text() == SHIP
