"""Fitting finds the values that made the data, and leaves alone what the data cannot tell."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gumption
from benchmarks import fitting_models as models
from gumption import BrainError
from gumption.evolve import draft
from gumption.evolve import fit as fit_aloud

LINE = """\
input x   # metres
param slope = 1 in -10..10   # a comment
param lift = 0
param spare = 0.123456789
output y = slope * x + lift
"""
DUELLIST = """\
input health 0..100
input gap 0..50
input armed flag
param fear = 60 in 0..100
param reach = 30
"""


def fit(brain, *arguments, **options):
    brain = gumption.loads(brain) if isinstance(brain, str) else brain
    return fit_aloud(brain, *arguments, progress=False, **options)


def uniform(rows, **ranges):
    random = np.random.default_rng(0)
    return {name: random.uniform(*ends, rows) for name, ends in ranges.items()}


def duels(rows=2000, slips=0.03):
    data = uniform(rows, health=(0, 100), gap=(0, 50), armed=(0, 1), luck=(0, 1))
    data["armed"] = data["armed"] < 0.5
    move = np.where((data["gap"] < 12.5) & data["armed"], "attack", "patrol")
    move = np.where(data["health"] < 33, "flee", move)
    is_slip = np.random.default_rng(1).random(rows) < slips
    return data | {"move": np.where(is_slip, "patrol", move)}


def test_the_file_keeps_all_but_the_values_that_moved():
    x = np.linspace(0, 1, 50)
    result = fit(LINE, {"x": x, "y": 2.5 * x - 7})
    assert result.brain.dumps() == LINE.replace("1 in -10..10  ", "2.5 in -10..10 ").replace(
        "lift = 0", "lift = -7"
    ).replace("10  # a", "10  # a")
    assert result.moved == {"slope": (1, 2.5), "lift": (0, -7)} and result.unused == ("spare",)
    assert result.after["y"] == pytest.approx((0, 0), abs=1e-12)
    assert "The data says nothing about:\n  spare" in str(result)


def test_noisy_data_gives_the_least_squares_line():
    data = uniform(500, x=(0, 1), y=(-1, 1))
    data["y"] += 3 * data["x"]
    is_held = np.arange(500) % 5 == 0
    result = fit(LINE, pd.DataFrame(data), holdout=is_held)
    x, y = data["x"], data["y"]
    best = np.polyval(np.polyfit(x[~is_held], y[~is_held], 1), x) - y
    assert result.after["y"].fitted == pytest.approx(np.sqrt(np.mean(best[~is_held] ** 2)), 0.006)
    assert result.before["y"].held_out == pytest.approx(np.sqrt(np.mean((x - y)[is_held] ** 2)))


def test_a_param_stays_in_its_range():
    x = np.linspace(-1, 1, 50)
    assert fit(LINE, {"x": x, "y": 30 * x}, "slope").brain.params["slope"] == 10


def test_a_param_may_be_far_from_where_it_starts():
    x = np.linspace(10_001, 10_010, 50)
    assert fit(LINE, {"x": x, "y": 3 * (x - 1e4)}).moved == {"slope": (1, 3), "lift": (0, -3e4)}


def test_a_column_gives_a_param_that_is_not_fitted():
    data = uniform(50, x=(0, 1), lift=(0, 9))
    assert fit(LINE, data | {"y": 4 * data["x"] + data["lift"]}, "slope").moved == {"slope": (1, 4)}


def test_mackey_glass():
    fitted, later = models.forecasts()
    brain = fit(models.forecaster(), fitted).brain
    assert np.sqrt(np.mean((brain.evaluate(later)["ahead"] - later["ahead"]) ** 2)) <= 0.003
    assert "+ -" not in brain.dumps()


def test_thrust_is_recovered():
    text = fit(models.bent_thrust(1), models.thrust_rows(640)).brain.dumps()
    assert text == gumption.example("thrust").read_text("utf-8")


def test_a_cell_that_names_a_wrong_term_is_mended_and_the_unvisited_stay():
    right = gumption.example("thrust").read_text("utf-8")
    wrong = right.replace("near   half  half", "near   full  half")
    rows = models.thrust_rows(300)
    result = fit(wrong, {name: c[rows["distance"] < 450] for name, c in rows.items()}, "tables")
    assert result.brain.dumps() == right
    assert result.unused == tuple(f"thrust cell far {t}" for t in ("weak", "normal", "energized"))


TERMS = """\
input x 0..10
  low   ramp 4 1
  mid   triangle 2 5 8
  high  ramp 6 9
output y
rules
  if x is low then y = 0
  if x is mid then y = 1
  if x is high then y = 2
"""


@pytest.mark.parametrize(
    "wanted", [lambda x: 2 - x / 5, lambda x: 2.0 * (x > 9.5), lambda x: x < 0]
)
def test_points_keep_their_range_order_and_overlap_whatever_the_data(wanted):
    x = np.linspace(0, 10, 400)
    brain = fit(TERMS, {"x": x, "y": wanted(x)}, "x").brain
    low, mid, high = ([n.value for n in t.parameters] for t in brain.model.named["x"].terms)
    assert 0 < low[1] < mid[1] < high[1] < 10 and low != [4, 1]
    assert low[1] < low[0] and mid[0] < mid[1] < mid[2] and high[0] < high[1]
    assert mid[0] < low[0] and high[0] < mid[2]


def test_params_keep_in_order_the_term_that_they_place():
    text = "input x\n  t triangle 0 (p) 5\nparam p = 2\noutput y = x is t\noutput z = p\n"
    assert 4.9 < fit(text, {"x": np.ones(20), "z": np.full(20, 9)}).brain.params["p"] <= 5


@pytest.mark.parametrize(
    "rules",
    [
        "output move one of patrol, flee, attack\nchunk c\n  if health < fear then move = flee\n"
        "  if gap < reach and armed then move = attack\n",
        "output move highest\n  flee = 100 * (fear - health)\n"
        "  attack = (reach - gap) / 10 when armed\n  patrol = 0\n",
    ],
)
def test_thresholds_are_found_despite_wrong_labels(rules):
    params = fit(DUELLIST + rules, duels()).brain.params
    assert params == pytest.approx({"fear": 33, "reach": 12.5}, rel=0.02)


def test_a_threshold_that_also_has_a_slope():
    x = np.linspace(0, 10, 500)
    text = "input x\nparam edge = 2 in 0..10\noutput y = choose(x < edge, 0, 5 + edge / 100)\n"
    assert fit(text, {"x": x, "y": np.where(x < 7, 0, 5.07)}).brain.params["edge"] == 7


def test_nets_learn_a_number_and_a_flag():
    data = uniform(1000, a=(-1, 1), b=(-1, 1))
    data |= {"y": data["a"] * data["b"], "inside": np.hypot(data["a"], data["b"]) < 0.7}
    text = "input a\ninput b\noutput y\noutput inside flag\n" + "".join(
        f"net {name}_net from a, b to {name}\n  layer 5 tanh\n  layer 1 {last}\n"
        for name, last in (("y", "identity"), ("inside", "logistic"))
    )
    after = fit(text, data).after
    assert after["y"].held_out < 0.002 and after["inside"].held_out < 0.03


def test_held_out_rows_stop_a_net_from_learning_noise():
    data = uniform(60, a=(-3, 3), b=(-3, 3), y=(-1, 1))
    text = "input a\ninput b\noutput y\nnet n from a, b to y\n  layer 20 tanh\n  layer 1 identity\n"
    stopped, free = (fit(text, data, holdout=share).after["y"] for share in (0.4, 0))
    assert free.fitted < 0.75 * stopped.fitted and np.isnan(free.held_out)


def test_a_sugeno_system_in_another_format():
    text = """\
Engine: s
InputVariable: x
  range: 0 10
  term: low Ramp 10 0
  term: high Ramp 0 10
OutputVariable: y
  range: -100 100
  defuzzifier: WeightedAverage TakagiSugeno
  term: a Linear 1 1
  term: b Constant 1
RuleBlock: r
  rule: if x is low then y is a
  rule: if x is high then y is b
"""
    x = np.linspace(0, 10, 100)
    result = fit(gumption.loads(text, "fll"), {"x": x, "y": (1 - x / 10) * (2 * x - 3) - x / 2})
    assert result.moved == {"y a × x": (1, 2), "y a constant": (1, -3), "y b": (1, -5)}


def test_the_same_seed_gives_the_same_file():
    data = duels(300, slips=0.2)
    texts = [fit(draft(data, "move"), data, seed=3).brain.dumps() for _ in range(2)]
    assert texts[0] == texts[1]


def test_memory_does_not_grow_with_rows_times_genes():
    def peak(rows, neurons):
        data = uniform(rows, a=(-1, 1))
        text = f"input a\noutput y\nnet n from a to y\n  layer {neurons} relu\n  layer 1 identity\n"
        tracemalloc.start()
        fit(text, data | {"y": 2 * data["a"] + np.arange(rows) % 2})
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(10, 1)  # imports
    jacobian = 200_000 * 61 * 8
    assert peak(200_000, 20) - peak(200_000, 1) < jacobian / 5


# Play.


def test_a_watchmans_thresholds_and_waits_are_recovered(tmp_path):
    models.record_watchman(tmp_path / "night.rec", 600, 0.1)
    result = fit(models.wrong_watchman(0), tmp_path / "night.rec", "params")
    assert result.brain.params == pytest.approx(models.WATCHMAN, rel=0.05)


SMOOTHER = """\
brain smoother
input x
param rate = 0.9 in 0..1
param gain = 1
memory mean = 0
chunk c
  always mean += rate * (x - mean)
output y = gain * mean
"""


def smoothed(x, rate=0.25, gain=3):
    return gain * pd.Series([0, *x]).ewm(alpha=rate, adjust=False).mean().to_numpy()[1:]


def test_agents_steps_may_be_interleaved(tmp_path):
    x = uniform(400, x=(-1, 1))["x"]
    y = np.column_stack([smoothed(x[::2]), smoothed(x[1::2])]).ravel()
    table = pd.DataFrame({"id": ["ann", "bob"] * 200, "dt": 0.1, "x": x, "y": y})
    table.to_csv(tmp_path / "play.csv")
    for data in (table, tmp_path / "play.csv"):
        assert fit(SMOOTHER, data).brain.params == pytest.approx({"rate": 0.25, "gain": 3}, 1e-3)


def test_the_report_says_when_rows_are_not_steps():
    x = np.linspace(0, 1, 20)
    assert "no dt" in str(fit(SMOOTHER, {"x": x, "y": x}))
    assert "no dt" not in str(fit(SMOOTHER, {"x": x, "y": x}, dt=0.1))


def test_a_recording_brings_resets_set_memory_and_the_games_params(tmp_path):
    crowd = gumption.loads(SMOOTHER).crowd(2, params={"rate": 0.25, "gain": [2, 5]})
    crowd.record(tmp_path / "play.rec")
    for step, x in enumerate(np.random.default_rng(0).normal(size=(100, 2))):
        if step == 30:
            crowd.reset([1])
        if step == 60:
            crowd.set_memory({"mean": 9}, ids=[0])
        crowd.step({"x": x}, dt=0.1)
    crowd.record(None)
    result = fit(SMOOTHER, tmp_path / "play.rec", "rate")
    assert result.moved == {"rate": (0.9, 0.25)} and result.after["y"] == (0, 0)
    assert result.before["y"].fitted > 0.1


HUNTER = """\
brain hunter
param fear = {} in 0..5
param span = {} in 0..3
each foe up to 3 remembered for span
  input gap 0..10
    near ramp {} 0
  let threat = fear * (foe.gap is near)
pick target from foe by foe.threat
output worry = target.threat + sum(foe.threat for foe)
"""


def test_a_brain_with_a_list_from_columns_and_from_a_recording(tmp_path):
    right, random = gumption.loads(HUNTER.format(2, 0.5, 7)), np.random.default_rng(0)
    foes = {"agent": np.arange(300) // 2, "gap": random.uniform(0, 10, 300)}
    data = {"foe": foes, "worry": right.evaluate({"foe": foes})["worry"]}
    assert fit(HUNTER.format(1, 0.5, 4), data).brain.dumps() == HUNTER.format(2, 0.5, 7)

    agent = right.agent()
    agent.record(tmp_path / "hunt.rec")
    for _ in range(300):
        seen = np.flatnonzero(random.random(3) < 0.2)
        agent.step({"foe": [{"id": k, "gap": random.uniform(0, 10)} for k in seen]}, dt=0.1)
    agent.record(None)
    for data in (tmp_path / "hunt.rec", gumption.read_recording(tmp_path / "hunt.rec")):
        assert fit(HUNTER.format(2, 2, 4), data).brain.dumps() == HUNTER.format(2, 0.5, 7)


CUTTER = """\
brain cutter
input me 0..100
param reach = {} in 0..100
param toil = {} in 0..3
each site shared
  input place 0..100
output goal default -1
output near = count(site where abs(site.place - me) < reach)
tree duty
  claim job from site where abs(site.place - me) < reach by -abs(site.place - me)
    do goal = job.place
    wait toil
"""


def test_a_team_that_claims_from_a_shared_list_that_changes(tmp_path):
    random, crowd = np.random.default_rng(0), gumption.loads(CUTTER.format(20, 0.5)).crowd(3)
    crowd.record(tmp_path / "wood.rec")
    for step in range(600):
        if step % 20 == 0:
            sites = {"place": random.uniform(0, 100, random.integers(0, 6))}
        crowd.step({"me": random.uniform(0, 100, 3), "site": sites}, dt=0.1)
    crowd.record(None)
    params = fit(CUTTER.format(50, 1.5), tmp_path / "wood.rec").brain.params
    assert params == pytest.approx({"reach": 20, "toil": 0.5}, rel=0.05)


# Drafts.


def test_a_draft_uses_the_columns_that_matter():
    data = duels()
    brain = draft(data, "move")
    assert brain.inputs == ("health", "gap", "armed") and "low " in brain.dumps()
    clean = duels(slips=0)
    assert np.mean(fit(brain, data).brain.evaluate(clean)["move"] != clean["move"]) < 0.01


def test_a_draft_finds_inputs_that_matter_only_together():
    data = uniform(1000, a=(-1, 1), b=(-1, 1), c=(0, 1))
    for y in (data["a"] * data["b"], data["a"] * data["b"] > 0):
        result = fit(draft(data | {"y": y}, "y"), data | {"y": y})
        assert result.brain.inputs == ("a", "b") and result.after["y"].held_out < 0.02


def test_a_drafts_names_stay_text():
    data = {'a "b"\n# c': np.linspace(0, 1, 60), "not": np.repeat(["if", "x y", "-"], 20)}
    brain = draft(data, "not")
    assert brain.evaluate(data, names=True)["not"].tolist()[::25] == ["if", "x y", "-"]


# Bad input.

X = np.linspace(0, 1, 10)


@pytest.mark.parametrize(
    ("brain", "data", "message"),
    [
        (LINE, {"x": X}, "no column for any output of"),
        (LINE, {"x": X, "Y": X}, "Is 'Y' a misspelling of 'y'"),
        (LINE, {"y": X, "z": X}, "no column for the input 'x'"),
        (LINE, {"x": X, "y": np.where(X > 0.5, np.nan, X)}, "row 5: 'y' is empty"),
        (LINE, {"x": np.ma.masked_less(X, 0.2), "y": X}, "row 0: 'x' is empty"),
        (LINE, {"x": X, "y": X + np.inf}, "row 0: 'y' is infinite"),
        (LINE, {"x": X, "y": X + 1e200}, "row 0: 'y' is past the limit"),
        (LINE + "output f flag = y > 0", {"x": X, "f": X * 9}, "row 2: 'f' is neither true nor"),
        (LINE, {"x": X, "y": X, "lift": X}, "'lift', which is a param that is being fitted"),
        (LINE, {"x": X, "y": X[1:]}, "has 10 rows"),
        (LINE, {"x": [], "y": []}, "no rows"),
        (LINE, {"x": X, "y": ["a"] * 10}, "the column 'y' must be a number"),
        (LINE.replace("* x", "* sqrt(x - 0.5)"), {"x": X, "y": X}, "row 0: the brain gives nan"),
        ("input x\noutput y = x", {"x": X, "y": X}, "nothing that can be fitted"),
        (HUNTER.format(1, 1, 1), {"worry": X}, "does not have the list 'foe'"),
        (
            "input x\nparam p = 0.5\nworking w\nchunk c\n  if x < p then w = 1\n"
            "output y flag = w > 0",
            {"x": X, "y": X > 0},
            "row 5: no rule gave 'w' a value",
        ),
    ],
)
def test_bad_data(brain, data, message):
    with pytest.raises(BrainError, match=message):
        fit(brain, data)


@pytest.mark.parametrize("holdout", [1, -0.1, np.nan, "half", np.ones(10, bool), [0, 1]])
def test_a_bad_holdout(holdout):
    with pytest.raises(ValueError, match="holdout must be"):
        fit(LINE, {"x": X, "y": X}, holdout=holdout)


def test_a_step_into_nan_is_not_taken():
    x = np.linspace(1, 2, 50)
    text = "input x\nparam p = 0\noutput y = sqrt(x - p)"
    assert 0.9 < fit(text, {"x": x, "y": 0 * x}, holdout=0.5).brain.params["p"] <= 1


def test_a_draft_of_noise_is_refused():
    with pytest.raises(BrainError, match="no other column tells much of 'y'"):
        draft(uniform(200, x=(0, 1), y=(0, 1)), "y")
