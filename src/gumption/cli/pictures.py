"""What the commands that draw a map share."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import click

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def pair(kind: type[float], *, alike: bool = False) -> Callable[[str], tuple[float, float]]:
    """A reader of two numbers with a comma or an x between. If `alike`, one may stand for both."""

    def read(text: str) -> tuple[float, float]:
        parts = re.split("[,x]", text)
        try:
            first, second = map(kind, parts * 2 if alike and len(parts) == 1 else parts)
        except ValueError:
            raise click.BadParameter(f"'{text}' is not two numbers, such as 120,80") from None
        return first, second

    return read


def picture_format(output: Path) -> str:
    """Pillow's name for the format that the file's name asks for."""
    if output.suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"it must end in one of {', '.join(_FORMATS)}", param_hint="-o")
    return _FORMATS[output.suffix.lower()]
