from itertools import product

import numpy as np
import pytest

import gumption

SENSORS = (
    *("obstacle_left", "obstacle_front", "obstacle_right", "collision", "enemy", "health_item"),
    *("armour_item", "enemy_close", "enemy_far", "health_low", "health_full", "armour_full"),
)
ROWS = [dict(zip(SENSORS, row, strict=True)) for row in product((False, True), repeat=12)]
COLUMNS = {name: np.array([row[name] for row in ROWS]) for name in SENSORS}


def plain_ifs(s, weapon, backup, retreat=False, pursue=False, dodge=False):
    if s["enemy"] and s["health_low"]:
        retreat = True
    elif s["enemy"] and not s["enemy_close"]:
        pursue = True
    elif s["enemy"]:
        dodge = True
    else:
        retreat = pursue = dodge = False

    if s["collision"] and s["enemy"]:
        legs = "avoid"
    elif retreat:
        legs = "flee"
    elif pursue:
        legs = "seek"
    elif dodge:
        legs = "sidestep"
    else:
        legs = "forward"

    if s["enemy"] and s["enemy_far"]:
        weapon, backup = "railgun", "rocket_launcher"
    elif s["enemy"] and not s["enemy_far"]:
        weapon, backup = "hyperblaster", "chaingun"

    fire = False
    if s["enemy"]:
        view, fire = "enemy", True
    elif s["obstacle_front"] and s["obstacle_left"] and s["obstacle_right"]:
        view = "behind"
    elif s["obstacle_front"] and s["obstacle_left"]:
        view = "right"
    elif s["obstacle_front"] and s["obstacle_right"]:
        view = "left"
    elif not s["health_full"] and s["health_item"]:
        view = "health"
    elif not s["armour_full"] and s["armour_item"]:
        view = "armour"
    else:
        view = "around"
    return legs, view, weapon, backup, fire


def decisions(brain, arrays):
    columns = [np.array(brain.choices.get(n, (False, True)))[a * 1] for n, a in arrays.items()]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def situation(*sensors):
    return {name: name in sensors for name in SENSORS}


@pytest.fixture(params=["brain", "xml"])
def format(request):
    return request.param


@pytest.mark.parametrize(
    "before",
    [(), ("enemy",), ("enemy", "enemy_far"), ("enemy", "health_low"), ("enemy", "enemy_close")],
)
def test_it_agrees_with_plain_ifs_after_each_kind_of_step(format, before):
    brain = gumption.load(gumption.example(f"breaker.{format}"))
    crowd = brain.crowd(len(ROWS))
    crowd.step(situation(*before))
    weapons = plain_ifs(situation(*before), "none", "none")[2:4]
    assert decisions(brain, crowd.step(COLUMNS)) == [plain_ifs(row, *weapons) for row in ROWS]


@pytest.mark.parametrize("symbols", list(product((False, True), repeat=3)))
def test_it_agrees_with_plain_ifs_whichever_symbols_are_set(format, symbols):
    text = gumption.example(f"breaker.{format}").read_text()
    for name, value in zip(("retreat", "pursue", "dodge"), symbols, strict=True):
        text = text.replace(f"symbol {name} ", f"symbol {name} initial {value} ")
        text = text.replace(f'<symbol name="{name}"', f'<symbol name="{name}" initial="{value}"')
    brain = gumption.loads(text, format)
    expected = [plain_ifs(row, "none", "none", *symbols) for row in ROWS]
    assert decisions(brain, brain.evaluate(COLUMNS)) == expected


def test_one_agent_agrees_over_every_situation_in_a_shuffled_run(format):
    agent = gumption.load(gumption.example(f"breaker.{format}")).agent()
    weapons = ("none", "none")
    for index in np.random.default_rng(0).permutation(len(ROWS)):
        expected = plain_ifs(ROWS[index], *weapons)
        assert tuple(agent.step(ROWS[index])) == expected
        weapons = expected[2:4]


def test_both_files_say_the_same_eighteen_rules():
    text, xml = (gumption.load(gumption.example(f"breaker.{end}")) for end in ("brain", "xml"))
    assert text.model == xml.model
    assert text.dumps("xml").count("<rule>") == 18
