"""Behaviour trees beside py_trees, and how they grow."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import py_trees
from py_trees.common import Status

import gumption
from benchmarks.harness import best_times, duration, ratio, report, report_versions, require

FLAGS = [f"f{k}" for k in range(12)]
ACTIONS = [f"a{k}" for k in range(16)]
STEPS, AGENTS = 1000, 20_000


@dataclass
class Node:
    kind: str
    children: tuple["Node", ...] = ()
    flag: str = ""
    action: str = ""

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    def lines(self, indent: str = "  ") -> Iterator[str]:
        leaves = {"check": f"check {self.flag}", "do": f"do act = {self.action} until {self.flag}"}
        yield indent + leaves.get(self.kind, self.kind)
        for child in self.children:
            yield from child.lines(indent + "  ")


def drawn(rng: random.Random, size: int) -> Node:
    """Up to five branches in order of priority. Each but the last runs only while a flag holds."""

    def action() -> Node:
        return Node("do", flag=rng.choice(FLAGS), action=rng.choice(ACTIONS))

    def check() -> Node:
        return Node("check", flag=rng.choice(FLAGS))

    if size < 12:
        options = Node("selector", (check(), action()))
        return Node("sequence", (options, *(action() for _ in range(size - 4))))
    count = min(5, size // 7)
    bodies = [drawn(rng, (size - 2 * count + 1 + k) // count) for k in range(count)]
    guarded = (Node("reactive sequence", (check(), body)) for body in bodies[:-1])
    return Node("reactive selector", (*guarded, bodies[-1]))


def brain_text(tree: Node) -> str:
    inputs = "".join(f"input {flag} flag\n" for flag in FLAGS)
    head = f"{inputs}output act one of idle, {', '.join(ACTIONS)}\ntree duty\n"
    return head + "\n".join(tree.lines())


class PyTrees:
    """Ticked directly, with plain attributes in place of its slower blackboard."""

    def __init__(self, tree: Node) -> None:
        self.senses: dict[str, bool] = {}
        self.act = "idle"
        self.root = self._built(tree)

    def _built(self, node: Node) -> py_trees.behaviour.Behaviour:
        agent = self

        class Check(py_trees.behaviour.Behaviour):
            def update(self) -> Status:
                return Status.SUCCESS if agent.senses[node.flag] else Status.FAILURE

        class Do(py_trees.behaviour.Behaviour):
            def update(self) -> Status:
                if self.status == Status.RUNNING and agent.senses[node.flag]:
                    return Status.SUCCESS
                agent.act = node.action
                return Status.RUNNING

        if not node.children:
            return (Check if node.kind == "check" else Do)(node.kind)
        composites = py_trees.composites
        composite = composites.Selector if "selector" in node.kind else composites.Sequence
        children = [self._built(child) for child in node.children]
        return composite(node.kind, memory="reactive" not in node.kind, children=children)

    def step(self, senses: dict[str, bool], dt: float) -> tuple[str]:
        self.senses, self.act, was_running = senses, "idle", self.root.status == Status.RUNNING
        self.root.tick_once()
        if was_running and self.root.status != Status.RUNNING:  # the next round starts at once
            self.root.tick_once()
        return (self.act,)


def _flags(steps: int, agents: int) -> np.ndarray:
    """Each flag is true 30% of the time, and is drawn again in one step in five."""
    rng = np.random.default_rng(0)
    flags = rng.random((steps, len(FLAGS), agents)) < 0.3
    for before, now in pairwise(flags):
        np.copyto(now, before, where=rng.random(now.shape) < 0.8)
    return flags


def _each(step, rows) -> None:
    for row in rows:
        step(row, 0.1)


def _times(tree: Node) -> list[float]:
    """For each agent and step: py_trees, `agent.step` and `crowd.step`."""
    brain, peer = gumption.loads(brain_text(tree)), PyTrees(tree)
    agent, crowd = brain.agent(), brain.crowd(AGENTS)
    senses = [dict(zip(FLAGS, row, strict=True)) for row in _flags(STEPS, 1)[..., 0].tolist()]
    require(all(agent.step(row, 0.1) == peer.step(row, 0.1) for row in senses), "one agent")
    columns = [dict(zip(FLAGS, table, strict=True)) for table in _flags(20, AGENTS)]
    peers = [PyTrees(tree) for _ in range(5)]
    for table in columns:
        acts = crowd.step(table, 0.1, names=True)["act"]
        for k, each in enumerate(peers):
            require(each.step({f: c[k] for f, c in table.items()}, 0.1) == (acts[k],), "a crowd")
    times = best_times(
        partial(_each, peer.step, senses),
        partial(_each, agent.step, senses),
        partial(_each, partial(crowd.step, threads=1), columns),
    )
    return [times[0] / STEPS, times[1] / STEPS, times[2] / (len(columns) * AGENTS)]


def _first_step(text: str) -> float:
    start = time.perf_counter()
    gumption.loads(text).agent().step(dict.fromkeys(FLAGS, False), 0.1)
    return time.perf_counter() - start


def _rows() -> Iterator[list[str]]:
    for size in (40, 100, 1000):
        tree = drawn(random.Random(size), size)
        theirs, *ours = _times(tree)
        yield [
            f"{tree.size:,}",
            duration(theirs),
            *(f"{duration(seconds)} ({ratio(theirs / seconds)})" for seconds in ours),
            duration(min(_first_step(brain_text(tree)) for _ in range(3))),
        ]


def run() -> None:
    header = ["Nodes", "py_trees", "agent.step", "A crowd, for each agent", "Load and first step"]
    report("Behaviour trees, with Gumption's speed in brackets", header, _rows())
    report_versions("py_trees")
