"""A brain's text, and the brain that it becomes with new values written in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gumption import Brain, formats
from gumption.evolve.brains.sites import chosen_parts
from gumption.formats.brain.editing import Value, edited
from gumption.model import Model, Network, Number, Part, rewrite, walk
from gumption.support import pickles
from gumption.support.errors import Place, Source, warn


class EditableSource:
    """A model read from .brain text. Files that it uses are found in `folder`."""

    def __init__(self, source: Source, folder: Path | None, *, lenient: bool = False) -> None:
        self.source = source
        self.model = replace(formats.read(source, "brain", folder=folder), lenient=lenient)
        self.folder = folder

    @classmethod
    def of(cls, model: Model, wanted: Sequence[str]) -> EditableSource:
        """The author's own text if there is one, with the `wanted` weights written out in it."""
        editable = cls._from_source(model)
        if editable is None:
            source = Source("brain.brain", formats.write(model, "brain"))
            editable = cls(source, None, lenient=model.lenient)
        networks = (p for p in chosen_parts(editable.model, wanted) if isinstance(p, Network))
        if unwritten := [network for network in networks if not editable._contains(network)]:
            editable = editable._with_text(edited(editable.source, networks=unwritten))
        if editable._contains(editable.model):
            editable.folder = None
        return editable

    @classmethod
    def _from_source(cls, model: Model) -> EditableSource | None:
        if model.source:
            folder = Path(model.source.path).absolute().parent
            if formats.is_as_written(model, folder):
                return cls(model.source, folder, lenient=model.lenient)
        return None

    def _contains(self, root: Part) -> bool:
        """Whether all of `root` is written in this text."""
        if isinstance(root, Network):
            numbers = [n for layer in root.layers for n in walk(layer) if isinstance(n, Number)]
            return all(n.place and n.place.source == self.source for n in numbers)
        return all(part.place.source == self.source for part in walk(root) if part.place)

    def _with_text(self, text: str) -> EditableSource:
        source = Source(self.source.path, text, self.source.encoding)
        return EditableSource(source, self.folder, lenient=self.model.lenient)

    def rewritten(self, values: Mapping[Place, Value]) -> EvolvedBrain:
        others = dict(values)

        def with_new_weight(part: Part) -> Part:
            if isinstance(part, Number) and part.place in others:
                weight = others.pop(part.place)
                return Number(float(weight or 0), place=part.place)
            return part

        # Networks are written whole, so that their columns line up.
        pairs = [
            (p, rewrite(p, with_new_weight)) for p in self.model.all_parts if isinstance(p, Network)
        ]
        changed = [new for old, new in pairs if new != old]
        return EvolvedBrain(self._with_text(edited(self.source, others, changed)).model)


class EvolvedBrain(Brain):
    """An evolved brain, which saves as its author's text with the new values in it."""

    __slots__ = ()

    def dumps(self, format: str = "brain") -> str:
        source = self.model.source
        return source.text if source and format == "brain" else super().dumps(format)

    def _text_for(self, path: Path, format: str) -> str:
        if format != "brain" or formats.is_as_written(self.model, path.parent):
            return self.dumps(format)
        warn(
            f"{path} has the files that the brain uses written into it, and no comments",
            fix="To keep its layout, save it in the folder of the brain that was evolved.",
        )
        return super().dumps()

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("evolved brain", super().__reduce__()[2])
