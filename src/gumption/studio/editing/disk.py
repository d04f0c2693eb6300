"""Writing a brain's text without losing anything that is on the disk."""

from __future__ import annotations

import re
from itertools import count
from pathlib import Path

from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.files import replacing
from gumption.support.text import Decoder, plain_lines


def overwrite(path: Path, old: str, new: str, encoding: str | None = None) -> None:
    """Replace the text `old` with `new`, in the file's own encoding and line ends."""
    if not path.exists():
        create(path, new)
        return
    before = _contents(path)
    data = _encoded_like(before, old, new, Decoder(path, encoding))
    with replacing(path) as stream:
        stream.write(data or b"")
        if data is None or _contents(path) != before:  # checked as late as it can be
            raise changed_elsewhere(path)


def changed_elsewhere(path: Path) -> BrainError:
    return BrainError(f"{path.name} was changed elsewhere, so it was not saved")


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


def _encoded_like(data: bytes, old: str, new: str, decoder: Decoder) -> bytes | None:
    """`new` stored as `data` stores `old`, or None if `data` holds some other text."""
    try:
        raw = decoder.decode(data)
    except BrainError:
        return None
    if plain_lines(raw) != old:
        return None
    encoding = decoder.encoding_of(data)
    if encoding in ("utf-16", "utf-32"):  # keep the file's byte order
        encoding += "-le" if data.startswith(b"\xff\xfe") else "-be"
    encoding = encoding.removesuffix("-sig")
    stored = data.decode(encoding, "surrogateescape")  # with its marks, and any stray bytes
    ends = iter(re.findall(r"\r\n|\r|\n", stored))
    unchanged = dict(zip(old.split("\n"), plain_lines(stored).split("\n"), strict=True))
    first, *others = (unchanged.get(line, line) for line in new.split("\n"))
    text = first + "".join(next(ends, "\n") + line for line in others)
    if stored.startswith("\ufeff"):
        text = "\ufeff" + text
    if stored.endswith("\x1a"):
        text += "\x1a"
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        cause = f"the file is in {encoding}, which has no '{error.object[error.start]}'"
        raise BrainError(cause, fix="Save it as UTF-8 in your editor first.") from None
