"""Other people's models, with the values that their own tools gave."""

import csv
import functools
import warnings

import numpy as np

import gumption
from gumption import formats
from gumption.support.errors import Source
from gumption.support.text import read_text
from tests.conftest import SHARED

FOLDER = SHARED / "fuzzy"


def _table(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))


SOURCES = (
    {row["file"]: row for row in _table(FOLDER / "SOURCES.tsv", "\t")} if FOLDER.is_dir() else {}
)
# Each is a file's name, with the name of a later function block after it.
CASES = sorted(path.stem for path in FOLDER.glob("expected/*.csv"))

# The files that do not load by default, each with the one thing that its error asks for.
OPTIONS = {
    "fl_laundry.fll": {"dialect": "fuzzylite"},
    "fl_tsukamoto.fll": {"dialect": "fuzzylite"},
    "nsga_fuzzy.fll": {"dialect": "fuzzylite"},
    "torcs_steering.fll": {"dialect": "fuzzylite"},
    "jfl_junit3.fcl": {"dialect": "jfuzzylogic"},
    "qt_multi_consequents.fcl": {"dialect": "jfuzzylogic"},
    "oct_heart.fis": {"dialect": "octave"},
    "oct_sugeno_tip.fis": {"dialect": "octave"},
    "jfl_two_blocks.fcl": {"block": "junit2_1"},
    "torcs_bot.fcl": {"block": "gear"},
    "quadcopter.fis": {"encoding": "cp1251"},
}
CORRECTIONS = {"robot_weights.fis": ("NumRules=54", "NumRules=42")}


def with_outcome(outcome):
    return [name for name, row in SOURCES.items() if row["outcome"] == outcome]


def file_of(case):
    return ".".join(case.split(".")[:2])


@functools.cache
def model_of(case, dialect=None):
    name = file_of(case)
    path, options = FOLDER / "corpus" / name, dict(OPTIONS.get(name, {}))
    if block := case.removeprefix(name).lstrip("."):
        options["block"] = block
    if dialect:
        options["dialect"] = dialect
    with warnings.catch_warnings(action="ignore", category=gumption.BrainWarning):
        if name in CORRECTIONS:
            text = read_text(path, limit=2**20).replace(*CORRECTIONS[name])
            return formats.read(Source(name, text), path.suffix, **options)
        return formats.read_file(path, **options)


def columns_of(name, folder="expected"):
    rows = _table(FOLDER / folder / f"{name}.csv")
    return {key: np.array([float(row[key]) for row in rows]) for key in rows[0]}


def width_of(output):
    return output.high - output.low if np.isfinite(output.high - output.low) else 1.0
