"""Actions: what a brain asks the game to do, and the game's answers. All of it is memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.lower.program import ActionMemory
from gumption.runtime.points import stacked
from gumption.runtime.results import as_choices
from gumption.runtime.state import Rows, State
from gumption.support.arrays import Array
from gumption.support.errors import BrainError, suggest


def find_action(state: State, name: str) -> ActionMemory:
    actions = state.engine.program.actions
    if name not in actions:
        fix = suggest(str(name), actions) if actions else "This brain has none."
        raise BrainError(f"there is no action called '{name}'", fix=fix)
    return actions[name]


def arguments_of(state: State, action: ActionMemory, rows: Rows) -> dict[str, Array]:
    """A column for each argument."""
    columns = {}
    for name, argument in action.arguments.items():
        numbers = [state.column(slot)[rows].astype(float) for slot in argument.numbers]
        column = stacked(numbers) if len(numbers) > 1 else numbers[0]
        if argument.kind == "flag":
            column = column >= 0.5
        columns[name] = as_choices(column, argument.options) if argument.options else column
    return columns


def arguments_of_one(state: State, action: ActionMemory) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, argument in action.arguments.items():
        numbers = tuple(state.column(slot).item() for slot in argument.numbers)
        if argument.options:
            values[name] = argument.options[max(0, int(numbers[0]))]
        elif argument.kind == "flag":
            values[name] = numbers[0] >= 0.5
        else:
            values[name] = numbers if len(numbers) > 1 else numbers[0]
    return values


def finish(state: State, name: str, rows: Rows, ok: Any) -> None:
    status, answers = state.column(find_action(state, name).status), np.asarray(ok)
    ids, before = state.ids[rows], status[rows]
    if (answers.dtype.kind not in "biu" and answers.size) or answers.shape not in ((), ids.shape):
        raise BrainError(f"ok is True or False, for all or for each, and not {ok!r:.60}")
    if (wrong := np.flatnonzero(before != ActionMemory.RUNNING)).size:
        whose = f" of the agent with the id {ids[wrong[0]]}" if state.is_crowd else ""
        is_idle = before[wrong[0]] == ActionMemory.IDLE
        raise BrainError(
            f"the action '{name}'{whose} {'is not running' if is_idle else 'is already answered'}",
            fix=f"Finish it once after started('{name}'), unless cancelled('{name}') comes first.",
        )
    status[rows] = np.where(answers, ActionMemory.SUCCEEDED, ActionMemory.FAILED)


def clear_reports(state: State) -> None:
    """Before only some agents' steps are stored, so that the others report nothing twice."""
    for action in state.engine.program.actions.values():
        state.column(action.started)[:] = state.column(action.cancelled)[:] = 0
