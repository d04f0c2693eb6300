import math
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import gumption
from gumption.analysis import check
from gumption.plot.scene import Scene
from gumption.plot.surface import ResponseSampler
from gumption.plot.terms import curves_of
from gumption.plot.timeline import degree_name, with_state_outputs
from gumption.runtime.agent import step_rows
from tests.cli.helpers import call

SOLDIER = gumption.example("soldier").read_text("utf-8")
WITH_A_GAP = SOLDIER.replace("one of wander, ", "one of ")  # no rule chooses `wander`


def scene_of(example, **given):
    return Scene(gumption.load(gumption.example(example)).model, given)


def words_in(tmp_path, *arguments, stdin=None):
    result = call("plot", *arguments, "-o", tmp_path / "picture.svg", stdin=stdin)
    assert result.exit_code == 0, result.stderr
    texts = ElementTree.parse(tmp_path / "picture.svg").iter("{http://www.w3.org/2000/svg}text")
    return {"".join(text.itertext()).strip() for text in texts}


def test_terms_are_drawn_through_their_corners_and_spikes():
    brain = gumption.loads("""
input x 0..10
  hill  triangle 1 3.3333 7
  spike singleton 8.1234
output y = x is hill or x is spike
""")
    scene = Scene(brain.model, {})
    xs, (hill, spike) = curves_of(scene, scene.analyser.program.curves["x"])
    assert hill == pytest.approx(np.interp(xs, [1, 3.3333, 7], [0, 1, 0])) and hill.max() == 1
    assert xs[spike > 0].tolist() == [8.1234]


@pytest.mark.parametrize("text", [SOLDIER, WITH_A_GAP], ids=["spare default", "gap"])
def test_a_surface_has_the_brains_answers_and_the_gaps_that_check_finds(text):
    brain = gumption.loads(text)
    sampler = ResponseSampler(Scene(brain.model, {}), 2, 0.1)
    response = sampler.response("tactic", ["distance", "ammo"])
    distance, ammo = np.meshgrid(*response.positions, indexing="ij")
    assert np.array_equal(response.gaps, (distance >= 40) & (ammo <= 5) & (text == WITH_A_GAP))
    assert response.gaps.any() == any(finding.kind == "gap" for finding in check(brain))
    attack = brain.index_of("tactic", "attack")
    assert (response.values[(distance <= 10) & (ammo >= 15)] == attack).all()


def test_a_brain_with_memory_is_asked_after_it_has_had_time():
    response = ResponseSampler(scene_of("guard", health=90), 5, 0.1).response(
        "pace", ["sees_enemy"]
    )
    assert response.values == pytest.approx([2, 4 - 2 * math.exp(-1)])


def test_the_axes_are_free_inputs_that_matter_to_each_output():
    chosen = ResponseSampler(scene_of("soldier", enemy=1), 1, 0.1).relevant_inputs(
        ["weapon", "fire"]
    )
    assert chosen == {"weapon": ("distance", "ammo"), "fire": ("bearing",)}


def test_states_over_time_follow_their_rates():
    inputs = {"sees_enemy": np.ones(9), "distance": np.full(9, 90), "health": np.full(9, 90)}
    results = step_rows(with_state_outputs(scene_of("guard")).agent(), inputs, 9, 0.1)
    assert results[degree_name("mood", "calm")] == pytest.approx(np.exp(-0.2 * np.arange(1, 10)))


def test_the_default_picture_is_named_after_the_brain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert call("plot", "example:thrust").stdout == "Wrote thrust-plot.png\n"
    with Image.open("thrust-plot.png") as picture:
        assert len(picture.getcolors(2**24)) > 200


def test_a_line_marks_a_gap_and_names_the_fixed_inputs(tmp_path):
    (tmp_path / "soldier.brain").write_text(WITH_A_GAP)
    words = words_in(
        tmp_path,
        tmp_path / "soldier.brain",
        "ammo=2",
        "-x",
        "distance",
        "--of",
        "tactic",
        "--show",
        "surface",
    )
    assert {"no rule fires", "retreat", "distance"} <= words
    assert any("ammo=2" in text for text in words)


def test_a_recording_draws_states_and_the_inputs_that_change(tmp_path):
    words = words_in(
        tmp_path, "example:guard", "-", "health=9", stdin="sees_enemy,distance\n1,5\n0,5\n"
    )
    assert {"mood", "afraid", "sees_enemy", "Over time, at distance=5, health=9"} <= words


def test_names_stay_text(tmp_path):
    (path := tmp_path / "odd.brain").write_text(
        'input "$\\\\frac{$ <b>" 0..1\n  _low ramp 1 0\n  "$x^2$" ramp 0 1\n'
        'output "体力" = "$\\\\frac{$ <b>" is _low\n',
        encoding="utf-8",
    )
    assert {"$\\frac{$ <b>", "_low", "$x^2$", "体力"} <= words_in(tmp_path, path)


@pytest.mark.parametrize("size", ["up to 4", "shared"])
def test_each_point_of_a_surface_is_a_lone_agent_with_the_items_given(size):
    brain = gumption.loads(f"""
input a 0..1
each e {size}
  input at point
  input worth default 2
counter calls shared
slot turn 1
tree t
  claim turn
    do calls += 1 for 9
output y = a * sum(e.id * e.at.y * e.worth for e) + calls
""")
    scene = Scene(brain.model, {"e": [{"id": 3, "at": (0, 1)}, {"id": 5, "at": (0, 10)}]})
    response = ResponseSampler(scene, 4, 0.1).response("y", ["a"])
    # He bids in the first step, and calls in each of the other three.
    assert response.values == pytest.approx(106 * response.positions[0] + 3)


def test_items_on_the_command_line(tmp_path):
    item = "site[1].kind=meal", "site[1].place.x=3", "site[1].place.y=4"
    words = words_in(tmp_path, "example:woodcutter", *item, "--show", "states", "--of", "goal.y")
    assert any("(items: 1 in site)" in text for text in words) and "4" in words
    assert "belongs to an item" in call("plot", "example:woodcutter", "-x", "site.kind").stderr
    assert "is a list" in call("plot", "example:woodcutter", "site=3").stderr
