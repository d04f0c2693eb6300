"""The compiled, stateless brain."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gumption import formats
from gumption.lower.program import RANDOM_STATE
from gumption.model import Model, Number, options_of
from gumption.model.serialize import from_data, to_data
from gumption.runtime.decision import Decision
from gumption.runtime.engine import Engine
from gumption.support import limits, pickles
from gumption.support.errors import BrainError, Source
from gumption.support.files import StrPath, check_not_input, write_atomically
from gumption.support.text import plain_lines

if TYPE_CHECKING:
    from gumption.runtime.agent import Agent
    from gumption.runtime.crowd import Crowd
    from gumption.runtime.explain import Explanation


class Brain:
    """A character's way of deciding. It never changes, so threads and agents can share one.

    Call it for one decision from a fresh state: `brain(distance=275, power=6.5).thrust`.
    """

    # Python finds `__call__` in its slot, so a call goes straight to native code.
    __slots__ = ("__call__", "__weakref__", "_engine", "_origin", "_tuned")
    _engine: Engine
    _origin: dict[str, Any] | None  # the arguments of `load` that read it
    _tuned: Callable[[frozenset[str]], Engine]

    if TYPE_CHECKING:

        def __call__(self, /, *values: Any, **named: Any) -> Decision: ...

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise TypeError("use gumption.load, gumption.loads or gumption.Builder to make a Brain")
        engine = Engine(model)
        self._set("_engine", engine)
        self._set("_origin", None)
        self._set("_tuned", lru_cache(maxsize=8)(partial(Engine, model)))
        self._set("__call__", partial(_first_call, weakref.ref(self), engine))

    @property
    def model(self) -> Model:
        """What the brain is made of, for tools. Its classes may gain fields in later releases."""
        return self._engine.model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.model.inputs)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.model.outputs)

    @property
    def choices(self) -> Mapping[str, tuple[str, ...]]:
        """The options of each input and output that is a choice. Arrays hold indexes into these."""
        parts = (*self.model.inputs, *self.model.outputs)
        return {part.name: options_of(part) for part in parts if options_of(part)}

    @property
    def params(self) -> Mapping[str, float]:
        """Each param's value in the file. Agents and crowds can have their own."""
        values = {p.name: p.value.value for p in self.model.params if isinstance(p.value, Number)}
        return MappingProxyType(values)

    @property
    def is_native(self) -> bool:
        """False if machine code cannot be made here, and NumPy stands in for it."""
        return self._engine.is_native

    def evaluate(
        self,
        columns: Any,
        *,
        outputs: Iterable[str] | None = None,
        threads: int | None = None,
        dtype: DTypeLike = np.float64,
    ) -> dict[str, NDArray[Any]]:
        """One decision for each row, each from a fresh state.

        `columns` is a dict, data frame or structured array; a single number serves every row.
        Only `outputs` are computed, if given. `threads=None` uses every core for a large batch.
        """
        real = np.dtype(dtype)
        if real not in (np.float64, np.float32):
            raise BrainError(f"arithmetic is in float64 or float32, not {real}")
        if real == np.float32 and any(m.name in RANDOM_STATE for m in self._engine.program.memory):
            raise BrainError("random numbers need float64", fix="Leave out dtype.")
        return self._engine.run(columns, outputs, threads, real)

    def explain(self, /, *values: Any, **named: Any) -> Explanation:
        """Why the same call decides as it does. Print it, or read its fields."""
        return self._engine.explainer.explain(self._engine.fresh_row(values, named))

    def agent(self, *, seed: int = 0, params: Mapping[str, float] | None = None) -> Agent:
        """One character with its own memory. Agents with the same seed draw the same numbers."""
        from gumption.runtime.agent import Agent

        return Agent(self, seed=seed, params=params)

    def crowd(
        self, size: int, *, seed: int = 0, params: Mapping[str, ArrayLike] | None = None
    ) -> Crowd:
        """Many characters, with ids from 0. The one with id k is like `agent(seed=seed + k)`."""
        from gumption.runtime.crowd import Crowd

        return Crowd(self, size, seed=seed, params=params)

    def dumps(self, format: str = "brain") -> str:
        """The brain as text with the same answers, or an error naming what `format` cannot say."""
        return formats.write(self.model, format)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        check_not_input(path, formats.source_paths(self.model)[1:])  # the files that it uses
        write_atomically(path, self.dumps(formats.format_of(path, format)))

    def __repr__(self) -> str:
        return f"<Brain {self.name}: {', '.join(self.inputs)} -> {', '.join(self.outputs)}>"

    def _repr_svg_(self) -> str:
        from gumption.runtime.pictures.whole import picture, resting_inputs

        return picture(self.explain(*resting_inputs(self.model)), lit=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("brain", {"model": to_data(self.model), "origin": self._origin})

    def __setstate__(self, state: dict[str, Any]) -> None:
        Brain.__init__(self, from_data(state["model"]))
        self._set("_origin", state["origin"])

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Brain never changes; give an agent its own params instead")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Brain never changes")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _engine_for(self, varying: Collection[str]) -> Engine:
        return self._tuned(frozenset(varying)) if varying else self._engine

    def _successor(self, source: Brain | StrPath | None) -> Brain:
        """What `reload(source)` stands for."""
        if source is not None:
            return source if isinstance(source, Brain) else load(source)
        if self._origin is None:
            raise BrainError(
                "this brain did not come from a file", fix="Pass the new brain or a path."
            )
        return load(**self._origin)


def _first_call(
    owner: weakref.ref[Brain], engine: Engine, /, *values: Any, **named: Any
) -> Decision:
    call = engine.bind("call", engine.new_state((), engine.fresh[:, 0]), engine.call)
    if brain := owner():
        brain._set("__call__", call)
    return call(*values, **named)


def _from_version_1(model: Model, reread: partial[Brain] | None) -> Brain:
    """What the first release's pickles call."""
    brain = Brain(model)
    brain._set("_origin", reread and {"path": str(reread.args[0]), **reread.keywords})
    return brain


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
    FCL file's function blocks; the default is the first. `encoding`, such as "cp1250", is for this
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
