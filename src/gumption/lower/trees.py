"""Behaviour trees. A node's tick is flags and selects, inside a guard that skips it if not reached.

`go` is the flag that a node is reached, and `at` its thread's position as the last step ended.
A round of `repeat` that ends may be followed by a new one in the same step, so its body is lowered
a second time, from a position known to be idle. That copy cannot itself go round again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import NamedTuple, assert_never

from gumption.lower import actions, rng, tree_items
from gumption.lower.accumulation import pick
from gumption.lower.choices import choice_of
from gumption.lower.chunks import changes_by, write_if, written_by
from gumption.lower.clocks import SLACK, count_down
from gumption.lower.expressions import conditions_of, evaluate, evaluate_any, evaluate_for, holds
from gumption.lower.points import Coordinates, check_size
from gumption.lower.ranking import Ranking
from gumption.lower.scope import Key, Scope
from gumption.lower.trace import Condition, Goal, Node, Remark, When
from gumption.lower.tree_layout import DONE, IDLE, Instance
from gumption.lower.tree_memory import (
    argument_keys,
    clock_key,
    failed_key,
    is_at,
    is_running,
    left_key,
    length_key,
    position_key,
    publish,
    was_running,
)
from gumption.model import Action, Number, Parameter, Subtree, Tree
from gumption.model.text import node_text
from gumption.support.errors import BrainError
from gumption.tape import Value
from gumption.tape.operations import HUGE

_WORTH_A_GUARD = 3  # nodes
_CHILDREN_IN_A_GROUP = 8  # a longer list is cut into groups, which can be skipped
_POSITIONS_IN_A_BYTE = 126


class _Status(NamedTuple):
    """Neither flag is true of a node that is running, or was not reached."""

    success: Value
    failure: Value

    def running(self, go: Value) -> Value:
        return go & ~(self.success | self.failure)


class _Position(NamedTuple):
    """Where a thread was as the last step ended, and the key of where it is now, less `base`."""

    last: Value
    key: Key
    size: int  # how many positions there are
    base: int = 0

    def is_in(self, first: int, end: int) -> Value:
        return is_at(self.last, first - self.base, end - self.base)

    def idle(self) -> _Position:
        return self._replace(last=self.last.tape.value(IDLE))


def lower_tree(scope: Scope, tree: Tree) -> Node | None:
    if (root := scope.trees.get(tree.name)) is None:
        return None  # it runs where another tree runs it
    tape, ticker, position = scope.tape, _Ticker(scope), position_key(root.thread)
    for node in root.each():
        if node.part.keyword == "cooldown":
            scope.values[left_key(node)] = count_down(scope, scope.values[left_key(node)])
    at = _Position(scope.values[position], position, root.end)
    scope.values[position] = tape.value(IDLE)
    status = ticker.in_turn(root.children, tape.constant(True), at)
    if root.thread.stops:
        again = at.is_in(root.first, root.end) & (status.success | status.failure)
        ticker.again(again, root, lambda go: ticker.in_turn(root.children, go, at.idle()))
    for turn in ticker.turns:
        ticker.record(turn)
    owners = {owner for node in root.each() for owner in node.owners}
    for part in scope.model.parts:
        if isinstance(part, Tree) and part.name in owners:
            publish(scope, part)
    trace = Node("tree", tree, tree.name, scope.reached, scope.reached, writes=(tree.name,))
    trace.value = scope.values[tree.name]
    if scope.explained:
        trace.children = [ticker.trace(child) for child in root.children]
    else:
        trace.children = list(ticker.nodes.values())
    return trace


class _Turn(NamedTuple):
    """A visit, for the trace. It counts in the steps in which it was really `here`."""

    visit: _Visit
    status: _Status
    here: Value


class _Ticker:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.tape = scope, scope.tape
        self.never = scope.tape.constant(False)
        self.nodes: dict[Instance, Node] = {}
        self._held: dict[Instance, Value] = {}  # that its condition was tested, and held
        self._ended: dict[Instance, Value] = {}
        self._count = 0
        self.turns: list[_Turn] = []
        self.copy: tuple[object, ...] = ()  # tells a node's turns within one step apart
        self.is_probing = False

    def _new_key(self) -> Key:
        self._count += 1
        return "(tree)", self._count

    def guarded(self, go: Value, tick: Callable[[Value], _Status]) -> _Status:
        scope, tape, key = self.scope, self.tape, self._new_key()
        scope.values[key] = tape.value(0)
        with scope.only_if(go):
            success, failure = tick(tape.constant(True))
            scope.values[key] = tape.select(success, 1, tape.select(failure, 2, 0))
        status = scope.values.pop(key)
        return _Status(status.equals(1), status.equals(2))

    def again(self, go: Value, reason: object, tick: Callable[[Value], _Status]) -> _Status:
        """Give nodes a further turn in this step, with random numbers of its own."""
        self.copy = (*self.copy, reason)
        status = self.guarded(go, tick)
        self.copy = self.copy[:-1]
        return status

    def probe(self, node: Instance, go: Value, at: _Position) -> tuple[_Status, list[_Turn]]:
        """How a turn would end, with nothing written. The tape keeps only what decides that."""
        scope, outer = self.scope, (self.turns, self.is_probing)
        self.turns, self.is_probing = [], True
        with scope.discarded():
            status = self.tick(node, go, at)
        turns, (self.turns, self.is_probing) = self.turns, outer
        return status, turns

    def count(self, turns: list[_Turn], flag: Value) -> None:
        """Show a probe's turns as having been taken, where `flag` is true."""
        if self.scope.explained:
            self.turns += (turn._replace(here=turn.here & flag) for turn in turns)

    def tick(self, node: Instance, go: Value, at: _Position) -> _Status:
        if node.size >= _WORTH_A_GUARD and go.constant is None:
            self.tape.origin = node.part.place
            return self.guarded(go, lambda go: self.tick(node, go, at))
        visit = _Visit(self, node, go, at)
        status = visit.run()
        if self.scope.explained or node.part.actions:
            self.turns.append(_Turn(visit, status, self.scope.reached & go))
        return status

    def in_turn(
        self,
        children: Sequence[Instance],
        go: Value,
        at: _Position,
        *,
        is_selector: bool = False,
        is_reactive: bool = False,
    ) -> _Status:
        """A sequence goes on to the next child after a success, and a selector after a failure."""
        base, count = children[0].first - 1, children[-1].end - children[0].first
        kinds = {"is_selector": is_selector, "is_reactive": is_reactive}
        if at.size > _POSITIONS_IN_A_BYTE >= count:
            with self._counting_from(base, count, at) as local:
                return self.in_turn(children, go, local, **kinds)
        size = 1
        while len(children) > size * _CHILDREN_IN_A_GROUP:
            size *= _CHILDREN_IN_A_GROUP
        groups = [children[k : k + size] for k in range(0, len(children), size)]
        onward, stopped = go, self.never
        if not is_reactive:
            onward = go & ~at.is_in(groups[0][-1].end, children[-1].end)
        for group in groups:
            if group is not groups[0] and not is_reactive:
                onward |= go & at.is_in(group[0].first, group[-1].end)

            def tick_group(go: Value, group: Sequence[Instance] = group) -> _Status:
                return self.in_turn(group, go, at, **kinds)

            status = (
                self.guarded(onward, tick_group) if group[1:] else self.tick(group[0], onward, at)
            )
            onward, stops = status[::-1] if is_selector else status
            stopped |= stops
        return _Status(stopped, onward) if is_selector else _Status(onward, stopped)

    @contextmanager
    def _counting_from(self, base: int, count: int, at: _Position) -> Iterator[_Position]:
        """A part of a large tree counts its positions from 1, so that crowds work in bytes."""
        scope, tape, key = self.scope, self.tape, self._new_key()
        scope.values[key] = tape.value(IDLE)
        yield _Position(tape.floor(tape.clamp(at.last - base, 0, count + 1)), key, count, base)
        now = scope.values.pop(key)
        scope.values[at.key] = tape.select(now > IDLE, now + base, scope.values[at.key])

    def record(self, turn: _Turn) -> None:
        """Add a visit to the node's trace. Of two in one step, the trace shows the later."""
        visit, status, here = turn
        scope, instance, part = self.scope, visit.node, visit.node.part
        if instance not in self.nodes:
            label = node_text(part, scope.model.flags) if scope.explained else ""
            node = self.nodes[instance] = Node(part.keyword, part, label, self.never, self.never)
            node.writes = written_by(scope, part.actions)
            node.running = node.wrote = self._held[instance] = self._ended[instance] = self.never
        node = self.nodes[instance]
        assert node.running is not None and node.wrote is not None
        node.wrote |= here & visit.acts
        if not scope.explained:
            return
        node.reached |= here
        node.fired = (here & status.success) | (~here & node.fired)
        node.running = (here & status.running(visit.go)) | (~here & node.running)
        if visit.remark or node.remark:
            node.remark = [When(here, visit.remark), When(~here, node.remark)]
        if visit.conditions:
            pairs = zip(visit.conditions, node.conditions or visit.conditions, strict=True)
            node.conditions = [_merged(here, new, old) for new, old in pairs]
        self._held[instance] |= here & visit.held
        self._ended[instance] |= here & visit.resumed & (status.success | status.failure)

    def trace(self, instance: Instance) -> Node:
        node, part = self.nodes[instance], instance.part
        node.children = [self.trace(child) for child in instance.children]
        goals = [Goal(node.reached, "this node", "run")]
        if part.keyword == "score":  # one that is out is shown as reached, with the reason
            goals = [Goal(node.children[0].reached, "this node", "run")]
        elif part.condition is not None and not isinstance(part.condition, Number):
            goals.append(Goal(self._held[instance], "this node's condition", "hold"))
        node.was_running = was_running(self.scope, instance)
        stopped = node.was_running & ~is_running(self.scope, instance)
        node.interrupted = stopped & ~self._ended[instance]
        if not instance.children and instance.first < instance.end:
            left = self._ended[instance] | stopped
            goals.append(Goal(left, "the tree", "leave this node", "never-ends"))
        node.goals = goals
        return node


def _shown(scope: Scope, parameter: Parameter, value: Coordinates) -> Remark:
    """A comma, and then an argument's name and value."""
    options = scope.model.options_of_parameter(parameter)
    pieces: Remark = [When(value[0].equals(k), [option]) for k, option in enumerate(options)]
    if value[1:]:
        pieces = ["(", *[piece for number in value for piece in (", ", number)][1:], ")"]
    return [", ", f"{parameter.name} ", *(pieces or value)]


def _merged(is_new: Value, new: Condition, old: Condition) -> Condition:
    select = is_new.tape.select
    operands = [
        operand._replace(value=select(is_new, operand.value, earlier.value))
        for operand, earlier in zip(new.operands, old.operands, strict=True)
    ]
    return new._replace(degree=select(is_new, new.degree, old.degree), operands=operands)


class _Visit:
    """One tick of one node, and what the trace should say of it."""

    def __init__(self, ticker: _Ticker, node: Instance, go: Value, at: _Position) -> None:
        self.ticker, self.scope, self.tape = ticker, ticker.scope, ticker.tape
        self.node, self.go, self.at = node, go, at
        self.resumed = at.is_in(node.first, node.end)
        self.acts = self.held = self.never = ticker.never
        self.conditions: list[Condition] = []
        self.remark: Remark = ()

    def run(self) -> _Status:
        node, go, keyword = self.node, self.go, self.node.part.keyword
        self._enter()
        match keyword:
            case "check":
                held = go & self._condition(go)
                return _Status(held, go & ~held)
            case "do" | "wait":
                return self._action()
            case "run":
                return self._run()
            case "sequence" | "score" | "weight":
                return self._body(go)
            case "selector" | "reactive selector" | "reactive sequence":
                kinds = {"is_selector": "selector" in keyword, "is_reactive": "reactive" in keyword}
                return self.ticker.in_turn(node.children, go, self.at, **kinds)
            case "parallel" | "race":
                return self._threads(is_race=keyword == "race")
            case "utility":
                return self._utility()
            case "random":
                return self._one_child(self._weighted_draw())
            case "while":
                return self._while()
            case "timeout":
                return self._timeout()
            case "cooldown":
                return self._cooldown()
            case "repeat" | "retry":
                return self._rounds(is_retry=keyword == "retry")
            case "for":
                return self._taking(
                    tree_items.for_each(self.scope, node, go, self.resumed, self._bodies())
                )
            case "claim":
                outcome = tree_items.claim(self.scope, node, go, self.resumed, self._resumed_body)
                self._stop_here(outcome.found)
                return self._taking(outcome)
            case "invert":
                return _Status(*self._body(go)[::-1])
            case "optional":
                success, failure = self._body(go)
                return _Status(success | failure, self.never)
            case _:
                assert_never(keyword)

    def _enter(self) -> None:
        self.tape.origin, self.scope.visit = self.node.part.place, (self.node, self.ticker.copy)

    def _condition(self, tested: Value) -> Value:
        condition = self.node.part.condition
        assert condition is not None
        flag = holds(self.scope, condition)
        self.held = tested & flag
        self.conditions = [
            each._replace(degree=self.tape.select(tested, each.degree, 1))
            for each in conditions_of(self.scope, condition)
        ]
        return flag

    def _amount(self, node: Instance | None = None) -> Value:
        amount = (node or self.node).part.amount
        assert amount is not None
        return evaluate(self.scope, amount)

    def _write(self, flag: Value, key: Key, value: Value | float) -> None:
        written = self.tape.select(flag, value, self.scope.values[key])
        self.scope.values[key] = written.named(key) if isinstance(key, str) else written

    def _stop_here(self, flag: Value) -> None:
        self._write(flag, self.at.key, self.node.first - self.at.base)

    def _body(self, go: Value, at: _Position | None = None) -> _Status:
        return self.ticker.in_turn(self.node.children, go, self.at if at is None else at)

    def _body_if(self, allowed: Value) -> _Status:
        """The body's status, or a failure where the node is reached but not `allowed`."""
        success, failure = self._body(allowed)
        return _Status(success, (self.go & ~allowed) | failure)

    def _while(self) -> _Status:
        status = self._body_if(self.go & self._condition(self.go))
        found = [piece for condition in self.conditions for piece in ("; ", condition)]
        self.remark = [When(status.running(self.go), ["(", *found[1:], ")"])]
        return status

    def _taking(self, outcome: tree_items.Outcome) -> _Status:
        self.held, self.remark = outcome.found, outcome.remark
        return _Status(outcome.success, outcome.failure)

    def _resumed_body(self, go: Value, is_last_turn: Value) -> _Status:
        position, status = self.scope.values[self.at.key], self._body(go)
        self._write(is_last_turn, self.at.key, position)
        return status

    def _bodies(self) -> tree_items.Bodies:
        ticker = self.ticker

        def fresh(go: Value) -> _Status:
            return ticker.again(go, self.node, lambda go: self._body(go, self.at.idle()))

        def unrecorded(go: Value) -> _Status:
            turns, ticker.turns = ticker.turns, []
            status = fresh(go)
            ticker.turns = turns
            return status

        return tree_items.Bodies(self._resumed_body, fresh, unrecorded)

    def _action(self) -> _Status:
        scope, part, go = self.scope, self.node.part, self.go
        tested = go & self.resumed if part.keyword == "do" else go
        done = self.acts = go
        if part.condition is not None:
            done = tested & self._condition(tested)
        elif part.amount is not None:
            clock = clock_key(self.node.thread)
            left = count_down(scope, scope.memory[clock].before)
            left = self.tape.select(self.resumed, left, self._amount())
            done = tested & ~(left > SLACK)
            self._write(go, clock, left)
            self.remark = [When(~done, ["(", left, " s left)"])]
        if self.node.first < self.node.end:
            self.acts = go & ~done
            self._stop_here(self.acts)
        write_if(scope, self.acts, changes_by(scope, part.actions), scope.values)
        return _Status(done, self.never)

    def _run(self) -> _Status:
        scope, node, given = self.scope, self.node, self._arguments()
        if isinstance(node.target, Action):
            success, failure, given = actions.tick(
                scope, node.target.name, self.go, self.resumed, given
            )
            status = _Status(success, failure)
            self._stop_here(status.running(self.go))
        else:
            given = {p.name: self._as_at_start(p, given[p.name]) for p in node.parameters}
            outer, scope.arguments = scope.arguments, given
            status = self._body(self.go)
            scope.arguments = outer
        if given and scope.explained:
            shown = [piece for p in node.parameters for piece in _shown(scope, p, given[p.name])]
            self.remark = ["(", *shown[1:], ")"]
        return status

    def _arguments(self) -> dict[str, Coordinates]:
        scope, tape, given = self.scope, self.tape, dict[str, Coordinates]()
        for parameter, argument in zip(self.node.parameters, self.node.part.arguments, strict=True):
            if parameter.choice is not None:
                listed = scope.model.option_lists[parameter.choice]
                index = tape.clamp(
                    evaluate_for(scope, listed, argument), 0, len(listed.options) - 1
                )
                value: Coordinates = (tape.floor(index),)
            elif isinstance(self.node.target, Subtree) and (choice := choice_of(scope, argument)):
                cause = f"'{choice}' is a choice, but the argument '{parameter.name}' is a number"
                fix = f"Write '{parameter.name} one of kind', and list them in 'options kind = …'."
                raise BrainError(cause, argument.place, fix)
            else:
                value = check_size(argument, evaluate_any(scope, argument), parameter.size)
            is_flag = parameter.kind == "flag"
            given[parameter.name] = (tape.clamp(value[0], 0, 1),) if is_flag else value
        return given

    def _as_at_start(self, parameter: Parameter, now: Coordinates) -> Coordinates:
        numbers = []
        for key, value in zip(argument_keys(self.node, parameter), now, strict=True):
            if key in self.scope.memory:  # a constant has none
                before = self.scope.memory[key].before
                is_set = before >= 0 if parameter.choice else before.equals(before)
                value = self.tape.select(self.resumed & is_set, before, value)
                self._write(self.go, key, value)
            numbers.append(value)
        return tuple(numbers)

    def _threads(self, *, is_race: bool) -> _Status:
        scope, tape, go = self.scope, self.tape, self.go
        success, failure, pending = self.never, self.never, self.never
        for child in self.node.children:
            position = position_key(child.thread)
            at = tape.select(self.resumed, scope.memory[position].before, IDLE)
            runs = go & ~(success | failure) & ~at.equals(DONE)
            self._write(runs, position, IDLE)
            status = self.ticker.tick(child, runs, _Position(at, position, child.end))
            failure, pending = failure | status.failure, pending | status.running(runs)
            if is_race:
                success |= status.success
            else:
                self._write(status.success, position, DONE)
        status = _Status(success if is_race else go & ~failure & ~pending, failure)
        self._stop_here(status.running(go))
        return status

    def _running_child(self) -> Value:
        index = self.tape.value(0)
        for k, child in enumerate(self.node.children):
            index = self.tape.select(self.at.is_in(child.first, child.end), k, index)
        return index

    def _utility(self) -> _Status:
        """Children have their turns by score, but the tape has only one order.

        So each is first probed, and the best that would not fail is run. One that may write
        before it fails, or searches a shared list, is not probed. Each such child adds a round.
        """
        scope, tape, children = self.scope, self.tape, self.node.children
        ranking, allowed = self._ranking()
        untried: list[Key] = [(self.node.name, k) for k in range(len(children))]
        scope.values.update(zip(untried, map(tape.number, allowed), strict=True))
        status = self._best_that_holds(self.go, ranking, untried)
        writers = 0 if self.ticker.is_probing else sum(c.needs_a_real_turn for c in children)
        for k in range(min(writers, len(children) - 1)):
            last = self.ticker.again(
                status.failure,
                (self.node, k),
                lambda go: self._best_that_holds(go, ranking, untried),
            )
            status = _Status(status.success | last.success, last.failure)
        for key in untried:
            del scope.values[key]
        return status

    def _ranking(self) -> tuple[Ranking, list[Value]]:
        """The children's scores, with the margin added to the running one's, and which are in."""
        tape, children = self.tape, self.node.children
        scores = [tape.max(self._amount(child), -inf) for child in children]
        self.remark = ["(scores", *(piece for score in scores for piece in (" ", score)), ")"]
        favourite = tape.select(self.resumed, self._running_child(), -1)
        allowed = [self._is_in(child, score) for child, score in zip(children, scores, strict=True)]
        if self.node.part.amount is not None:
            # A lead of 0.8 over 0.7 is not more than 0.1, though its rounding says so.
            margin = tape.clamp(self._amount(), 0, HUGE) + SLACK
            scores = [tape.select(favourite.equals(k), s + margin, s) for k, s in enumerate(scores)]
        return Ranking(scores, favourite), allowed

    def _is_in(self, child: Instance, score: Value) -> Value:
        """One that failed after running is passed over, or it would starve those behind it."""
        scope, when, has_failed = self.scope, child.part.condition, self.never
        is_open = holds(scope, when) if when else ~self.never
        if failed_key(child) in scope.memory:
            has_failed = is_open & self.resumed & (scope.memory[failed_key(child)].before > 0)
            self._write(self.go, failed_key(child), self.tape.number(has_failed))
        is_in = is_open & ~has_failed & (score > -inf)
        if scope.explained:
            visit = _Visit(self.ticker, child, self.go, self.at)
            visit.resumed, visit.conditions = self.never, conditions_of(scope, when)
            visit.remark = [When(has_failed, ["(failed earlier, so it is passed over)"])]
            here = scope.reached & self.go & ~is_in
            self.ticker.turns.append(_Turn(visit, _Status(self.never, self.go), here))
        return is_in

    def _best_that_holds(self, go: Value, ranking: Ranking, untried: list[Key]) -> _Status:
        scope, tape, ticker, children = self.scope, self.tape, self.ticker, self.node.children
        allowed = [scope.values[key] > 0 for key in untried]
        probes = {
            k: ticker.probe(child, go & allowed[k], self.at)
            for k, child in enumerate(children)
            if ticker.is_probing or (child.may_fail and not child.needs_a_real_turn)
        }
        fails = [probes[k][0].failure if k in probes else self.never for k in range(len(children))]
        index = ranking.best(allowed)[0]
        if probes:  # so that the others' sensors are read only if the leader fails
            holding = [is_in & ~flag for is_in, flag in zip(allowed, fails, strict=True)]
            leader_fails = pick(index, list(map(tape.number, fails))) > 0
            index = tape.select(leader_fails, ranking.best(holding)[0], index)
        success, failure = self.never, go & (index < 0)
        for k, (child, is_ahead) in enumerate(zip(children, ranking.ahead_of(index), strict=True)):
            was_tried, runs = go & allowed[k] & is_ahead, go & index.equals(k)
            if k in probes:
                ticker.count(probes[k][1], was_tried | runs if ticker.is_probing else was_tried)
            if ticker.is_probing:
                status = _Status(runs & probes[k][0].success, self.never)
            else:
                status = ticker.tick(child, runs, self.at)
            success, failure = success | status.success, failure | status.failure
            self._write(was_tried | runs, untried[k], 0)
            if failed_key(child) in scope.memory:
                was_running = self.at.is_in(child.first, child.end)
                self._write(was_running & (was_tried | status.failure), failed_key(child), 1)
        return _Status(success, failure)

    def _weighted_draw(self) -> Value:
        """The child's index, or −1 if no weight is above 0."""
        tape, totals = self.tape, [self.tape.value(0)]
        for child in self.node.children:
            totals.append(totals[-1] + tape.clamp(self._amount(child), 0, HUGE))
        drawn, index = rng.draw(self.scope, self.node.part) * totals[-1], tape.value(-1)
        for k in reversed(range(len(self.node.children))):
            index = tape.select(drawn < totals[k + 1], k, index)
        return tape.select(self.resumed, self._running_child(), index)

    def _one_child(self, index: Value) -> _Status:
        success, failure = self.never, self.go & (index < 0)
        for k, child in enumerate(self.node.children):
            status = self.ticker.tick(child, self.go & index.equals(k), self.at)
            success, failure = success | status.success, failure | status.failure
        return _Status(success, failure)

    def _kept(self, key: str) -> tuple[Value, Value]:
        """A memory of this node, and whether it is from this run of the node."""
        before = self.scope.memory[key].before
        return before, self.resumed & (before >= 0)

    def _timeout(self) -> _Status:
        before, is_kept = self._kept(left_key(self.node))
        left = count_down(self.scope, before)
        is_over = is_kept & (left <= 0)
        left = self.tape.select(is_kept, left, self.tape.max(self._amount(), 0))
        self._write(self.go, left_key(self.node), left)
        self.remark = [When(is_over, ["(time is up)"]), When(~is_over, ["(", left, " s left)"])]
        return self._body_if(self.go & ~is_over)

    def _cooldown(self) -> _Status:
        left, length = self.scope.values[left_key(self.node)], self.tape.max(self._amount(), 0)
        allowed = self.go & (left <= SLACK)
        if not isinstance(self.node.part.amount, Number):
            before, is_kept = self._kept(length_key(self.node))
            length = self.tape.select(is_kept, before, length)
            self._write(allowed, length_key(self.node), length)
        status = self._body_if(allowed)
        self._write(status.success, left_key(self.node), length)
        self.remark = [When(~allowed, ["(ready in ", left, " s)"])]
        return status

    def _rounds(self, *, is_retry: bool) -> _Status:
        tape, node, go = self.tape, self.node, self.go
        left = tape.value(inf)
        if node.part.amount is not None:
            before, is_kept = self._kept(left_key(node))
            left = tape.select(is_kept, before, tape.floor(tape.max(self._amount(), 0)))

        def one_round(status: _Status, left: Value) -> tuple[Value, Value, Value]:
            """That it calls for another round, that it settles the node, and the rounds left."""
            goes_on, settles = status[::-1] if is_retry else status
            return goes_on, settles, tape.select(goes_on, left - 1, left)

        drawn = self.scope.tree_draws
        goes_on, settles, after = one_round(self._body(go & (left > 0)), left)
        goes_on |= go & ~(left > 0)
        was_in_round = self.at.is_in(node.first + 1, node.end)
        if was_in_round.constant is not False:
            again = goes_on & (after > 0) & was_in_round
            fresh = self.ticker.again(again, node, lambda go: self._body(go, self.at.idle()))
            goes_on_again, settles_now, after = one_round(fresh, after)
            goes_on, settles = (goes_on & ~again) | goes_on_again, settles | settles_now
        elif node.end > node.first + 1 and self.scope.tree_draws > drawn:
            # A second round has its numbers even where it cannot happen. Recordings rely on that.
            rng.skip(self.scope, self.scope.tree_draws - drawn)
        self._stop_here(goes_on & (after > 0))
        if node.part.amount is not None:
            self._write(go, left_key(node), after)
            self.remark = [When(after > 0, ["(", after, " to go)"])]
        used_up = goes_on & ~(after > 0)
        return _Status(settles, used_up) if is_retry else _Status(used_up, settles)
