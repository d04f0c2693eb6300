"""Each brain in turn plays the same matches against Doom's own bots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

import gumption
from gumption.demos.doom.match import Setup, started
from gumption.demos.doom.window import Window


def played(
    brains: Mapping[str, gumption.Brain], setup: Setup, seeds: Iterable[int], window: Window
) -> Iterator[dict[str, Any]]:
    """The result of each match, until the window is closed."""
    screen = window.screen
    for name, seed in product(brains, seeds):
        is_shown = screen.is_open and screen.needs_frames
        with started(brains[name], setup, seed, pictures=is_shown) as match:
            window.show(match, name)
            while screen.headless and not match.is_over:
                match.step()
            if not match.is_over:
                return
            result = match.result()
        yield {"bot": name, **result}


def wins_of(names: Iterable[str], games: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    wins = Counter(game["bot"] for game in games if game["place"] == 1)
    return {name: wins[name] for name in names}
