"""Other people's models, with the values that their own tools gave."""

import csv
import functools
import warnings

import numpy as np

import gumption
from gumption import formats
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


def with_outcome(outcome):
    return [name for name, row in SOURCES.items() if row["outcome"] == outcome]


def file_of(case):
    return ".".join(case.split(".")[:2])


@functools.cache
def model_of(case, dialect=None):
    block = case.removeprefix(file_of(case)).lstrip(".") or None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gumption.BrainWarning)
        return formats.read_file(
            FOLDER / "corpus" / file_of(case), block=block, dialect=dialect, encoding="cp1251"
        )


def columns_of(name, folder="expected"):
    rows = _table(FOLDER / folder / f"{name}.csv")
    return {key: np.array([float(row[key]) for row in rows]) for key in rows[0]}


def width_of(output):
    return output.high - output.low if np.isfinite(output.high - output.low) else 1.0
