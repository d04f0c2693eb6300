"""Other files that a brain names: finding them, and running one under `use` as `alias.name`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path, PureWindowsPath

from gumption import formats
from gumption.formats.brain.declarations import defined_choice
from gumption.formats.brain.expressions import value_for
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    Call,
    Declaration,
    Define,
    Expression,
    Input,
    Model,
    Name,
    Number,
    Output,
    Point,
    Statement,
    renamed,
)
from gumption.model.points import defined_point
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest

_EXAMPLE = 'Write it like: use "thrust.brain" as engine with distance = gap'


@dataclass(frozen=True)
class Use:
    alias: str
    model: Model  # already renamed
    place: Place | None

    @cached_property
    def inputs(self) -> dict[str, list[Input]]:
        """Each one's numbers, by the name that it has in its own brain."""
        numbers = {part.name: part for part in self.model.inputs}
        return {
            name.removeprefix(f"{self.alias}."): [numbers[member] for member in members]
            for name, members in self.model.grouped(numbers).items()
        }


def open_use(cursor: Cursor, files: Files, read_brain: Callable[[Source, Files], Model]) -> Use:
    """Read the heading up to its bindings, and the file that it names."""
    first = cursor.take()
    name = cursor.name("a file name in quotes")
    alias = cursor.name("a name for it").text if cursor.accept("as") else Path(name.text).stem
    options: dict[str, str] = {}
    while (word := cursor.token.key) in ("dialect", "block") and word not in options:
        cursor.take()
        options[word] = cursor.name(f"the name of a {word}").text
    if cursor.token.key != "with":
        cursor.finish(_EXAMPLE)
    path = files.find(name.text, cursor.place(name))
    encoding = cursor.place(name).source.encoding
    try:
        if formats.format_of(path) == "brain" and not options:
            model = formats.parse_file(path, encoding, lambda s: read_brain(s, files.inside(path)))
        else:
            model = formats.read_file(
                path, dialect=options.get("dialect"), block=options.get("block"), encoding=encoding
            )
    except BrainError as error:
        if error.path is not None:
            raise
        raise BrainError(error.cause, cursor.place(name), error.fix) from None
    return Use(alias, with_alias(model, alias), cursor.since(first))


def inline(
    use: Use, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> list[Declaration | Statement]:
    values: dict[str, Expression] = {}
    for line in (cursor, *body) if cursor.accept("with") else body:
        _read_bindings(line, symbols, use, values)
    return bound_parts(use, values, symbols)


def bound_parts(
    use: Use, values: Mapping[str, Expression], symbols: SymbolTable
) -> list[Declaration | Statement]:
    """The used brain's parts, after definitions that stand in for its inputs."""
    parts: list[Declaration | Statement] = []
    for name, numbers in use.inputs.items():
        part = replace(numbers[0], name=f"{use.alias}.{name}")
        value = values.get(name) or _unbound(name, numbers, symbols, use.place)
        _check_options(value, part, symbols)
        parts += _input_definition(part, len(numbers), value, use.place)
        if len(numbers) == 1:
            symbols.bound.add(part.name)
    replaced = {part.name for part in parts if isinstance(part, Point)}
    kept = (p for p in use.model.parts if not (isinstance(p, Point) and p.name in replaced))
    return parts + [part for part in kept if not isinstance(part, Input)]


def _read_bindings(
    cursor: Cursor, symbols: SymbolTable, use: Use, values: dict[str, Expression]
) -> None:
    inputs = use.inputs
    while True:
        name = cursor.name("the name of an input")
        if name.text not in inputs:
            cause = f"that brain has no input '{name.text}'"
            raise cursor.error(cause, suggest(name.text, inputs), name)
        if name.text in values:
            raise cursor.error(f"'{name.text}' has a value already", "Keep one of the two.", name)
        cursor.expect("=", _EXAMPLE)
        values[name.text] = value_for(f"{use.alias}.{name.text}", cursor, symbols)
        if not cursor.accept(","):
            return cursor.finish(_EXAMPLE)


def _unbound(
    name: str, numbers: list[Input], symbols: SymbolTable, place: Place | None
) -> Expression:
    if name in symbols.declared:
        return Name(name, place=place)
    if defaults := tuple(Number(part.default) for part in numbers if part.default is not None):
        return Call("point", defaults) if defaults[1:] else defaults[0]
    raise BrainError(
        f"that brain needs a value for its input '{name}'",
        place,
        f"Add 'with {name} = ...', or declare '{name}' here too.",
    )


def _check_options(value: Expression, part: Input, symbols: SymbolTable) -> None:
    if isinstance(value, Name) and part.options:
        for option in symbols[value.name].options:
            if option not in part.options:
                cause = f"'{part.name}' has no option '{option}', which '{value.name}' can be"
                raise BrainError(cause, value.place, suggest(option, part.options))


def _input_definition(
    part: Input, size: int, value: Expression, place: Place | None
) -> list[Declaration | Statement]:
    if part.kind == "choice":
        return defined_choice(part.name, part.options, value, place, is_output=False)
    low, high = (0.0, 1.0) if part.kind == "flag" else (part.low, part.high)
    if part.bounds != "unclamped" and (low, high) != (-inf, inf):
        function = "wrap" if part.bounds == "wraps" else "clamp"
        value = Call(function, (value, Number(low), Number(high)), place=place)
    define = Define(
        part.name, value, False, part.kind, part.low, part.high, part.terms, place=place
    )
    return defined_point(define, size) if size > 1 else [define]


def with_alias(model: Model, alias: str) -> Model:
    def new(name: str) -> str:
        if name == "dt" and name not in model.named:
            return name
        return f"{alias}.{name}" if name else alias

    parts = (replace(p, is_output=False) if isinstance(p, Output) else p for p in model.parts)
    return renamed(replace(model, parts=tuple(parts)), new)


@dataclass(frozen=True)
class Files:
    folder: Path | None
    reading: tuple[Path, ...] = ()  # the brains that led here, outermost first
    sizes: list[int] = field(default_factory=list)  # shared by all of them, as is the next
    nets: list[int] = field(default_factory=list)

    def find(self, name: str, place: Place) -> Path:
        if self.folder is None:
            raise BrainError(
                f"a brain that is not in a file has no folder to find '{name}' in",
                place,
                "Save it beside that file and use load().",
            )
        if PureWindowsPath(name).anchor:
            raise BrainError(
                f"'{name}' is not a relative path", place, "Give its path from this file's folder."
            )
        path = self.folder / name
        try:
            size = path.stat().st_size if path.is_file() else None
        except OSError:
            size = None
        if size is None:
            raise BrainError(
                f"there is no file {str(path)!r}", place, "Give its path from this file's folder."
            )
        if path.resolve() in self.reading:
            circle = " -> ".join(step.name for step in (*self.reading, path))
            raise BrainError(f"a brain cannot use itself: {circle}", place, "Break the circle.")
        self.sizes.append(size)
        if len(self.sizes) > limits.INCLUDES or sum(self.sizes) > limits.FILE_BYTES:
            raise BrainError(
                f"the files that this brain uses are over the limit of {limits.INCLUDES} files"
                f" or {limits.FILE_BYTES / 2**20:g} MiB in all",
                place,
                "Use fewer or smaller files.",
            )
        return path

    def count_weights(self, weights: int, place: Place) -> None:
        """A short line can ask for thousands of random weights, so a file's size is no bound."""
        self.nets[:] = [weights + sum(self.nets)]
        if self.nets[0] > limits.TAPE_STEPS // 2:  # each is a product and a sum
            cause = f"the nets are over the limit of {limits.TAPE_STEPS // 2:,} weights in all"
            raise BrainError(cause, place, "Use fewer or smaller nets.")

    def inside(self, path: Path) -> Files:
        return replace(self, folder=path.parent, reading=(*self.reading, path.resolve()))
