"""A brain's text, and the brain that it becomes with new values written in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gumption import Brain, BrainError, formats
from gumption.evolve.brains.sites import chosen_parts
from gumption.formats.brain.editing import Value, edited
from gumption.model import Model, Network, Number, Part, rewrite, walk
from gumption.model.serialize import from_data, to_data
from gumption.support import pickles
from gumption.support.errors import Place, Source, warn
from gumption.support.files import StrPath, write_atomically


class EditableSource:
    """A model read from .brain text. Files that it uses are found in `folder`."""

    def __init__(self, source: Source, folder: Path | None) -> None:
        self.source = source
        self.model = formats.read(source, "brain", folder=folder)
        self.folder = folder

    @classmethod
    def of(cls, model: Model, wanted: Sequence[str]) -> EditableSource:
        """The author's own text if there is one, with the `wanted` weights written out in it."""
        editable = cls._from_source(model)
        editable = editable or cls(Source("brain.brain", formats.write(model, "brain")), None)
        networks = (p for p in chosen_parts(editable.model, wanted) if isinstance(p, Network))
        if unwritten := [network for network in networks if not editable._contains(network)]:
            editable = editable._with_text(edited(editable.source, networks=unwritten))
        if editable._contains(editable.model):
            editable.folder = None
        return editable

    @classmethod
    def _from_source(cls, model: Model) -> EditableSource | None:
        if model.source:
            with suppress(BrainError):  # another format, or a file it used has gone
                editable = cls(model.source, Path(model.source.path).absolute().parent)
                if repr(editable.model) == repr(model):  # a NaN would not equal itself
                    return editable
        return None

    def _contains(self, root: Part) -> bool:
        """Whether all of `root` is written in this text."""
        if isinstance(root, Network):
            numbers = [n for layer in root.layers for n in walk(layer) if isinstance(n, Number)]
            return all(n.place and n.place.source == self.source for n in numbers)
        return all(part.place.source == self.source for part in walk(root) if part.place)

    def _with_text(self, text: str) -> EditableSource:
        return EditableSource(Source(self.source.path, text, self.source.encoding), self.folder)

    def rewritten(self, values: Mapping[Place, Value]) -> EvolvedBrain:
        others = dict(values)

        def with_new_weight(part: Part) -> Part:
            if isinstance(part, Number) and part.place in others:
                weight = others.pop(part.place)
                return Number(float(weight or 0), place=part.place)
            return part

        # Networks are written whole, so that their columns line up.
        pairs = [
            (p, rewrite(p, with_new_weight)) for p in self.model.parts if isinstance(p, Network)
        ]
        changed = [new for old, new in pairs if new != old]
        return EvolvedBrain(self._with_text(edited(self.source, others, changed)))


class EvolvedBrain(Brain):
    """An evolved brain, which saves as its author's text with the new values in it."""

    __slots__ = ("_editable",)
    _editable: EditableSource

    def __init__(self, editable: EditableSource) -> None:
        super().__init__(editable.model)
        object.__setattr__(self, "_editable", editable)

    def dumps(self, format: str = "brain") -> str:
        return self._editable.source.text if format == "brain" else super().dumps(format)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        format, folder = formats.format_of(path, format), self._editable.folder
        if format == "brain" and folder and folder.resolve() != Path(path).parent.resolve():
            write_atomically(path, super().dumps())
            warn(
                f"{path} has the files that the brain uses written into it, and no comments",
                fix=f"To keep its layout, save it in {folder}.",
            )
        else:
            super().save(path, format=format)

    def __reduce__(self) -> tuple[Any, ...]:
        source, folder = self._editable.source, self._editable.folder
        state = {"path": source.path, "text": source.text, "folder": folder and str(folder)}
        return pickles.reduce("evolved brain", {"model": to_data(self.model), **state})

    def __setstate__(self, state: dict[str, Any]) -> None:
        editable = object.__new__(EditableSource)  # not read again: the files it uses may be gone
        editable.source = Source(state["path"], state["text"])
        editable.model = from_data(state["model"])
        editable.folder = state["folder"] and Path(state["folder"])
        EvolvedBrain.__init__(self, editable)
