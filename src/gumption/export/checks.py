"""What a step refuses before it changes anything. The library refuses the same."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from math import inf, isfinite

from gumption.export.emitter import Emitter
from gumption.export.interface import Field
from gumption.export.lists import own_lists
from gumption.export.names import Namespace
from gumption.export.statements import Assignment, Expression, Operation
from gumption.model import Param


def checks(out: Emitter) -> list[str]:
    is_no_time = Operation("or_else", (_outside("dt", 0, inf), Operation("ge", ("dt", inf))))
    lines = out.refusal(is_no_time, "dt must be the seconds since the last step")
    for field in out.inputs:
        lines += _input_check(out, field)
    for field in out.sections.get("params", ()):
        param = out.interface.model.named[field.name]
        assert isinstance(param, Param)
        wanted = f"from {field.note}" if field.note else "a number"
        problem = f"the param '{out.name(field)}' must be {wanted}"
        reading, value = _read(out, field)
        lines += reading + out.refusal(_outside(value, param.low, param.high), problem)
    return lines + own_lists(out)


def _read(out: Emitter, field: Field) -> tuple[list[str], Expression]:
    local = out.syntax.checked
    return ([out.assignment(local, out.text(field))], local) if local else ([], field)


def _outside(value: Expression, low: float, high: float) -> Expression:
    tests = [Operation("unfit_number", (value,))]
    if isfinite(low):
        tests.append(Operation("lt", (value, low)))
    if isfinite(high):
        tests.append(Operation("gt", (value, high)))
    return reduce(lambda either, other: Operation("or_else", (either, other)), tests)


def _input_check(out: Emitter, field: Field) -> Iterator[str]:
    subject = f"the input '{out.name(field)}'"
    if field.choice is None:
        reading, value = _read(out, field)
        unfit = Operation(f"unfit_{field.kind}", (value,))
        yield from reading
        yield from out.refusal(unfit, f"{subject} has not been set to a number")
        return
    options = field.choice.options
    if "option_index" in out.syntax.operations:  # it may have been given by name
        index = Operation("option_index", (field, out.quoted(out.name(field))))
        yield from out.lines([Assignment(field, Operation("to_choice", (index, field.choice)))])
    unfit = Operation("unfit_choice", (field, str(len(options))))
    yield from out.refusal(unfit, f"{subject} has not been set to one of {', '.join(options)}")


def input_options(out: Emitter, template: str) -> list[str]:
    """A line for each input that is a choice, with its quoted `{name}` and `{options}`."""
    inputs = {out.name(field): field for field in out.inputs}
    for items in out.interface.lists:
        inputs |= {f"{out.name(items.field)}.{out.name(field)}": field for field in items.inputs}
    return [
        template.format(name=out.quoted(name), options=", ".join(map(out.quoted, f.choice.options)))
        for name, f in inputs.items()
        if f.choice
    ]


def advice_on_names(out: Emitter, template: str) -> list[str]:
    """A line for each `{name}` that a game might take for an input's, with its `{advice}`."""
    model = out.interface.model
    advice: dict[str, str] = {}
    for field in out.inputs:
        if point := model.point_of.get(field.name):
            advice.setdefault(point, f"Did you mean '{out.name(field)}'?")
    for section in ("params", "memory"):
        for field in out.sections.get(section, ()):
            if field.name in model.named and model.named[field.name] not in model.outputs:
                advice[field.name] = f"Set {out.text(field)} instead."
    advice |= dict.fromkeys(out.interface.fixed_params, "It is a param, and constant in an export.")
    shared = (items.name for items in out.interface.lists if items.capacity is None)
    advice |= dict.fromkeys(shared, "It is shared, so it is among a team's inputs.")
    spelled = {Namespace("").claim(name, out.syntax.fields): text for name, text in advice.items()}
    return [
        template.format(name=out.quoted(name), advice=out.quoted(text))
        for name, text in spelled.items()
    ]
