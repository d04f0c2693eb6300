"""The brain language."""

from __future__ import annotations

from pathlib import Path

from gumption.model import Model
from gumption.support.errors import Source


# Each half is imported when used: the weights file shares this package's tokens, and the reader
# in turn reads weights files.
def read(source: Source, *, folder: Path | None = None) -> Model:
    """Read a brain. Files that it names are looked for in `folder`; with None it may name none."""
    from gumption.formats.brain.files import Files
    from gumption.formats.brain.reader import read_model

    reading = () if folder is None else (Path(source.path).resolve(),)
    return read_model(source, Files(folder, reading))


def write(model: Model) -> str:
    """Any model as tidy text that gives the same answers."""
    from gumption.formats.brain.writer import write_model

    return write_model(model)
