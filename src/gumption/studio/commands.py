"""What the page may ask for. Each command is a function here, and its JSON the arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gumption.formats.brain.editing import Value
from gumption.runtime.arguments import checked_dt, checked_float, checked_input, checked_int
from gumption.studio.live.timeline import Sandbox
from gumption.studio.session import GameSession, Session
from gumption.studio.views.surface import Axes
from gumption.support.errors import BrainError, suggest

_MOST_STEPS = 1000  # in one command


def move(session: Session, inputs: dict[str, Any]) -> None:
    parts = {part.name: part for part in session.document.current.brain.model.inputs}
    for name in inputs.keys() - parts.keys():
        raise BrainError(f"there is no input called '{name}'", fix=suggest(name, parts))
    session.view.move({name: checked_input(parts[name], value) for name, value in inputs.items()})


def scrub(session: Session, step: int | None) -> None:
    session.view.scrub(None if step is None else checked_int(step, "a step"))


def advance(session: Session, dt: float, count: int) -> None:
    count = checked_int(count, "the number of steps", _MOST_STEPS + 1)
    _sandbox(session).advance(session.document.current.brain, checked_dt(dt), count)


def reset(session: Session) -> None:
    _sandbox(session).reset()


def surface(session: Session, x: str, y: str | None, output: str) -> None:
    session.axes = Axes(x, y, output)


def edit(session: Session, changes: list[tuple[list[Any], Value]], gesture: object = None) -> None:
    values = {
        tuple(address): value
        if value is None or isinstance(value, str)
        else checked_float(value, "that")
        for address, value in changes
    }
    session.document.edit(values, gesture)


def undo(session: Session) -> None:
    session.document.undo()


def redo(session: Session) -> None:
    session.document.redo()


def save(session: Session) -> str:
    is_copy, path = session.document.saves_a_copy, session.document.save()
    return f"Saved as {path}" if is_copy else f"Saved {path.name}"


def take_file(session: Session) -> None:
    session.document.take_newer()


def merge_file(session: Session) -> None:
    session.document.merge_newer()


def watch(session: Session, name: str | None = None, id: int | None = None) -> None:
    _attached(session).game.watch(name, None if id is None else checked_int(id, "an id"))


def push(session: Session) -> None:
    _attached(session).push()


def _sandbox(session: Session) -> Sandbox:
    if not isinstance(session.view, Sandbox):
        raise BrainError("only the game can step its characters")
    return session.view


def _attached(session: Session) -> GameSession:
    if not isinstance(session, GameSession):
        raise BrainError("no game is attached")
    return session


COMMANDS: dict[str, Callable[..., str | None]] = {
    command.__name__: command
    for command in (
        *(move, scrub, advance, reset, surface),
        *(edit, undo, redo, save, take_file, merge_file),
        *(watch, push),
    )
}
