"""The side panel that shows what a bot is thinking."""

from __future__ import annotations

import textwrap

import gumption
from gumption.demos.screen import FAINT, INK, PANEL, Colour, Screen, pygame

WIDTH = 420

_MARGIN, _INDENT, _LINE = 16, 92, 15
_LETTERS = 49  # that fit on a line of a rule
_TRACK: Colour = (48, 55, 68)


def draw_mind(screen: Screen, area: pygame.Rect, agent: gumption.Agent, colour: Colour) -> None:
    """The rule that fired in each chunk, then each state's degree and each option's score."""
    screen.surface.fill(PANEL, area)
    try:
        explanation = agent.explain()
    except gumption.BrainError:  # it has not taken a step in this life
        return
    screen.surface.set_clip(area)
    left, y = area.left + _MARGIN, area.top
    for name, search in explanation.chunks.items():
        screen.text(name, (left, y), size=18, colour=colour)
        rule = search.winner
        words = rule.text if rule else "no rule fires" if search.searched else "not searched"
        for line in textwrap.wrap(words, _LETTERS, max_lines=2, placeholder=" ..."):
            screen.text(line, (left + _INDENT, y), size=17, colour=INK if rule else FAINT)
            y += _LINE
        y += 6
    # From the foot upwards, so that the bars hold still while rules come and go.
    gauges = [(name, shift.after, None) for name, shift in explanation.states.items()]
    contests = [(name, c.scores, c.chosen) for name, c in explanation.contests.items()]
    y = area.bottom - 6
    for name, degrees, chosen in reversed([*gauges, *contests]):
        y -= _LINE * len(degrees) + 8
        screen.surface.fill(PANEL, (area.left, y - 4, area.width, _LINE * len(degrees) + 12))
        screen.text(name, (left, y), size=18, colour=colour)
        leader = chosen or max(degrees, key=lambda option: degrees[option] or 0)
        for row, (option, degree) in enumerate(degrees.items()):
            top, lit = y + row * _LINE, option == leader
            screen.text(option, (left + _INDENT, top), size=17, colour=INK if lit else FAINT)
            bar = pygame.Rect(left + _INDENT + 112, top + 3, 180, 6)
            draw_bar(screen, bar, degree or 0, colour if lit else FAINT)
    screen.surface.set_clip(None)


def draw_bar(screen: Screen, bar: pygame.Rect, share: float, colour: Colour) -> None:
    screen.surface.fill(_TRACK, bar)
    if share > 0:
        screen.surface.fill(colour, (*bar.topleft, bar.width * min(share, 1), bar.height))


def clock_face(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(0, round(seconds)), 60))
