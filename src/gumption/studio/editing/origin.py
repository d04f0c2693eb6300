"""Where a brain's text came from, and so how to read it again."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gumption import examples, formats
from gumption.runtime.brain import Brain
from gumption.support.errors import BrainWarning, Source


@dataclass(frozen=True)
class Origin:
    """A file and the options that it was loaded with. A brain made in code has no `path`."""

    path: Path | None = None
    format: str = "brain"
    dialect: str | None = None
    block: str | None = None

    @staticmethod
    def of(brain: Brain) -> Origin:
        reread = brain._reread
        if not isinstance(reread, partial):
            return Origin()
        path, options = reread.args[0], reread.keywords
        format = formats.format_of(path, options["format"])
        return Origin(path, format, options["dialect"], options["block"])

    @property
    def is_example(self) -> bool:
        """Whether the file belongs to the installed package, which must stay as it is."""
        package = Path(examples.__file__).resolve().parents[1]
        return self.path is not None and self.path.resolve().is_relative_to(package)

    def read(self, text: str, format: str | None = None) -> Brain:
        """`text` as if it were in the file. Its warnings were given when it was first loaded."""
        options = {} if format else {"dialect": self.dialect, "block": self.block}
        source = Source(str(self.path or "<text>"), text)
        folder = self.path.parent if self.path else None
        with warnings.catch_warnings(action="ignore", category=BrainWarning):
            return Brain(formats.read(source, format or self.format, folder=folder, **options))
