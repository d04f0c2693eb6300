"""What the names in a file mean, and which of them are working flags or mistakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gumption.formats.sizes import check_rule_count
from gumption.model import (
    Call,
    Declaration,
    Expression,
    Model,
    Name,
    Named,
    Option,
    Point,
    Statement,
    Variable,
    is_flag,
    options_of,
    terms_of,
)
from gumption.model.points import coordinate_names, with_defined_points
from gumption.model.vocabulary import AXES
from gumption.support.errors import BrainError, Place, closest, suggest


@dataclass(frozen=True)
class Symbol:
    """As much of a declaration as other lines need in order to be read."""

    is_flag: bool = False
    terms: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    size: int = 1  # a point's 2 or 3

    @classmethod
    def of(cls, part: Named | Point) -> Symbol:
        if isinstance(part, Point):
            return cls(size=len(part.coordinates))
        return cls(is_flag(part), tuple(term.name for term in terms_of(part)), options_of(part))


_WORKING_FLAG = Symbol(is_flag=True)


@dataclass
class SymbolTable:
    declared: dict[str, Symbol] = field(default_factory=dict)
    rules: int = 0
    functions: set[str] = field(default_factory=set)
    bound: set[str] = field(default_factory=set)  # the used brains' inputs that are numbers
    _reads: dict[tuple[Place | None, str], None] = field(default_factory=dict)  # of unknown names
    _places: dict[str, Place] = field(default_factory=dict)
    _writes: dict[str, Place] = field(default_factory=dict)
    _numbers: dict[str, Place] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> SymbolTable:
        symbols = {name: Symbol.of(part) for name, part in (model.named | model.points).items()}
        return cls(symbols, functions=set(model.functions))

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(name for name, symbol in self.declared.items() if symbol.is_flag)

    def declare(self, name: str, symbol: Symbol, place: Place) -> None:
        if name in self._places:
            cause = f"'{name}' is already declared on line {self._places[name].line}"
            raise BrainError(cause, place, "Give one of them another name.")
        self._places[name] = place
        self.declared[name] = symbol
        for coordinate in coordinate_names(name, symbol.size) if symbol.size > 1 else ():
            self.declare(coordinate, Symbol(), place)

    def __getitem__(self, name: str) -> Symbol:
        return self.declared.get(name, _WORKING_FLAG)

    def count_rule(self, place: Place) -> None:
        self.rules += 1
        check_rule_count(self.rules, place)

    def read(self, name: str, place: Place) -> None:
        if name not in self.declared:
            self._reads[place, name] = None

    def require(self, name: str, place: Place) -> Symbol:
        if name not in self.declared:
            raise BrainError(f"'{name}' is not declared", place, suggest(name, self.declared))
        return self.declared[name]

    def write_flag(self, name: str, place: Place) -> None:
        if name not in self.declared:
            self._writes.setdefault(name, place)

    def assign(self, name: str, place: Place, *, is_degree: bool) -> None:
        """Only a degree can go to an undeclared name, which is then a working flag."""
        if name not in self.declared and not is_degree:
            match = closest(name, self.declared)
            fix = f"Did you mean '{match}'?" if match else "Declare it as an output or as memory."
            raise BrainError(f"'{name}' is not declared", place, fix)
        self.write_flag(name, place)

    def switch(self, name: str, place: Place) -> None:
        """Note an action that sets or clears a flag."""
        if not self[name].is_flag:
            raise BrainError(f"'{name}' is not a flag", place, "Give it a value.")
        self.write_flag(name, place)

    def write_number(self, name: str, place: Place) -> None:
        """Note a network's target, which needs no declaration as long as something reads it."""
        if name not in self.declared:
            self._numbers.setdefault(name, place)
            self._writes.setdefault(name, place)

    def as_option(self, choice: str, value: Expression) -> Expression:
        """`value`, with bare names taken as options if `choice` has options."""
        options = self[choice].options
        match value:
            case Name(name) if name in options:
                self._reads.pop((value.place, name), None)
                return Option(choice, name, place=value.place)
            case Name(name) if options and name not in self.declared:
                raise BrainError(
                    f"'{choice}' has no option '{name}'", value.place, suggest(name, options)
                )
            case Call("choose", (condition, *branches)) if options:
                resolved = (self.as_option(choice, branch) for branch in branches)
                return Call("choose", (condition, *resolved), place=value.place)
        return value

    def completed(self, parts: Sequence[Declaration | Statement]) -> list[Declaration | Statement]:
        """A file's parts, with what they leave unsaid: which lets are points, and working flags."""
        whole = with_defined_points(parts)
        points = [part for part in whole if isinstance(part, Point)]
        for point in (point for point in points if point.name in self.bound):
            cause = f"'{point.name}' is a number, but is given a point"
            raise BrainError(cause, point.place, "Give it one number, such as a point's .x.")
        known = {name for point in points for name in point.coordinates}
        self._reads = {read: None for read in self._reads if read[1] not in known}
        return [*whole, *self.working_variables()]

    def working_variables(self) -> list[Variable]:
        """Declare whatever is both written and read, and refuse every other unknown name."""
        read = {name for _, name in self._reads}
        for where, name in self._reads:
            if name not in self._writes:
                raise BrainError(
                    f"'{name}' is not declared, and no rule sets it",
                    where,
                    self._fix(name, [*self.declared, *self._writes, "dt"], f"input {name}"),
                )
        for name, place in self._writes.items():
            if name not in read:
                kind = "" if name in self._numbers else " flag"
                raise BrainError(
                    f"'{name}' is not declared, and nothing reads it",
                    place,
                    self._fix(name, [*self.declared, *sorted(read)], f"output {name}{kind}"),
                )
        return [
            Variable(name, "number" if name in self._numbers else "flag", place=place)
            for name, place in self._writes.items()
        ]

    def _fix(self, name: str, known: list[str], declaration: str) -> str:
        if name in self.functions:
            return f"It is a function: write {name}(...)."
        if name[-2:] in AXES and name[:-2] in self.declared:
            return f"Declare '{name[:-2]}' as a {'point3' if name[-1] == 'z' else 'point'}."
        for owner, symbol in self.declared.items():
            if name in symbol.terms or name in symbol.options:
                return f"Did you mean '{owner} is {name}'?"
        if match := closest(name, known):
            return f"Did you mean '{match}'?"
        return f"Declare it, for example with '{declaration}'."
