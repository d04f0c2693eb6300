"""An explanation as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from gumption.runtime.explain import records

_MARKS = {"fired": "yes", "failed": "no", "skipped": "-"}
_KEPT_BY = {
    None: "the highest score",
    "hold": "held for its minimum time",
    "margin": "no rival leads by the margin",
}
_WIDEST_LAYER = 8  # neurons shown


def describe(
    inputs: Mapping[str, records.Reading],
    steps: Iterable[records.Happening],
    values: Mapping[str, records.Reading],
    outputs: Mapping[str, Any],
) -> str:
    sections = [["Inputs", *_readings(inputs.values())]] if inputs else []
    for block, group in groupby(
        _without_idle_chunks(steps), lambda s: s.block if isinstance(s, records.FiredRule) else None
    ):
        if block is None:
            sections += [list(_step(step)) for step in group]
        else:
            title = "Rules that fired" + (f" in {block}" if block not in ("", "rules") else "")
            sections.append([title, *(line for rule in group for line in _step(rule))])
    if others := [v for v in values.values() if v.name not in outputs or v.degrees]:
        sections.append(["Values", *_readings(others)])
    sections.append(["Outputs", *(f"  {name} = {_shown(v)}" for name, v in outputs.items())])
    return "\n\n".join("\n".join(line.rstrip() for line in section) for section in sections)


def _without_idle_chunks(steps: Iterable[records.Happening]) -> Iterator[records.Happening]:
    """Leave out chunks inside one that was not searched."""
    idle_depth = None
    for step in steps:
        if isinstance(step, records.Search):
            if idle_depth is not None and step.depth > idle_depth:
                continue
            idle_depth = None if step.searched else step.depth
        yield step


def _readings(readings: Iterable[records.Reading]) -> Iterator[str]:
    heads = [(f"{reading.name} = {_shown(reading.value)}", reading) for reading in readings]
    width = max(len(head) for head, _ in heads)
    for head, reading in heads:
        yield f"  {head:{width}}  {_degrees(reading.degrees) if reading.value is not None else ''}"


def _step(step: records.Happening) -> Iterator[str]:
    match step:
        case records.FiredRule():
            yield f"  {_degree(step.strength):<8} {_line(step)}{step.text}"
        case records.Outcome():
            yield from _outcome(step)
        case records.Search():
            yield from _search(step)
        case records.Shift():
            yield from _shift(step)
        case records.Contest():
            yield f"{step.name} = {_shown(step.chosen)}: {_KEPT_BY[step.kept_by]}"
            yield f"  {_degrees(step.scores)}"
        case records.Activity():
            yield f"Network {step.name}"
            for depth, layer in enumerate(step.layers):
                shown = " ".join(map(_degree, layer[:_WIDEST_LAYER]))
                more = " ..." if len(layer) > _WIDEST_LAYER else ""
                yield f"  {f'layer {depth}' if depth else 'inputs '}  {shown}{more}"


def _shift(shift: records.Shift) -> Iterator[str]:
    yield f"States {shift.name}"
    for state, after in shift.after.items():
        before = shift.before[state]
        yield f"  {state} {_degree(after)}" + (
            f" (was {_degree(before)})" if before != after else ""
        )
    for flow in shift.flows:
        if flow.amount:
            yield f"  {_line(flow)}{flow.source} -> {flow.target} moved {_degree(flow.amount)}"


def _outcome(outcome: records.Outcome) -> Iterator[str]:
    head = f"{outcome.name} = {_shown(outcome.value)}"
    pulls = [pull for pull in outcome.pulls if pull.strength]
    if outcome.found:
        yield f"{head}: the {outcome.method.replace('_', ' ')} of"
    elif outcome.value is None:
        yield f"{outcome.name} was not needed"
    else:
        cause = "what fired has no area inside its range" if pulls else "no rule fired"
        yield f"{head}: {cause}, so it keeps its default or last value"
    for term, strength, position in ((p.term, p.strength, p.position) for p in pulls):
        place = "" if position is None or _shown(position) == term else f" ({_shown(position)})"
        yield f"  {term}{place} at strength {_degree(strength)}"


def _search(search: records.Search) -> Iterator[str]:
    indent = "  " * search.depth
    if not search.searched:
        reason = f": it needs {search.context}" if search.context else ""
        yield f"{indent}Chunk {search.name} was not searched{reason}"
        return
    yield f"{indent}Chunk {search.name}" + (f", because {search.context}" if search.context else "")
    for rule in search.rules:
        yield f"{indent}  {_MARKS[rule.status]:<4}{_line(rule)}{rule.text}"
        if rule.reason:
            degree = "false" if rule.degree == 0 else f"only {_degree(rule.degree)}"
            yield f"{indent}      '{rule.reason}' is {degree}"


def _line(record: records.Record) -> str:
    return f"line {record.line}: " if record.line else ""


def _degrees(degrees: Mapping[str, float | None]) -> str:
    return ", ".join(f"{name} {_degree(degree)}" for name, degree in degrees.items())


def _degree(degree: float | None) -> str:
    return "?" if degree is None else f"{degree + 0.0:.4g}"


def _shown(value: object) -> str:
    if value is None:
        return "(not read)"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value + 0.0:.7g}" if isinstance(value, float) else str(value)
