"""What the names in a file mean, and which of them are working flags or mistakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from gumption.formats.sizes import check_rule_count
from gumption.model import (
    Call,
    Declaration,
    Each,
    Expression,
    Model,
    Name,
    Named,
    Option,
    Options,
    Parameter,
    Point,
    Statement,
    Variable,
    is_flag,
    options_of,
    terms_of,
)
from gumption.model.model import with_items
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
    is_shared: bool = False

    @classmethod
    def of(cls, part: Named | Point) -> Symbol:
        if isinstance(part, Point):
            return cls(size=len(part.coordinates))
        terms, is_shared = terms_of(part), isinstance(part, Variable) and part.shared
        return cls(is_flag(part), tuple(t.name for t in terms), options_of(part), 1, is_shared)


_WORKING_FLAG = Symbol(is_flag=True)


@dataclass
class SymbolTable:
    declared: dict[str, Symbol] = field(default_factory=dict)
    rules: int = 0
    functions: set[str] = field(default_factory=set)
    lists: set[str] = field(default_factory=set)
    slots: set[str] = field(default_factory=set)
    items: dict[str, str] = field(default_factory=dict)  # the list that each named item is from
    option_lists: dict[str, Options] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)  # of the subtree being read
    bound: set[str] = field(default_factory=set)  # the used brains' inputs that are numbers
    _reads: dict[tuple[Place | None, str], None] = field(default_factory=dict)  # of unknown names
    _places: dict[str, Place] = field(default_factory=dict)
    _writes: dict[str, Place] = field(default_factory=dict)
    _numbers: dict[str, Place] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> SymbolTable:
        symbols = {name: Symbol.of(part) for name, part in (model.named | model.points).items()}
        table = cls(symbols)
        table.learn_from(model)
        return table

    def learn_from(self, model: Model) -> None:
        """Take over its names that are not values."""
        self.functions.update(model.functions)
        self.lists.update(model.lists)
        self.slots.update(model.slots)
        self.items |= {name: pick.source for name, pick in model.picks.items()}
        self.option_lists |= model.option_lists

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(name for name, symbol in self.declared.items() if symbol.is_flag)

    def check_free(self, name: str, place: Place) -> None:
        if name in self._places:
            owner, _, field = name.rpartition(".")
            if owner in self.lists and self._places[name] == self._places[owner]:
                raise BrainError(f"every item already has '{field}'", place, "Use another name.")
            cause = f"'{name}' is already declared on line {self._places[name].line}"
            raise BrainError(cause, place, "Give one of them another name.")

    def reserve(self, name: str, place: Place) -> None:
        """Take a name, which need not be that of a value."""
        self.check_free(name, place)
        self._places[name] = place

    def declare_list(self, each: Each, place: Place) -> None:
        self.reserve(each.name, place)
        self.lists.add(each.name)
        for part in each.built_in:
            self.declare(part.name, Symbol.of(part), place)

    def require_list(self, name: str, place: Place) -> None:
        if name not in self.lists:
            is_other = name in self._places
            cause = f"'{name}' is not a list" if is_other else f"there is no list called '{name}'"
            fix = (
                suggest(name, self.lists)
                if self.lists
                else "Declare one, as in 'each enemy up to 8'."
            )
            raise BrainError(cause, place, fix)

    def require_slot(self, name: str, place: Place) -> None:
        if name not in self.slots:
            fix = suggest(name, self.slots) if self.slots else f"Declare it, as in 'slot {name} 2'."
            if name in self.lists:
                fix = f"To claim one of its items, write 'claim one from {name} by …'."
            raise BrainError(f"'{name}' is not a slot", place, fix)

    def in_list(self, name: str) -> tuple[str | None, str]:
        """For `target.health`, the item and the list's name for the field: `enemy.health`."""
        item = name
        while self.items and name not in self.declared and (item := item.rpartition(".")[0]):
            if item in self.items:
                return item, self.items[item] + name.removeprefix(item)
        return None, name

    def declare(self, name: str, symbol: Symbol, place: Place) -> None:
        if name in self.option_lists and symbol.options != self.option_lists[name].options:
            cause = f"'{name}' is already the name of a list of options"
            raise BrainError(cause, place, f"Rename one, or make this 'one of {name}'.")
        self.reserve(name, place)
        self.declared[name] = symbol
        if symbol.size > 1:
            for coordinate in coordinate_names(name, symbol.size):
                self.declare(coordinate, Symbol(is_shared=symbol.is_shared), place)

    def __getitem__(self, name: str) -> Symbol:
        if name in self.option_lists:
            return Symbol(options=self.option_lists[name].options)
        return self.declared.get(name, _WORKING_FLAG)

    def number_of(self, name: str) -> str:
        """The name itself, or a point's first coordinate."""
        return name + AXES[0] if self[name].size > 1 else name

    def add_options(self, listed: Options) -> None:
        if (first := self.option_lists.setdefault(listed.name, listed)) is not listed:
            where = f" on line {first.place.line}" if first.place else ""
            cause = f"'{listed.name}' is already declared{where}"
            raise BrainError(cause, listed.place, "Give one of them another name.")

    def count_rule(self, place: Place) -> None:
        self.rules += 1
        check_rule_count(self.rules, place)

    def read(self, name: str, place: Place) -> None:
        if name not in self.declared:
            self._reads[place, name] = None

    def check_settable(self, name: str, place: Place) -> None:
        item, field = self.in_list(name)
        if item is not None:
            fix = f"Set '{field}' in a chunk under 'each {self.items[item]}'."
            raise BrainError("only a list's own statements can set its items' fields", place, fix)

    def require(self, name: str, place: Place) -> Symbol:
        if name not in self.declared:
            self._refuse_argument(name, place)
            fix = self._in_full(name) or suggest(name, self.declared)
            raise BrainError(f"'{name}' is not declared", place, fix)
        return self.declared[name]

    def _refuse_argument(self, name: str, place: Place) -> None:
        if name in self.parameters or (name[:-2] in self.parameters and name[-2:] in AXES):
            cause = f"'{name}' is an argument, so it cannot be set"
            raise BrainError(cause, place, "Copy it into a memory, and set that.")

    def write_flag(self, name: str, place: Place) -> None:
        if name not in self.declared:
            self._refuse_argument(name, place)
            self._writes.setdefault(name, place)

    def assign(self, name: str, place: Place, *, is_degree: bool) -> None:
        """Only a degree can go to an undeclared name, which is then a working flag."""
        if name not in self.declared and not is_degree:
            self._refuse_argument(name, place)
            match = closest(name, self.declared)
            fix = f"Did you mean '{match}'?" if match else "Declare it as an output or as memory."
            raise BrainError(f"'{name}' is not declared", place, self._in_full(name) or fix)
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
        points = [part for part in with_items(whole) if isinstance(part, Point)]
        for point in (point for point in points if point.name in self.bound):
            cause = f"'{point.name}' is a number, but is given a point"
            raise BrainError(cause, point.place, "Give it one number, such as a point's .x.")
        known = {name for point in points for name in point.coordinates}
        self._reads = {read: None for read in self._reads if read[1] not in known}
        working = self.working_variables()
        for index, part in enumerate(whole):
            if isinstance(part, Each):
                own = [each for each in working if each.name.startswith(f"{part.name}.")]
                working = [each for each in working if each not in own]
                whole[index] = replace(part, parts=(*part.parts, *own))
        return [*whole, *working]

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

    def _in_full(self, name: str) -> str | None:
        """The fix for a name that is a list, an item or a slot, or a field without its list."""
        if name in self.lists:
            return f"It is a list: write count({name}), or pick one of its items."
        if name in self.items:
            return f"It is an item: write {name}.found, {name}.id or another of its fields."
        if name in self.slots:
            return f"It is a slot: write count({name})."
        fields = [f"{owner}.{name}" for owner in sorted(self.lists)]
        full = next((field for field in fields if field in self.declared), None)
        return full and f"A field is always written in full, as '{full}'."

    def _fix(self, name: str, known: list[str], declaration: str) -> str:
        if fix := self._in_full(name):
            return fix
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
