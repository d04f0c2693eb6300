"""The end of a step: outputs are settled, clocks advance and memory is handed on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isinf

from gumption.lower.accumulation import WEIGHTED
from gumption.lower.defuzzify import AggregatedSet
from gumption.lower.faults import Fault, FaultCodes, may_stay_nan
from gumption.lower.program import Program, Result
from gumption.lower.scope import Scope
from gumption.lower.teams import team_of
from gumption.lower.terms import degree_in, fuzzy_set
from gumption.lower.trace import Curves, Node, each_node
from gumption.lower.variables import activated_terms_of, read, settle
from gumption.model import (
    Each,
    FuzzyOutput,
    Is,
    Model,
    Named,
    Option,
    RuleBlock,
    States,
    Termed,
    Tree,
    Variable,
    is_flag,
    options_of,
)
from gumption.tape import Value


def finish(scope: Scope) -> Program:
    model = scope.model
    own = [part for part in model.named.values() if part.name not in model.list_of]
    valued = [part for part in own if not _stays_fuzzy(part)]
    for part in valued:
        settle(scope, part, part)
    curves = {}
    for part in model.named.values():
        if isinstance(part, Termed):
            scope.tape.origin, fields = part.place, {}
            if part.terms and (each := model.list_of.get(part.name)):  # they may read other fields
                fields = scope.lists[each.name].fields(scope.tape.value(0))
            with scope.with_fields(fields):
                curves[part.name] = _curves(scope, part)
    readings = _hand_on(scope, own)
    results = {part.name: _result(scope, part) for part in valued}
    events = {name: result for name, result in results.items() if result.kind != "number"}
    program = Program(
        model=model,
        builder=scope.tape,
        inputs=scope.inputs,
        dt=scope.dt,
        params=scope.params,
        memory=tuple(scope.memory.values()),
        results=tuple(results[part.name] for part in model.outputs),
        events=_winners(scope.trace) | events,
        gaps=_gaps(scope),
        trace=tuple(scope.trace),
        readings=tuple(readings),
        curves=curves,
        named_nodes={
            part.name: _named_nodes(scope, part) for part in valued if isinstance(part, Tree)
        },
        actions=scope.actions,
        former_names=scope.former_names,
        given=(*scope.given, *([scope.team] if model.claimed & model.lists.keys() else [])),
        lists=scope.item_lists,
        tables=tuple(scope.tables),
        team=team_of(scope),
    )
    return _with_faults(scope, program)


def finish_item(scope: Scope, each: Each, depth: int) -> tuple[list[Node], list[Fault], Value]:
    """The end of one item's statements: its readings, its faults, and the code of one or 0."""
    own, tape = [part for part in each.parts if isinstance(part, Named)], scope.tape
    for part in own:
        if part.name in scope.values_read:
            settle(scope, part, each)
        elif not _stays_fuzzy(part):
            settle(scope, part, part)
        if isinstance(part, FuzzyOutput):
            for term in part.terms:
                scope.values[part.name, term.name] = scope.evaluate(Is(part.name, term.name))
    _, present, age, taken = each.built_in
    shown = [present, age] if each.span else []
    shown += [taken] if each.name in scope.model.claimed else []
    readings = _hand_on(scope, [*shown, *own])
    spoilt = list(_spoilt_memory(scope))
    if not (scope.unset or spoilt):
        return readings, [], tape.value(0)
    outside = (part for part in scope.model.parts if part is not each)
    read = {name for part in outside for name in scope.model.numbers_in(part, "reads")}
    used = [
        scope.values[part.name] for part in own if part.name in read and part.name in scope.values
    ]
    named = scope.model.named
    used += (
        m.after for m in scope.memory.values() if not isinstance(named.get(m.name), FuzzyOutput)
    )
    codes = FaultCodes(tape, list(scope.unset.values()), [flag for _, flag in spoilt], depth)
    if (code := codes.code((), used)) is None:
        return readings, [], tape.value(0)
    faults = [_missing(scope.model, name) for name in scope.unset] + [fault for fault, _ in spoilt]
    return readings, faults, code


def _hand_on(scope: Scope, parts: Sequence[Named]) -> list[Node]:
    """Set the memory for the next step. If the scope is explained, this returns the readings."""
    readings = []
    for part in parts:
        scope.tape.origin = part.place
        if isinstance(part, Variable | FuzzyOutput) and part.name in scope.memory:
            scope.memory[part.name].after = scope.values[part.name]
        if scope.explained and isinstance(part, Termed) and not isinstance(part, FuzzyOutput):
            readings.append(_reading(scope, part))
    done: set[str] = set()
    while waiting := [name for name in scope.at_end if name not in done]:
        for name in waiting:  # a clock's subject may start further clocks
            scope.memory[name].after = scope.at_end[name]()
        done.update(waiting)
    return readings


def _named_nodes(scope: Scope, tree: Tree) -> dict[str, Result]:
    return {
        label: Result(f"{tree.name} is {label}", "flag", (), scope.values[tree.name, label])
        for label in tree.options
    }


def _with_faults(scope: Scope, program: Program) -> Program:
    flagged = [*scope.faults, *_spoilt_memory(scope)]
    if scope.model.lenient or not (scope.unset or flagged):
        return program
    faults = [_missing(scope.model, name) for name in scope.unset] + [fault for fault, _ in flagged]
    codes = FaultCodes(scope.tape, list(scope.unset.values()), [flag for _, flag in flagged])
    checked = replace(program, faults=tuple(faults), fault_codes=codes)
    can_happen = checked.fault([*program.results, *program.events.values()]) is not None
    return checked if can_happen else program


def _missing(model: Model, number: str | Fault) -> Fault:
    if isinstance(number, Fault):
        return number
    name = model.point_of.get(number, number)
    zero = 0 if name == number else (0,) * len(model.coordinates(name))
    cause = f"no rule gave '{name}' a value, and it has no default, but the brain goes on to use it"
    fix = f"Give '{name}' a default, as in 'default {zero}', or add a rule for this case."
    return Fault(cause, model.named[number].place, fix)


def _spoilt_memory(scope: Scope) -> Iterator[tuple[Fault, Value]]:
    concluded = {scope.values[name] for name in scope.settled if name in scope.values}
    for name, memory in scope.memory.items():
        part, before, after = scope.model.named.get(name), memory.before, memory.after
        if isinstance(part, Variable) and may_stay_nan(before, after, concluded - {after}):
            cause = f"the memory '{name}' would become NaN, as from 0 / 0 or sqrt(-1), and stay so"
            fix = "Test for that case first, with 'if' or 'choose'."
            yield Fault(cause, part.place, fix), before.equals(before) & ~after.equals(after)


def _stays_fuzzy(part: Named) -> bool:
    """A stage with no range has no value of its own, unless something has asked for one."""
    if not isinstance(part, FuzzyOutput) or part.is_output or part.persists:
        return False
    return isinf(part.high - part.low)


def _curves(scope: Scope, part: Termed) -> Curves:
    """This also checks the terms that no rule used."""
    x, outline = scope.tape.input("x"), None
    terms = {term.name: fuzzy_set(scope, part, term).degree(x) for term in part.terms}
    if scope.explained and isinstance(part, FuzzyOutput) and part.method not in WEIGHTED:
        activated_terms = activated_terms_of(scope, part)
        if activated_terms:
            outline = AggregatedSet(activated_terms, part.aggregate, part.low, part.high).height_at(
                x
            )
    return Curves(part.name, x, terms, outline)


def _reading(scope: Scope, part: Termed) -> Node:
    """A crisp value as the step ends, and its degree in each of its terms."""
    value, always = scope.values[part.name], scope.tape.constant(True)
    terms = [
        Node("term", term, term.name, always, always, degree_in(scope, part, term, value))
        for term in part.terms
    ]
    return Node("value", part, part.name, always, always, value=value, children=terms)


def _result(scope: Scope, part: Named) -> Result:
    value = read(scope, part.name, part) if isinstance(part, States) else scope.values[part.name]
    if options := options_of(part):
        return Result(part.name, "choice", options, value)
    if is_flag(part):
        return Result(part.name, "flag", (), scope.tape.number(value >= 0.5))
    return Result(part.name, "number", (), value)


def _winners(trace: list[Node]) -> dict[str, Result]:
    winners: dict[str, Result] = {}
    for node in trace:
        if not isinstance(node.part, Each):
            winners |= _winners(node.children)
        if node.winner is not None:
            rules = sum(child.kind == "rule" for child in node.children)
            numbers = tuple(map(str, range(rules + 1)))
            winners[node.label] = Result(node.label, "choice", numbers, node.winner)
    return winners


def _gaps(scope: Scope) -> dict[str, Result]:
    """For each variable that needs a rule to give it a value, the flag that none did."""
    tape, writers = scope.tape, defaultdict(list)
    for node in each_node(scope.trace):
        for name in node.writes:
            writers[name].append(node.fired if node.wrote is None else node.wrote)
    return {
        name: Result(
            f"(no rule fired for {name})", "flag", (), tape.number(~scope.any(writers[name]))
        )
        for name, part in scope.model.named.items()
        if isinstance(part, Variable | FuzzyOutput)
        and name not in scope.model.list_of
        and _needs_a_rule(scope, part)
    }


def _needs_a_rule(scope: Scope, part: Variable | FuzzyOutput) -> bool:
    """Fuzzy rules should cover every case. Crisp ones often leave a default standing on purpose."""
    if part.name in scope.accumulators:
        return part.name in scope.settled and not _has_spare_default(scope.model, part)
    is_number = isinstance(part, Variable) and part.kind == "number"
    return is_number and part.default is None and part.name not in scope.memory


def _has_spare_default(model: Model, part: Variable | FuzzyOutput) -> bool:
    """A default option that no fuzzy rule chooses is there for the cases that they leave."""
    if not (options := options_of(part)):
        return False
    default = options[int(part.default or 0)]
    rules = (rule for block in model.parts if isinstance(block, RuleBlock) for rule in block.rules)
    chosen = (c.term for rule in rules for c in rule.conclusions if c.variable == part.name)
    return {default, Option(part.name, default)}.isdisjoint(chosen)
