"""Several matches in a row between the same fighters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import gumption
from gumption.demos.arena.match import Match

if TYPE_CHECKING:
    from gumption.demos.arena.view import Window

MAX_FIGHTERS = 8


class Series:
    """A fighter with no brain is the player. `agents` are those of the match in play, for the
    studio to follow, and a brain that is edited there fights the later matches too.
    """

    def __init__(
        self, fighters: Mapping[str, gumption.Brain | None], seed: int, *, seconds: float
    ) -> None:
        self.agents: dict[str, gumption.Agent] = {}
        self._fighters, self._seed, self._seconds = fighters, seed, seconds
        self._first = self._begin(0)

    def played(self, count: int, window: Window | None) -> Iterator[Match]:
        """Each match as it ends. One that is cut short by closing the window is the last."""
        for number in range(count):
            match = self._begin(number) if number else self._first
            if window:
                window.show(match)
            if window is None or window.screen.headless:
                while not match.is_over:
                    match.step()
            yield match
            if not match.is_over:
                return

    def _begin(self, number: int) -> Match:
        edited = {name: agent.brain for name, agent in self.agents.items()}
        match = Match({**self._fighters, **edited}, self._seed + number, seconds=self._seconds)
        self.agents.update({fighter.name: bot.agent for fighter, bot in match.bots.items()})
        return match
