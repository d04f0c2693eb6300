"""The files that the demo commands write: pictures, animations and a brain to edit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import gumption
from gumption.support.files import replacing, write_atomically

if TYPE_CHECKING:
    from gumption.demos.screen import Screen


@contextmanager
def recorded(screen: Screen) -> Iterator[Screen]:
    """However the block ends, save what the screen has recorded, and close it."""
    with screen:
        try:
            yield screen
        finally:
            if screen.record and screen.frames:
                with replacing(screen.record) as stream:
                    screen.write_animation(stream)


def save_picture(screen: Screen, path: Path) -> None:
    from gumption.demos.screen import picture_format

    with replacing(path) as stream:
        screen.picture().save(stream, picture_format(path), optimize=True)


def editable(path: Path) -> Path:
    """The file itself, or for an installed example the user's own copy, which is made once."""
    if path.resolve().parent != gumption.example("guard").resolve().parent:
        return path
    copy = Path(f"my-{path.name}")
    if not copy.exists():
        try:
            write_atomically(copy, path.read_bytes())
        except OSError:  # this folder is not ours to write in
            copy = Path(mkdtemp(prefix="gumption-"), copy)
            write_atomically(copy, path.read_bytes())
    return copy
