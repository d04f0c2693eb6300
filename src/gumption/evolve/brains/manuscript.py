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


class Manuscript:
    """A model read from .brain text. Files that it uses are found in `folder`."""

    def __init__(self, source: Source, folder: Path | None) -> None:
        self.source = source
        self.model = formats.read(source, "brain", folder=folder)
        self.folder = folder

    @classmethod
    def of(cls, model: Model, wanted: Sequence[str]) -> Manuscript:
        """The author's own text if there is one, with the `wanted` weights spelt out in it."""
        draft = cls._original(model) or cls._transcribed(model)
        networks = [part for kind, part in chosen_parts(draft.model, wanted) if kind == "weights"]
        unwritten = [net for net in networks if isinstance(net, Network) and not draft._holds(net)]
        if unwritten:
            draft = draft._with_text(edited(draft.source, networks=unwritten))
        if draft._holds(draft.model):
            draft.folder = None
        return draft

    @classmethod
    def _original(cls, model: Model) -> Manuscript | None:
        if model.source:
            with suppress(BrainError):  # another format, or a file it used has gone
                draft = cls(model.source, Path(model.source.path).absolute().parent)
                if repr(draft.model) == repr(model):  # a NaN would not equal itself
                    return draft
        return None

    @classmethod
    def _transcribed(cls, model: Model) -> Manuscript:
        return cls(Source("brain.brain", formats.write(model, "brain")), None)

    def _holds(self, root: Part) -> bool:
        """Whether all of `root` is written in this text."""
        if isinstance(root, Network):
            numbers = [n for layer in root.layers for n in walk(layer) if isinstance(n, Number)]
            return all(n.place and n.place.source == self.source for n in numbers)
        return all(part.place.source == self.source for part in walk(root) if part.place)

    def _with_text(self, text: str) -> Manuscript:
        return Manuscript(Source(self.source.path, text, self.source.encoding), self.folder)

    def rewritten(self, values: Mapping[Place, Value]) -> Rewritten:
        others = dict(values)

        def reweigh(part: Part) -> Part:
            if isinstance(part, Number) and part.place in others:
                weight = others.pop(part.place)
                return Number(float(weight or 0), place=part.place)
            return part

        # Networks are written whole, so that their columns line up.
        pairs = [(p, rewrite(p, reweigh)) for p in self.model.parts if isinstance(p, Network)]
        changed = [new for old, new in pairs if new != old]
        return Rewritten(self._with_text(edited(self.source, others, changed)))


class Rewritten(Brain):
    """An evolved brain, which saves as its author's text with the new values in it."""

    __slots__ = ("_manuscript",)
    _manuscript: Manuscript

    def __init__(self, manuscript: Manuscript) -> None:
        super().__init__(manuscript.model)
        object.__setattr__(self, "_manuscript", manuscript)

    def dumps(self, format: str = "brain") -> str:
        return self._manuscript.source.text if format == "brain" else super().dumps(format)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        format, folder = formats.format_of(path, format), self._manuscript.folder
        if format == "brain" and folder and folder.resolve() != Path(path).parent.resolve():
            write_atomically(path, super().dumps())
            warn(
                f"{path} has the files that the brain uses written into it, and no comments",
                fix=f"To keep its layout, save it in {folder}.",
            )
        else:
            super().save(path, format=format)

    def __reduce__(self) -> tuple[Any, ...]:
        source, folder = self._manuscript.source, self._manuscript.folder
        state = {"path": source.path, "text": source.text, "folder": folder and str(folder)}
        return pickles.reduce("evolved brain", {"model": to_data(self.model), **state})

    def __setstate__(self, state: dict[str, Any]) -> None:
        manuscript = object.__new__(Manuscript)  # not read again: the files it uses may be gone
        manuscript.source = Source(state["path"], state["text"])
        manuscript.model = from_data(state["model"])
        manuscript.folder = state["folder"] and Path(state["folder"])
        Rewritten.__init__(self, manuscript)
