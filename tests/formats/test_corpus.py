import functools
import warnings
from dataclasses import replace

import numpy as np
import pytest

import gumption
from gumption.model import Activation, Model, RuleBlock
from tests.formats import corpus

pytestmark = pytest.mark.usefixtures("shared")

# Rows, counted from 1, where the tool's sampling gives the wrong answer, with the right one.
SAMPLING_ERRORS = {
    # At Bias 27.366, Positive is 77.366 / 150 = 0.516 and Zero is 22.634 / 45 = 0.503, so Neutral
    # (0) wins. FFLL rounds the input to 27 and both degrees to 51%, and Short wins the tie.
    "ffll_rsi_bias.fcl": {("Action", 22): 0.0},
    # Two rules fire fully. The leftmost maximum is the tip of Triangle 0 0.3 0.3, which has no
    # width, so fuzzylite's samples miss it and find the next one, at 0.98.
    "torcs_accel_brake.fll": {("accelbrake", 10): 0.3},
}

REFUSALS = {
    "game_cannonball.fcl": (64, "no term called 'too_high'"),
    "game_damage.fcl": (58, "no METHOD called 'FOM'"),
    "game_lander.fcl": (23, "'e5' is neither a number nor a variable"),
    "iec_container_crane.fcl": (43, "no term called 'pos_big'"),
    "fl_inverse.fis": (44, "no condition"),
    "fl_laundry.fis": (50, "no condition"),
    "type2_fpid.fis": (13, "type-2"),
}


def tolerance_of(case):
    tool = corpus.SOURCES[corpus.file_of(case)]["values_from"]
    return 1.5e-2 if "FFLL" in tool else 1e-3 if "Octave" in tool else 1e-4


compiled = functools.cache(gumption.Brain)


def assert_gives(model, columns, tolerance):
    # Several models come in all three formats, and need compiling only once if they read alike.
    parts = [
        replace(part, name="") if isinstance(part, RuleBlock) else part for part in model.parts
    ]
    brain = compiled(Model("", tuple(parts)))
    assert [*brain.inputs, *brain.outputs] == list(columns)
    answers = brain.evaluate({name: columns[name] for name in brain.inputs})
    for output in model.outputs:
        atol = tolerance * corpus.width_of(output)
        np.testing.assert_allclose(
            answers[output.name], columns[output.name], rtol=0, atol=atol, err_msg=output.name
        )


def test_every_file_has_its_test():
    assert {corpus.file_of(case) for case in corpus.CASES} == set(corpus.with_outcome("match"))
    assert len(corpus.with_outcome("match")) == 91
    assert set(REFUSALS) == set(corpus.with_outcome("refuse"))


@pytest.mark.parametrize("case", corpus.CASES)
def test_a_real_model_gives_its_own_tools_values(case):
    columns = corpus.columns_of(case)
    for (output, row), value in SAMPLING_ERRORS.get(case, {}).items():
        columns[output][row - 1] = value
    model = corpus.model_of(case)
    if corpus.file_of(case).endswith(".fis") and not case.startswith("fl_"):
        # These are MATLAB's, and the engines that stood in for it have NaN where no rule fires.
        for output in model.outputs:
            column = columns[output.name]
            column[np.isnan(column)] = (output.low + output.high) / 2
    assert_gives(model, columns, tolerance_of(case))


@pytest.mark.parametrize("name", [*corpus.OPTIONS, *corpus.CORRECTIONS])
def test_a_real_model_whose_answer_is_in_doubt_asks_for_what_settles_it(name):
    with pytest.raises(gumption.BrainError) as caught:
        gumption.load(corpus.FOLDER / "corpus" / name)
    if name in corpus.CORRECTIONS:
        assert corpus.CORRECTIONS[name][1] in caught.value.fix
    else:
        [(option, value)] = corpus.OPTIONS[name].items()
        assert f"{option}=" in caught.value.fix
        assert option == "encoding" or value in caught.value.fix


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("fl_laundry.fll", "pyfuzzylite"),
        ("torcs_steering.fll", "pyfuzzylite"),
        ("fl_tsukamoto.fll", "pyfuzzylite"),
        ("oct_heart.fis", "fuzzylite"),
        ("oct_sugeno_tip.fis", "fuzzylite"),
    ],
)
def test_another_dialect_gives_the_other_tools_values(name, dialect):
    columns = corpus.columns_of(f"{name}.{dialect}", "second-opinion")
    # At full strength pyfuzzylite puts a sigmoid at infinity; we stop at the end of the range.
    finite = ~np.isinf([*columns.values()]).any(axis=0)
    columns = {key: column[finite] for key, column in columns.items()}
    assert_gives(corpus.model_of(name, dialect), columns, 1e-4)


def test_a_negative_conclusion_in_fuzzylites_dialect_complements_the_strength():
    # fuzzylite rounds a strength under 1e-6 to "not fired", which shows when it is complemented.
    *variables, block = corpus.model_of("zero_index_smf.fis", "fuzzylite").parts
    block = replace(block, activation=Activation("threshold", threshold=1e-6))
    columns = corpus.columns_of("zero_index_smf.fis.fuzzylite", "second-opinion")
    assert_gives(Model("rounded", (*variables, block)), columns, 1e-4)


@pytest.mark.filterwarnings("ignore::gumption.BrainWarning")
@pytest.mark.parametrize("name", REFUSALS)
def test_a_broken_model_is_refused_at_its_mistake(name):
    line, cause = REFUSALS[name]
    with pytest.raises(gumption.BrainError, match=cause) as caught:
        block = "damageoutput" if name == "game_damage.fcl" else None
        gumption.load(corpus.FOLDER / "corpus" / name, block=block)
    assert caught.value.line == line
    assert caught.value.fix


@pytest.mark.parametrize("name", corpus.with_outcome("load or refuse"))
def test_an_odd_model_runs_or_is_refused_at_a_line(name):
    try:
        with warnings.catch_warnings(action="ignore"):
            brain = gumption.load(corpus.FOLDER / "corpus" / name)
    except gumption.BrainError as error:
        assert error.line and error.fix
    else:
        assert len(brain(*[1.0] * len(brain.inputs))) == len(brain.outputs)


def test_the_large_benchmark_table_answers():
    brain = gumption.load(corpus.FOLDER / "bench" / "grid625.fll")
    assert brain(0, 0, 0, 0)[0] == pytest.approx(1 / 6, abs=1e-6)
