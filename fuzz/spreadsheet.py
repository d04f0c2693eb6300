"""Fuzz the CSV reader: python fuzz/spreadsheet.py [libFuzzer flags]

Any exception but BrainError is a finding, and so is a table that changes when it is written and
read again. For a ten-minute run, add -max_total_time=600.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

import gumption

with atheris.instrument_imports(include=["gumption"], enable_loader_override=False):
    from gumption.spreadsheets.reader import Reader
    from gumption.spreadsheets.writer import header_text, rows_text

BRAIN = gumption.loads(
    """
input gap 0..100
input "été" flag default false
input gun one of knife, "=rifle", "a,b", "007" default knife
output near = gap < 5
"""
)
TABLES = [
    'gap,été,gun\n1.5,true,knife\n-2e3,,"a,b"\n',
    'sep=;\r\nA title\r\n;;\r\nGUN;Gap;note\r\n\'=rifle;1.234,5;"two\r\nlines"\r\n007;0,25;\r\n',
    "# a comment\ngap\tété\n1 000\tWAHR\n−inf\t0\ngap\tété\n",
    "gap  été\n 1  0\n2,500 1\n",
]
SEEDS = [
    b"\xff" + text.encode(code, "replace")
    for text in TABLES
    for code in ("utf-8", "utf-16", "cp1252")
]


def read(data, piece):
    chunks = (data[start : start + piece] for start in range(0, len(data), piece))
    return list(Reader(chunks, "fuzz.csv", BRAIN.model, {}))


def rows_of(blocks):
    return [row for block in blocks for row in zip(*block.values.values(), strict=True)]


def try_one(data):
    """The first byte says how large the pieces are in which the rest arrives."""
    try:
        blocks = read(data[1:], 1 + data[0] if data else 1)
    except gumption.BrainError as error:
        str(error).encode()
        return
    for block in blocks:
        BRAIN.evaluate(block.values)
    written = header_text(BRAIN.inputs) + "".join(rows_text(block.cells, ",") for block in blocks)
    assert rows_of(read(written.encode(), 2**20)) == rows_of(blocks)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gumption.BrainWarning)
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, folder], try_one)
        atheris.Fuzz()
