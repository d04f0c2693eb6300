"""The types of generated code. A struct is declared once: Python packs it, and code reads it."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

BYTES_DATA = bytes.__basicsize__ - 1  # where a bytes object keeps its contents


@dataclass(frozen=True)
class Type:
    llvm: str
    code: str  # the struct module's letter for it
    lanes: int = 1

    def __str__(self) -> str:
        return self.llvm if self.lanes == 1 else f"<{self.lanes} x {self.llvm}>"

    @property
    def size(self) -> int:
        return struct.calcsize(self.code)

    @property
    def is_float(self) -> bool:
        return self.code in "fd"

    @property
    def is_signed(self) -> bool:
        return self.code in "bhiq"

    def times(self, lanes: int) -> Type:
        """A vector of these."""
        return self if lanes == self.lanes else Type(self.llvm, self.code, lanes)


VOID, BOOL, FLOAT = Type("void", "x"), Type("i1", "?"), Type("double", "d")
INT, INT32, INT8, BYTE = Type("i64", "q"), Type("i32", "i"), Type("i8", "b"), Type("i8", "B")
UNSIGNED, ADDRESS = Type("i64", "Q"), Type("ptr", "P")


def number_type(kind: str, size: int) -> Type:
    """The type for a NumPy dtype's kind and item size."""
    if kind == "b":
        return BOOL
    if kind == "f":
        return FLOAT if size == 8 else Type("float", "f")
    code = {1: "b", 2: "h", 4: "i", 8: "q"}[size]
    return Type(f"i{8 * size}", code if kind == "i" else code.upper())


class Array(Type):
    """A pointer to items that lie one after another."""

    def __init__(self, item: Type) -> None:
        super().__init__("ptr", "P")
        self.item = item


class Signature(Type):
    """A pointer to a function."""

    def __init__(self, result: Type, *parameters: Type) -> None:
        super().__init__("ptr", "P")
        self.result, self.parameters = result, parameters


class Record(tuple[Any, ...]):
    """The bytes of some packed structs, and then all that they point to, which stays alive."""

    __slots__ = ()


class Struct(Type):
    """A pointer to fields that lie as in C, after `skip` bytes; or to the first of many."""

    def __init__(self, skip: int = 0, /, **fields: Type) -> None:
        super().__init__("ptr", "P")
        self.fields, self.offsets, form = fields, {}, f"{skip}x"
        for name, kind in fields.items():
            form += kind.code
            self.offsets[name] = struct.calcsize(form) - kind.size
        self.form = struct.Struct(form + "0P")
        self.stride = self.form.size

    def pack(self, **values: Any) -> Record:
        return self.table([values])

    def table(self, rows: Iterable[Mapping[str, Any]]) -> Record:
        """A pointer is given as None, an address, a record or a writable buffer."""
        packed, kept = [], []
        for row in rows:
            values = [row[name] for name in self.fields]
            packed.append(self.form.pack(*map(_stored, self.fields.values(), values)))
            kept += values
        return Record((b"".join(packed), *kept))


OBJECT = Struct(object.__basicsize__ - ADDRESS.size, type=ADDRESS)  # any of Python's


def address_of(target: Any) -> int:
    if isinstance(target, Record):
        return id(target[0]) + BYTES_DATA
    return ctypes.addressof((ctypes.c_char * 0).from_buffer(target))


def _stored(kind: Type, value: Any) -> Any:
    if value is None:
        return 0
    if kind is OBJECT:
        return id(value)
    return address_of(value) if kind.llvm == "ptr" and not isinstance(value, int) else value
