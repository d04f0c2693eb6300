"""Giving items and settling teams, in Python and as machine code, against plain sorting."""

from array import array
from functools import partial
from math import inf, nan

import numpy as np
import pytest

from gumption.native.routines import bound
from gumption.portable import items, teams
from gumption.portable.teams import BIDDING, HOLDING, IDLE, Claim, Prize, Shared, Teams

both = pytest.mark.parametrize("prepare", [partial, bound], ids=["python", "native"])

MEMBERS, WAITED, HELD = 40, 8, 9
CLAIMS = [Claim(0, 1, 2, 3), Claim(4, 5, 6, 7)]
PRIZE = Prize(2, CLAIMS, 3, HELD, WAITED)


@both
def test_items_lie_by_rising_id_whatever_their_order(prepare):
    give, row = prepare(items.give), array("d", [0, *[nan] * 8])
    for item in (5.0, 2.0**53 - 1, 0.0, 3.0):
        for bad in (-1.0, 0.5, 2.0**40 + 0.5, 2.0**53, inf, nan):
            assert give(row, 4, 1, bad) == items.BAD_ID
        row[5 + give(row, 4, 1, item)] = -item
        assert give(row, 4, 1, item) == items.REPEATED_ID
    assert give(row, 4, 1, 1.0) == items.TOO_MANY
    assert list(row) == [4, 0, 3, 5, 2**53 - 1, 0, -3, -5, 1 - 2**53]


def placed(prepare, owners, ids, agents, capacity):
    """The code for a fault, or else each agent's rows in the order of their places."""
    size, given = len(owners), np.array(owners if ids is None else ids)
    cells, starts, counts = np.full((size, 2), -1), np.full(agents + 1, -1), np.full(agents, nan)
    arguments = agents, capacity, np.array(owners), given, size, ids is not None
    if code := prepare(items.give_all)(cells.reshape(-1), starts, counts, *arguments):
        return code
    assert np.diff(starts).tolist() == counts.tolist()
    found = []
    for agent, own in enumerate(np.split(cells, starts[1:-1])):
        rows = {cell: row for row, cell in own.tolist()}
        found.append([rows[place * items.SPACING + agent] for place in range(len(own))])
    return found


@both
def test_a_crowds_items_are_sorted_by_agent_and_id(prepare):
    place = partial(placed, prepare, agents=3, capacity=3)
    assert place([2, 0, 2, 2], [8, 8, 1, 4]) == [[1], [], [2, 3, 0]]
    assert place([2, 0, 2, 2], None) == [[1], [], [0, 2, 3]]
    assert place([0, 2, 2, 2], [8, 8, 1, 8]) == 4 - items.REPEATED_ID
    assert place([0, 1, 1], [8, 0, 0]) == 4 - items.REPEATED_ID
    assert place([1] * 4, None) == 4 * 3 - items.TOO_MANY
    for bad in (-1, 3):
        assert place([0, bad], None) == 4 - items.NO_SUCH_AGENT
    for bad in (-1, 2**53):
        assert place([0, 1], [2**53 - 1, bad]) == 4 - items.BAD_ID


@both
@pytest.mark.parametrize("swaps", [0, 3, 100])
def test_a_crowds_items_may_be_nearly_in_order(prepare, swaps):
    rng = np.random.default_rng(swaps)
    owners, ids = (rng.random((100, 4)) < 0.6).nonzero()
    order = np.arange(len(ids))
    for a, b in rng.integers(0, len(ids), (swaps, 2)):
        order[[a, b]] = order[[b, a]]
    found = placed(prepare, owners[order], ids[order], 100, 4)
    assert found == [order.argsort()[owners == agent].tolist() for agent in range(100)]


def random_teams(seed):
    """Three teams of which one is empty, their members' columns, and memory with many ties."""
    rng = np.random.default_rng(seed)
    labels = rng.choice([0, 2], MEMBERS)
    members = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[members], range(4))
    room = np.zeros(2 * MEMBERS, np.int64), np.zeros(6 * MEMBERS)
    record = Teams(3, starts, members, members + 100.0, MEMBERS, np.ones(3), np.zeros(3), *room)
    memory = rng.integers(0, 3, (10, MEMBERS)).astype(float)
    memory[[0, 4]] = rng.choice([IDLE, BIDDING, HOLDING], (2, MEMBERS), p=rng.dirichlet([4, 4, 1]))
    memory[[1, 5]] = rng.choice([-inf, 0, 1, inf], (2, MEMBERS))
    memory[[2, 6]] = rng.integers(0, 12, (2, MEMBERS))
    return record, [np.flatnonzero(labels == team) for team in range(3)], memory


def ranked(memory, members, waited):
    """Each claim that is made, with its member: holders first, and then the best bids."""
    made = [(m, claim) for m in members for claim in CLAIMS if memory[claim.state, m]]
    holders = [(m, claim) for m, claim in made if memory[claim.state, m] == HOLDING]
    bidders = [(m, claim) for m, claim in made if memory[claim.state, m] == BIDDING]
    return holders + sorted(bidders, key=lambda p: (-memory[p[1].bid, p[0]], -waited[p[0]]))


def states(winners):
    wanted = np.zeros((10, MEMBERS))
    for m, claim in winners:
        wanted[claim.state, m] = HOLDING
    return wanted[[0, 4]].tolist()


@both
@pytest.mark.parametrize("seed", range(12))
def test_a_slot_goes_to_its_holders_and_then_the_best_bids(prepare, seed):
    record, groups, memory = random_teams(seed)
    winners = [ranked(memory, members, memory[WAITED])[:3] for members in groups]
    for _ in range(2):
        prepare(teams.settle_slot, record, PRIZE)(memory.reshape(-1))
        assert memory[[0, 4]].tolist() == states(pair for team in winners for pair in team)
        assert all((memory[HELD, g] == len(w)).all() for g, w in zip(groups, winners, strict=True))


@both
@pytest.mark.parametrize("seed", range(12))
def test_an_item_has_one_holder_in_each_team(prepare, seed):
    record, groups, memory = random_teams(seed)
    ids, owners, left_alone = np.array([0.0, 1, 3, 4, 5, 8, 9, 10]), [{}, {}, {}], []
    for members, owner in zip(groups, owners, strict=True):
        for m, claim in ranked(memory, members, np.zeros(MEMBERS)):
            owner.setdefault(memory[claim.item, m], (m, claim))
            if memory[claim.item, m] not in ids and memory[claim.state, m] == HOLDING:
                left_alone.append((m, claim))
    own, held, starts, taken = memory.copy(), np.zeros(2 * MEMBERS), np.zeros(4), np.ones(24)
    for _ in range(2):
        prepare(teams.settle_own_list, record, PRIZE)(own.reshape(-1), held, starts)
        assert own[[0, 4]].tolist() == states(pair for team in owners for pair in team.values())
        found = np.split(held, starts.astype(int))[1:-1]
        assert [each.tolist() for each in found] == [sorted(team) for team in owners]

        prepare(teams.settle_shared_list, record, PRIZE)(memory.reshape(-1), ids, 8, taken)
        listed = [pair for team in owners for item, pair in team.items() if item in ids]
        assert memory[[0, 4]].tolist() == states(listed + left_alone)
        assert taken.tolist() == [item in team for team in owners for item in ids]
        assert all(ids[int(memory[c.place, m])] == memory[c.item, m] for m, c in listed)


@both
def test_the_lowest_id_assigns_and_the_others_add(prepare):
    members, ids = np.arange(5), np.arange(5) + 10.0
    values, writers, nothing = np.array([1.0, 2, 3]), np.full(3, -1.0), np.empty(0, np.int64)
    record = Teams(3, np.array([0, 3, 5, 5]), members, ids, 5, values, writers, nothing, ids)
    memory = np.array([[5.0, 6, 7, 8, 9], [0, 1, 1, 0, 0], [0.5, 9, 9, 4, 30]])
    for _ in range(2):
        prepare(teams.settle_shared, record, Shared(0, 0, 1, 2, -inf, 20))(memory.reshape(-1))
        assert memory.tolist() == [[6.5, 6.5, 6.5, 20, 20], [0] * 5, [0] * 5]
        assert (values.tolist(), writers.tolist()) == ([6.5, 20, 3], [11, 13, -1])
