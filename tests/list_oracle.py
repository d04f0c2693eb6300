"""Seeded random brains with lists and teams, and a plain interpreter written from the manual.

It shares nothing with the engine: items are objects in a dict, and a claim is a node's attribute.
All numbers are small multiples of a quarter, so every sum is exact.
"""

import random
from math import inf
from types import SimpleNamespace
from typing import NamedTuple

from tests import tree_oracle
from tests.tree_oracle import FAILURE, HEAD, RUNNING, SUCCESS, Node, World, random_tree

ENEMY = """\
  input power 0..9
  input kind one of red, blue default red
  input place point
"""
ENEMY_MEMORY = """\
  memory heat = 1
  timer glow
  chunk feeling all
    if enemy.present then enemy.heat += enemy.power
    if not enemy.present then enemy.heat -= dt
    if enemy.power == 9 then enemy.glow = 1
  let seen = time in enemy.present
  let rise = enemy.power - previous(enemy.power)
  states mood crisp
    calm
    cross
    calm -> cross after 0.5
    cross -> calm when enemy.power > 6
"""
TEAM = """\
each site shared
  input power 0..9
  input kind one of red, blue default red
  input place point
  let gap = abs(site.place.x - x)
slot pair 2
slot single 1
counter calls shared
memory word = 0 shared
output heard flag = calls != previous(calls)
chunk radio all
  if a and x > 2 then calls += x
  if b and x == 0 then calls = 1
  if c and x == 1 then calls -= 1, word = word + 3
output called = calls
output told = word
output paired = count(pair)
output taken = count(site where site.taken) + 100 * count(enemy where enemy.taken)
output nearest = min(site.gap for site where site.kind == blue)
"""
# What expressions can say of an item, whose list is `{0}`.
CONDITIONS = {
    None: lambda item, w: True,
    "{0}.present": lambda item, w: item.present,
    "{0}.kind == blue": lambda item, w: item.kind == "blue",
    "{0}.power > x": lambda item, w: item.power > w.inputs["x"],
    "{0}.age < 0.5 and not a": lambda item, w: item.age < 0.5 and not w.inputs["a"],
}
NUMBERS = {
    "{0}.power": lambda item, w: item.power,
    "-abs({0}.place.x - x)": lambda item, w: -abs(item.place[0] - w.inputs["x"]),
    "{0}.place.y - 2 * {0}.age": lambda item, w: item.place[1] - 2 * item.age,
    "{0}.id % 3": lambda item, w: item.id % 3,
}
REMEMBERED = {
    "{0}.heat": lambda item, w: item.heat,
    "{0}.seen + {0}.rise": lambda item, w: item.seen + item.rise,
    "{0}.glow + 2 * ({0}.mood is cross)": lambda item, w: item.glow + 2 * item.is_cross,
}
GATHERED = {
    "sum": sum,
    "mean": lambda values: sum(values) / max(len(values), 1),
    "min": lambda values: min(values, default=inf),
    "max": lambda values: max(values, default=-inf),
}


def where(condition, source):
    return f" where {condition.format(source)}" if condition else ""


class Query(NamedTuple):
    source: str
    condition: str | None
    number: str

    def wanted(self, member):
        items = sorted(member.lists[self.source].items())
        return [item for _, item in items if CONDITIONS[self.condition](item, member)]

    def value(self, item, member):
        return (NUMBERS | REMEMBERED)[self.number](item, member)

    def best(self, member, items):
        return max(items, key=lambda item: (self.value(item, member), -item.id), default=None)

    def text(self):
        return f"from {self.source}{where(self.condition, self.source)}"

    def score(self):
        return self.number.format(self.source)


class Pick:
    def __init__(self, name, query, margin, hold):
        self.name, self.query, self.margin, self.hold = name, query, margin, hold
        self.id, self.held = None, 0

    def lines(self):
        settings = [("margin", self.margin), ("hold", self.hold)]
        rest = "".join(f" {word} {value}" for word, value in settings if value is not None)
        yield f"pick {self.name} {self.query.text()} by {self.query.score()}{rest}"
        for field in ("id", "power", "kind", "place"):
            yield f"output {self.name}_{field} = {self.name}.{field}"
        yield f"output {self.name}_found flag = {self.name}.found"

    def step(self, member, dt):
        query, wanted = self.query, self.query.wanted(member)
        item, self.held = query.best(member, wanted), self.held + dt
        current = next((each for each in wanted if each.id == self.id), None)
        stays = False
        if current and (self.margin, self.hold) != (None, None):
            lead = query.value(item, member) - query.value(current, member)
            stays = lead <= 0 or lead < (self.margin or 0) or self.held < (self.hold or 0)
        item, self.held = (current, self.held) if stays else (item, 0)
        self.id = item and item.id
        fields = (item.id, item.power, item.kind, item.place) if item else (-1, 0, "red", (0, 0))
        names = (f"{self.name}_{field}" for field in ("id", "power", "kind", "place", "found"))
        return dict(zip(names, (*fields, item is not None), strict=True))


class Note(Node):
    """A leaf that writes its node's item into the log."""

    def __init__(self, owner):
        super().__init__("note")
        self.owner = owner

    def line(self):
        name = self.owner.name
        return f"do log = (log * 31 + {name}.id % 1000 + {name}.power) % 1000003"

    def _tick(self, member, starting):
        item = member.lists[self.owner.query.source][self.owner.item]
        member.log = (member.log * 31 + item.id % 1000 + item.power) % 1000003
        return SUCCESS


class For(Node):
    def __init__(self, child, name, query):
        self.name, self.query = name, query
        super().__init__("for", [Note(self), child])

    def line(self):
        return f"for {self.name} {self.query.text()}"

    def _tick(self, member, starting):
        is_there = not starting and self.item in member.lists[self.query.source]
        if is_there and (status := self.in_turn(member, SUCCESS)) != SUCCESS:
            return status
        last, status = (-1, FAILURE) if starting else (self.item, SUCCESS)
        for item in self.query.wanted(member):
            if item.id > last:
                self.reset()
                self.item = item.id
                if (status := self.in_turn(member, SUCCESS)) != SUCCESS:
                    break
        return status


class Claim(Node):
    """Of a slot if its query is None, and else of an item."""

    def __init__(self, child, name, query, amount=None):
        self.name, self.query, self.offer = name, query, amount
        super().__init__("claim", [Note(self), child] if query else [child])

    def reset(self):
        super().reset()
        self.bid, self.is_holder = None, False

    def line(self):
        if self.query:
            return f"claim {self.name} {self.query.text()} by {self.query.score()}"
        return f"claim {self.name}" + f" by {self.offer}" * bool(self.offer)

    def _tick(self, member, starting):
        query = self.query
        if self.is_holder:
            is_gone = query and self.item not in member.lists[query.source]
            return FAILURE if is_gone else self.in_turn(member, SUCCESS)
        if not query:
            self.bid = tree_oracle.AMOUNTS[self.offer or "0"](member)
            return RUNNING if member.team.held[self.name] < SLOTS[self.name] else FAILURE
        taken = member.team.taken[query.source]
        item = query.best(member, [each for each in query.wanted(member) if each.id not in taken])
        if item is None:
            return FAILURE
        self.item, self.bid = item.id, query.value(item, member)
        return RUNNING


SLOTS = {"pair": 2, "single": 1}


class Member(World):
    """One agent with the brain of this seed. Equal seeds make equal brains."""

    def __init__(self, seed, *, in_team=False):
        rng = self.rng = random.Random(seed)
        self.in_team, self.has_memory = in_team, rng.random() < 0.7
        self.capacity, self.span = capacity_of(seed), rng.choice([None, 0.5, 1.25, 100])
        self.picks = [
            Pick(name, self.query(), rng.choice([None, 0, 2]), rng.choice([None, None, 0.75]))
            for name in ("first", "second")
        ]
        self.gathered = {name: self.query() for name in (*GATHERED, "count", "any")}
        root = random_tree(seed, 7, [kind for kind in tree_oracle.KINDS if kind != "run"])
        parents = [node for node in root.each() if node.children and node.kind != "utility"]
        for k, node in enumerate(rng.sample(parents, min(len(parents), 3 if in_team else 2))):
            at = rng.randrange(len(node.children))
            node.children[at] = self.wrapped(node.children[at], k)
        super().__init__(root)
        self.lists, self.team = {"enemy": {}, "site": {}}, Team()
        self.last_held, self.last_calls = dict.fromkeys(SLOTS, -inf), None
        self.assigned, self.added = {}, {}

    def query(self):
        source = self.rng.choice(["enemy", "site"] if self.in_team else ["enemy"])
        numbers = [*NUMBERS, *(REMEMBERED if self.has_memory and source == "enemy" else ())]
        return Query(source, self.rng.choice(list(CONDITIONS)), self.rng.choice(numbers))

    def wrapped(self, node, k):
        kind = self.rng.choice(["for", "slot", "slot", "item", "item"] if self.in_team else ["for"])
        if kind == "slot":
            return Claim(node, self.rng.choice(list(SLOTS)), None, self.rng.choice([None, "x"]))
        return (For if kind == "for" else Claim)(node, f"it{k}", self.query())

    def text(self):
        span = "" if self.span is None else f" remembered for {self.span}"
        text = f"each enemy up to {self.capacity}{span}\n{ENEMY}{ENEMY_MEMORY * self.has_memory}"
        lines = [line for pick in self.picks for line in pick.lines()]
        for name, query in self.gathered.items():
            value = f"{query.score()} for " if name in GATHERED else ""
            over = query.source + where(query.condition, query.source)
            lines.append(f"output the_{name} = {name}({value}{over})")
        lines.append("output centre = mean(enemy.place for enemy)\n")
        return HEAD + text + TEAM * self.in_team + "\n".join(lines) + super().text()[len(HEAD) :]

    def decide(self, inputs, dt):
        """Its outputs by name. `inputs` holds its lists as sequences of mappings."""
        self.inputs = inputs
        self.remember(inputs["enemy"], dt)
        outputs = self.listen(inputs) if self.in_team else {}
        for pick in self.picks:
            outputs |= pick.step(self, dt)
        for name, query in self.gathered.items():
            values = [query.value(item, self) for item in query.wanted(self)]
            outputs[f"the_{name}"] = (GATHERED | {"count": len, "any": bool})[name](values)
        places = [item.place for item in self.lists["enemy"].values()]
        outputs["centre"] = tuple(GATHERED["mean"]([p[axis] for p in places]) for axis in (0, 1))
        names = ("log", "total", "doing", *(f"in_{label}" for label in self.labels))
        return outputs | dict(zip(names, self.step(inputs, dt), strict=True))

    def remember(self, given, dt):
        items, present = self.lists["enemy"], {item["id"]: item for item in given}
        for item in items.values():
            item.age, item.present = item.age + dt, False
        for key, fields in present.items():
            item = items.setdefault(key, SimpleNamespace(heat=1, glow=0, is_new=True))
            vars(item).update({"kind": "red", **fields}, age=0, present=True)
            item.power = min(item.power, 9)
        kept = [item for item in items.values() if item.present or item.age < (self.span or 0)]
        kept.sort(key=lambda item: (not item.present, item.age, item.id))
        self.lists["enemy"] = {item.id: item for item in kept[: self.capacity]}
        for item in self.lists["enemy"].values():
            feel(item, dt)

    def listen(self, inputs):
        team, x = self.team, inputs["x"]
        sites = [
            SimpleNamespace(**{"kind": "red", **s}, age=0, present=True) for s in inputs["site"]
        ]
        for site in sites:
            site.power = min(site.power, 9)
        self.lists["site"] = {site.id: site for site in sites}
        calls, word = team.shared["calls"], team.shared["word"]
        outputs = {"heard": self.last_calls not in (None, calls)}
        assigned, added = set(), 0
        if inputs["a"] and x > 2:
            calls, added = calls + x, x
        if inputs["b"] and x == 0:
            calls, assigned = 1, {"calls"}
        if inputs["c"] and x == 1:
            calls, added, word, assigned = calls - 1, -1, word + 3, {"word"}
        self.assigned = {name: {"calls": calls, "word": word}[name] for name in assigned}
        self.added, self.last_calls = {"calls": added}, calls
        taken = [len(team.taken[name] & self.lists[name].keys()) for name in ("site", "enemy")]
        gaps = [abs(site.place[0] - x) for site in sites if site.kind == "blue"]
        return outputs | {
            "called": calls,
            "told": word,
            "paired": team.held["pair"],
            "taken": taken[0] + 100 * taken[1],
            "nearest": min(gaps, default=inf),
        }

    def claims(self):
        return [node for node in self.root.each() if isinstance(node, Claim) and node.running]


def feel(item, dt):
    """The statements of `ENEMY_MEMORY`."""
    if item.is_new:
        vars(item).update(seen=0, was_present=False, last=item.power, is_cross=False, in_mood=-dt)
    item.heat += item.power if item.present else -dt
    item.glow = 1 if item.power == 9 else max(item.glow - dt, 0)
    item.seen = item.seen + dt if item.present and item.was_present else 0
    item.rise, item.in_mood = item.power - item.last, item.in_mood + dt
    if item.power > 6 if item.is_cross else item.in_mood >= 0.5:
        item.is_cross, item.in_mood = not item.is_cross, 0
    item.is_new, item.was_present, item.last = False, item.present, item.power


class Team:
    """The team as it stood after the last step."""

    def __init__(self):
        self.members, self.shared = {}, {"calls": 0, "word": 0}
        self.held, self.taken = dict.fromkeys(SLOTS, 0), {"enemy": set(), "site": set()}

    def settle(self):
        members = [member for _, member in sorted(self.members.items())]
        for name, value in self.shared.items():
            value = next((m.assigned[name] for m in members if name in m.assigned), value)
            added = (m.added.get(name, 0) for m in members if name not in m.assigned)
            self.shared[name] = value + sum(added)
        claims = [
            (key, m, claim) for key, m in sorted(self.members.items()) for claim in m.claims()
        ]
        for member in members:
            member.assigned, member.added = {}, {}
        self.held, self.taken = dict.fromkeys(SLOTS, 0), {"enemy": set(), "site": set()}

        def rank(entry):
            key, member, claim = entry
            return not claim.is_holder, -(claim.bid or 0), member.last_held.get(claim.name, 0), key

        for _, _, claim in sorted(claims, key=rank):
            if claim.bid is None:  # it lost, and has not stepped since
                continue
            if claim.query:
                claim.is_holder = claim.item not in self.taken[claim.query.source]
                self.taken[claim.query.source].add(claim.item)
            else:
                claim.is_holder = self.held[claim.name] < SLOTS[claim.name]
                self.held[claim.name] += claim.is_holder
            claim.bid = claim.bid if claim.is_holder else None


class Game:
    """Agents with ids from 0, in teams by their labels."""

    def __init__(self, seed, labels, *, in_team=False):
        self.seed, self.in_team, self.clock = seed, in_team, 0
        self.members, self.teams = {}, {}
        for key, label in enumerate(labels):
            self.add(key, label)
        self.text = self.members[0].text()

    def add(self, key, label):
        """Or replace one by a new agent, as `reset` does."""
        member = self.members[key] = Member(self.seed, in_team=self.in_team)
        member.team, member.label = self.teams.setdefault(label, Team()), label
        member.team.members[key] = member
        member.team.settle()

    def remove(self, key):
        team = self.members.pop(key).team
        del team.members[key]
        team.settle()

    def step(self, inputs, dt):
        """The outputs of each agent, from the inputs of each. Both are dicts by id."""
        self.clock, outputs = self.clock + 1, {}
        for key, member in self.members.items():
            held = (claim.name for claim in member.claims() if claim.is_holder and not claim.query)
            member.last_held |= dict.fromkeys(held, self.clock)
            outputs[key] = member.decide(inputs[key], dt)
        for team in self.teams.values():
            team.settle()
        return outputs


def capacity_of(seed):
    return (1, 2, 3, 5, 9)[seed % 5]


def random_frames(seed, agents, count, *, in_team=False):
    """For each step, the inputs of every agent by its id, and dt. Items come in any order."""
    rng, capacity = random.Random(seed), capacity_of(seed)
    ids = [*range(2 * capacity + 1), 2**31 - 1]

    def changed(items, most):
        items = {item["id"]: item for item in items if rng.random() < 0.8}
        for key in rng.sample(ids, min(len(ids), rng.choice([0, 0, 1, 1, 2, most]))):
            place = (rng.randrange(5), rng.randrange(-3, 4))
            kind = rng.choice(["red", "blue"])
            items[key] = {"id": key, "power": rng.randrange(11), "kind": kind, "place": place}
        return rng.sample(list(items.values()), min(len(items), most))

    plain = [tree_oracle.random_steps(f"{seed} {key}", count) for key in range(agents)]
    enemies, sites = [[] for _ in plain], []
    for steps in zip(*plain, strict=True):
        enemies = [changed(items, capacity) for items in enemies]
        sites = changed(sites, 20) if rng.random() < 0.4 else sites
        shared = {"site": sites} if in_team else {}
        inputs = [own | shared | {"enemy": e} for (own, _), e in zip(steps, enemies, strict=True)]
        yield dict(enumerate(inputs)), rng.choice([0.25, 0.25, 0.25, 0.5, 0])


def as_columns(inputs, seed):
    """A frame's inputs as a crowd takes them, with the items of all agents shuffled together."""
    rows = list(inputs.values())
    items = [{"agent": k, **item} for k, row in enumerate(rows) for item in row["enemy"]]
    random.Random(seed).shuffle(items)
    columns = {name: [row[name] for row in rows] for name in (*tree_oracle.FLAGS, "x")}
    enemy = {
        name: [item[name] for item in items] for name in ("agent", "id", "power", "kind", "place")
    }
    return columns | {"enemy": enemy} | {name: rows[0][name] for name in rows[0].keys() & {"site"}}


def plain(results):
    """A crowd's results as a dict for each agent."""
    columns = [[tuple(v) if c.ndim > 1 else v for v in c.tolist()] for c in results.values()]
    return [dict(zip(results, row, strict=True)) for row in zip(*columns, strict=True)]
