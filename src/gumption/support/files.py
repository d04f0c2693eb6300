"""Writing files so that a crash leaves either the old contents or the new."""

from __future__ import annotations

import errno
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gumption.support.errors import BrainError

if sys.platform != "win32":
    import fcntl

StrPath = str | os.PathLike[str]
Stamp = tuple[tuple[int, ...], ...]

_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, *[0.5] * 9)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error."""
    if stream := _open_stream(Path(path)):
        with stream:
            yield stream
        return
    target = Path(path).resolve()
    with ExitStack() as stack:
        with _naming(path):
            if target.exists() and not os.access(target, os.W_OK):  # a rename would not check
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            prefix = f".{target.name[:60]}."
            _remove_abandoned_drafts(target.parent, prefix)
            draft, stream = _open_draft(target.parent, prefix, stack)
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with _naming(path):
            if target.exists():
                shutil.copymode(target, draft)
            rename(draft, target)


def write_atomically(path: StrPath, contents: str | bytes) -> None:
    """Replace `path` with `contents`; text is written as UTF-8 with its line ends untouched."""
    with replacing(path) as stream:
        stream.write(contents.encode() if isinstance(contents, str) else contents)


def rename(source: Path, target: Path) -> None:
    """Windows refuses while either file is open elsewhere, as in a virus scanner, so wait a bit."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    try:
        source.replace(target)
    except PermissionError as error:
        cause = f"{error.strerror}; another program may have it open"
        raise PermissionError(error.errno, cause, os.fspath(target)) from None


def is_same_file(first: StrPath | int, second: StrPath | int) -> bool:
    """Whether two paths or descriptors lead to one regular file, by any spelling or link."""
    try:
        return os.path.samefile(first, second) and os.path.isfile(first)  # noqa: PTH113, PTH121
    except (OSError, ValueError):
        return False


def stamp_of(paths: Iterable[StrPath]) -> Stamp:
    """Something that changes whenever one of the files does."""
    stamps: list[tuple[int, ...]] = []
    for path in paths:
        try:
            status = Path(path).stat()
            stamps.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
        except OSError:
            stamps.append(())
    return tuple(stamps)


def check_not_input(output: StrPath, inputs: Iterable[StrPath], what: str = "an input") -> None:
    """Refuse to write a result over a file that it was made from."""
    if any(is_same_file(output, path) for path in inputs):
        raise BrainError(f"writing {output} would replace {what}", fix="Choose another file.")


def _open_stream(path: Path) -> BinaryIO | None:
    """A device, a pipe or an open descriptor cannot be replaced, so it is written to."""
    link = path.absolute()
    for _ in range(8):  # /dev/stdout is a link to a descriptor, which may lead to a log file
        if re.fullmatch(r"/(dev|proc/\d+)/fd/\d+", str(link.parent.resolve() / link.name)):
            with _naming(path):
                return os.fdopen(os.dup(int(link.name)), "wb")
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return path.open("wb") if path.exists() and not path.is_file() else None


def _open_draft(folder: Path, prefix: str, stack: ExitStack) -> tuple[Path, BinaryIO]:
    """A new draft, locked until `stack` closes. The system drops the lock if the process dies."""
    while True:
        draft = folder / f"{prefix}{os.urandom(4).hex()}.tmp"
        if sys.platform == "win32":  # an open file cannot be renamed, so another stands for it
            stack.callback(os.close, os.open(f"{draft}.lock", os.O_CREAT | os.O_TEMPORARY))
        stream = stack.enter_context(draft.open("xb"))
        stack.callback(_remove, draft)
        if sys.platform != "win32":
            stack.callback(os.close, lock := os.dup(stream.fileno()))
            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
        if draft.exists():  # another save may have removed it just before it was locked
            return draft, stream


def _remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    names = list[str]()
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if name.startswith(prefix)]  # noqa: PTH208
    for name in names:
        draft = folder / name
        if not (re.fullmatch(r"[0-9a-f]{8}\.tmp", name[len(prefix) :]) and draft.is_file()):
            continue
        if sys.platform == "win32":
            if not Path(f"{draft}.lock").exists():
                _remove(draft)
        else:
            with suppress(OSError), draft.open("rb") as stream:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):  # the next save tries again
        draft.unlink()


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Errors name the file that was asked for, and not its draft."""
    try:
        yield
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
