"""One brain as it is being edited, kept in step with its file."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Mapping
from math import inf
from pathlib import Path
from typing import NamedTuple

from gumption import formats
from gumption.formats.brain.editing import Value
from gumption.model import Model
from gumption.runtime.brain import Brain
from gumption.studio.editing import disk
from gumption.studio.editing.drafts import Draft
from gumption.studio.editing.merge import Edit, Merge, edits_between, merged
from gumption.studio.editing.values import Address
from gumption.studio.editing.version import Origin, Version, as_text, key_of
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.files import Stamp, stamp_of
from gumption.support.text import read_text

_UNDO_DEPTH = 200
_REVISIONS_KEPT = 16
_RETRY_SHARE = 0.025  # of the processor's time, for reading a broken brain again


class LoadFailure(NamedTuple):
    """Why the file cannot be used as it stands. `text` is None if it could not even be read."""

    error: BrainError
    text: str | None


class Document:
    """`current` is `saved` plus the user's edits. `newer` is an outside edit, not yet loaded."""

    def __init__(self, brain: Brain) -> None:
        self.origin = origin = Origin.of(brain)
        self.draft = Draft(key_of(brain))
        if origin.path is None:
            brain = as_text(brain)
        self.current = self.saved = Version(brain, origin, origin.format == "brain")
        self.newer: Version | None = None
        self.mistake: LoadFailure | None = None
        self.misfits: dict[Edit, str] = {}  # that a merge left out, until the user has seen them
        self.past: deque[Version] = deque(maxlen=_UNDO_DEPTH)
        self.future: list[Version] = []
        self.revision = 0  # counts the outside edits that have been loaded
        self._replaced: deque[Version] = deque(maxlen=_REVISIONS_KEPT)  # by those
        self._gesture: object = None
        self._files = self._files_of(brain.model)
        self._stamp: Stamp | None = None
        self._retry_at = inf
        self._edits: tuple[object, list[Edit]] = None, []
        self._preview: tuple[object, Merge] | None = None
        self.follow()

    @property
    def is_edited(self) -> bool:
        return self.current.source.text != self.saved.source.text

    @property
    def edits(self) -> list[Edit]:
        """The unsaved ones."""
        if self._edits[0] != (versions := (self.saved, self.current)):
            self._edits = versions, edits_between(*versions) if self.is_edited else []
        return self._edits[1]

    @property
    def merge_preview(self) -> Merge | None:
        """What would come of `merge_newer`, or else of `restore`."""
        if not (self.newer or self.draft.recovered):
            return None
        key = (self.edits, self.newer) if self.newer else (self.draft.recovered, self.current)
        if self._preview is None or self._preview[0] != key:
            self._preview = key, merged(*key)
        return self._preview[1]

    @property
    def loses_comments(self) -> bool:
        """Whether saving writes the brain anew, rather than changing values in its text."""
        return not self.saved.is_brain_text or self._leaves_files_behind

    @property
    def _leaves_files_behind(self) -> bool:
        return len(self._files) > 1 and self.origin.is_example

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

    def carried_over(self, values: Mapping[Address, Value], revision: int) -> Merge:
        """Edits that were begun in an earlier revision, as they would be made in this one."""
        if not 0 < self.revision - revision <= len(self._replaced):
            raise BrainError("the file was changed elsewhere meanwhile, so that edit was not made")
        old = self._replaced[revision - self.revision]
        merge = merged(edits_between(old, old.with_values(values)), self.current)
        for edit, why in merge.misfits.items():
            raise BrainError(f"{edit} was not made: {why}")
        return merge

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
        if self.newer and not self.edits:  # they have all been taken back
            self.take_newer()
        stamp = stamp_of(self._files)
        if self.origin.path is None or (stamp == self._stamp and time.monotonic() < self._retry_at):
            return
        self._stamp, self._retry_at, text, start = stamp, inf, None, time.perf_counter()
        try:
            text = read_text(
                self.origin.path, limit=limits.FILE_BYTES, encoding=self.origin.encoding
            )
            brain = self.origin.read(text)
        except BrainError as error:
            # It may be mended in a file that only this broken text names, so no stamp can tell.
            self._retry_at = time.monotonic() + (time.perf_counter() - start) / _RETRY_SHARE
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
            if not self.edits or text == self.current.source.text:
                self.take_newer()
            elif text == self.saved.source.text:  # only a file that it uses has changed
                self.merge_newer()

    def take_newer(self) -> None:
        """Drop unsaved edits in favour of the newer file."""
        if self.newer:
            self.revision += 1
            self._replaced.append(self.current)
            self.current = self.saved = self.newer
            self.newer, self.future, self._gesture = None, [], None
            self.past.clear()  # undoing into the older text would lead to saving over the newer

    def merge_newer(self) -> Merge | None:
        """Make the unsaved edits again, on top of the newer file."""
        if self.newer is None:
            return None
        edits = self.edits
        self.take_newer()
        return self._apply(edits)

    def restore(self) -> Merge:
        """Make the edits that an earlier run left unsaved."""
        merge = self._apply(self.draft.recovered)
        self.keep_draft()
        if not self.draft.error:
            self.draft.discard_recovered()
        return merge

    def keep_draft(self) -> None:
        self.draft.keep([*self.misfits, *self.edits])

    def save(self) -> Path:
        self.follow()
        if self.origin.path and (self.newer or (self.mistake and self._is_rewritten(self.mistake))):
            raise disk.changed_elsewhere(self.origin.path)
        if self.saves_a_copy:
            return self._move_to(self.save_copy())
        assert self.origin.path
        old, new = self.saved.source.text, self.current.source.text
        disk.overwrite(self.origin.path, old, new, self.origin.encoding)
        self.saved, self._gesture = self.current, None
        self.follow()
        return self.origin.path

    def save_copy(self) -> Version:
        """Write the brain on show to a new .brain file."""
        old, model = self.origin.path, self.current.editable
        folder = old.parent if old and not self.origin.is_example else Path.cwd()
        path = disk.free_path(folder, old.stem if old else model.name)
        assert model.source
        text = formats.write(model, "brain") if self._leaves_files_behind else model.source.text
        origin = Origin(path, encoding=self.origin.encoding)
        version = Version(origin.read(text), origin, True)
        disk.create(path, text)
        return version

    def _is_rewritten(self, mistake: LoadFailure) -> bool:
        return mistake.text not in (None, self.saved.source.text)

    def _move_to(self, copy: Version) -> Path:
        """The copy is the document's file from now on."""
        self.origin, self.newer, self.mistake = copy.origin, copy, None
        self.take_newer()
        self.draft.keep([])
        self.draft = Draft(copy.origin.key)
        self._files = self._files_of(copy.brain.model)
        return self._files[0]

    def _apply(self, edits: Iterable[Edit]) -> Merge:
        merge = merged(edits, self.current)
        if merge.version is not self.current:
            self.past.append(self.current)
            self.current, self.future, self._gesture = merge.version, [], None
        self.misfits |= merge.misfits
        return merge

    def _files_of(self, model: Model) -> list[Path]:
        """Its own file, and those that it uses."""
        if self.origin.path is None:
            return []
        return [self.origin.path, *map(Path, formats.source_paths(model)[1:])]
