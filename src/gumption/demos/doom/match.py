"""One match: a brain against Doom's own bots."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import gumption
from gumption.demos.deathmatch.bot import Bot
from gumption.demos.doom.engine import TICS_PER_SECOND, feelers_of, running
from gumption.demos.doom.marine import DT, Marine


class Setup(NamedTuple):
    seconds: float = 300
    rivals: int = 7
    level: int = 1


class Match:
    def __init__(self, game: Any, brain: gumption.Brain, setup: Setup, seed: int) -> None:
        self._game = game
        self._start = game.get_episode_time()
        self.setup, self.seed = setup, seed
        self.deaths = 0
        self.marine = Marine(game)
        self.bot = Bot(brain, self.marine, feelers_of(setup.level), seed)

    @property
    def time(self) -> float:
        return float(self._game.get_episode_time() - self._start) / TICS_PER_SECOND

    @property
    def is_over(self) -> bool:
        return self.time >= self.setup.seconds

    def step(self) -> None:
        for buttons in self.marine.buttons(self.bot.think(DT)):
            self._game.make_action(buttons)
        if self._game.is_player_dead():
            self.deaths += 1
            self._game.respawn_player()
            self.bot.respawn()
        self.marine.look()

    def scores(self) -> tuple[int, dict[str, int]]:
        """The engine's scoreboard, on which a suicide costs a frag: ours, then each rival's."""
        server = self._game.get_server_state()
        seats = zip(server.players_names, server.players_frags, server.players_in_game, strict=True)
        (_, ours), *rivals = ((name, frags) for name, frags, playing in seats if playing)
        return ours, dict(rivals)

    def result(self) -> dict[str, Any]:
        frags, rivals = self.scores()
        place = 1 + sum(theirs >= frags for theirs in rivals.values())  # a tie is not a win
        ours = {"seed": self.seed, "frags": frags, "deaths": self.deaths, "place": place}
        return ours | {"rivals": rivals}


@contextmanager
def started(
    brain: gumption.Brain, setup: Setup, seed: int, *, pictures: bool = False
) -> Iterator[Match]:
    with running(setup.level, seed=seed, pictures=pictures) as game:
        for _ in range(setup.rivals):
            game.send_game_command("addbot")
        game.advance_action()
        yield Match(game, brain, setup, seed)
