"""What the page may ask for. Each command is a function here, and its JSON the arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gumption.formats.brain.editing import Value
from gumption.model import Each
from gumption.runtime.arguments import checked_dt, checked_float, checked_input, checked_int
from gumption.runtime.explain.trace import items_in
from gumption.studio.editing.merge import Merge, value_text
from gumption.studio.editing.values import Address, describe_address
from gumption.studio.live.items import Items
from gumption.studio.live.replay import input_value
from gumption.studio.live.timeline import Sandbox
from gumption.studio.session import GameSession, Session
from gumption.studio.views.surface import Axes
from gumption.support.errors import BrainError, suggest

_MOST_STEPS = 1000  # in one command


def move(session: Session, inputs: dict[str, Any]) -> None:
    parts = {part.name: part for part in session.version_for(session.view.step).brain.model.inputs}
    for name in inputs.keys() - parts.keys():
        raise BrainError(f"there is no input called '{name}'", fix=suggest(name, parts))
    numbers = {name: checked_input(parts[name], value) for name, value in inputs.items()}
    session.view.move({name: input_value(parts[name].options, n) for name, n in numbers.items()})


def set_item(session: Session, list: str, id: int, fields: dict[str, Any]) -> None:
    """Change an item's inputs, which have their full names, or give one that is not there."""
    each, items = _items(session, list)
    parts = {part.name: part for part in each.inputs}
    for name in fields.keys() - parts.keys():
        raise BrainError(f"there is no input called '{name}'", fix=suggest(name, parts))
    numbers = {name: checked_input(parts[name], value) for name, value in fields.items()}
    session.view.move({list: items.with_item(each, checked_int(id, "an id", 2**53), numbers)})


def add_item(session: Session, list: str) -> None:
    """It has an id that is neither given nor remembered, and each input's default."""
    (_, items), view = _items(session, list), session.view
    why = view.moment(view.step).explain(session.version_for(view.step).brain)
    last = max([-1, *items.ids[-1:], *items_in(why.trace, list)])
    set_item(session, list, int(last) + 1, {})


def remove_item(session: Session, list: str, id: int) -> None:
    _, items = _items(session, list)
    session.view.move({list: items.without(checked_int(id, "an id"))})


def _items(session: Session, name: str) -> tuple[Each, Items]:
    step = session.view.step
    lists = session.version_for(step).brain.model.lists
    if name not in lists:
        raise BrainError(f"there is no list called '{name}'", fix=suggest(name, lists))
    return lists[name], session.view.moment(step).items(name)


def finish(session: Session, name: str, ok: bool) -> None:
    """Answer an action, and take the step in which the brain learns of it."""
    sandbox = _sandbox(session)
    sandbox.advance(session.document.current.brain, sandbox.dt, 1, {name: bool(ok)})


def unmove(session: Session) -> None:
    session.view.moved = {}


def retake(session: Session, is_retaken: bool) -> None:
    if session.view.cursor is None and (shown := session.view.step):
        session.view.scrub(shown.number)
    session.retake(bool(is_retaken))


def scrub(session: Session, step: int | None) -> None:
    session.view.scrub(None if step is None else checked_int(step, "a step"))


def step(session: Session, count: int) -> None:
    checked_int(abs(count), "the number of steps", _MOST_STEPS + 1)
    session.view.step_by(session.document.current.brain, count)


def advance(session: Session, dt: float, count: int) -> None:
    count = checked_int(count, "the number of steps", _MOST_STEPS + 1)
    _sandbox(session).advance(session.document.current.brain, checked_dt(dt), count)


def play(session: Session, is_playing: bool) -> None:
    _sandbox(session).play(bool(is_playing))


def set_dt(session: Session, dt: float) -> None:
    if checked_dt(dt) < 1 / _MOST_STEPS:
        raise BrainError(f"a step must take at least {1 / _MOST_STEPS} s")
    _sandbox(session).dt = float(dt)


def reset(session: Session) -> None:
    _sandbox(session).reset()


def surface(session: Session, x: str, y: str | None, output: str) -> None:
    session.axes = Axes(x, y, output)


def edit(
    session: Session,
    changes: list[tuple[Address, Value]],
    gesture: object = None,
    document: str | None = None,
    revision: int | None = None,
) -> str | None:
    """`document` and `revision` are those that the page had when the user began the edit."""
    if document not in (None, str(id(session.document))):
        raise BrainError("the page had moved on to another brain, so that edit was not made")
    values = {
        tuple(address): value
        if value is None or isinstance(value, str)
        else checked_float(value, "that")
        for address, value in changes
    }
    merge = None
    if revision not in (None, session.document.revision):
        merge = session.document.carried_over(values, checked_int(revision, "a revision"))
        values = {address: edit.new for edit, address in merge.made.items()}
    session.document.edit(values, gesture)
    session.retake(True)
    return _conflicts(merge)


def open_test(session: Session, index: int) -> None:
    session.open_test(checked_int(index, "a test"))


def close_test(session: Session) -> None:
    session.trial = None


def undo(session: Session) -> None:
    session.document.undo()


def redo(session: Session) -> None:
    session.document.redo()


def save(session: Session) -> str:
    document = session.document
    is_copy, lost = document.saves_a_copy, _loss(session)
    path = document.save()
    return f"Saved as {path}{lost}" if is_copy else f"Saved {path.name}"


def save_copy(session: Session) -> str:
    """Keep both: the edited brain in a new file, and the file as it was changed elsewhere."""
    lost, copy = _loss(session), session.document.save_copy()
    session.document.take_newer()
    return f"Saved your version as {copy.origin.path}{lost}"


def _loss(session: Session) -> str:
    return ", without the original's comments" if session.document.loses_comments else ""


def take_file(session: Session) -> None:
    session.document.take_newer()


def merge_file(session: Session) -> str | None:
    return _conflicts(session.document.merge_newer())


def restore(session: Session) -> str | None:
    return _conflicts(session.document.restore())


def _conflicts(merge: Merge | None) -> str | None:
    if not (merge and merge.conflicts):
        return None
    return "; ".join(
        f"{describe_address(edit.address)} is now {value_text(edit.new)}, "
        f"in place of {value_text(replaced)}"
        for edit, replaced in merge.conflicts.items()
    )


def discard_recovered(session: Session) -> None:
    session.document.draft.discard_recovered()


def dismiss_misfits(session: Session) -> None:
    session.document.misfits = {}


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
        *(move, unmove, retake, scrub, step, advance, play, set_dt, reset, surface),
        *(set_item, add_item, remove_item, finish),
        *(edit, undo, redo, save, save_copy),
        *(take_file, merge_file, restore, discard_recovered, dismiss_misfits),
        *(open_test, close_test, watch, push),
    )
}
