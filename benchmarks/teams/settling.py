"""How settling grows when every member bids at once, beside the same by NumPy's sort."""

from collections.abc import Iterator
from math import log2

import numpy as np

from benchmarks.harness import best_times, duration, ratio, report, require
from gumption.native.routines import bound
from gumption.portable import teams

STATE, BID, ITEM, PLACE = range(4)


def _row(members: int) -> list[str]:
    """There are half as many items as members, and each member bids for one at random."""
    rng, rows, items = np.random.default_rng(0), np.arange(members), members // 2
    memory, ids, taken = np.zeros((4, members)), np.arange(float(items)), np.zeros(items)
    memory[BID], memory[[ITEM, PLACE]] = rng.random(members), rng.integers(0, items, members)
    unused, room = np.zeros(0), (np.zeros(members, np.int64), np.zeros(3 * members))
    team = teams.Teams(1, np.array([0, members]), rows, rows * 1.0, members, unused, unused, *room)
    prize = teams.Prize(1, [teams.Claim(STATE, BID, ITEM, PLACE)], 0, 0, 0)
    settle = bound(teams.settle_shared_list, team, prize)

    def ours() -> np.ndarray:
        memory[STATE] = teams.BIDDING
        settle(memory.reshape(-1), ids, items, taken)
        return memory[STATE] == teams.HOLDING

    def theirs() -> np.ndarray:
        order, holds = np.lexsort((-memory[BID], memory[ITEM])), np.zeros(members, bool)
        holds[order[np.diff(memory[ITEM, order], prepend=-1) != 0]] = True
        return holds

    require(np.array_equal(ours(), theirs()), "who holds each item")
    time, peer = best_times(ours, theirs)
    scaled = time / (members * log2(members))
    return [f"{members:,}", duration(time), duration(scaled), ratio(peer / time)]


def _rows() -> Iterator[list[str]]:
    return map(_row, (1000, 10_000, 100_000))


def run() -> None:
    header = ["Bids", "Settling", "Divided by n log₂ n", "Against NumPy's lexsort"]
    report("Settling a team in which all bid for items at once", header, _rows())
