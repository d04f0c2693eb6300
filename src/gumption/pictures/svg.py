"""Writing SVG, and the panels that a picture is made of."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

WIDTH = 280  # of a panel's drawing
INK, SOFT, RULE, WELL, FIRE = "#1d2229", "#616975", "#d5d7d8", "#f1f2f3", "#f7ae2e"
LETTER = 6.2  # the usual width of one

# Okabe and Ito's palette, which suits every kind of colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#d99600", "#56b4e9", "#595f69")


class Panel(NamedTuple):
    title: str
    detail: str
    drawing: list[str]
    height: float
    width: float = WIDTH


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def tag(name: str, *content: str, **attributes: str | float) -> str:
    """An element. `content` is markup, so users' words must come through `text`."""
    written = "".join(
        f' {key.replace("_", "-")}="{escape(v) if isinstance(v, str) else format(v, ".5g")}"'
        for key, v in attributes.items()
    )
    return f"<{name}{written}>{''.join(content)}</{name}>"


def text(x: float, y: float, words: str, room: float = WIDTH, **attributes: str | float) -> str:
    """Words cut short to fit `room`."""
    most = max(2, int(room / LETTER))
    words = words if len(words) <= most else words[: most - 1] + "…"
    legal = "".join(char if char.isprintable() else " " for char in words)
    return tag("text", escape(legal), x=x, y=y, **attributes)


def line(points: Iterable[tuple[float, float]], **attributes: str | float) -> str:
    written = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return tag("polyline", points=written, **{"fill": "none", **attributes})


def glow(x: float, y: float, width: float, height: float, strength: float | None) -> str:
    """A box lit to a strength. Even the weakest firing shows."""
    light = 0.12 + 0.78 * min(strength, 1) if strength and strength > 0 else 0
    paint: dict[str, str | float] = {"fill": FIRE, "opacity": light} if light else {"fill": WELL}
    return tag("rect", x=x, y=y, width=width, height=height, rx=3, **paint)


def shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(shown, value))})"
    if isinstance(value, float):
        return f"{value + 0.0:.4g}"
    return "?" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
