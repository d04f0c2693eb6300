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
from tests.studio.helpers import SHIP, WALKER, Client, eventually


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


def test_everything_follows_a_slider(serve, ship, page, no_findings):
    no_findings.undo()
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


def test_keys_pressed_within_one_frame_all_count(serve, ship, page):
    page.goto(serve(ship))
    button(page, "near 0.25").press("Enter")
    press_thrice = """(target) => {
        for (let i = 0; i < 3; i++)
            target.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp", bubbles: true }));
    }"""
    source = page.get_by_role("region", name="Source")
    slider(page, "gap near peak").evaluate(press_thrice)
    expect(source).to_contain_text("triangle 0 23 60")
    page.get_by_label("gap near right value").evaluate(press_thrice)
    expect(source).to_contain_text("triangle 0 23 63")


def test_a_menu_keeps_its_choice_until_the_server_answers(serve, page):
    page.goto(serve(gumption.example("guard")))
    down_twice = """async (menu) => {
        const { drawIfDue } = await import(document.querySelector("script[type=module]").src
            .replace("main.js", "state.js"));
        for (let i = 0; i < 2; i++) {
            menu.selectedIndex += 1;
            menu.dispatchEvent(new Event("change"));
            drawIfDue();
        }
        return menu.value;
    }"""
    assert page.get_by_label("Length of a step").evaluate(down_twice) == "0.1 s"
    assert page.get_by_label("Surface output").evaluate(down_twice) == "move"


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
    button(page, "far, low: no rule").click()
    page.get_by_role("dialog").get_by_role("button", name="half").click()
    slider(page, "boost").fill("5")
    expect(output(page, "speed")).to_have_text("250")
    theirs = (
        SHIP.replace("boost * gap", "boost + gap").replace("= 2", "= 3").replace("far ", "away")
    )
    ship.write_text(theirs)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("changed elsewhere")
    expect(alert).to_contain_text("boost: 2 → 5 (the file says 3)")
    expect(button(page, "Save mine as a copy")).to_be_visible()
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("was not saved")
    assert ship.read_text() == theirs

    button(page, "Apply my edits to the new file").click()
    expect(output(page, "speed")).to_have_text("55")
    expect(alert).to_contain_text("not applied")
    expect(alert.get_by_role("listitem")).to_contain_text(["gap is far: no rule → half"])
    button(page, "Save").click()
    expect(page.get_by_text("Saved ship.brain")).to_be_visible()
    assert ship.read_text() == theirs.replace("boost = 3", "boost = 5")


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


def test_typing_is_saved_taken_back_or_refused(serve, ship, page):
    page.goto(serve(ship))
    box, toast = page.get_by_label("boost value"), page.locator(".toast")
    slider(page, "boost").press("Shift+ArrowRight")
    expect(box).to_have_value("3")
    box.press("Shift+ArrowUp")
    expect(box).to_have_value("4")
    box.press("Shift+ArrowDown")
    expect(box).to_have_value("3")
    box.select_text()
    page.keyboard.type("9")
    page.keyboard.press("Control+z")  # the typing, and not the slider's edit
    expect(box).to_have_value("3")
    page.keyboard.type("7")
    page.keyboard.press("Control+s")
    expect(toast).to_have_text("Saved ship.brain")
    assert ship.read_text() == SHIP.replace("boost = 2", "boost = 7")
    expect(button(page, "Redo")).to_be_disabled()

    box.fill("11")
    page.keyboard.press("Control+s")
    expect(toast).to_contain_text("Nothing was saved")
    expect(box).to_have_value("7")


CUT = """\
input a 0..8
{terms}
input b 0..1
  very_low ramp 1 0
  very_high ramp 0 1
input c one of the_north_gate_of_the_keep, the_north_gate_of_the_town
param a_very_long_name_for_a_param_that_differs_only_here = 123456789.25 in 0..1e9
output y default 0
table y from b, a
  {labels}
  very_low 10000 -125 3 4 5 6 7 8
  very_high 1 2 3 4 5 6 7 0.123456
output an_output_with_a_long_name = 12345678.5
output nearly = 0.99999
output gate = c
rules
  if a is very_low and b is very_low then y is 1
  if a is very_low and b is very_high then y is 2
  if a is very_high and b is very_low then y is 3
  if a is very_high and b is very_high then y is 4
  if a is t2 and b is very_low then y is 5
  if a is t2 and b is very_high then y is 6
"""
LABELS = ["very_low", "very_high", *(f"t{k}" for k in range(2, 8))]
CLIPPED = """all => all.filter(e => e.scrollWidth > e.clientWidth + 1 && e.clientWidth
    && !["auto", "visible"].includes(getComputedStyle(e).overflowX)).map(e => e.outerHTML)"""


def test_nothing_is_cut_short_and_cells_show_what_can_be_edited(serve, tmp_path, page):
    terms = "\n".join(f"  {name} triangle {k - 1} {k} {k + 1}" for k, name in enumerate(LABELS))
    (path := tmp_path / "cut.brain").write_text(CUT.format(terms=terms, labels=" ".join(LABELS)))
    page.goto(serve(path))
    expect(page.locator(".surface")).to_be_visible()
    table, rules = page.get_by_role("region", name="table y").all()
    expect(table.locator("th[scope=col]")).to_have_text(LABELS)
    expect(table.locator(".cell")).to_contain_text(["10000", "-125", "0.123456"])
    expect(page.locator("output")).to_contain_text(["12345678.5", "0.99999", "of_the_keep"])
    assert "…" not in page.locator(".senses, .thought").evaluate_all(
        "all => all.map(e => e.textContent).join()"
    )
    assert page.locator("#studio *:not(svg, svg *)").evaluate_all(CLIPPED) == []

    expect(rules.locator(".cell").first).to_be_disabled()
    button(page, "very_low, very_high: -125").click()
    expect(page.locator(".cell.picked")).to_have_text("-125")
    page.get_by_label("Value", exact=True).select_text()
    page.keyboard.type("77")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert "-125" in path.read_text()


def test_a_large_brain_is_searched_folded_and_saved_and_the_page_remembers(serve, tmp_path, page):
    path = tmp_path / "veteran.brain"
    path.write_text(gumption.example("veteran").read_text(encoding="utf-8"), encoding="utf-8")
    page.goto(serve(path))
    button(page, "Switch between light and dark").click()
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(
        page.get_by_role("region", name="Params").get_by_role("spinbutton").first
    ).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert next(iter(gumption.load(path).params.values())) == 0

    button(page, "Fold all cards").click()
    with page.expect_response("**/set_dt"):  # or the reload below might cancel it
        page.get_by_label("Length of a step").select_option("0.1 s")
    expect(page.locator(".card:not(.shut)")).to_have_count(0)
    page.keyboard.press("Control+k")
    page.keyboard.type("loyalty\n")
    expect(page.locator(".senses h3")).to_have_text(["loyalty"])
    expect(page.locator(".code.linked")).to_contain_text("param loyalty")
    page.get_by_label("Search").fill("railgun")
    expect(page.locator(".score.found")).to_contain_text(["railgun"])

    page.reload()
    expect(page.get_by_label("Length of a step")).to_have_value("0.1 s")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(button(page, "Unfold all cards")).to_be_visible()


def test_a_tree_crisp_states_and_points_are_stepped_and_changed(serve, tmp_path, page):
    gun = "states gun crisp\n  idle start\n  aiming\n  idle -> aiming when sees_enemy\n"
    path = tmp_path / "watchman.brain"
    path.write_text(
        gumption.example("watchman").read_text(encoding="utf-8") + gun, encoding="utf-8"
    )
    page.goto(serve(path))
    tree, machine = (page.get_by_role("region", name=n) for n in ("tree duty", "states gun"))
    type_in(page, "waypoint.x value", 5)
    page.get_by_role("button", name="waypoint (5, 0)").press("Shift+ArrowUp")
    expect(output(page, "goal")).to_have_text("(5, 1)")
    expect(tree.locator(".attempt.running").last).to_contain_text("do goal = waypoint")
    expect(tree.locator(".reason")).to_contain_text(["health is 50", "sees_enemy", "curious"])
    expect(machine.locator(".reason")).to_have_text("'sees_enemy' is false")
    tree.locator(".attempt.running").last.click()
    expect(page.locator(".code.running").last).to_contain_text("do goal = waypoint")
    button(page, "Fold reactive selector").click()
    expect(tree.locator(".attempt")).to_contain_text(["do goal = waypoint"])

    for name in ("Step", "Step", "Step back"):
        button(page, name).click()
    expect(page.locator(".clock")).to_contain_text("step 1 ")
    page.get_by_role("switch", name="sees_enemy").click()
    expect(machine.locator(".flowing")).to_have_count(1)
    expect(machine.locator("svg text")).to_have_text(["", "idle", "●", "aiming"])
    button(page, "Step").click()
    expect(page.locator(".clock")).to_contain_text("step 2 ")
    expect(output(page, "doing")).to_have_text("fighting")
    expect(page.locator(".track-names span").first).to_have_text("duty")


def test_the_page_says_who_is_watched_and_what_is_known_of_them(walker, ship, page):
    alert, tag = page.get_by_role("alert"), page.locator(".transport .tag")
    crowds, brain = {}, gumption.load(walker)
    with attach(crowds, open_browser=False) as studio:
        page.goto(studio.url)
        expect(page.get_by_text("Waiting for the game")).to_be_visible()
        crowds |= {"red": (red := brain.crowd(2)), "blue": brain.crowd(2)}
        expect(tag).to_have_text("no step yet")
        expect(page.locator("output")).to_have_text(["?", "?"])
        expect(page.locator(".attempt.fired")).to_have_count(0)

        red.step({"pace": 600}, 1)
        red.reload(ship)
        red.step({"gap": 3, "fuel": 1}, 1)
        expect(output(page, "speed")).to_have_text("6")
        button(page, "Step back").click()
        expect(alert).to_contain_text("An earlier brain took this step")
        expect(page.locator("output")).to_have_text(["0", "run"])
        expect(page.get_by_label("stride value")).to_be_disabled()
        button(page, "Go live").click()

        del crowds["red"]
        expect(tag).to_have_text("left")
        expect(button(page, "Push to game")).to_be_disabled()
        page.get_by_label("Character").select_option("blue")
        expect(tag).to_have_text("no step yet")
        slider(page, "stride").fill("3")
        expect(page.get_by_text("edited", exact=True)).to_be_visible()
    expect(tag).to_have_text("ended")
    expect(alert).to_contain_text("Your edits are not saved")
    with page.expect_download() as download:
        button(page, "Download the edited brain").click()
    assert download.value.path().read_text() == WALKER.replace("stride = 1", "stride = 3")

    with attach(brain.agent(), open_browser=False) as studio:
        page.goto(studio.url)
        button(page, "Restore them").click()
        expect(page.get_by_label("stride value")).to_have_value("3")


def test_a_conversion_says_that_it_drops_comments(serve, tmp_path, page):
    (path := tmp_path / "health.fcl").write_bytes(gumption.example("health.fcl").read_bytes())
    page.goto(serve(path))
    expect(page.locator(".conversion")).to_contain_text("without the original’s comments")
    button(page, "Save as new .brain").click()
    expect(page.locator(".toast")).to_contain_text("health.brain, without the original's comments")
    expect(page.locator(".conversion")).to_have_count(0)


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
        expect(page.locator(".clock")).to_have_text(re.compile(r"step \d[\d,]"))

        slider(page, "Timeline").drag_to(button(page, "Step back"))  # past its left end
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
