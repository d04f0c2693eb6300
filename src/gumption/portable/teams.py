"""Settling what the members of a team did in a step: their shared memory, and their claims.

A member's kth memory is at `memory[members[m] + k * stride]`, and the records below name memories
by k. Settling again changes nothing, so it may follow any change to a team.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isnan

from gumption.portable import Floats, Ints

IDLE = 0.0  # the states of a claim
BIDDING = 1.0
HOLDING = 2.0


@dataclass
class Shared:
    """A shared memory: what a member sees, whether it assigned that, and what it added."""

    number: int  # among the shared memories
    value: int
    assigned: int
    added: int
    low: float
    high: float


@dataclass
class Claim:
    """One `claim` in a tree. Only that of an item has `item`, and in a shared list `place`."""

    state: int
    bid: int
    item: int
    place: int


@dataclass
class Prize:
    """A slot or a list, with the claims on it. Only a slot has `size`, `held` and `waited`."""

    claim_count: int
    claims: Sequence[Claim]
    size: int
    held: int
    waited: int


@dataclass
class Teams:
    """Who is in each team, what the teams keep, and room to sort bids in."""

    count: int
    starts: Ints  # where each team begins among the members, and last where they end
    members: Ints  # where each one's memory begins; by team, and then by rising id
    ids: Floats
    stride: int
    values: Floats  # for each shared memory, each team's copy
    writers: Floats  # the id of the member that last wrote each of those
    queue: Ints  # a place for each claim of each member of the largest team
    keys: Floats  # three for each of those


def settle_shared(teams: Teams, shared: Shared, memory: Floats) -> None:
    """The lowest id that assigned wins, and then what the others added counts too."""
    for team in range(teams.count):
        settle_value(teams, team, shared, shared.number * teams.count + team, memory)


def settle_value(teams: Teams, team: int, shared: Shared, at: int, memory: Floats) -> None:
    value_at = shared.value * teams.stride
    assigned_at = shared.assigned * teams.stride
    added_at = shared.added * teams.stride
    value = teams.values[at]
    change = 0.0
    is_assigned = False
    is_written = False
    for m in range(teams.starts[team], teams.starts[team + 1]):
        member = teams.members[m]
        if memory[member + assigned_at] != 0:
            if not is_assigned:
                value = memory[member + value_at]
                teams.writers[at] = teams.ids[m]
            is_assigned = True
            is_written = True
        elif memory[member + added_at] != 0:
            change += memory[member + added_at]
            if not is_written:
                teams.writers[at] = teams.ids[m]
            is_written = True
    if change != 0:
        value += change
    if value < shared.low:
        value = shared.low
    if value > shared.high:
        value = shared.high
    teams.values[at] = value
    for m in range(teams.starts[team], teams.starts[team + 1]):
        member = teams.members[m]
        memory[member + value_at] = value
        memory[member + assigned_at] = 0
        memory[member + added_at] = 0


def settle_slot(teams: Teams, slot: Prize, memory: Floats) -> None:
    """Holders keep their places. The rest go to the highest bids, and then the longest waits."""
    for team in range(teams.count):
        first = teams.starts[team]
        held = 0
        bids = 0
        for m in range(first, teams.starts[team + 1]):
            member = teams.members[m]
            for c in range(slot.claim_count):
                state_at = member + slot.claims[c].state * teams.stride
                if memory[state_at] == HOLDING and held < slot.size:
                    held += 1
                elif memory[state_at] != IDLE:
                    if memory[state_at] == BIDDING:
                        bid = memory[member + slot.claims[c].bid * teams.stride]
                        waited = memory[member + slot.waited * teams.stride]
                        push(teams, bids, (m - first) * slot.claim_count + c, 0, bid, waited)
                        bids += 1
                    memory[state_at] = IDLE
        while bids > 0 and held < slot.size:
            grant(teams, first, slot, pop(teams, bids), memory)
            bids -= 1
            held += 1
        for m in range(first, teams.starts[team + 1]):
            memory[teams.members[m] + slot.held * teams.stride] = float(held)


def settle_shared_list(
    teams: Teams, prize: Prize, memory: Floats, ids: Floats, size: int, taken: Floats
) -> None:
    """Each item goes to its holder, or else to the highest bid. A team has `size` of `taken`.

    A holder whose item has left the list is left to find that out in its next step.
    """
    for cell in range(teams.count * size):
        taken[cell] = 0
    for team in range(teams.count):
        first = teams.starts[team]
        wanted = 0
        for m in range(first, teams.starts[team + 1]):
            member = teams.members[m]
            for c in range(prize.claim_count):
                claim = prize.claims[c]
                state_at = member + claim.state * teams.stride
                if memory[state_at] == IDLE:
                    continue
                row = row_of(teams, member, claim, memory, ids, size)
                is_holding = memory[state_at] == HOLDING
                if row >= 0 or not is_holding:
                    memory[state_at] = IDLE
                if row < 0:
                    continue
                # Until all are in, an item's place in taken is 1 + the best entry for it so far.
                entry = (m - first) * prize.claim_count + c
                bid = inf if is_holding else memory[member + claim.bid * teams.stride]
                set_keys(teams.keys, entry, 0, bid, HOLDING if is_holding else BIDDING)
                at = team * size + row
                if taken[at] == 0:
                    teams.queue[wanted] = at
                    wanted += 1
                if taken[at] == 0 or is_before(teams.keys, entry, int(taken[at]) - 1):
                    taken[at] = float(entry + 1)
        for k in range(wanted):
            grant(teams, first, prize, int(taken[teams.queue[k]]) - 1, memory)
            taken[teams.queue[k]] = 1


def settle_own_list(
    teams: Teams, prize: Prize, memory: Floats, held: Floats, starts: Floats
) -> None:
    """The same for a list that each member has. A team's ids in held rise from its start."""
    count = 0
    for team in range(teams.count):
        first = teams.starts[team]
        entries = 0
        for m in range(first, teams.starts[team + 1]):
            member = teams.members[m]
            for c in range(prize.claim_count):
                claim = prize.claims[c]
                state = memory[member + claim.state * teams.stride]
                if state == IDLE:
                    continue
                item = memory[member + claim.item * teams.stride]
                bid = inf if state == HOLDING else memory[member + claim.bid * teams.stride]
                push(teams, entries, (m - first) * prize.claim_count + c, item, bid, state)
                entries += 1
                memory[member + claim.state * teams.stride] = IDLE
        start = count
        for left in range(entries, 0, -1):
            entry = pop(teams, left)
            if count == start or held[count - 1] != teams.keys[3 * entry]:
                held[count] = teams.keys[3 * entry]
                count += 1
                grant(teams, first, prize, entry, memory)
        starts[team] = float(start)
    starts[teams.count] = float(count)


def grant(teams: Teams, first: int, prize: Prize, entry: int, memory: Floats) -> None:
    member = teams.members[first + entry // prize.claim_count]
    memory[member + prize.claims[entry % prize.claim_count].state * teams.stride] = HOLDING


def row_of(teams: Teams, member: int, claim: Claim, memory: Floats, ids: Floats, size: int) -> int:
    """The row of a claim's item among rising ids, or −1. The claim's `place` is kept up to date."""
    item = memory[member + claim.item * teams.stride]
    place = memory[member + claim.place * teams.stride]
    if place >= 0 and place < float(size) and ids[int(place)] == item:
        return int(place)
    low = 0
    high = size
    while low < high:
        middle = (low + high) // 2
        if ids[middle] < item:
            low = middle + 1
        else:
            high = middle
    if low == size or ids[low] != item:
        return -1
    memory[member + claim.place * teams.stride] = float(low)
    return low


# The queue is a binary heap of entries, which are numbered by member and then by claim.


def is_before(keys: Floats, a: int, b: int) -> bool:
    """By the lowest item, the highest bid, the highest rank, and last the lowest id."""
    if keys[3 * a] != keys[3 * b]:
        return keys[3 * a] < keys[3 * b]
    if keys[3 * a + 1] != keys[3 * b + 1]:
        return keys[3 * a + 1] > keys[3 * b + 1]
    if keys[3 * a + 2] != keys[3 * b + 2]:
        return keys[3 * a + 2] > keys[3 * b + 2]
    return a < b


def set_keys(keys: Floats, entry: int, item: float, bid: float, rank: float) -> None:
    keys[3 * entry] = item
    keys[3 * entry + 1] = -inf if isnan(bid) else bid
    keys[3 * entry + 2] = rank


def push(teams: Teams, length: int, entry: int, item: float, bid: float, rank: float) -> None:
    set_keys(teams.keys, entry, item, bid, rank)
    at = length
    while at > 0 and is_before(teams.keys, entry, teams.queue[(at - 1) // 2]):
        teams.queue[at] = teams.queue[(at - 1) // 2]
        at = (at - 1) // 2
    teams.queue[at] = entry


def pop(teams: Teams, length: int) -> int:
    """Take the first entry from a queue of that length."""
    queue = teams.queue
    first = queue[0]
    last = queue[length - 1]
    at = 0
    while 2 * at + 2 < length:
        child = 2 * at + 1
        if child + 2 < length and is_before(teams.keys, queue[child + 1], queue[child]):
            child += 1
        if not is_before(teams.keys, queue[child], last):
            break
        queue[at] = queue[child]
        at = child
    queue[at] = last
    return first
