"""What a model's statements read and write, going by their text alone."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.model import Assign, Conclusion, Is, Model, Name, Network, Option, Part, walk


class Mentions:
    def __init__(self, model: Model) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.tested: set[tuple[str, str]] = set()  # terms and options, each with its owner
        self.given: set[tuple[str, str]] = set()
        self.computed: set[str] = set()  # set by a formula, which might give any option
        for part in walk(model):
            match part:
                case Is(name, term):
                    self.read.add(name)
                    self.tested.add((name, term))
                case Conclusion(name, value) | Assign(name, value):
                    self.written.add(name)
                    if isinstance(value, str | Option):
                        self.given.add((name, value if isinstance(value, str) else value.option))
                    else:
                        self.computed.add(name)
                case Name(name):
                    self.read.add(name)
                case Network(outputs=targets):
                    self.written.update(targets)
                    self.computed.update(targets)


def names_read(reader: Part) -> Iterator[str]:
    """A conclusion counts, since it builds on the value that its variable has so far."""
    for part in walk(reader):
        if isinstance(part, Name):
            yield part.name
        elif isinstance(part, Is | Conclusion):
            yield part.variable
