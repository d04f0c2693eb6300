"""Calling a brain, and evaluating arrays."""

import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest

import gumption
from gumption import BrainError
from gumption.tape.schedule import each_value

pytestmark = pytest.mark.usefixtures("either_back_end")

WORKED = 5.561382  # thrust at distance 275 and power 6.5
ECHO = "input x\ninput y default 1\noutput sum = x + y\noutput twice = 2 * y\n"
LIGHT = "input light one of red, green\noutput go flag = light is green\n"


def test_a_decision_is_a_tuple_with_named_fields(thrust):
    decision = thrust(distance=275, power=6.5)
    assert decision.thrust == pytest.approx(WORKED, abs=1e-6)
    assert decision == thrust(275, 6.5) == thrust(275, power=6.5) == (decision[0],)
    assert decision._asdict() == {"thrust": decision[0]}
    assert hash(decision) == hash((decision[0],))
    assert pickle.loads(pickle.dumps(decision)).thrust == decision.thrust


def test_names_need_not_be_identifiers():
    brain = gumption.loads('input self\noutput "a-b" = self\noutput count = 2\noutput class = 3\n')
    decision = brain(self=1)
    assert [getattr(decision, name) for name in ("a-b", "count", "class")] == [1, 2, 3]


@pytest.mark.parametrize(
    "three",
    [3, 3.0, np.float32(3), np.float64(3), np.int8(3), np.array(3), Fraction(3), Decimal(3)],
)
def test_any_kind_of_number_will_do(three):
    brain = gumption.loads(ECHO)
    assert brain(three).sum == brain.evaluate({"x": three})["sum"] == 4


def test_infinity_is_a_very_large_input(thrust):
    assert thrust(np.inf, 8) == thrust(10**400, 8) == thrust(1000, 8)


@pytest.mark.parametrize(
    ("values", "named", "message"),
    [
        ((1,), {}, "'power' is missing"),
        ((1,), {"powr": 2}, "no input called 'powr'\n.*Did you mean 'power'"),
        ((1, 2), {"speed": 2}, "no input called 'speed'"),
        ((1, 2), {"power": 2}, "'power' was given twice"),
        ((1, 2, 3), {}, "3 values were given for 2 inputs"),
        ((1, np.nan), {}, "'power' is NaN"),
        ((1, "2"), {}, "'power' must be a number"),
        ((1, None), {}, "'power' must be a number"),
        ((1, np.ones(2)), {}, "use evaluate"),
    ],
)
def test_mistakes_in_a_call_name_the_input(thrust, values, named, message):
    with pytest.raises(BrainError, match=message):
        thrust(*values, **named)


def test_a_choice_is_given_by_name_or_index():
    brain = gumption.loads(LIGHT)
    assert [brain(light).go for light in ("red", "green", 0, 1)] == [False, True, False, True]
    for column in (["red", "green"], np.array([0, 1], np.uint8), [0.0, 1.0]):
        assert brain.evaluate({"light": column})["go"].tolist() == [False, True]
    for wrong in ("blue", 2, -1, 0.5):
        with pytest.raises(BrainError, match="'light' has no option"):
            brain(wrong)
        with pytest.raises(BrainError, match="in row 0"):
            brain.evaluate({"light": [wrong]})


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 1041])
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f4", "f8", ">f8", "g", "O"]
)
def test_columns_of_any_type_length_and_stride(dtype, count):
    brain = gumption.loads(ECHO)
    column = (np.arange(2 * count) % 200 - 50 * ("u" not in dtype)).astype(dtype)
    column.flags.writeable = False
    for view in (
        column[:count],
        column[::2],
        column[::-1],
        column[1:],
        np.broadcast_to(column[:1], column.shape),
    ):
        np.testing.assert_array_equal(brain.evaluate({"x": view})["sum"], view.astype(float) + 1)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frames(library):
    frame = import_module(library).DataFrame({"note": [1, 2], "y": [3, 4], "x": [0.5, 1.5]})
    assert gumption.loads(ECHO).evaluate(frame)["sum"].tolist() == [3.5, 5.5]


def test_lists_structured_arrays_and_grids():
    brain, columns = gumption.loads(ECHO), {"note": [1, 2], "y": [3, 4], "x": [0.5, 1.5]}
    unaligned = np.array(
        [(1, 3, 0.5), (2, 4, 1.5)], dtype=[("note", "i1"), ("y", "i2"), ("x", "f8")]
    )
    for table in (columns, unaligned):
        assert brain.evaluate(table)["sum"].tolist() == [3.5, 5.5]
    x, y = np.meshgrid([1, 2, 3], [10, 20])
    np.testing.assert_array_equal(brain.evaluate({"x": x.T, "y": y.T})["sum"], (x + y).T)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [1]}, "'x' is missing"),
        ({"X": [1]}, "'x' is missing\n.*'X' was given"),
        ({"x": [1], "Y": [1]}, "no input called 'Y'"),
        ({"x": [1, 2], "y": [1, 2, 3]}, "'y' has 3 rows but 'x' has 2 rows"),
        ({"x": np.where(np.arange(2000) < 1500, 1, np.nan)}, "'x' is NaN in row 1500"),
        ({"x": [1, 1, np.nan], "y": np.float32([1, np.nan, 1])}, "'y' is NaN in row 1"),
        ({"x": [], "y": np.nan}, "'y' is NaN"),
        ({"x": [1, None]}, "'x' must be a number, not None, in row 1"),
        ({"x": np.ma.array([1, 2], mask=[0, 1])}, "in row 1"),
        ({"x": ["1"]}, "'x' must be a number"),
        ({"x": [1j]}, "'x' must be a number"),
        ({"x": [[1], [1, 2]]}, "differ in length"),
        (np.ones((2, 2)), "by name"),
    ],
)
def test_mistakes_in_columns_name_the_input_and_row(columns, message):
    with pytest.raises(BrainError, match=message):
        gumption.loads(ECHO).evaluate(columns)


def test_outputs_left_out_need_neither_work_nor_inputs():
    brain = gumption.loads(ECHO)
    results = brain.evaluate({"y": [1, 2]}, outputs=["twice"])
    assert {name: column.tolist() for name, column in results.items()} == {"twice": [2, 4]}
    program = brain._engine.program
    assert "add" not in {v.op for v in each_value(program.step_tape(program.results[1:]).steps)}
    with pytest.raises(BrainError, match="Did you mean 'twice'"):
        brain.evaluate({"x": 1}, outputs=["twise"])


def test_threads_share_the_rows_and_change_nothing(thrust):
    columns = {"distance": np.linspace(0, 1000, 300_001), "power": 6.5}
    one, many = (thrust.evaluate(columns, threads=n)["thrust"] for n in (1, 3))
    np.testing.assert_array_equal(one, many)


def test_a_brain_is_immutable_and_picklable(guard):
    with pytest.raises(AttributeError):
        guard.inputs = ()
    copy = pickle.loads(pickle.dumps(guard))
    assert copy(True, 10, 20) == guard(True, 10, 20)


def test_without_llvm_there_is_a_warning_and_the_same_answer():
    program = (
        "import sys; sys.modules['llvmlite'] = None; import gumption\n"
        "brain = gumption.load(gumption.example('thrust'))\n"
        "print(brain(275, 6.5)[0], brain.is_native)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    answer, is_native = done.stdout.split()
    assert (float(answer), is_native) == (pytest.approx(WORKED, abs=1e-6), "False")
    assert "BrainWarning: native code cannot be made" in done.stderr


def test_a_stage_that_is_only_read_fuzzily_needs_no_range():
    brain = gumption.loads(
        "input x\nstage risk\n  high ramp 0 1\nrules\n  if x then risk is high\n"
        "output y = risk is very high\n"
    )
    assert brain(0.5).y == brain.explain(0.5).outputs["y"] == 0.25
