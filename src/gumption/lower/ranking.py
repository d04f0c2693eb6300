"""Choosing by score, where some of the options are out."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from gumption.lower.accumulation import pick
from gumption.tape import Value


class Ranking(NamedTuple):
    """Scores that are never NaN. In a tie the `favourite` leads, or else the first."""

    scores: Sequence[Value]
    favourite: Value  # an index, or −1

    def best(self, allowed: Sequence[Value]) -> tuple[Value, Value]:
        """The index of the leader among those allowed, or −1, and its score."""
        tape = self.favourite.tape
        index, best = tape.value(-1), tape.value(-inf)
        for k, (score, is_allowed) in enumerate(zip(self.scores, allowed, strict=True)):
            wins_tie = self.favourite.equals(k) & (score >= best)
            leads = ((index < 0) | (score > best) | wins_tie) & is_allowed
            index, best = tape.select(leads, k, index), tape.select(leads, score, best)
        return index, best

    def ahead_of(self, index: Value) -> list[Value]:
        """For each option, that it leads the one at `index`. All lead −1."""
        bar, flags = pick(index, list(self.scores)), []
        for k, score in enumerate(self.scores):
            wins_tie = ~index.equals(self.favourite) & (self.favourite.equals(k) | (index > k))
            flags.append((index < 0) | (score > bar) | (score.equals(bar) & wins_tie))
        return flags
