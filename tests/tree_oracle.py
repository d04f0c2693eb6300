"""Seeded random behaviour trees, and a plain interpreter of them written from the manual.

It shares nothing with the engine: nodes are objects that are reset when they end or are
interrupted, and time is counted in exact fractions.
"""

import random
from fractions import Fraction

SUCCESS, FAILURE, RUNNING = "success", "failure", "running"
FLAGS = ("a", "b", "c")
HEAD = (
    "".join(f"input {name} flag\n" for name in FLAGS)
    + "input x 0..4\nmemory count = 0\noutput log default 0\n"
)
LEAVES = ("check", "do", "do until", "do for", "wait", "wait until")
BLOCKS = ("sequence", "selector", "reactive sequence", "reactive selector", "parallel", "race")
DECORATORS = ("while", "timeout", "cooldown", "repeat", "repeat n", "retry", "invert", "optional")
KINDS = (*LEAVES, *BLOCKS, *DECORATORS, "utility", "run")
WITH_ACTIONS = (*KINDS, "action", "action", "utility", "utility", "run")
CONDITIONS = {
    **{name: lambda w, name=name: w.inputs[name] for name in FLAGS},
    "not a": lambda w: not w.inputs["a"],
    "b or c": lambda w: w.inputs["b"] or w.inputs["c"],
    "a or x > 1": lambda w: w.inputs["a"] or w.inputs["x"] > 1,
    "count % 2 == 0": lambda w: w.count % 2 == 0,
}
AMOUNTS = {
    **{
        text: lambda w, text=text: Fraction(text)
        for text in ("0", "0.1", "0.3", "0.45", "1", "2", "3")
    },
    "x": lambda w: Fraction(w.inputs["x"]),
    "x / 10": lambda w: Fraction(w.inputs["x"], 10),
    "4 - x": lambda w: Fraction(4 - w.inputs["x"]),
    "n": lambda w: w.argument,
    "count % 5": lambda w: Fraction(w.count % 5),
}
SECONDS, WHOLE = ("0", "0.1", "0.3", "0.45", "x / 10"), ("1", "2", "3", "x", "4 - x")


class Job:
    """One start of an action. The game answers by setting its status."""

    def __init__(self, argument):
        self.argument, self.status = argument, RUNNING


class Node:
    def __init__(self, kind, children=(), condition=None, amount=None, code=0, label=None):
        self.kind, self.children, self.label = kind, list(children), label
        self.condition, self.amount, self.code = condition, amount, code
        self.ready_at = self.given = self.action = None
        self.reset()

    def reset(self):
        self.running, self.index, self.done, self.mid_round = False, 0, set(), False
        self.job = None
        for child in self.children:
            child.reset()

    def line(self):
        act = f"do log = (log * 31 + {self.code}) % 1000003, count += 1"
        text = {
            "check": f"check {self.condition}",
            "do": act,
            "do until": f"{act} until {self.condition}",
            "do for": f"{act} for {self.amount}",
            "wait until": f"wait until {self.condition}",
            "while": f"while {self.condition}",
            "repeat n": f"repeat {self.amount}",
            "utility": f"utility margin {self.amount}" if self.amount else "utility",
            "score": f"score {self.amount}" + f" when {self.condition}" * bool(self.condition),
            "run": f"run s{self.code}" + f"({self.given})" * bool(self.given),
            "action": f"run {self.action}({self.given})",
        }.get(self.kind, f"{self.kind} {self.amount or ''}".strip())
        return text + (f" as {self.label}" if self.label else "")

    def lines(self, subtrees, depth=1):
        yield "  " * depth + self.line()
        if self.kind == "run":
            heading = f"s{self.code}" + "(n)" * bool(self.given)
            subtrees[heading] = [line for c in self.children for line in c.lines(subtrees)]
        else:
            yield from (
                line for child in self.children for line in child.lines(subtrees, depth + 1)
            )

    def each(self):
        yield self
        for child in self.children:
            yield from child.each()

    def tick(self, world):
        starting = not self.running
        if starting and self.amount and self.kind != "score":
            self.began, self.size = world.now, AMOUNTS[self.amount](world)
        status = self._tick(world, starting)
        if status == RUNNING:
            self.running = True
        else:
            self.reset()
        return status

    def _tick(self, world, starting):
        kind = self.kind
        if kind == "action":
            if starting:
                self.job = Job(AMOUNTS[self.given](world))
            return self.job.status
        if kind == "run" and self.given:
            if starting:
                self.argument = AMOUNTS[self.given](world)
            outer, world.argument = world.argument, self.argument
            status = self.in_turn(world, SUCCESS)
            world.argument = outer
            return status
        holds = self.condition and CONDITIONS[self.condition](world)
        is_over = self.amount and kind != "score" and world.now - self.began >= self.size
        if kind == "check":
            return SUCCESS if holds else FAILURE
        if kind.startswith("wait"):
            return SUCCESS if holds or is_over else RUNNING
        if kind.startswith("do"):
            if not starting and (holds or is_over):
                return SUCCESS
            world.log, world.count = (world.log * 31 + self.code) % 1000003, world.count + 1
            return SUCCESS if kind == "do" else RUNNING
        if kind.endswith("selector"):
            return self.in_turn(world, FAILURE)
        if kind in ("parallel", "race"):
            return self.together(world)
        if kind == "utility":
            return self.highest(world, starting)
        if kind in ("repeat", "repeat n", "retry", "tree"):
            return self.rounds(world, starting)
        if (kind == "while" and not holds) or (kind == "timeout" and is_over and not starting):
            return FAILURE
        if kind == "cooldown" and self.ready_at is not None and world.now < self.ready_at:
            return FAILURE
        status = self.in_turn(world, SUCCESS)
        if kind == "cooldown" and status == SUCCESS:
            self.ready_at = world.now + self.size
        if kind == "invert":
            return {SUCCESS: FAILURE, FAILURE: SUCCESS}.get(status, status)
        return SUCCESS if kind == "optional" and status == FAILURE else status

    def in_turn(self, world, onward):
        for index in range(0 if "reactive" in self.kind else self.index, len(self.children)):
            if (status := self.children[index].tick(world)) != onward:
                for later in self.children[index + 1 :]:
                    later.reset()
                self.index = index if status == RUNNING else 0
                return status
        self.index = 0
        return onward

    def together(self, world):
        for child in self.children:
            if child not in self.done:
                status = child.tick(world)
                if status == FAILURE or (status == SUCCESS and self.kind == "race"):
                    return status
                if status == SUCCESS:
                    self.done.add(child)
        return SUCCESS if len(self.done) == len(self.children) else RUNNING

    def highest(self, world, starting):
        scores = [AMOUNTS[child.amount](world) for child in self.children]
        margin = AMOUNTS[self.amount](world) if self.amount else 0
        out = {c for c in self.children if c.condition and not CONDITIONS[c.condition](world)}
        self.done -= out  # those that failed after running
        left = [k for k, child in enumerate(self.children) if child not in out | self.done]
        running = None if starting else self.index
        while left:
            best = max(left, key=lambda k: scores[k])
            if running in left and scores[best] - scores[running] <= margin:
                best = running
            if (status := self.children[best].tick(world)) != FAILURE:
                if running not in (None, best):
                    self.children[running].reset()
                self.index = best
                return status
            left.remove(best)
            if best == running:
                self.done.add(self.children[best])
        return FAILURE

    def rounds(self, world, starting):
        onward = FAILURE if self.kind == "retry" else SUCCESS
        if starting:
            self.count = 0
            if self.amount and self.size < 1:
                return onward
        while True:
            was_running, status = self.mid_round, self.in_turn(world, SUCCESS)
            self.mid_round = status == RUNNING
            if status == RUNNING or (status != onward and self.kind != "tree"):
                return status
            self.count += 1
            if self.amount and self.count >= self.size:
                return status
            if not was_running:
                return RUNNING

    def innermost(self):
        if not self.running:
            return None
        return next(filter(None, (child.innermost() for child in self.children)), self.label)


class World:
    """One agent. `step` gives the brain's outputs: log, total, doing, and a flag for each label."""

    def __init__(self, root):
        self.root, self.now, self.count = root, Fraction(0), 0
        self.labels = sorted({node.label for node in root.each()} - {None})
        self.actions = sorted({node.action for node in root.each()} - {None})
        self.argument, self.jobs, self.started, self.cancelled = None, {}, {}, set()

    def text(self):
        subtrees = {}
        lines = [line for child in self.root.children for line in child.lines(subtrees)]
        for heading, body in subtrees.items():
            lines += [f"subtree {heading}", *body]
        lines += [f"action {name}(n)" for name in self.actions]
        lines += ["output total = count", "output doing = duty"]
        lines += [f"output in_{label} flag = duty is {label}" for label in self.labels]
        return HEAD + "tree duty\n" + "\n".join(lines) + "\n"

    def step(self, inputs, dt):
        self.inputs, self.log = inputs, 0
        self.now += Fraction(str(dt))
        self.root.tick(self)
        before = self.jobs
        self.jobs = {node.action: node.job for node in self.root.each() if node.job}
        self.started = {k: job.argument for k, job in self.jobs.items() if job is not before.get(k)}
        left = (k for k, job in before.items() if job is not self.jobs.get(k))
        self.cancelled = {k for k in left if before[k].status == RUNNING}
        running = {node.label for node in self.root.each() if node.running}
        named = (label in running for label in self.labels)
        return (self.log, self.count, self.root.innermost() or "none", *named)


def random_tree(seed, size=30, kinds=KINDS):
    rng, codes, bodies = random.Random(seed), iter(range(1, 10**6)), {}

    def copy(node):
        children = map(copy, node.children)
        twin = Node(node.kind, children, node.condition, node.amount, node.code, node.label)
        twin.given, twin.action = node.given, node.action
        return twin

    def has_action(nodes):
        return any(each.kind == "action" for node in nodes for each in node.each())

    def several(room, most):
        cuts = sorted(
            rng.sample(range(1, room), rng.randint(min(1, room - 1), min(most, room - 1)))
        )
        return [grow(end - start) for start, end in zip([0, *cuts], [*cuts, room], strict=True)]

    def lively(node, parent):
        """Wrapped, more often than not, so that the nodes after it get their turn."""
        if node.kind == "repeat":
            node = Node("timeout", [node], amount="0.45")
        if rng.random() < 0.4:
            return node
        if "selector" in parent:
            return Node("sequence", [node, Node("check", condition=rng.choice(FLAGS))])
        return Node("optional", [node])

    def grow(room):
        kind = rng.choice([kind for kind in kinds if (kind in (*LEAVES, "action")) == (room == 1)])
        node = Node(kind, code=next(codes), label=rng.choice([None] * 6 + ["p", "q", "r"]))
        if kind in ("check", "while") or kind.endswith("until"):
            node.condition = rng.choice(list(CONDITIONS))
        if kind in ("do for", "wait", "timeout", "cooldown"):
            node.amount = rng.choice(SECONDS)
        if kind in ("repeat n", "retry"):
            node.amount = rng.choice(WHOLE)
        shared = [
            code for code in bodies if not has_action(bodies[code])
        ]  # none runs twice at once
        if kind == "run" and shared and rng.random() < 0.5:
            node.code = rng.choice(shared)
            node.children = list(map(copy, bodies[node.code]))
        elif room > 1:
            node.children = several(
                room - 1,
                11 if kind in BLOCKS and rng.random() < 0.2 else 4 if kind == "utility" else 2,
            )
            node.children = [lively(child, kind) for child in node.children]
        if kind == "run":
            bodies[node.code] = node.children
        if kind == "utility":
            node.amount = rng.choice([None, "1"])
            node.children = [Node("score", [c], amount=rng.choice(WHOLE)) for c in node.children]
        return node

    root = Node("tree", [lively(child, "tree") for child in several(size, 2)])
    if "action" in kinds:
        _add_arguments(root, seed)
    return root


def _add_arguments(root, seed):
    """Give runs their arguments and scores their conditions. Copies of a subtree get the same."""

    def visit(node, rng, lane, has_argument):
        amounts = [*WHOLE, "count % 5", *["n"] * 4 * has_argument]
        if node.kind == "action":
            node.action, node.given = f"{lane}_{rng.randrange(2)}", rng.choice(amounts)
        elif node.kind == "score":
            node.condition = rng.choice([None, *CONDITIONS])
            if node.children[0].kind == "optional":
                node.children = node.children[0].children
            if rng.random() < 0.5:
                check = Node("check", condition=rng.choice(FLAGS))
                node.children.insert(rng.randrange(2), check)
        elif node.kind in ("repeat n", "retry", "wait") and has_argument:
            node.amount = rng.choice([node.amount, "n"])
        elif node.kind == "run":
            node.given, has_argument = rng.choice(amounts), True
            rng, lane = random.Random(f"{seed} {node.code}"), f"in{node.code}"
        for k, child in enumerate(node.children):
            at_once = node.kind in ("parallel", "race")
            visit(child, rng, f"{lane}_{node.code}_{k}" if at_once else lane, has_argument)

    visit(root, random.Random(seed), "job", False)


def random_steps(seed, count):
    """Inputs that stay as they are for a few steps at a time, each with its dt."""
    rng, inputs = random.Random(seed), {"a": True, "b": True, "c": False, "x": 2}
    for _ in range(count):
        inputs = {
            name: value if rng.random() < 0.75 else rng.randint(0, 4) if name == "x" else not value
            for name, value in inputs.items()
        }
        yield inputs, rng.choice([0.1, 0.1, 0.1, 0.05, 0.2, 0])
