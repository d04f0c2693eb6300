"""The brain files that ship with Gumption."""

from __future__ import annotations

from pathlib import Path

from gumption.support.errors import BrainError, suggest

_SUFFIXES = (".brain", ".fcl", ".fll", ".fis", ".xml")


def example(name: str) -> Path:
    """The path of an example, such as "guard" or "breaker.xml". Copy it before you edit it."""
    found: dict[str, Path] = {}
    for suffix in _SUFFIXES:
        for path in sorted(Path(__file__).parent.glob(f"*{suffix}")):
            found[path.name] = path
            found.setdefault(path.stem, path)
    if name not in found:
        names = sorted({path.stem for path in found.values()})
        raise BrainError(f"there is no example called '{name}'", fix=suggest(name, names))
    return found[name]
