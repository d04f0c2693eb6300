"""What the formats have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

from gumption.support.arrays import Array

#: How a user marks walls: names, characters, numbers or a function, as the format allows.
Marker = str | int | Callable[[Any], object] | Iterable[Any]

_LISTED = 24


class Layout(NamedTuple):
    """A level as cells."""

    blocked: Array
    opaque: Array
    cell_size: tuple[float, float]
    origin: tuple[float, float] = (0.0, 0.0)
    #: Blocked cells that are open to whatever starts on one of them.
    water: Array | None = None


class Level(Protocol):
    @property
    def marked_by(self) -> str:
        """What a marker picks: "items", "characters" or "numbers"."""

    def offers(self) -> str:
        """What could be marked as walls, as lines for the user to read."""

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout: ...


def asking_for_walls(level: Level, cause: str = "it does not say what blocks") -> ValueError:
    return ValueError(f"{cause}; give walls. It has:\n{level.offers()}")


def listed(things: Iterable[str]) -> str:
    names = [name if len(name) <= 60 else f"{name[:57]}..." for name in things]
    rest = f", and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + rest
