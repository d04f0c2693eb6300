"""What a model's statements read and write, going by their text alone."""

from __future__ import annotations

from gumption.model import Assign, Conclusion, Is, Model, Option, Part, names_in, own_names, walk


class DefUse:
    def __init__(self, model: Model) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.tested: set[tuple[str, str]] = set()  # terms and options, each with its owner
        self.given: set[tuple[str, str]] = set()
        self.computed: set[str] = set()  # set by a formula, which might give any option
        for part in walk(model):
            self.read.update(own_names(part, "reads"))
            self.written.update(own_names(part, "writes"))
            match part:
                case Is(name, term):
                    self.tested.add((name, term))
                case Conclusion(name, str(term) | Option(_, term)) | Assign(name, Option(_, term)):
                    self.given.add((name, term))
                case _:
                    self.computed.update(own_names(part, "writes"))


def names_read(reader: Part) -> set[str]:
    """A conclusion counts, since it builds on the value that its variable has so far."""
    concluded = (part.variable for part in walk(reader) if isinstance(part, Conclusion))
    return {*names_in(reader, "reads"), *concluded}
