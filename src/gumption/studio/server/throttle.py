"""How often to update a page, given that Python's threads take turns with the game's."""

from __future__ import annotations

import time

_SHARE = 0.025  # of the processor's time, while a game is being watched live
_SHORTEST, _LONGEST = 1 / 20, 1.0  # seconds between live updates
_PLAYING = 1 / 25  # while the sandbox plays
_AT_REST = 0.1  # when only a changed file or a finished check can bring news


class Throttle:
    def __init__(self) -> None:
        self._clock = time.thread_time()
        self._pause = _SHORTEST

    def pause(self, is_live: bool, is_playing: bool) -> float:
        """Seconds to wait, so that the work since the last call stays within its share."""
        now = time.thread_time()
        cost, self._clock = now - self._clock, now
        if not is_live:
            return _PLAYING if is_playing else _AT_REST
        self._pause += (min(cost / _SHARE, _LONGEST) - self._pause) / 4  # a moving average
        return max(self._pause, _SHORTEST)
