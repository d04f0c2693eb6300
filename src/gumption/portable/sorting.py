"""Ordering a game's own list of items by id, without moving them."""

from __future__ import annotations

from gumption.portable import Floats, Ints
from gumption.portable.items import is_id


def is_rising(ids: Floats, order: Ints, count: int) -> bool:
    for k in range(count):
        if order[k] >= count or (k > 0 and ids[order[k]] <= ids[order[k - 1]]):
            return False
    return True


def sift_down(ids: Floats, order: Ints, at: int, count: int) -> None:
    moving = order[at]
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count and ids[order[child + 1]] > ids[order[child]]:
            child += 1
        if ids[order[child]] <= ids[moving]:
            break
        order[at] = order[child]
        at = child
    order[at] = moving


def sort_by_id(ids: Floats, order: Ints, count: int) -> bool:
    """Whether the ids are fit and distinct. It is a heapsort, unless the last order still holds."""
    for k in range(count):
        if not is_id(ids[k]):
            return False
    if is_rising(ids, order, count):
        return True
    for k in range(count):
        order[k] = k
    if is_rising(ids, order, count):
        return True
    for k in range(count // 2 - 1, -1, -1):
        sift_down(ids, order, k, count)
    for last in range(count - 1, 0, -1):
        highest = order[0]
        order[0] = order[last]
        order[last] = highest
        sift_down(ids, order, 0, last)
    return is_rising(ids, order, count)
