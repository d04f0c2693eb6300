"""The compiled, stateless brain."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gumption import formats
from gumption.model import Model, options_of
from gumption.model.serialize import from_data, to_data
from gumption.runtime import arguments
from gumption.runtime.agent import Agent
from gumption.runtime.arguments import Seed
from gumption.runtime.batches import Request, selection_of
from gumption.runtime.character import Character, state_of
from gumption.runtime.compiling import compile_all, compile_like
from gumption.runtime.crowd import Crowd
from gumption.runtime.decision import Decision
from gumption.runtime.engine import Engine
from gumption.runtime.points import joined
from gumption.runtime.results import with_names
from gumption.support import limits, old_pickles, pickles
from gumption.support.errors import BrainError, Source, suggest
from gumption.support.extras import require
from gumption.support.files import StrPath, check_not_input, is_same_file, write_atomically
from gumption.support.text import plain_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gumption.runtime.explain import Explanation


class Brain:
    """A compiled brain file. It never changes, so threads and agents can share one.

    Call it for one decision from a fresh state: `brain(distance=275, power=6.5).thrust`.
    """

    # Python finds `__call__` in its slot, so a call goes straight to native code.
    __slots__ = ("__call__", "__weakref__", "_engine", "_engines", "_origin")
    _engine: Engine
    _origin: dict[str, Any] | None  # the arguments of `load` that read it
    _engines: Callable[[frozenset[str]], Engine]

    if TYPE_CHECKING:

        def __call__(self, /, *values: Any, **named: Any) -> Decision: ...

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise TypeError("use gumption.load, gumption.loads or gumption.Builder to make a Brain")
        engine = Engine(model)
        self._set("_engine", engine)
        self._set("_origin", None)
        self._set("_engines", lru_cache(maxsize=8)(partial(Engine, model)))
        self._set("__call__", partial(_first_call, weakref.ref(self), engine))

    @property
    def model(self) -> Model:
        """What the brain is made of, for tools. Its classes may gain fields in later releases."""
        return self._engine.model

    @property
    def name(self) -> str:
        """From the file's `brain` line, or else the file's own name."""
        return self.model.name

    @property
    def inputs(self) -> tuple[str, ...]:
        """The inputs' names, in file order, which is also the order of a call's arguments."""
        return arguments.input_names(self.model)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The outputs' names, in file order, which is also the order of a decision's fields."""
        return tuple(self.model.grouped(part.name for part in self.model.outputs))

    @property
    def choices(self) -> Mapping[str, tuple[str, ...]]:
        """The options of each input and output that is a choice. Arrays hold indexes into these."""
        of_items = (part for each in self.model.lists.values() for part in each.inputs)
        parts = (*self.model.inputs, *of_items, *self.model.outputs)
        return {part.name: options_of(part) for part in parts if options_of(part)}

    @property
    def lists(self) -> Mapping[str, tuple[str, ...]]:
        """The inputs that each list's items have, besides `id`."""
        return {
            name: tuple(
                field.removeprefix(f"{name}.")
                for field in self.model.grouped(part.name for part in each.inputs)
            )
            for name, each in self.model.lists.items()
        }

    @property
    def actions(self) -> Mapping[str, tuple[str, ...]]:
        """The names of each action's arguments."""
        return {name: tuple(each.arguments) for name, each in self._engine.program.actions.items()}

    @property
    def params(self) -> Mapping[str, Any]:
        """Each param's value in the file. Agents and crowds can have their own."""
        return MappingProxyType(joined(self.model, self.model.param_values))

    @property
    def is_native(self) -> bool:
        """False if machine code cannot be made here, and NumPy stands in for it."""
        return self._engine.is_native

    def index_of(self, name: str, option: str) -> int:
        """The number that stands for an option in arrays: `moves == index_of("move", "flee")`."""
        named = self.model.named
        if not (options := options_of(named[name]) if name in named else ()):
            choices = [other for other, part in named.items() if options_of(part)]
            fix = suggest(str(name), choices) if choices else "This brain has none."
            raise BrainError(f"there is no choice called '{name}'", fix=fix)
        if option not in options:
            raise BrainError(
                f"'{name}' has no option {option!r}", fix=suggest(str(option), options)
            )
        return options.index(option)

    def compile(self, *, params: Iterable[str] = ()) -> Brain:
        """Make its machine code now, so that no frame waits for it later. Returns the brain.

        Agents and crowds that have their own values of some `params` run other code: name those.
        """
        names = [params] if isinstance(params, str) else params
        numbers = (number for name in names for number in self.model.coordinates(name))
        compile_all(self._engine_for([arguments.find_param(self.model, n).name for n in numbers]))
        return self

    def evaluate(
        self,
        columns: Any,
        *,
        outputs: Iterable[str] | None = None,
        threads: int | None = None,
        dtype: DTypeLike = np.float64,
        names: bool = False,
        params: Mapping[str, ArrayLike] | None = None,
        seed: int | None = 0,
    ) -> dict[str, NDArray[Any]]:
        """One decision for each row, each from a fresh state.

        `columns` is a dict, data frame or structured array; a single number is used for every row.
        Only `outputs` are computed, if given. `threads=None` uses every core for a large batch.
        Choices come back as indexes, or with `names` as the names of their options. `params` are
        further columns. Row k draws the random numbers of `agent(seed=seed + k)`, and None picks a
        fresh seed.
        """
        real = np.dtype(dtype)
        if real not in (np.float64, np.float32):
            raise BrainError(f"arithmetic is in float64 or float32, not {real}")
        if real == np.float32 and self._engine.random_places:
            raise BrainError("random numbers need float64", fix="Leave out dtype.")
        if self.model.lists:
            real = np.dtype(np.float64)  # or else ids would lose digits
        has_dt = "dt" in arguments.keys_of(columns) and "dt" not in self.model.named
        if has_dt and self._engine.layout().uses_time:
            fix = "Step an agent through the rows, or leave that column out."
            raise BrainError("no time passes in evaluate, so it cannot use 'dt'", fix=fix)
        own = arguments.checked_params(self.model, params, None) if params else {}
        request, start = Request(selection_of(outputs), real), arguments.checked_seed(seed)
        results = self._engine_for(own).evaluate(columns, request, own, start, threads)
        return {k: with_names(column) for k, column in results.items()} if names else results

    def explain(self, /, *values: Any, **named: Any) -> Explanation:
        """Explain the decision for these inputs. Print the result, or read its fields."""
        engine, given = self._engine, arguments.by_name(self.model, values, named)
        tables = engine.layout().fresh_tables(given)
        return engine.explain(
            engine.stepper().row(given, 0.0, engine.fresh_memory(), tables), tables
        )

    def agent(self, *, seed: Seed = ..., params: Mapping[str, ArrayLike] | None = None) -> Agent:
        """One character with its own memory.

        Without a seed, each agent or crowd has its own random numbers, which are the same whenever
        the program is run. Agents with one seed draw the same, and None picks a fresh seed.
        """
        return Agent(self, seed=seed, params=params)

    def crowd(
        self,
        size: int,
        *,
        seed: Seed = ...,
        params: Mapping[str, ArrayLike] | None = None,
        teams: ArrayLike | None = None,
    ) -> Crowd:
        """Many characters, with ids from 0. The one with id k is like `agent(seed=seed + k)`.

        `teams` has a label for each, a whole number or a name. Without it they are one team.
        """
        return Crowd(self, size, seed=seed, params=params, teams=teams)

    def plot(
        self,
        path: StrPath | None = None,
        *,
        inputs: Mapping[str, Any] | None = None,
        show: Sequence[str] = (),
        outputs: Sequence[str] = (),
        x: str | None = None,
        y: str | None = None,
        seconds: float = 5.0,
        dt: float = 0.05,
    ) -> Figure:
        """A Matplotlib figure of its "terms", response "surface" and "states", or those in `show`.

        It is written to `path`, if given. `inputs` fixes some inputs, `x` and `y` name a surface's
        axes, and a brain with memory is stepped by `dt` for `seconds`. Needs the `plot` extra.
        """
        require("plot", "matplotlib")
        from gumption.plot.overview import draw  # a layer above this one, so only in this call

        across = [name for name in (x, y) if name]
        return draw(self, path, inputs or {}, show, outputs, across, seconds, dt)

    def dumps(self, format: str = "brain") -> str:
        """The brain as text that gives the same answers, or an error if `format` cannot hold it."""
        return formats.write(self.model, format)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write it to a file, in the format that the extension names unless one is given.

        Its own file is left as it is. Another brain file gets its author's text, unless that uses
        other files. Anything else gets `dumps`.
        """
        check_not_input(path, formats.source_paths(self.model)[1:])  # the files that it uses
        format = formats.format_of(path, format)
        if not self._is_in(path, format):
            write_atomically(path, self._text_for(Path(path), format))

    def __repr__(self) -> str:
        inputs = ", ".join([*self.inputs, *self.lists])
        return f"<Brain {self.name}: {inputs} -> {', '.join(self.outputs)}>"

    def _repr_svg_(self) -> str:
        from gumption.pictures import picture
        from gumption.pictures.ranges import resting_value

        inputs = {part.name: resting_value(part, self.model) for part in self.model.inputs}
        return picture(self.explain(**inputs), lit=False)

    def __reduce__(self) -> tuple[Any, ...]:
        source, origin = self.model.source, None
        if self._origin and source and pickles.private_path(source.path) == source.path:
            origin = self._origin | {"path": source.path}
        return pickles.reduce("brain", {"model": to_data(self.model), "origin": origin})

    def __deepcopy__(self, memo: object) -> Brain:
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        Brain.__init__(self, from_data(state["model"]))
        self._set("_origin", state.get("origin"))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Brain never changes; give an agent its own params instead")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Brain never changes")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _is_own_file(self, path: StrPath) -> bool:
        return self._origin is not None and is_same_file(path, self._origin["path"])

    def _is_in(self, path: StrPath, format: str) -> bool:
        """Whether this is its own file, and loading that again would give the same brain."""
        if self._origin and self._is_own_file(path):
            with suppress(BrainError):
                again = formats.read_file(**self._origin | {"format": format})
                return repr(again) == repr(self.model)
        return False

    def _text_for(self, path: Path, format: str) -> str:
        folder = path.parent if self._is_own_file(path) else None
        if format == "brain" and self.model.source and formats.is_as_written(self.model, folder):
            return self.model.source.text
        return self.dumps(format)

    def _engine_for(self, varying: Collection[str]) -> Engine:
        return self._engines(frozenset(varying)) if varying else self._engine

    def _brain_for_reload(self, source: Brain | StrPath | None) -> Brain:
        """The brain that `reload(source)` switches to."""
        if isinstance(source, Brain):
            return source
        if isinstance(source, str | os.PathLike):
            return load(source)
        if isinstance(model := getattr(source, "model", None), Model):  # evolution's candidate
            return Brain(model)
        if source is not None:
            hint = ": pass its to_brain()" if hasattr(source, "to_brain") else ""
            raise TypeError(f"reload takes a brain or a path, not {type(source).__name__}{hint}")
        if self._origin is None:
            raise BrainError(
                "this brain did not come from a file", fix="Pass the new brain or a path."
            )
        return load(**self._origin)


def engine_of(brain: Brain, params: Collection[str] = ()) -> Engine:
    """The engine that runs the brain for agents that have their own values of these params."""
    return brain._engine_for(params)


def origin_of(brain: Brain) -> Mapping[str, Any] | None:
    """The arguments of `load` that read the brain, if it came from a file."""
    return brain._origin


def prepare_reload(new: Brain, character: Character) -> None:
    """Compile all that the character will need of `new`, and give `new` the same file to reload."""
    new._set("_origin", character.brain._origin)
    state = state_of(character)
    compile_like(new._engine_for(new.model.param_values.keys() & state.own_params), state)


def _first_call(
    owner: weakref.ref[Brain], engine: Engine, /, *values: Any, **named: Any
) -> Decision:
    call = engine.function()
    if brain := owner():
        brain._set("__call__", call)
    return call(*values, **named)


_with_origin = old_pickles.brain  # the name by which those pickles call it


def load(
    path: StrPath,
    *,
    format: str | None = None,
    dialect: str | None = None,
    block: str | None = None,
    encoding: str | None = None,
) -> Brain:
    """Read a .brain, .fcl, .fll, .fis or .xml file.

    `format` overrides the extension and `dialect` what the text suggests. `block` names one of an
    FCL file's function blocks, if it has several. `encoding`, such as "cp1250", is for this
    file and those that it uses, where they are not Unicode; the default is a guess.
    """
    options = {"format": format, "dialect": dialect, "block": block, "encoding": encoding}
    brain = Brain(formats.read_file(path, **options))
    brain._set("_origin", {"path": str(Path(path).absolute()), **options})
    return brain


def loads(
    text: str, format: str = "brain", *, dialect: str | None = None, block: str | None = None
) -> Brain:
    """Read a brain from text. Such a brain cannot use other files."""
    if not isinstance(text, str):
        raise TypeError(f"loads takes text, not {type(text).__name__}; for a file, use load")
    if len(text) > limits.FILE_BYTES:
        raise BrainError(f"the text is over the limit of {limits.FILE_BYTES / 2**20:g} MiB")
    source = Source("<text>", plain_lines(text))
    return Brain(formats.read(source, format, dialect=dialect, block=block))
