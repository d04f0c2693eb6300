import subprocess
import sys
from xml.etree import ElementTree

import pytest

import gumption

SVG = "{http://www.w3.org/2000/svg}"


def words(thing):
    return [text.text for text in ElementTree.fromstring(thing._repr_svg_()).iter(f"{SVG}text")]


@pytest.mark.parametrize(
    ("name", "panels"),
    [
        ("thrust", {"distance", "table thrust", "energized"}),
        ("guard", {"states mood", "chunk legs", "voice"}),
        ("soldier", {"highest weapon", "chunk trigger"}),
        ("racer", {"net driver"}),
    ],
)
def test_a_brain_is_a_picture_of_its_parts(name, panels):
    assert panels <= set(words(gumption.load(gumption.example(name))))


def test_an_explanation_lights_what_fired(ship):
    explanation = gumption.load(ship).explain(gap=20, fuel=8)
    assert {"burn = 4, speed = 40", "near 1.00", "low 0.20", "half 0.80"} <= set(words(explanation))
    boxes = ElementTree.fromstring(explanation._repr_svg_()).iter(f"{SVG}rect")
    weak, strong = (float(box.get("opacity")) for box in boxes if box.get("opacity"))
    assert weak < strong


def test_names_stay_text():
    brain = gumption.loads('input "<script>&\\u0001" 0..1\n  "</text>" ramp 0 1\noutput b = 1\n')
    assert {"<script>& ", "</text>"} <= set(words(brain))


def test_pictures_need_no_extra():
    program = (
        "import sys, gumption; gumption.load(gumption.example('thrust'))._repr_svg_();"
        "print({'starlette', 'uvicorn', 'matplotlib', 'PIL'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_lists_and_picks():
    brain = gumption.loads("""
each enemy up to 4
  input health 0..100
    low ramp 50 20
pick target from enemy by -enemy.health
output aim = target.id
""")
    assert {"enemy → aim", "each enemy up to 4", "enemy.health", "pick target"} <= {*words(brain)}
    shown = words(brain.explain(enemy=[{"id": 3, "health": 70}, {"id": 5, "health": 20}]))
    assert {"enemy 3", "enemy.health = 70", "pick target", "enemy 5 scores -20"} <= {*shown}
