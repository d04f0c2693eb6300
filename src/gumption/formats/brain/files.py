"""Finding the files that a brain names, within the limits on their number and size."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from gumption.support import limits
from gumption.support.errors import BrainError, Place


@dataclass(frozen=True)
class Files:
    folder: Path | None
    reading: tuple[Path, ...] = ()  # the brains that led here, outermost first
    sizes: list[int] = field(default_factory=list)  # shared by all of them, as is the next
    nets: list[int] = field(default_factory=list)

    def find(self, name: str, place: Place) -> Path:
        if self.folder is None:
            raise BrainError(
                f"a brain that is not in a file has no folder to find '{name}' in",
                place,
                "Save it beside that file and use load().",
            )
        if PureWindowsPath(name).anchor:
            raise BrainError(
                f"'{name}' is not a relative path", place, "Give its path from this file's folder."
            )
        path = self.folder / name
        try:
            size = path.stat().st_size if path.is_file() else None
        except OSError:
            size = None
        if size is None:
            raise BrainError(
                f"there is no file {str(path)!r}", place, "Give its path from this file's folder."
            )
        if path.resolve() in self.reading:
            circle = " -> ".join(step.name for step in (*self.reading, path))
            raise BrainError(f"a brain cannot use itself: {circle}", place, "Break the circle.")
        self.sizes.append(size)
        if len(self.sizes) > limits.INCLUDES or sum(self.sizes) > limits.FILE_BYTES:
            raise BrainError(
                f"the files that this brain uses are over the limit of {limits.INCLUDES} files"
                f" or {limits.FILE_BYTES / 2**20:g} MiB in all",
                place,
                "Use fewer or smaller files.",
            )
        return path

    def count_weights(self, weights: int, place: Place) -> None:
        """A short line can ask for thousands of random weights, so a file's size is no bound."""
        self.nets[:] = [weights + sum(self.nets)]
        if self.nets[0] > limits.TAPE_STEPS // 2:  # each is a product and a sum
            cause = f"the nets are over the limit of {limits.TAPE_STEPS // 2:,} weights in all"
            raise BrainError(cause, place, "Use fewer or smaller nets.")

    def inside(self, path: Path) -> Files:
        return replace(self, folder=path.parent, reading=(*self.reading, path.resolve()))
