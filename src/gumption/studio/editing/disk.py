"""Writing a brain's text without losing anything that is on the disk."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.files import replacing
from gumption.support.text import detect_encoding, plain_lines

Stamp = tuple[tuple[int, ...], ...]

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "latin-1")


def stamp_of(paths: Iterable[Path]) -> Stamp:
    """Something that changes whenever one of the files does."""
    stamps: list[tuple[int, ...]] = []
    for path in paths:
        try:
            status = path.stat()
            stamps.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
        except OSError:
            stamps.append(())
    return tuple(stamps)


def overwrite(path: Path, old: str, new: str) -> None:
    """Replace the text `old` with `new`, in the file's own encoding and line ends."""
    if not path.exists():
        create(path, new)
        return
    before = _contents(path)
    data = _in_the_manner_of(before, old, new)
    with replacing(path) as stream:
        stream.write(data or b"")
        if data is None or _contents(path) != before:  # checked as late as it can be
            raise BrainError(f"{path.name} was changed elsewhere, so it was not saved")


def create(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
        if path.exists():
            raise BrainError(f"{path.name} appeared while it was being saved", fix="Save again.")


def free_path(folder: Path, name: str) -> Path:
    """NAME.brain, or NAME-2.brain and so on if that is taken."""
    stem = re.sub(r"[^\w.-]+", "_", name).strip("._")[:100] or "brain"
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.brain" for n in count(1))
    return next(path for path in paths if not (path.exists() or path.is_symlink()))


def _contents(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(limits.FILE_BYTES + 1)


def _in_the_manner_of(data: bytes, old: str, new: str) -> bytes | None:
    """`new` stored as `data` stores `old`, or None if `data` holds some other text."""
    for encoding in (*_ENCODINGS, detect_encoding(data + b"\n\n")):
        try:
            raw = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if plain_lines(raw) == old:
            ends = iter(re.findall(r"\r\n|\r|\n", raw))
            first, *others = new.split("\n")
            text = first + "".join(next(ends, "\n") + line for line in others)
            marks = "\ufeff" * raw.startswith("\ufeff"), "\x1a" * raw.endswith("\x1a")
            try:
                return text.join(marks).encode(encoding)
            except UnicodeEncodeError:  # a name that the old code page lacks
                return text.encode()
    return None
