"""What programs get back: arrays of choices that know their names, and copies that say so."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, NoReturn

import numpy as np

from gumption.support.arrays import Array
from gumption.support.errors import BrainError, suggest


class ReadOnly(dict[str, Any]):
    """A copy of some state. A write to it would be lost, so it raises and names `setter`."""

    def __init__(self, values: Mapping[str, Any], setter: str) -> None:
        super().__init__(values)
        self._setter = setter
        for value in values.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError(f"this is a read-only copy; to change the original, call {self._setter}")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Named:
    """Indexes of options, which can also be compared with the options' names."""

    options: ClassVar[tuple[str, ...]] = ()

    def _plain(self) -> Any:
        return np.asarray(self)

    def _numbered(self, other: Any) -> Any:
        """`other`, with names, or another choice's indexes, as indexes of these options."""
        if type(other) is str and other in self.options:
            return self.options.index(other)
        if is_choice(other):
            known = [self.options.index(o) if o in self.options else -1 for o in other.options]
            return np.array(known)[other._plain()]
        names = np.asarray(list(other) if isinstance(other, set | frozenset) else other)
        if not (names.size and isinstance(names.flat[0], str)):
            return other
        distinct, places = np.unique(names, return_inverse=True)
        for name in distinct.tolist():
            if name not in self.options:
                raise BrainError(f"there is no option {name!r}", fix=suggest(name, self.options))
        return np.array([*map(self.options.index, distinct)])[places].reshape(names.shape)

    def __eq__(self, other: object) -> Any:
        return self._plain() == self._numbered(other)

    def __ne__(self, other: object) -> Any:
        return self._plain() != self._numbered(other)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _unpickled, (self.options, np.asarray(self._plain(), np.int32))


class Choice(_Named, int):
    """One item of `Choices`."""

    __hash__ = int.__hash__

    def item(self) -> int:
        return int(self)

    def _plain(self) -> int:
        return int(self)


class Choices(_Named, np.ndarray[Any, np.dtype[np.int32]]):
    """A choice for each row. Arithmetic on it gives plain arrays."""

    _item: ClassVar[type[Choice]]

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return self._item(found) if type(found) is np.int32 else found

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, self._numbered(value))

    def __contains__(self, item: object) -> bool:
        return bool(np.any(self == item))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function in (np.isin, np.array_equal) and len(given) > 1 and given[0] is self:
            return function(np.asarray(self), self._numbered(given[1]), *given[2:], **named)
        result = super().__array_function__(function, types, given, named)
        if function in (np.concatenate, np.stack, np.hstack):
            parts = given[0]
        elif function is np.where:
            parts = given[1:]
        else:
            parts = given[:1] if function is np.unique else ()
        is_alike = {*map(type, parts)} == {type(self)} and isinstance(result, np.ndarray)
        return result.view(type(self)) if is_alike else result

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))


@lru_cache(maxsize=256)
def choices_class(options: tuple[str, ...]) -> type[Choices]:
    """A class for each list of options, so that making or slicing an array runs no Python."""
    item = type("Choice", (Choice,), {"options": options})
    return type("Choices", (Choices,), {"options": options, "_item": item})


def as_choices(numbers: Array, options: tuple[str, ...]) -> Array:
    """Memory as `Choices`, if it has options. One that has had none yet shows the first."""
    if not options:
        return numbers
    return np.maximum(numbers, 0).astype(np.int32).view(choices_class(options))


def is_choice(value: Any) -> bool:
    """A cast to another type keeps an array's class, but not its meaning."""
    return isinstance(value, Choice) or (isinstance(value, Choices) and value.dtype == np.int32)


def with_names(column: Any) -> Array:
    """Choices as the names of their options; any other column as it is."""
    if not is_choice(column):
        return np.asarray(column)
    return np.asarray(np.array(column.options)[column._plain()])


def _unpickled(options: tuple[str, ...], indexes: Array) -> Any:
    return indexes.view(choices_class(options))[()]
