"""Other files that a brain names: finding them, and running one under `use` as `alias.name`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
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
    place: Place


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
    return Use(alias, _renamed(model, alias), cursor.since(first))


def inline(
    use: Use, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> list[Declaration | Statement]:
    """The used brain's parts, after definitions that stand in for its inputs."""
    model, numbers = use.model, {part.name: part for part in use.model.inputs}
    groups = model.grouped(numbers)
    inputs = {
        name.removeprefix(f"{use.alias}."): replace(numbers[members[0]], name=name)
        for name, members in groups.items()
    }
    values: dict[str, Expression] = {}
    for line in (cursor, *body) if cursor.accept("with") else body:
        _read_bindings(line, symbols, inputs, values)
    parts: list[Declaration | Statement] = []
    for name, part in inputs.items():
        defaults = [numbers[member].default for member in groups[part.name]]
        value = values.get(name) or _unbound(name, defaults, symbols, use.place)
        _check_options(value, part, symbols)
        parts += _input_definition(part, len(defaults), value, use.place)
    bound = (part for part in model.parts if isinstance(part, Input | Point))
    replaced = {id(part) for part in bound if part.name in numbers or part.name in groups}
    return parts + [part for part in model.parts if id(part) not in replaced]


def _read_bindings(
    cursor: Cursor, symbols: SymbolTable, inputs: dict[str, Input], values: dict[str, Expression]
) -> None:
    while True:
        name = cursor.name("the name of an input")
        if name.text not in inputs:
            cause = f"that brain has no input '{name.text}'"
            raise cursor.error(cause, suggest(name.text, inputs), name)
        if name.text in values:
            raise cursor.error(f"'{name.text}' has a value already", "Keep one of the two.", name)
        cursor.expect("=", _EXAMPLE)
        values[name.text] = value_for(inputs[name.text].name, cursor, symbols)
        if not cursor.accept(","):
            return cursor.finish(_EXAMPLE)


def _unbound(
    name: str, defaults: list[float | None], symbols: SymbolTable, place: Place
) -> Expression:
    if name in symbols.declared:
        return Name(name, place=place)
    if numbers := tuple(Number(default) for default in defaults if default is not None):
        return Call("point", numbers) if numbers[1:] else numbers[0]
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
    part: Input, size: int, value: Expression, place: Place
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


def _renamed(model: Model, alias: str) -> Model:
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
