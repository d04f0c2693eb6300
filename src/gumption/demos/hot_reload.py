"""Giving a crowd a new brain whenever its file is saved."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import gumption


class HotReloader:
    """After a broken edit, `error` says what is wrong and the crowd keeps the brain that it had.

    `check` raises a `BrainError` for a brain that does not suit the demo.
    """

    heading = "That edit has a mistake, so the old brain is still running"

    def __init__(
        self, path: Path, crowd: gumption.Crowd, check: Callable[[gumption.Brain], None]
    ) -> None:
        self.path = path
        self.error: str | None = None
        self.reloads = 0
        self._crowd, self._check = crowd, check
        self._last_good = crowd.brain  # the last one that suited the demo
        self._stamps = self._read_stamps()

    def poll(self) -> bool:
        """Reload if the file, or one that it uses, has changed. True if so, however that went."""
        stamps = self._read_stamps()
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        try:
            self._adopt(gumption.load(self.path))
        except (gumption.BrainError, OSError) as error:
            self.error = str(error)
        return True

    def reject_unfit(self) -> None:
        """Undo a brain that the studio has pushed, if it does not suit the demo."""
        if self._crowd.brain is not self._last_good:
            try:
                self._adopt(self._crowd.brain)
            except gumption.BrainError as error:
                self.error = str(error)
                self._crowd.reload(self._last_good)

    def _adopt(self, brain: gumption.Brain) -> None:
        self._check(brain)
        self._crowd.reload(brain)
        self._last_good, self.error = brain, None
        self.reloads += 1
        self._stamps = self._read_stamps() | self._stamps

    def _read_stamps(self) -> dict[str, tuple[int, int] | None]:
        used = {part.place.source.path for part in self._last_good.model.parts if part.place}
        stamps: dict[str, tuple[int, int] | None] = dict.fromkeys({str(self.path), *used})
        for name in stamps:
            with suppress(OSError):  # some editors remove a file for a moment as they save it
                status = Path(name).stat()
                stamps[name] = status.st_mtime_ns, status.st_size
        return stamps
