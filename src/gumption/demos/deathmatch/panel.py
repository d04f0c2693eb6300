"""The side panel that shows what a bot is thinking."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import gumption
from gumption.demos.screen import FAINT, INK, PANEL, Colour, Screen, pygame

WIDTH = 420

_MARGIN, _INDENT, _LINE = 16, 92, 15
_LETTERS = 49  # that fit on a line of a rule
_TRACK: Colour = (48, 55, 68)


def draw(
    screen: Screen, name: str, status: str, agent: gumption.Agent | None, colour: Colour
) -> None:
    """At the right of the screen. A person has no `agent`."""
    width, height = screen.surface.get_size()
    left = width - WIDTH
    screen.surface.fill(PANEL, (left, 0, WIDTH, height))
    screen.text(name, (left + _MARGIN, 14), size=30, colour=colour)
    screen.text(status, (left + _MARGIN, 42), size=19, colour=FAINT)
    if agent is not None:
        _draw_decision(screen, pygame.Rect(left, 74, WIDTH, height - 74), agent, colour)


def _draw_decision(
    screen: Screen, area: pygame.Rect, agent: gumption.Agent, colour: Colour
) -> None:
    """What is at work in each chunk and tree, then the degrees of states and scores of options."""
    try:
        explanation = agent.explain()
    except gumption.BrainError:  # it has not taken a step in this life
        return
    screen.surface.set_clip(area)
    rows = list(_statements(explanation.trace))
    room = _draw_gauges(screen, area, explanation, colour) - area.top
    # Every statement has the same height, so that rows hold still while rules come and go.
    pitch = min(max(room // max(len(rows), 1), _LINE), 2 * _LINE + 6)
    left = area.left + _MARGIN
    for top, (name, active, idle) in zip(range(0, room - _LINE, pitch), rows, strict=False):
        screen.text(name, (left, area.top + top), size=18, colour=colour)
        lines = textwrap.wrap(
            active or idle, _LETTERS, max_lines=pitch // _LINE, placeholder=" ..."
        )
        for row, line in enumerate(lines):
            place = left + _INDENT, area.top + top + row * _LINE
            screen.text(line, place, size=17, colour=INK if active else FAINT)
    screen.surface.set_clip(None)


def _statements(nodes: Iterable[Any]) -> Iterator[tuple[str, str, str]]:
    """Each chunk's and tree's name, what is at work in it, and what to say if nothing is."""
    for node in nodes:
        if node.kind == "tree":
            leaf = node
            while running := [child for child in leaf.children if child.status == "running"]:
                leaf = running[0]
            yield node.label, "" if leaf is node else leaf.label, "nothing is running"
        elif node.kind == "chunk":
            rules = (child for child in node.children if child.kind == "rule")
            fired = "; ".join(rule.label for rule in rules if rule.status == "fired")
            yield node.label, fired, "no rule fires" if node.status == "fired" else "not searched"
            yield from _statements(node.children)


def _draw_gauges(
    screen: Screen, area: pygame.Rect, explanation: gumption.Explanation, colour: Colour
) -> int:
    """Bars from the foot of the area upwards. Gives the height at which they end."""
    gauges = [
        node for kind in ("states", "highest") for node in explanation.trace if node.kind == kind
    ]
    left, y = area.left + _MARGIN, area.bottom - 6
    for node in reversed(gauges):
        degrees = {bar.label: bar.degree for bar in node.children if bar.kind in ("state", "score")}
        y -= _LINE * len(degrees) + 8
        screen.text(node.label, (left, y), size=18, colour=colour)
        leader = node.value or max(degrees, key=lambda option: degrees[option] or 0)
        for row, (option, degree) in enumerate(degrees.items()):
            top, lit = y + row * _LINE, option == leader
            screen.text(option, (left + _INDENT, top), size=17, colour=INK if lit else FAINT)
            bar = pygame.Rect(left + _INDENT + 112, top + 3, 180, 6)
            draw_bar(screen, bar, degree or 0, colour if lit else FAINT)
    return y


def draw_bar(screen: Screen, bar: pygame.Rect, share: float, colour: Colour) -> None:
    screen.surface.fill(_TRACK, bar)
    if share > 0:
        screen.surface.fill(colour, (*bar.topleft, bar.width * min(share, 1), bar.height))


def clock_text(screen: Screen, seconds: float) -> str:
    return "paused" if screen.paused else "{}:{:02}".format(*divmod(max(0, round(seconds)), 60))
