"""Readers and writers that turn files into models and back.

Each format is a package here, with `reader.read(source, **options) -> Model` and
`writer.write(model) -> str`. Each of the two is imported when first needed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from gumption.model import Model, options_of, walk
from gumption.support import limits
from gumption.support.errors import BrainError, Source, suggest
from gumption.support.files import StrPath
from gumption.support.garbage import collector_paused
from gumption.support.text import ENCODING_ADVICE, Decoder, plain_lines, read_bytes

# The options that each format's reader takes.
FORMATS: dict[str, tuple[str, ...]] = {
    "brain": ("folder",),
    "fcl": ("dialect", "block"),
    "fll": ("dialect",),
    "fis": ("dialect",),
    "xml": (),
}
_XML_CODE_PAGE = re.compile(rb"""\s*<\?xml [^>]*encoding=["'](?!utf|ucs|unicode)([\w-]+)""", re.I)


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
    encoding: str | None = None,
) -> Model:
    known, folder = format_of(path, format), Path(path).parent
    return parse_file(
        path,
        encoding,
        lambda source: read(source, known, dialect=dialect, block=block, folder=folder),
    )


def parse_file(path: StrPath, encoding: str | None, parse: Callable[[Source], Model]) -> Model:
    """Decode and parse a file. A doubtful guess at its encoding may not decide a name."""
    data = read_bytes(path, limit=limits.FILE_BYTES)
    if encoding is None and (declared := _XML_CODE_PAGE.match(data)):
        encoding = declared[1].decode()
    decoder = Decoder(path, encoding)
    text = plain_lines(decoder.decode(data))
    source = Source(str(path), text, encoding)
    if not decoder.is_doubtful:
        return parse(source)
    try:
        model = parse(source)
    except BrainError as error:
        if error.path == source.path and not (error.text or "").isascii():
            error.fix = f"{error.fix or ''} Also, the file is not UTF-8. {ENCODING_ADVICE}".strip()
        raise
    for part in walk(model):
        place = part.place or model.place
        if place is None or place.source is not source:
            continue
        for name in (getattr(part, "name", None) or "", *options_of(part)):
            if not name.isascii() and name in text:
                cause = (
                    "the file is not UTF-8, so the spelling of this name is in doubt: "
                    f"in {decoder.encoding} it is '{name}'"
                )
                raise BrainError(cause, place, ENCODING_ADVICE)
    return model


def source_paths(model: Model) -> list[str]:
    """The files that a model was read from: its own, and the brains and weights that it uses."""
    return list(dict.fromkeys(part.place.source.path for part in walk(model) if part.place))


def is_as_written(model: Model, folder: Path | None) -> bool:
    """Whether the model's own text, as a brain file in `folder`, would give the same parts."""
    try:
        again = model.source and read(model.source, "brain", folder=folder)
    except BrainError:  # it is in another format, or a file that it uses is not there
        return False
    return again is not None and repr(again) == repr(model)  # a NaN would not equal itself


@collector_paused()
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
    reader = import_module(f"{__name__}.{format}.reader").read
    model: Model = reader(source, **{name: options[name] for name in FORMATS[format]})
    return model


def write(model: Model, format: str) -> str:
    """The model as text that gives the same answers, or an error that names what cannot be said."""
    format = _known(format)
    text: str = import_module(f"{__name__}.{format}.writer").write(model)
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
