"""Recording an agent or a crowd to a file."""

from __future__ import annotations

import gc
import os
import stat
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gumption.formats import source_paths
from gumption.runtime.layout import Layout
from gumption.runtime.observers import Change, Observer, Step
from gumption.runtime.recording.writer import Writer
from gumption.runtime.snapshot import Ids
from gumption.support.errors import BrainError, describe, warn
from gumption.support.files import StrPath, check_not_input, is_same_file

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


class Recorder(Observer):
    """Each step reaches the file at once, so a crash loses none and the studio can follow it."""

    rank, needs_results = 0, True
    close: Callable[[], object]
    _file: BinaryIO

    def __init__(
        self, path: StrPath, layout: Layout, ids: Ids | None, replaced: Recorder | None
    ) -> None:
        """`ids` are those to record, or None for all."""
        check_not_input(path, source_paths(layout.model), "the brain, or a file that it uses")
        if replaced and not replaced._file.closed and is_same_file(path, replaced._file.fileno()):
            replaced.close()
        self._path, self._ids, self._file = path, ids, _open_alone(path)
        self.close = weakref.finalize(self, self._file.close)
        self._writer = Writer(layout)
        self._write(self._writer.header)

    def stepped(self, step: Step) -> None:
        if self._file.closed:
            return
        text, writer = "", self._writer
        if (program := step.engine.program) is not writer.program:
            writer, old = Writer(step.layout), writer
            is_edited = writer.header != old.header or program.model != old.program.model
            self._writer, text = writer, writer.header if is_edited else ""
        for id, row, results in step.numbers(self._ids):
            if program.tables:
                text += writer.tables(step.tables(id))
            text += writer.step(id, row, results, step.outputs)
        self._write(text)

    def changed(self, change: Change, ids: Ids) -> None:
        if change == "remove":
            self._writer.forget(ids.tolist())

    def _write(self, text: str) -> None:
        """A full disk ends the recording, with a warning, and not the game."""
        data = text.encode()
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            with suppress(OSError):
                self.close()
            warn(f"the recording {self._path} has stopped: {describe(error)}")


def _open_alone(path: StrPath) -> BinaryIO:
    """An empty file that no other recorder can open until this one is closed."""
    file = Path(path).open("ab", buffering=0)  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return file
    if not _lock(file):
        gc.collect()  # its holder may be an agent that the program has dropped
        if not _lock(file):
            file.close()
            raise BrainError(
                f"another agent or program is recording to {path}",
                fix="Give each its own file, or stop the other with record(None).",
            )
    file.truncate(0)
    return file


def _lock(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":  # a locked byte cannot be read, so lock one far past the end
            os.lseek(file.fileno(), 2**31 - 2, os.SEEK_SET)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # some network drives have no locks
    return True
