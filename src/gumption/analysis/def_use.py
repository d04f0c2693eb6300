"""What a model's statements read and write, going by their text alone."""

from __future__ import annotations

from gumption.model import Assign, Conclusion, Is, Model, Option, Part, own_names, walk


class DefUse:
    def __init__(self, model: Model) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.tested: set[tuple[str, str]] = set()  # terms and options, each with its owner
        self.given: set[tuple[str, str]] = set()
        self.computed: set[str] = set()  # set by a formula, which might give any option
        defined = (model.named[name] for name in model.point_of)
        implied = {id(inner) for part in defined for inner in walk(part)}

        def with_point(name: str) -> tuple[str, ...]:
            return (*model.coordinates(name), model.point_of.get(name, name))

        for part in walk(model):
            if id(part) not in implied:  # the use of one coordinate is a use of its point
                self.read.update(*map(with_point, own_names(part, "reads")))
            self.written.update(*map(with_point, own_names(part, "writes")))
            match part:
                case Is(name, term):
                    self.tested.add((name, term))
                case Conclusion(name, str(term) | Option(_, term)) | Assign(name, Option(_, term)):
                    self.given.add((name, term))
                case _:
                    self.computed.update(own_names(part, "writes"))


def names_read(model: Model, reader: Part) -> set[str]:
    """A conclusion counts, since it builds on the value that its variable has so far."""
    concluded = (part.variable for part in walk(reader) if isinstance(part, Conclusion))
    return {*model.numbers_in(reader, "reads"), *concluded}
