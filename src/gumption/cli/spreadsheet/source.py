"""The bytes of a file or of standard input, a piece at a time, with progress if they are many."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import cast

_CHUNK_BYTES = 2**18
_LONG_BYTES = 2**22


@contextmanager
def chunks_of(file: str, *, progress: bool = True) -> Iterator[Iterator[bytes]]:
    """`-` is standard input. A pipe gives what it has at once, so a line can get its answer."""
    with ExitStack() as stack:
        if file == "-":
            stream, size = cast(BufferedIOBase, sys.stdin.buffer), None
        else:
            stream, size = stack.enter_context(Path(file).open("rb")), Path(file).stat().st_size
        chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
        yield _tracked(chunks, size or None, stack) if progress else chunks


def _tracked(chunks: Iterator[bytes], size: int | None, stack: ExitStack) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        yield chunk
        if (done := done + len(chunk)) > _LONG_BYTES:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("Deciding", total=size, completed=done)
    if console.is_terminal:
        stack.enter_context(bar)
    for chunk in chunks:
        yield chunk
        bar.advance(task, len(chunk))
