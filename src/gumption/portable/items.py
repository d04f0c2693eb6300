"""Putting the items that a game gives in the places where the tape reads them: by rising id.

One agent's list is its count, an id for each place, and then each field for each place.
"""

from __future__ import annotations

from gumption.portable import Floats, Ints

BAD_ID = -1  # it is not a whole number from 0 up to 2⁵³
REPEATED_ID = -2
TOO_MANY = -3
NO_SUCH_AGENT = -4

ID_LIMIT = 9007199254740992.0  # 2⁵³, from which on neighbours are the same float
SMALL_ID_LIMIT = 1073741824.0  # 2³⁰

SPACING = 72  # numbers from one place to the next, where a crowd's fields are laid out


def is_id(x: float) -> bool:
    if not (x >= 0 and x < ID_LIMIT):
        return False
    rest = x
    if x >= SMALL_ID_LIMIT:
        rest = x - float(int(x / SMALL_ID_LIMIT)) * SMALL_ID_LIMIT
    return rest == float(int(rest))


def give(given: Floats, capacity: int, fields: int, item_id: float) -> int:
    """Add an item, and return its place, for the caller to fill in its fields.

    If it cannot be added, nothing changes and the result is one of the negative codes.
    """
    if not is_id(item_id):
        return BAD_ID
    count = int(given[0])
    place = count
    while place > 0 and given[place] >= item_id:
        place -= 1
    if place < count and given[1 + place] == item_id:
        return REPEATED_ID
    if count == capacity:
        return TOO_MANY
    for k in range(count, place, -1):
        for field in range(fields + 1):
            given[1 + field * capacity + k] = given[field * capacity + k]
    given[1 + place] = item_id
    given[0] = float(count + 1)
    return place


def give_all(
    cells: Ints,
    starts: Ints,
    counts: Floats,
    agents: int,
    capacity: int,
    owners: Ints,
    ids: Ints,
    items: int,
    has_ids: bool,
) -> int:
    """Find where each of a crowd's items belongs. Without ids, an agent's are numbered from 0.

    `cells` gets a pair for each item: its row, and its place × `SPACING` + its agent. An agent's
    pairs lie together, from its start. The result is 0, or else 4 × a row − the code for its fault.
    """
    for agent in range(agents + 1):
        starts[agent] = 0
    # Items mostly come by agent and then by id, and this pass is then all that they need. No jump
    # depends on where one agent's items stop, since the processor could not foresee it.
    last_agent = 0
    last_id = -1
    strays = 0
    falls = 0
    for row in range(items):
        agent = owners[row]
        if agent < 0 or agent >= agents:
            return 4 * row - NO_SUCH_AGENT
        place = starts[agent + 1]
        if place == capacity:
            return 4 * row - TOO_MANY
        if not has_ids:
            ids[row] = place
        item_id = ids[row]
        if item_id < 0 or item_id >= int(ID_LIMIT):
            return 4 * row - BAD_ID
        starts[agent + 1] = place + 1
        cells[2 * row] = row
        cells[2 * row + 1] = place * SPACING + agent
        strays += 1 if agent < last_agent else 0
        falls += 1 if item_id <= (last_id if agent == last_agent else -1) else 0
        last_agent = agent
        last_id = item_id
    total = 0
    for agent in range(agents):
        counts[agent] = float(starts[agent + 1])
        total += starts[agent + 1]
        starts[agent + 1] = total
    if strays > 0:
        for row in range(items):
            place = (cells[2 * row + 1] - owners[row]) // SPACING
            cells[2 * (starts[owners[row]] + place)] = row
    return rank_all(cells, starts, agents, ids) if strays + falls > 0 else 0


def rank_all(cells: Ints, starts: Ints, agents: int, ids: Ints) -> int:
    """An item's place is how many of its agent's ids are lower. To count takes no jumps."""
    for agent in range(agents):
        start = starts[agent]
        stop = starts[agent + 1]
        ties = 0
        for item in range(start, stop):
            item_id = ids[cells[2 * item]]
            place = 0
            for other in range(start, stop):
                place += 1 if ids[cells[2 * other]] < item_id else 0
            cells[2 * item + 1] = place * SPACING + agent
            ties += item - start - place  # the places add up to 0 + 1 + ... unless two are the same
        if ties > 0:
            return 4 * cells[2 * start] - REPEATED_ID
    return 0
