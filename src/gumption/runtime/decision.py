"""The tuple of outputs that one decision gives."""

from __future__ import annotations

import sys
from collections import namedtuple
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from gumption.support import pickles


class Decision(tuple[Any, ...]):
    """A brain's outputs, in order and by name: a float, a bool, or the name of an option.

    A name that is not an identifier is reached with `getattr` or `_asdict()`.
    """

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]] = ()

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __repr__(self) -> str:
        return f"Decision({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("decision", None, self._fields, tuple(self))

    def __hash__(self) -> int:
        return hash(
            (*self,)
        )  # newer tuples cache their hash in a field that native code leaves unset

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@lru_cache(maxsize=256)
def decision_class(names: tuple[str, ...]) -> type[Decision]:
    # A named tuple's field getters are written in C, and work on any tuple.
    getters = namedtuple("getters", [f"f{index}" for index in range(len(names))])  # type: ignore[misc]
    members = {
        sys.intern(name): vars(getters)[f"f{index}"]
        for index, name in enumerate(names)
        if name not in ("_fields", "_asdict") and not name.startswith("__")
    }
    return type("Decision", (Decision,), {**members, "__slots__": (), "_fields": names})


def _rebuilt(names: tuple[str, ...], values: tuple[Any, ...]) -> Decision:
    return decision_class(names)(values)
