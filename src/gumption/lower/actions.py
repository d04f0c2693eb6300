"""Actions, which the game carries out. All that passes between it and the brain is memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from gumption.lower.points import Coordinates
from gumption.lower.program import ActionMemory, ArgumentMemory
from gumption.lower.scope import Scope
from gumption.model import Action
from gumption.model.vocabulary import AXES
from gumption.tape import Value


def start(scope: Scope, action: Action, is_running: Callable[[], Value]) -> None:
    """`is_running` is asked as the step ends, whether one of its leaves is."""
    tape, prefix, arguments = scope.tape, f"(action {action.name}", {}
    status = scope.remember(f"{prefix})", ActionMemory.IDLE, ActionMemory.STATUSES)
    started, cancelled = (scope.remember(f"{prefix} {w})", 0) for w in ("started", "cancelled"))
    for parameter in action.parameters:
        options = scope.model.options_of_parameter(parameter)
        axes = AXES[: parameter.size] if parameter.size > 1 else ("",)
        numbers = [scope.remember(f"{prefix}: {parameter.name}{a})", 0, options) for a in axes]
        arguments[parameter.name] = ArgumentMemory(parameter.kind, options, tuple(numbers))
        for memory in numbers:
            scope.keep(memory)
    scope.actions[action.name] = ActionMemory(status, started, cancelled, arguments)
    scope.values[started.name] = tape.value(0)

    def is_new() -> Value:
        return scope.values[started.name] > 0

    def was_cut_short() -> Value:
        return status.before.equals(ActionMemory.RUNNING) & (is_new() | ~is_running())

    scope.at_end[status.name] = lambda: tape.number(is_running())
    scope.at_end[started.name] = lambda: tape.number(is_new() & is_running())
    scope.at_end[cancelled.name] = lambda: tape.number(was_cut_short())


def tick(
    scope: Scope, name: str, go: Value, resumed: Value, given: Mapping[str, Coordinates]
) -> tuple[Value, Value, dict[str, Coordinates]]:
    """One turn of a leaf: that it succeeds, that it fails, and the arguments that it started with.

    If any leaf is running as the step ends, it is the last that had a turn. So each one overwrites
    what an earlier one left.
    """
    tape, action = scope.tape, scope.actions[name]
    status = action.status.before
    goes_on = resumed & ~status.equals(ActionMemory.IDLE)
    writes, arguments = {action.started.name: tape.number(~goes_on)}, {}
    for parameter, argument in action.arguments.items():
        for memory, value in zip(argument.numbers, given[parameter], strict=True):
            value = tape.number(value >= 0.5) if argument.kind == "flag" else value
            writes[memory.name] = tape.select(goes_on, memory.before, value)
        arguments[parameter] = tuple(writes[memory.name] for memory in argument.numbers)
    for key, value in writes.items():
        scope.values[key] = tape.select(go, value, scope.values[key])
    success = go & resumed & status.equals(ActionMemory.SUCCEEDED)
    return success, go & resumed & status.equals(ActionMemory.FAILED), arguments
