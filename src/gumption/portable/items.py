"""Putting the items that a game gives in the places where the tape reads them: by rising id.

A list's numbers are its count, an id for each place, and then each field for each place. They start
at `first` and lie `stride` apart, which is 1 for one agent and the length of a row for a crowd.
"""

from __future__ import annotations

from gumption.portable import Floats, Ints

BAD_ID = -1  # it is not a whole number from 0 up to 2⁵³
REPEATED_ID = -2
TOO_MANY = -3
NO_SUCH_AGENT = -4

ID_LIMIT = 9007199254740992.0  # 2⁵³, from which on neighbours are the same float
SMALL_ID_LIMIT = 1073741824.0  # 2³⁰


def is_id(x: float) -> bool:
    if not (x >= 0 and x < ID_LIMIT):
        return False
    rest = x
    if x >= SMALL_ID_LIMIT:
        rest = x - float(int(x / SMALL_ID_LIMIT)) * SMALL_ID_LIMIT
    return rest == float(int(rest))


def give(given: Floats, first: int, stride: int, capacity: int, fields: int, item_id: float) -> int:
    """Add an item, and return its place, for the caller to fill in its fields.

    If it cannot be added, nothing changes and the result is one of the negative codes.
    """
    if not is_id(item_id):
        return BAD_ID
    count = int(given[first])
    ids = first + stride
    place = count
    while place > 0 and given[ids + (place - 1) * stride] >= item_id:
        place -= 1
    if place < count and given[ids + place * stride] == item_id:
        return REPEATED_ID
    if count == capacity:
        return TOO_MANY
    for k in range(count, place, -1):
        for field in range(fields + 1):
            at = ids + (field * capacity + k) * stride
            given[at] = given[at - stride]
    given[ids + place * stride] = item_id
    given[first] = float(count + 1)
    return place


def give_all(
    table: Floats,
    stride: int,
    capacity: int,
    agents: int,
    owners: Ints,
    ids: Floats,
    items: int,
    has_ids: bool,
) -> int:
    """Sort a crowd's items into a table with one field: each item's row among those given.

    The result is 0, or else 4 × its row − its code for the first item that cannot be added.
    """
    for k in range(agents):
        table[k] = 0
    # Items mostly come by agent and then by id. Those go straight to the end, with no jump that
    # depends on where one agent's items stop, since the processor could not foresee it.
    last_agent = 0
    last_id = -1.0
    count = 0
    for row in range(items):
        agent = owners[row]
        if agent < 0 or agent >= agents:
            return 4 * row - NO_SUCH_AGENT
        place = count if agent == last_agent else 0
        item_id = ids[row] if has_ids else table[agent]
        is_next = item_id > last_id - float(agent - last_agent) * 2 * ID_LIMIT
        if is_next and place < capacity and is_id(item_id):
            last_agent = agent
            last_id = item_id
            count = place + 1
            table[agent] = float(count)
            table[agent + count * stride] = item_id
        else:
            place = give(table, agent, stride, capacity, 1, item_id)
            if place < 0:
                return 4 * row - place
            if agent == last_agent:
                count += 1
        table[agent + (1 + capacity + place) * stride] = float(row)
    return 0
