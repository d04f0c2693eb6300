"""Readers and writers that turn files into models and back.

Each format is a module or package here with `read(source, **options) -> Model` and
`write(model) -> str`, imported when first needed.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from gumption.model import Model
from gumption.support import limits
from gumption.support.errors import BrainError, Source, suggest
from gumption.support.files import StrPath
from gumption.support.text import read_text

# The options that each format's reader takes.
FORMATS: dict[str, tuple[str, ...]] = {
    "brain": ("folder",),
    "fcl": ("dialect", "block"),
    "fll": ("dialect",),
    "fis": ("dialect",),
    "xml": (),
}


def format_of(path: StrPath, format: str | None = None) -> str:
    """The format that was asked for, or else the one that the file's extension names."""
    if format is not None:
        return _known(format)
    extension = Path(path).suffix.lower().lstrip(".")
    if extension not in FORMATS:
        raise BrainError(
            f"{path}: its extension does not say which format it is in",
            fix=f"Rename it, or give the format: one of {', '.join(FORMATS)}.",
        )
    return extension


def read_file(
    path: StrPath,
    format: str | None = None,
    *,
    dialect: str | None = None,
    block: str | None = None,
) -> Model:
    format = format_of(path, format)
    source = Source(str(path), read_text(path, limit=limits.FILE_BYTES))
    return read(source, format, dialect=dialect, block=block, folder=Path(path).parent)


def read(
    source: Source,
    format: str,
    *,
    dialect: str | None = None,
    block: str | None = None,
    folder: Path | None = None,
) -> Model:
    """Read a model. Files that it names are looked for in `folder`; with None it may name none."""
    format = _known(format)
    options = {"dialect": dialect, "block": block, "folder": folder}
    for name in ("dialect", "block"):
        if options[name] is not None and name not in FORMATS[format]:
            raise BrainError(f".{format} files have no {name} to choose", fix=f"Leave out {name}.")
    reader = import_module(f"{__name__}.{format}").read
    model: Model = reader(source, **{name: options[name] for name in FORMATS[format]})
    return model


def write(model: Model, format: str) -> str:
    """The model as text that gives the same answers, or an error that names what cannot be said."""
    format = _known(format)
    text: str = import_module(f"{__name__}.{format}").write(model)
    if len(text.encode(errors="replace")) > limits.FILE_BYTES:
        raise BrainError(
            f"as .{format} this brain would pass the limit of {limits.FILE_BYTES:,} bytes, "
            "and could not be loaded again",
            model.place,
            "Use a format that has tables, or split it into smaller brains.",
        )
    return text


def _known(format: str) -> str:
    name = format.lower().lstrip(".")
    if name not in FORMATS:
        raise BrainError(f"there is no format called '{format}'", fix=suggest(format, FORMATS))
    return name
