"""How a game learns that an action has started or been cancelled, and answers it."""

from __future__ import annotations

from collections.abc import Callable

from gumption.export.emitter import Emitter
from gumption.export.interface import Action
from gumption.export.statements import Operation
from gumption.lower.program import ActionMemory


def action_slots(out: Emitter, action: Action) -> dict[str, str | list[str]]:
    """For a frame's templates. `finish` reads a Boolean called `ok`."""
    status = out.text(action.status)
    answer = Operation("select", ("ok", float(ActionMemory.SUCCEEDED), float(ActionMemory.FAILED)))
    return {
        "started": out.text(Operation("gt", (action.started, 0.0))),
        "cancelled": out.text(Operation("gt", (action.cancelled, 0.0))),
        "finish": [
            *out.refusal(
                Operation("ne", (action.status, float(ActionMemory.RUNNING))),
                f"the action '{action.name}' is not running, or has been answered already",
            ),
            out.assignment(status, out.text(answer)),
        ],
    }


def arguments_of(out: Emitter, action: Action) -> dict[str, str]:
    return {
        out.name(argument): out.from_number(argument, out.text(memory))
        for argument, memory in action.arguments.items()
    }


def by_name(out: Emitter, *, nothing: str, finished: str = "") -> dict[str, str | list[str]]:
    """The three methods' bodies, for a language in which they take a string called `action`."""
    syntax = out.syntax

    def returning(value: str) -> str:
        return f"return {value}".strip() + syntax.terminator

    def started(action: Action) -> list[str]:
        arguments = arguments_of(out, action).items()
        fields = ", ".join(syntax.field_value.format(name=k, value=v) for k, v in arguments)
        has_started = str(action_slots(out, action)["started"])
        literal = syntax.record_literal.format(fields=fields)
        return [*out.when(has_started, [returning(literal)]), returning(nothing)]

    def cancelled(action: Action) -> list[str]:
        return [returning(str(action_slots(out, action)["cancelled"]))]

    def finish(action: Action) -> list[str]:
        return [*action_slots(out, action)["finish"], returning(finished)]

    def cases(body: Callable[[Action], list[str]]) -> list[str]:
        return [
            line
            for action in out.interface.actions
            for line in out.when(Operation("eq", ("action", out.quoted(action.name))), body(action))
        ]

    names = ", ".join(action.name for action in out.interface.actions)
    return {
        "started": cases(started),
        "cancelled": cases(cancelled),
        "finish": cases(finish),
        "unknown": out.quoted(f"there is no such action. The actions are: {names}"),
    }
