"""Lists, actions and teams, through the calls that a game makes."""

import copy
import json
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import gumption
from gumption import BrainError
from gumption.replay.replay import replay
from tests.list_oracle import Game, random_frames

WATCH = """brain watch
input me point
each enemy up to 3 remembered for 2
  input position point
  input kind one of scout, tank default scout
  memory seen 0..9 clamped = 0
  chunk counting
    if enemy.present then enemy.seen += 1
pick target from enemy by -distance(me, enemy.position)
output aim = target.id
output known = count(enemy)
output tanks = count(enemy where enemy.kind is tank)
"""
NEAR, FAR = {"id": 7, "position": (1, 0), "kind": "tank"}, {"id": 3, "position": (5, 0)}
COLUMNS = {"agent": [1, 0, 1], "id": [7, 3, 3], "position": [(1, 0), (5, 0), (5, 0)]}


@pytest.fixture
def watch(either_back_end):
    return gumption.loads(WATCH)


@pytest.fixture(scope="module")
def crowd():
    crowd = gumption.loads(WATCH).crowd(2)
    crowd.step({"me": (0, 0), "enemy": COLUMNS}, 1)
    return crowd


def test_one_agent_takes_items_in_any_form(watch):
    columns = {"id": [3, 7], "position.x": [5, 1], "position.y": 0, "kind": ["scout", "tank"]}
    for enemies in [
        [NEAR, FAR],
        (SimpleNamespace(**FAR, agent=object()), SimpleNamespace(**NEAR)),
        iter([NEAR, FAR]),
        lambda: [FAR, NEAR],
        columns,
        pd.DataFrame(columns),
    ]:
        assert watch.agent().step({"me": (0, 0), "enemy": enemies}, 1) == (7, 2, 1)
    assert watch(me=(0, 0), enemy=[NEAR, FAR]) == (7, 2, 1)
    assert watch.explain(me=(0, 0), enemy=[NEAR, FAR]).outputs["aim"] == 7
    assert watch((0, 0), enemy=[{"position": (9, 9)}, {"position": (1, 1)}]).aim == 1
    assert watch((0, 0)) == watch((0, 0), enemy=[]) == watch((0, 0), enemy={}) == (-1, 0, 0)
    assert watch.lists == {"enemy": ("position", "kind")}


def test_a_crowd_and_evaluate_take_a_row_for_each_item(watch):
    given = {"me": np.zeros((3, 2)), "enemy": COLUMNS}
    for _ in range(2):
        for results in (watch.crowd(3).step(given, 1), watch.evaluate(given, dtype="f4")):
            assert (results["aim"].tolist(), results["known"].tolist()) == ([3, 7, -1], [1, 2, 0])
    assert watch.evaluate({"me": (0, 0), "enemy": COLUMNS})["aim"].tolist() == [3, 7]
    crowd = watch.crowd(5)
    assert crowd.step({"me": (0, 0), "enemy": COLUMNS}, 1, ids=[4, 2])["aim"].tolist() == [3, 7]
    assert crowd.step({"me": (0, 0)}, 1)["known"].tolist() == [0, 0, 2, 0, 1]
    remembered = {name: column.tolist() for name, column in crowd.memory["enemy"].items()}
    assert remembered.items() >= {"agent": [2, 2, 4], "id": [3, 7, 3], "age": [1, 1, 1]}.items()


def test_arrays_are_checked_in_every_step(watch):
    crowd, arrays = watch.crowd(3), {name: np.array(column) for name, column in COLUMNS.items()}
    for _ in range(2):
        assert crowd.step({"me": (0, 0), "enemy": arrays}, 1)["aim"].tolist() == [3, 7, -1]
    for name, column, cause in [
        ("position", np.zeros((4, 2)), "4 rows"),
        ("position", np.full((3, 2), np.nan), "NaN"),
        ("position", np.zeros(3), "a point of 2"),
        ("id", np.arange(2), "2 rows"),
        ("agent", np.array([0, 1, 3]), "row 3"),
    ]:
        with pytest.raises(BrainError, match=cause):
            crowd.step({"me": (0, 0), "enemy": arrays | {name: column}}, 1)


def test_an_items_memory_is_read_and_set_by_its_id(watch):
    agent, crowd = watch.agent(), watch.crowd(2)
    agent.step({"me": (0, 0), "enemy": [NEAR, FAR]}, 1)
    agent.set_memory({"enemy": [{"id": 7, "seen": 50}]})
    assert agent.memory["enemy"] == (
        {"id": 3, "age": 0, "position": (5, 0), "kind": "scout", "seen": 1},
        {"id": 7, "age": 0, "position": (1, 0), "kind": "tank", "seen": 9},
    )
    with pytest.raises(BrainError, match="id 4"):
        agent.set_memory({"enemy": [{"id": 3, "seen": 0}, {"id": 4, "seen": 0}]})
    assert agent.memory["enemy"][0]["seen"] == 1
    crowd.step({"me": (0, 0), "enemy": COLUMNS}, 1)
    crowd.set_memory({"enemy": {"agent": 1, "id": [7, 3], "seen": [4, 5]}})
    assert crowd.memory["enemy"]["seen"].tolist() == [1, 5, 4]


@pytest.mark.parametrize(
    ("enemy", "cause"),
    [
        ({"agent": [1] * 4, "position": (0, 0)}, "4 items for the agent in row 1.*up to 3"),
        (COLUMNS | {"id": [3, 3, 3]}, "the id 3 twice for the agent in row 1"),
        (COLUMNS | {"id": [3, -1, 4]}, "the id -1"),
        (COLUMNS | {"id": [3, 0.5, 4]}, "the id 0.5"),
        (COLUMNS | {"id": ["a", "b", "c"]}, "'id' must be whole numbers"),
        (COLUMNS | {"id": [3, 4]}, "2 rows but .*3 rows"),
        (COLUMNS | {"agent": [0, 1, 2]}, "row 2, and there are 2 rows"),
        (COLUMNS | {"agent": [0, -1, 1]}, "row -1"),
        (COLUMNS | {"agent": [0, 0.5, 1]}, "'agent' must be whole"),
        (COLUMNS | {"position": [(0, 0), (0, np.nan), (0, 0)]}, "'position.y' is NaN in row 1"),
        (COLUMNS | {"kind": "tnak"}, "'enemy', the input 'kind' has no option 'tnak'"),
        (COLUMNS | {"kinds": 1}, "no input called 'kinds'"),
        ({"agent": [0], "id": [1]}, "'enemy', the input 'position' is missing"),
        ({"id": [1], "position": (0, 0)}, "whose its items are"),
        ([3, 5], "3 is not an item"),
        (5, "5 is not an item"),
    ],
)
def test_bad_items_are_refused_and_change_nothing(crowd, enemy, cause):
    before = crowd.snapshot()
    with pytest.raises(BrainError, match=cause):
        crowd.step({"me": (0, 0), "enemy": enemy}, 1)
    assert crowd.snapshot() == before


def test_one_agents_bad_items_and_misnamed_lists_are_refused(watch):
    agent = watch.agent()
    for inputs, cause in [
        ({"enemy": [NEAR, NEAR]}, "the id 7 twice"),
        ({"enemy": [{"position": (0, 0)}] * 4}, "4 items"),
        ({"enemy": [NEAR | {"position": (np.nan, 0)}]}, "NaN"),
        ({"enemies": [NEAR]}, "no input called 'enemies'"),
        ({"enemy.position": (1, 2)}, "the list 'enemy' was not given"),
    ]:
        with pytest.raises(BrainError, match=cause):
            agent.step({"me": (0, 0), **inputs}, 1)
    assert agent.memory == {"enemy": ()}


def test_items_outlive_a_reload_that_changes_their_list(watch):
    agent = watch.agent()
    agent.step({"me": (0, 0), "enemy": [NEAR, FAR]}, 1)
    edited = WATCH.replace("up to 3", "up to 5").replace("scout, tank", "tank, scout")
    agent.reload(gumption.loads(edited))
    assert agent.step({"me": (0, 0)}, 1) == (7, 2, 1)


WORK = """brain work
options sort = axe, saw
input busy flag
action fell(place point, tool one of sort, hard flag)
memory done = 0
tree day
  reactive selector
    while busy
      run fell((1, 2), saw, true)
      do done += 1
    wait 9
"""


def test_an_agents_action_is_started_answered_and_cancelled(either_back_end):
    agent = gumption.loads(WORK).agent()
    with pytest.raises(BrainError, match="'fell' is not running"):
        agent.finish("fell")
    with pytest.raises(BrainError, match="Did you mean 'fell'"):
        agent.started("fel")
    agent.step({"busy": True}, 1)
    assert agent.started("fell") == {"place": (1, 2), "tool": "saw", "hard": True}
    agent.step({"busy": True}, 1)
    assert (agent.started("fell"), agent.cancelled("fell")) == (None, False)
    agent.finish("fell")
    with pytest.raises(BrainError, match="already answered"):
        agent.finish("fell", ok=False)
    agent.restore(agent.save())
    for busy in (True, True, False):
        agent.step({"busy": busy}, 1)
    assert (agent.memory["done"], agent.cancelled("fell")) == (1, True)


def test_a_crowd_reports_each_action_once_and_takes_answers_by_id(either_back_end):
    crowd = gumption.loads(WORK).crowd(5)
    crowd.remove([0])
    crowd.step({"busy": [True, True, True, False]}, 1)
    started = crowd.started("fell")
    assert (started["id"].tolist(), started["place"].tolist()) == ([1, 2, 3], [[1, 2]] * 3)
    assert (started["tool"] == "saw").all()
    for ids, ok, cause in [
        ([1, 4], True, "id 4 is not"),
        ([1, 1], True, "twice"),
        ([1], "no", "ok"),
    ]:
        with pytest.raises(BrainError, match=cause):
            crowd.finish("fell", ids, ok)
    crowd.finish("fell", [2, 1], ok=[False, True])
    crowd.finish("fell", [], ok=[])
    crowd.step({"busy": False}, 1, ids=[3])
    assert (crowd.started("fell")["id"].tolist(), crowd.cancelled("fell").tolist()) == ([], [3])
    crowd.step({"busy": True}, 1, ids=[1, 2])
    assert (crowd.memory["done"].tolist(), len(crowd.cancelled("fell"))) == ([1, 0, 0, 0], 0)


BEDS = """brain beds
input tired 0..9
counter naps shared
each bed shared
  input soft
output asleep_in default -1
tree night
  reactive selector
    while tired > 0
      claim mine from bed by bed.soft + tired
        do naps += 1
        do asleep_in = mine.id until false
    wait 9
"""
TWO_BEDS = {"id": [20, 10], "soft": [2, 1]}


def asleep(crowd, tired=1, beds=TWO_BEDS, steps=4):
    for _ in range(steps):
        found = crowd.step({"tired": tired, "bed": beds}, 1)["asleep_in"]
    return found.tolist()


def test_each_team_has_its_own_claims_and_memory(either_back_end):
    crowd = gumption.loads(BEDS).crowd(4, teams=["red", "blue", "red", "red"])
    assert asleep(crowd, [1, 1, 3, 2]) == [-1, 20, 20, 10]
    assert crowd.memory["naps"].tolist() == [2, 1, 2, 2]
    crowd.remove([1, 2])
    crowd = pickle.loads(pickle.dumps(crowd))
    with pytest.raises(BrainError, match="1 labels, for 2 agents"):
        crowd.add(2, teams=["red"])
    crowd.add(2, teams=["blue", 7])
    with pytest.raises(BrainError, match="several teams"):
        crowd.add()
    assert crowd.teams.tolist() == ["red", "red", "blue", 7]
    assert crowd.memory["naps"].tolist() == [2, 2, 1, 0]  # blue's outlived its last member
    assert asleep(crowd) == [20, 10, 20, 20]
    crowd.set_memory({"naps": 50}, ids=[3])
    crowd.reset([0])
    assert crowd.memory["naps"].tolist() == [50, 50, 2, 1]
    crowd.reset()
    assert crowd.memory["naps"].tolist() == [0] * 4


def test_a_bad_shared_list_changes_nothing(either_back_end):
    crowd = gumption.loads(BEDS).crowd(3)
    asleep(crowd)
    before = crowd.snapshot()
    for tired, beds, cause in [
        (1, TWO_BEDS | {"agent": [0, 1]}, "cannot differ by agent"),
        (1, {"soft": np.ones((3, 2))}, "the shape"),
        (1, TWO_BEDS | {"id": [4, 4]}, "the id 4 twice"),
        (1, TWO_BEDS | {"soft": [1, np.nan]}, "NaN"),
        (np.nan, {"id": [1, 10, 20], "soft": 1}, "NaN"),
    ]:
        with pytest.raises(BrainError, match=cause):
            asleep(crowd, tired, beds)
    assert crowd.snapshot() == before
    assert asleep(crowd, beds={"id": [1, 10, 20], "soft": [0, 1, 2]}) == [20, 10, 1]


def test_a_members_explanation_and_recording_stand_alone(tmp_path):
    brain, path = gumption.loads(BEDS), tmp_path / "one.rec"
    crowd = brain.crowd(4, teams=[0, 1, 1, 1])
    crowd.record(path, ids=[3])
    crowd.watch(lambda why: None, 3)
    assert asleep(crowd, steps=9) == [20, 20, 10, -1]
    why = crowd.explain(3)
    assert (why.outputs["asleep_in"], sorted(why.team.holders["bed"].ids)) == (-1, [1, 2])
    assert replay(brain, path).differing == 0
    assert path.read_text().count("rows 1 ") == 1  # the beds never changed


def as_columns(inputs):
    rows = list(inputs.values())
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    columns["enemy"] = [item | {"agent": k} for k, row in enumerate(rows) for item in row["enemy"]]
    return columns | {name: rows[0][name] for name in rows[0].keys() & {"site"}}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("in_team", [False, True])
def test_random_brains_carry_on_through_saves_and_replay(seed, in_team, tmp_path):
    labels = ["a", "b", "a", "a", "lone"]
    brain = gumption.loads(Game(seed, labels, in_team=in_team).text)
    crowd, agent = brain.crowd(5, seed=0, teams=labels), brain.agent(seed=4)
    crowd.record(tmp_path / "crowd.rec")
    agent.record(tmp_path / "agent.rec")
    for step, (inputs, dt) in enumerate(random_frames(seed, 5, 30, in_team=in_team)):
        crowd.step(as_columns(inputs), dt)
        agent.step(inputs[4], dt)
        assert agent.snapshot()["memory"] == {
            name: row[4:] for name, row in crowd.snapshot()["memory"].items()
        }
        if step % 7 == 6:
            agent.restore(agent.save())
            crowd.restore(json.loads(json.dumps(copy.deepcopy(crowd).snapshot())))
    for name, steps in (("crowd", 150), ("agent", 30)):
        report = replay(brain, tmp_path / f"{name}.rec")
        assert (report.steps, report.differing, report.rounded) == (steps, 0, 0)


def test_columns_with_no_rows_are_no_items(watch):
    nobody = {"agent": [], "id": [], "position": [], "kind": []}
    assert watch.crowd(2).step({"me": (0, 0), "enemy": nobody}, 1)["aim"].tolist() == [-1, -1]


@pytest.mark.parametrize("up", ["y", "z"])
def test_sightings_go_in_as_they_are_and_the_nearest_are_kept(up):
    land = gumption.terrain.Terrain(np.zeros((20, 20)), up=up)
    order = [0, 2, 1] if up == "y" else [0, 1, 2]
    eyes = np.array([(0, 3, 1), (19, 3, 1), (9, 19, 1)])[:, order]
    targets = np.array([(x, 3, 1) for x in (9, 2, 8, 4, 6)])[:, order]
    sightings = land.perceive(eyes, targets, within=12)
    crowd = gumption.loads(WATCH).crowd(3)
    found = crowd.step({"me": [(0, 3), (19, 3), (9, 19)], "enemy": sightings}, 1)
    assert (found["aim"].tolist(), found["known"].tolist()) == ([1, 0, -1], [3, 2, 0])
    assert crowd.memory["enemy"]["position"].tolist() == [[x, 3] for x in (2, 4, 6, 9, 8)]
    with pytest.raises(BrainError, match="3 observers looked, for 2 agents"):
        crowd.step({"me": (0, 0), "enemy": sightings}, 1, ids=[0, 1])


def test_an_edit_round_a_claim_frees_its_place_at_the_reload():
    text = """
slot door 1
output is_in flag
output held = count(door)
tree go
  wait 1
  claim door
    do is_in until false
"""
    crowd = gumption.loads(text).crowd(1)
    for _ in range(4):
        found = crowd.step({}, 1)
    assert found["is_in"].all()
    crowd.reload(gumption.loads(text + "# The same tree.\n"))
    (newcomer,) = crowd.add()
    assert crowd.step({}, 0, ids=[newcomer])["held"].tolist() == [1]
    crowd.reload(gumption.loads(text.replace("wait 1", "wait 2")))
    assert crowd.step({}, 0, ids=[newcomer])["held"].tolist() == [0]


def test_columns_of_items_may_be_read_only(watch):
    columns = {
        name: np.array(column, float if name == "id" else None) for name, column in COLUMNS.items()
    }
    for column in columns.values():
        column.flags.writeable = False
    crowd = watch.crowd(2)
    for _ in range(2):
        assert crowd.step({"me": (0, 0), "enemy": columns}, 1)["aim"].tolist() == [3, 7]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("seen", "'seen' is a memory"), ("ids", "no input called 'ids'"), ("ID", "called 'ID'")],
)
def test_an_items_memory_or_misspelt_id_is_not_ignored(watch, name, cause):
    agent, item = watch.agent(), {"position": (1, 0), "kind": "tank"}
    assert agent.step({"me": (0, 0), "enemy": [item | {"colour": 4}]}, 1).aim == 0
    with pytest.raises(BrainError, match=cause):
        agent.step({"me": (0, 0), "enemy": [item | {name: 4}]}, 1)
    with pytest.raises(BrainError, match=cause):
        watch.crowd(1).step({"me": (0, 0), "enemy": item | {"agent": [0], name: [4]}}, 1)


def test_a_dict_of_items_by_id_is_not_taken_for_one_item():
    brain = gumption.loads("each enemy up to 4\n  input health default 9\noutput n = count(enemy)")
    with pytest.raises(BrainError, match=r"values\(\)"):
        brain.agent().step({"enemy": {3: {"health": 1}, 4: {"health": 2}}})


MOODY = """brain moody
each enemy up to 3
  states mood
    calm start 0.2
    wary start 0.3
    angry start 0.5
"""


@pytest.mark.parametrize("way", ["snapshot", "save"])
def test_an_items_states_add_up_to_1_after_an_edit(way):
    agent = gumption.loads(MOODY).agent()
    agent.step({"enemy": [{"id": 4}, {"id": 6}]}, 1)
    agent.set_memory({"enemy": [{"id": 6, "mood": "wary"}]})
    edited = gumption.loads(
        MOODY.replace("angry start 0.5", "bored").replace("to 3", "to 2")
    ).agent()
    with pytest.warns(gumption.BrainWarning, match="holds more places in enemy, enemy.mood.angry,"):
        edited.restore(getattr(agent, way)())
    degrees = [(e["mood.calm"], e["mood.wary"], e["mood.bored"]) for e in edited.memory["enemy"]]
    assert degrees == [pytest.approx((0.4, 0.6, 0)), (0, 1, 0)]


@pytest.mark.parametrize("way", ["snapshot", "save"])
def test_a_lists_many_places_do_not_make_two_brains_alike(way):
    shop, guard = (
        gumption.loads(f"each visitor up to 8\n  counter visits\nmemory {name} = 3").agent()
        for name in ("gold", "ammo")
    )
    with pytest.raises(BrainError, match="another brain"):
        shop.restore(getattr(guard, way)())


def test_a_shared_list_that_is_edited_in_place_is_read_again():
    agent = gumption.loads(
        "each bed shared\n  input at point\noutput x = sum(bed.at.x for bed)"
    ).agent()
    points, listed = np.ones((2, 2)), [[1, 1], [1, 1]]
    for beds, edited in [
        ({"at": points}, points),
        ({"at": listed}, listed),
        ([{"at": point} for point in listed], listed),
        ([{"at": point} for point in points], points),
        ([SimpleNamespace(at=point) for point in listed], listed),
    ]:
        for x in (5, 5, 1):
            edited[0][0] = x
            assert agent.step({"bed": beds}).x == x + 1
