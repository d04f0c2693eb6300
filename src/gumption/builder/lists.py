"""The Python values that stand for lists, their items, and slots."""

from __future__ import annotations

from gumption.builder.values import Operand, Quantity, compound, expression_of, value_of
from gumption.model import Aggregate, Field, Is, Name
from gumption.support.errors import BrainError


class Places:
    """A team's slot."""

    def __init__(self, name: str) -> None:
        self.name = name

    def count(self) -> Quantity:
        """How many of its places are held."""
        return Quantity(Aggregate("count", self.name))


class Items:
    """A list. `id`, `present`, `age` and `taken` are the fields that each of its items has."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.id = Quantity(Name(f"{name}.id"))
        self.present = Quantity(Name(f"{name}.present"))
        self.age = Quantity(Name(f"{name}.age"))
        self.taken = Quantity(Name(f"{name}.taken"))

    def count(self, where: Quantity | None = None) -> Quantity:
        """How many items there are for which the condition holds."""
        return self._over("count", None, where)

    def any(self, where: Quantity | None = None) -> Quantity:
        """The condition's greatest degree among the items."""
        return self._over("any", None, where)

    def sum(self, value: Operand, where: Quantity | None = None) -> Quantity:
        """The sum of a number or a point over the items."""
        return self._over("sum", value, where)

    def mean(self, value: Operand, where: Quantity | None = None) -> Quantity:
        """The mean of a number or a point over the items, or 0 if there are none."""
        return self._over("mean", value, where)

    def min(self, value: Operand, where: Quantity | None = None) -> Quantity:
        """The least value among the items, or infinity."""
        return self._over("min", value, where)

    def max(self, value: Operand, where: Quantity | None = None) -> Quantity:
        """The greatest value among the items, or minus infinity."""
        return self._over("max", value, where)

    def _over(self, function: str, value: Operand | None, where: Quantity | None) -> Quantity:
        inner = [value_of(each) for each in (value, where) if each is not None]
        parts = (None if each is None else expression_of(each) for each in (value, where))
        return compound(Aggregate(function, self.name, *parts), inner)


class Item:
    """What a pick, a `for` or a claim has chosen. `it[health]` is its value of a list's field."""

    def __init__(self, name: str, items: Items) -> None:
        self.name, self._source = name, items.name
        self.found = Quantity(Field(name, items.name))
        self.id = self[items.id]

    def __getitem__(self, field: Quantity) -> Quantity:
        match value := expression_of(field):
            case Name(name) | Is(name) if name.startswith(f"{self._source}."):
                assert isinstance(value, Name | Is)
                return Quantity(Field(self.name, self._source, value))
        cause = f"'{field}' is not a field of '{self._source}', nor a term or option of one"
        raise BrainError(cause, fix="Give it a name with let(), inside the list's 'with' block.")
