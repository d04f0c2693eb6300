"""What a game sees of an exported brain: its inputs, params, memory, outputs and choices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite, nan
from typing import Literal

import numpy as np

from gumption.lower import Memory, Program, lower
from gumption.lower.accumulation import WEIGHTED
from gumption.lower.program import RANDOM_STATE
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

SECTIONS = ("inputs", "params", "pinned", "memory", "outputs")


@dataclass(frozen=True)
class Choice:
    name: str
    options: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Field:
    """One value that an agent holds. A degree is a flag that may also be partly true."""

    section: str
    name: str
    kind: Literal["number", "degree", "flag", "choice"]
    initial: float
    note: str = ""
    choice: Choice | None = None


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
    for memory, initial in zip(program.memory, fresh, strict=True):
        field = reads[memory.before] = _memory(memory, initial, choices.get(memory.name))
        if memory.after is not memory.before:
            writes[field] = memory.after
    pins = [Field("pinned", param.name, "flag", 0.0) for param in params]
    fields = list(dict.fromkeys([*reads.values(), *pins, *writes]))
    sections = {s: held for s in SECTIONS if (held := [f for f in fields if f.section == s])}
    tape = program.step_tape(checked=True)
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
        fixed_params={name: value for name, value in values.items() if name in fixed},
        random_state=[field for field in sections.get("memory", ()) if field.name in RANDOM_STATE],
    )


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
