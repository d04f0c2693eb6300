"""One brain as it is being edited, kept in step with its file."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gumption import formats
from gumption.formats.brain.editing import Value
from gumption.model import Model, walk
from gumption.runtime.brain import Brain
from gumption.studio.editing import disk
from gumption.studio.editing.values import Address
from gumption.studio.editing.version import Origin, Version
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.text import read_text

_UNDO_DEPTH = 200


class LoadFailure(NamedTuple):
    """Why the file cannot be used as it stands. `text` is None if it could not even be read."""

    error: BrainError
    text: str | None


class Document:
    """`current` is `saved` plus the user's edits. `newer` is an outside edit, not yet loaded."""

    def __init__(self, brain: Brain) -> None:
        self.origin = origin = Origin.of(brain)
        if origin.path is None:
            brain = _as_text(brain)
        self.current = self.saved = Version(brain, origin, origin.format == "brain")
        self.newer: Version | None = None
        self.mistake: LoadFailure | None = None
        self.past: deque[Version] = deque(maxlen=_UNDO_DEPTH)
        self.future: list[Version] = []
        self._gesture: object = None
        self._files = self._files_of(brain.model)
        self._stamp: disk.Stamp | None = None
        self.follow()

    @property
    def is_edited(self) -> bool:
        return self.current.source.text != self.saved.source.text

    @property
    def saves_a_copy(self) -> bool:
        origin = self.origin
        return origin.path is None or origin.format != "brain" or origin.is_example

    def edit(self, values: Mapping[Address, Value], gesture: object = None) -> None:
        """Edits with the same `gesture`, such as one drag, make a single step to undo."""
        continues = gesture is not None and gesture == self._gesture
        version = (self.past[-1] if continues else self.current).with_values(values)
        if not continues:
            self.past.append(self.current)
        self.current, self.future, self._gesture = version, [], gesture

    def undo(self) -> None:
        if self.past:
            self.future.append(self.current)
            self.current, self._gesture = self.past.pop(), None

    def redo(self) -> None:
        if self.future:
            self.past.append(self.current)
            self.current = self.future.pop()

    def follow(self) -> None:
        """Take up the file if it has changed. Unsaved edits and the last good brain both stay."""
        stamp = disk.stamp_of(self._files)
        if self.origin.path is None or stamp == self._stamp:
            return
        self._stamp, text = stamp, None
        try:
            text = read_text(
                self.origin.path, limit=limits.FILE_BYTES, encoding=self.origin.encoding
            )
            brain = self.origin.read(text)
        except BrainError as error:
            self.mistake = LoadFailure(error, text)
            return
        except OSError as error:
            cause = f"{self.origin.path.name} cannot be read: {error.strerror}"
            self.mistake = LoadFailure(BrainError(cause), None)
            return
        self.mistake = self.newer = None
        self._files = self._files_of(brain.model)
        if text != self.saved.source.text or brain.model != self.saved.brain.model:
            self.newer = Version(brain, self.origin, self.origin.format == "brain")
            if not self.is_edited or text == self.current.source.text:
                self.take_newer()

    def take_newer(self) -> None:
        """Drop unsaved edits in favour of the newer file."""
        if self.newer:
            self.current = self.saved = self.newer
            self.newer, self.future, self._gesture = None, [], None
            self.past.clear()  # undoing into the older text would lead to saving over the newer

    def merge_newer(self) -> None:
        """Make the unsaved edits again, on top of the newer file."""
        if self.newer is None:
            return
        before = {address: written.value for address, written in self.saved.values.items()}
        mine = {a: w.value for a, w in self.current.values.items() if before.get(a) != w.value}
        merged = self.newer.with_values(mine)
        self.take_newer()
        self.past.append(self.current)
        self.current = merged

    def save(self) -> Path:
        self.follow()
        if self.saves_a_copy:
            return self._save_copy()
        assert self.origin.path
        old, new = self.saved.source.text, self.current.source.text
        disk.overwrite(self.origin.path, old, new, self.origin.encoding)
        self.saved, self._gesture = self.current, None
        self.follow()
        return self.origin.path

    def _save_copy(self) -> Path:
        """Write a new .brain file, which is the document's file from then on."""
        old, model = self.origin.path, self.current.editable
        is_beside = old is not None and not self.origin.is_example
        folder = old.parent if old and is_beside else Path.cwd()
        path = disk.free_path(folder, old.stem if old else model.name)
        origin = Origin(path, encoding=self.origin.encoding)
        assert origin.path and model.source
        text = model.source.text
        if not is_beside and len(self._files) > 1:
            text = formats.write(model, "brain")  # whole, as the files that it names stay behind
        version = Version(origin.read(text), origin, True)
        disk.create(origin.path, text)
        self.origin, self.newer, self.mistake = origin, version, None
        self.take_newer()
        self._files = self._files_of(version.brain.model)
        return origin.path

    def _files_of(self, model: Model) -> list[Path]:
        """Its own file, and those that it uses."""
        if self.origin.path is None:
            return []
        used = {p.place.source.path for p in walk(model) if p.place} - {_path_of(model)}
        return [self.origin.path, *map(Path, sorted(used))]


def _path_of(model: Model) -> str:
    return model.source.path if model.source else ""


def _as_text(brain: Brain) -> Brain:
    """A brain that was made in code, as read from its own .brain text, or else from new text."""
    if source := brain.model.source:
        try:
            if (again := Origin().read(source.text)).model == brain.model:
                return again
        except BrainError:
            pass
    return Origin().read(brain.dumps())
