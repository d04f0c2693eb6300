"""What a game sees of an exported brain: its inputs, params, memory, outputs and choices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isfinite, nan
from typing import Literal

import numpy as np

from gumption.lower import Memory, Program, lower
from gumption.lower.accumulation import WEIGHTED
from gumption.lower.program import RANDOM_STATE, ItemList
from gumption.model import (
    Assign,
    Define,
    FuzzyOutput,
    Input,
    Is,
    Model,
    Name,
    Param,
    Part,
    Point,
    Term,
    options_of,
    walk,
)
from gumption.model.text import number_text
from gumption.tape import Tape, Value
from gumption.tape.schedule import each_operation

SECTIONS = ("inputs", "params", "pinned", "memory", "outputs", "scratch")


@dataclass(frozen=True)
class Choice:
    name: str
    options: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Field:
    """One value that an agent holds, or an array of them.

    A degree is a flag that may also be partly true. A list is the game's own, of items. A table is
    an array that the agent's team lends it.
    """

    section: str
    name: str
    kind: Literal["number", "degree", "flag", "choice", "int", "list", "table"]
    initial: float
    note: str = ""
    choice: Choice | None = None
    length: int = 0
    count: Field | None = None  # how many places are in use. The rest are stored as `initial`.

    @property
    def is_compound(self) -> bool:
        return self.length > 0 or self.kind in ("list", "table")


@dataclass(frozen=True, eq=False)
class Items:
    """A list, and the columns into which its items go by rising id."""

    name: str
    capacity: int | None  # None if it is shared, and so among a team's inputs
    field: Field
    id: Field  # of an item, as are the inputs
    inputs: list[Field]
    count: Field
    columns: list[Field]  # the ids, and then each input
    sorting: list[Field]  # for an agent's own: the ids as given, and their order
    claims: list[Field]  # the tables that say which items are taken


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    status: Field
    started: Field
    cancelled: Field
    arguments: dict[Field, Field]  # each as the game sees it, and its memory


# A step's code for one of the program's `faults`, or 0. To store it is to refuse any but 0.
FAULT = Field("", "fault", "number", 0.0)


@dataclass(frozen=True)
class Interface:
    name: str
    model: Model
    program: Program
    tape: Tape
    dt: Value
    sections: dict[str, list[Field]]  # only those that have fields
    choices: dict[str, Choice]
    reads: dict[Value, Field]  # by the tape's input
    writes: dict[Field, Value]
    fault: Value | None
    lists: list[Items]
    arrays: dict[Value, Field]  # the tape's arrays; and for each input that is in one, that array
    places: dict[Value, int]  # of those inputs
    array_writes: dict[Field, Value]
    tables: list[Field]
    actions: list[Action]
    team_flags: list[Field]  # whether it is in a team, and whether it is new; or none
    is_trial: Field | None  # in a team that may have a fault: the step ends before it stores
    fixed_params: dict[str, float]
    random_state: list[Field]  # the two numbers that a seed sets, or none


def interface_of(model: Model, name: str) -> Interface:
    fixed = _constant_params(model)
    values = model.param_values
    params = [param for param in model.params if param.name not in fixed]
    program = lower(model, varying=[param.name for param in params], keeps_flags=True)
    choices = {
        part.name: Choice(part.name, options_of(part))
        for part in model.named.values()
        if options_of(part)
    }
    reads, writes = {}, {}
    for part, value in zip(model.inputs, program.inputs, strict=True):
        reads[value] = _input(part, choices.get(part.name))
    for param in params:
        field = Field("params", param.name, "number", values[param.name], _range(param))
        reads[program.params[param.name]] = field
    for result in program.results:
        note = _range(model.named[result.name]) if result.kind == "number" else ""
        field = Field("outputs", result.name, result.kind, 0.0, note, choices.get(result.name))
        writes[field] = result.value
    fresh = program.fresh_memory(np.zeros(1, dtype=np.uint64))[:, 0].tolist()
    memory: list[Field] = []
    arrays, places, array_writes = {}, {}, {}
    for kept, initial in zip(program.memory, fresh, strict=True):
        if kept.place is None:
            memory.append(_memory(kept, initial, choices.get(kept.name)))
            reads[kept.before] = memory[-1]
            if kept.after is not kept.before:
                writes[memory[-1]] = kept.after
            continue
        count, places[kept.before] = kept.place
        if places[kept.before] == 0:
            memory.append(_item_memory(program, kept, reads[count.before]))
            if kept.after is not kept.before:
                array_writes[memory[-1]] = kept.after.args[0]
        arrays[kept.before] = memory[-1]
    lists, scratch = [], []
    tables: dict[int, Field] = {}
    for where in program.lists.values():
        lists.append(items := _items(program, where, choices))
        lent = [*items.columns, *items.claims] if items.capacity is None else items.claims
        tables |= dict(zip(where.tables, lent, strict=True))
        scratch += [items.count, *items.columns, *items.sorting, *items.claims]
        scratch += [table.count for table in items.claims if table.count]
        if where.given is not None:
            given = iter(program.given[where.given :])
            reads[next(given)] = items.count
            for column in items.columns:
                for place, value in zip(range(column.length), given, strict=False):
                    arrays[value], places[value] = column, place
    tape = program.step_tape(checked=True)
    for value, op, _ in each_operation(tape.steps):
        if op == "array":
            arrays[value] = arrays[value.args[0]]
        elif op == "fill":
            arrays[value] = Field(
                "scratch", value.name or "filled", "number", 0, length=value.length
            )
            scratch.append(arrays[value])
    flags = ("in team", "is new") if program.team or tables else ()
    team_flags = [Field("scratch", flag, "flag", flag == "is new") for flag in flags]
    is_trial = Field("scratch", "is trial", "flag", 0.0) if flags and program.faults else None
    scratch += [is_trial] if is_trial else []
    fields = [
        *(field for field in reads.values() if field.section in ("inputs", "params")),
        *(items.field for items in lists if items.capacity is not None),
        *(Field("pinned", param.name, "flag", 0.0) for param in params),
        *memory,
        *(field for field in writes if field.section == "outputs"),
        *dict.fromkeys(scratch + team_flags),
    ]
    sections = {s: held for s in SECTIONS if (held := [f for f in fields if f.section == s])}
    actions = [_action(program, action, reads, choices) for action in program.actions]
    return Interface(
        name=name,
        model=model,
        program=program,
        tape=tape,
        dt=program.dt,
        sections=sections,
        choices=choices,
        reads=reads,
        writes=writes,
        fault=tape.outputs[-1] if program.faults else None,
        lists=lists,
        arrays=arrays,
        places=places,
        array_writes=array_writes,
        tables=[tables[index] for index in range(len(tables))],
        actions=actions,
        team_flags=team_flags,
        is_trial=is_trial,
        fixed_params={name: value for name, value in values.items() if name in fixed},
        random_state=[field for field in memory if field.name in RANDOM_STATE],
    )


def _items(program: Program, where: ItemList, choices: dict[str, Choice]) -> Items:
    each, capacity = where.part, where.part.capacity
    count = Field("scratch", f"{each.name} count", "number", 0.0)
    names = [f"{each.name}.id", *(part.name for part in each.inputs)]
    claims = [program.tables[index] for index in where.tables]
    if capacity is None:
        tables = [Field("scratch", name, "table", 0.0, count=count) for name in claims]
        columns, sorting, taken = tables[: len(names)], [], tables[len(names) :]
    else:
        columns = [
            Field("scratch", f"given {name}", "number", nan, length=capacity, count=count)
            for name in names
        ]
        sorting = [
            Field("scratch", f"{each.name} as given", "number", 0.0, length=capacity),
            Field("scratch", f"{each.name} order", "int", 0.0, length=capacity),
        ]
        sizes = [
            Field("scratch", f"{each.name} held count", "number", 0.0),
            Field("scratch", f"{each.name} starts count", "number", 2.0),  # there is one team
        ]
        taken = [
            Field("scratch", name, "table", 0.0, count=size)
            for name, size in zip(claims, sizes, strict=False)
        ]
    inputs = [
        replace(_input(part, choices.get(part.name)), name=part.name[len(each.name) + 1 :])
        for part in each.inputs
    ]
    note = "shared by the team" if capacity is None else f"up to {capacity} items"
    return Items(
        name=each.name,
        capacity=capacity,
        field=Field("inputs", each.name, "list", 0.0, note),
        id=Field("inputs", "id", "number", 0.0, "a whole number from 0"),
        inputs=inputs,
        count=count,
        columns=columns,
        sorting=sorting,
        claims=taken,
    )


def _item_memory(program: Program, first: Memory, count: Field) -> Field:
    """The array that starts with a memory such as `enemy[0].age`."""
    (where,) = (w for w in program.lists.values() if w.count and w.count.name == count.name)
    name, length = first.name.replace("[0]", " ", 1), where.part.capacity or 0
    return Field("memory", name, "number", first.initial, length=length, count=count)


def _action(
    program: Program, name: str, reads: dict[Value, Field], choices: dict[str, Choice]
) -> Action:
    """It adds the lists of options that its arguments use to `choices`."""
    kept, arguments = program.actions[name], {}
    for parameter in program.model.actions[name].parameters:
        argument = kept.arguments[parameter.name]
        kind, options, numbers = argument.kind, argument.options, argument.numbers
        choice = None
        if parameter.choice:
            choice = choices.setdefault(f"({parameter.choice})", Choice(parameter.choice, options))
        for axis, number in zip("xyz", numbers, strict=False):
            own = f"{parameter.name}.{axis}" if numbers[1:] else parameter.name
            arguments[Field("outputs", own, kind, 0.0, choice=choice)] = reads[number.before]
    status, started, cancelled = (
        reads[memory.before] for memory in (kept.status, kept.started, kept.cancelled)
    )
    return Action(name, status, started, cancelled, arguments)


def _input(part: Input, choice: Choice | None) -> Field:
    initial = nan if part.default is None else float(part.default)
    if part.kind == "flag":
        return Field("inputs", part.name, "degree", initial, "a flag, or a degree from 0 to 1")
    note = _range(part) if part.kind == "number" else ""
    return Field("inputs", part.name, part.kind, initial, note and f"{note}, {part.bounds}", choice)


def _memory(memory: Memory, initial: float, choice: Choice | None) -> Field:
    if choice and initial >= 0:
        return Field("memory", memory.name, "choice", initial, choice=choice)
    note = "the index of an option" if memory.options else ""
    if note and initial < 0:
        note += ", or -1 before the first step"
    return Field("memory", memory.name, "number", initial, note)


def _range(part: Part) -> str:
    low, high = getattr(part, "low", -np.inf), getattr(part, "high", np.inf)
    return f"{number_text(low)} to {number_text(high)}" if isfinite(low) or isfinite(high) else ""


def _constant_params(model: Model) -> set[str]:
    """Params that give a shape which is measured in advance, and so must stay constant.

    If they could be set, outputs would have to be sampled, which is slower and less exact.
    """
    if not model.params:
        return set()
    sources: dict[str, list[Part]] = defaultdict(list)
    terms: dict[tuple[str, str], Term] = {}
    shapes = []
    for part in walk(model):
        if isinstance(part, Define | Point | Assign) and part.value is not None:
            for name in model.coordinates(part.variable if isinstance(part, Assign) else part.name):
                sources[name].append(part.value)
    for point in model.points.values():
        sources[point.name] += map(Name, point.coordinates)
    for named in model.named.values():
        for term in getattr(named, "terms", ()):
            terms[named.name, term.name] = term
            if term.shape == "spline" or (
                isinstance(named, FuzzyOutput) and _has_area(named, term)
            ):
                shapes.append(term)

    def dependencies(term: Term) -> Iterable[Part | None]:
        names: set[str] = set()
        tested: set[tuple[str, str]] = set()
        pending: list[Part] = [term]
        while pending:
            for part in model.reach(pending.pop()):
                if isinstance(part, Is) and (key := (part.variable, part.term)) not in tested:
                    tested.add(key)
                    pending += [Name(part.variable), *filter(None, [terms.get(key)])]
                elif isinstance(part, Name) and part.name not in names:
                    names.add(part.name)
                    pending += sources[part.name]
        return map(model.named.get, names)

    fixed: set[str] = set()
    for term in shapes:
        parts = list(dependencies(term))
        if not any(isinstance(part, Input) for part in parts):  # else it moves in any case
            fixed.update(part.name for part in parts if isinstance(part, Param))
    return fixed


def _has_area(output: FuzzyOutput, term: Term) -> bool:
    return term.shape != "singleton" and not (
        output.method in WEIGHTED and term.shape == "function"
    )
