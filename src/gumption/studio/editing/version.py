"""One version of a brain's text, and the file that it came from."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gumption import examples, formats
from gumption.formats.brain.editing import Value, edited
from gumption.model import Model
from gumption.runtime.brain import Brain, origin_of
from gumption.studio.editing.values import Address, Position, Written, tabulated, values_of
from gumption.support.errors import BrainError, BrainWarning, Source

_COMPARISONS_KEPT = 64


@dataclass(frozen=True)
class Origin:
    """A file and the options that it was loaded with. A brain made in code has no `path`."""

    path: Path | None = None
    format: str = "brain"
    dialect: str | None = None
    block: str | None = None
    encoding: str | None = None

    @staticmethod
    def of(brain: Brain) -> Origin:
        if (options := origin_of(brain)) is None:
            return Origin()
        path = Path(options["path"])
        format = formats.format_of(path, options["format"])
        return Origin(path, format, options["dialect"], options["block"], options.get("encoding"))

    @property
    def key(self) -> str:
        return repr((self.path and str(self.path.resolve()), self.format, self.dialect, self.block))

    @property
    def is_example(self) -> bool:
        """Whether the file belongs to the installed package, which must stay as it is."""
        package = Path(examples.__file__).resolve().parents[1]
        return self.path is not None and self.path.resolve().is_relative_to(package)

    def read(self, text: str, format: str | None = None) -> Brain:
        """`text` as if it were in the file. Its warnings were given when it was first loaded."""
        options = {} if format else {"dialect": self.dialect, "block": self.block}
        source = Source(str(self.path or "<text>"), text, self.encoding)
        folder = self.path.parent if self.path else None
        with _quietly():
            return Brain(formats.read(source, format or self.format, folder=folder, **options))


def key_of(brain: Brain) -> str:
    """The same for brains from one file by any path, and for equal ones made in code."""
    origin = Origin.of(brain)
    return origin.key if origin.path else repr(brain.model)


def as_text(brain: Brain) -> Brain:
    """A brain that was made in code, as read from its own .brain text, or else from new text."""
    if source := brain.model.source:
        with suppress(BrainError):
            if (again := Origin().read(source.text)).model == brain.model:
                return again
    return Origin().read(brain.dumps())


def _quietly() -> warnings.catch_warnings[None]:
    return warnings.catch_warnings(action="ignore", category=BrainWarning)


@dataclass(eq=False)
class Version:
    brain: Brain
    origin: Origin
    is_brain_text: bool
    _compared: dict[int, tuple[Model, bool]] = field(default_factory=dict)

    @staticmethod
    def read_only(model: Model) -> Version:
        """A brain that took some past step, which has no values to edit."""
        with _quietly():
            brain = Brain(model)
        version = Version(brain if model.source else as_text(brain), Origin(), False)
        version.values = {}
        return version

    @property
    def source(self) -> Source:
        assert self.brain.model.source
        return self.brain.model.source

    @cached_property
    def editable(self) -> Model:
        """The model as read from .brain text, which is all that can be edited."""
        model = self.brain.model
        if self.is_brain_text:
            return model
        return self.origin.read(formats.write(tabulated(model), "brain"), "brain").model

    @cached_property
    def values(self) -> dict[Address, Written]:
        try:
            return values_of(self.editable)
        except BrainError:  # it can still be looked at
            return {}

    @cached_property
    def addresses(self) -> dict[Position, Address]:
        return {written.position: address for address, written in self.values.items()}

    def says(self, model: Model) -> bool:
        """Whether that model means the same. It is asked for every frame, so it remembers."""
        if id(model) not in self._compared:
            if len(self._compared) > _COMPARISONS_KEPT:
                self._compared.clear()
            self._compared[id(model)] = model, model.parts == self.brain.model.parts
        return self._compared[id(model)][1]

    def with_values(self, values: Mapping[Address, Value]) -> Version:
        if not values.keys() <= self.values.keys():
            raise BrainError("that value is not written in this file", fix="Edit it in the text.")
        if not values:
            return self
        assert self.editable.source
        places = {place: new for at, new in values.items() if (place := self.values[at].place)}
        text = edited(self.editable.source, places)
        return Version(self.origin.read(text, "brain"), self.origin, True)
