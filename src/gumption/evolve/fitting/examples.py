"""What a brain is fitted to: rows of inputs, and the outputs that are wanted for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption import Brain
from gumption.evolve.checks import Floats, real
from gumption.lower import Program
from gumption.lower.program import RANDOM_STATE, seeded_states
from gumption.model import Input, Model, Variable
from gumption.replay.binding import Binding
from gumption.replay.columns import steps_in
from gumption.replay.reader import Header, Steps, is_unknown
from gumption.runtime import columns as checks
from gumption.runtime.arguments import keys_of
from gumption.runtime.brain import engine_of
from gumption.runtime.kernels import Tables
from gumption.runtime.lists import Listed
from gumption.runtime.recording import FORMAT
from gumption.spreadsheets.tables import CsvFile
from gumption.support import limits
from gumption.support.errors import BrainError, closest
from gumption.support.files import StrPath
from gumption.support.text import Decoder

DT = "(dt)"
KEPT = -np.finfo(float).max  # in `Examples.memory`, for what the last step left as it is
LARGEST = 1e100  # of an output, so that sums of squares stay finite
Rows = NDArray[np.intp]

_STRETCHES = 50


@dataclass(frozen=True)
class Examples:
    """Separate decisions, or else steps of play with each agent's together and in order."""

    size: int
    given: dict[str, Floats]  # inputs, items, `DT`, and params that the game set; or one for all
    wanted: dict[str, Floats]  # NaN where a recording does not say
    where: Callable[[int], str]  # a row's place, for an error
    spare: Collection[str] = ()  # names that the brain does not know
    unread_memory: Sequence[str] = ()  # columns that are named for it
    tables: Tables = field(default_factory=Tables)
    # In play: the rows before which memory is set from outside, and what each of it is set to.
    starts: Rows | None = None
    memory: Mapping[str, Floats] = field(default_factory=dict)
    order: Rows | None = None  # which of the data's rows each is


def examples_from(
    brain: Brain,
    data: Any,
    genes: Collection[str],
    dt: float | None,
    decimal: str | None,
    encoding: str | None,
) -> Examples:
    """What a recorded agent had for the params among `genes` is left out, as the thing to find."""
    if not isinstance(data, str | os.PathLike):
        examples = _from_columns(brain, data, dt, lambda row: f"row {row}")
    elif not is_recording(data):
        examples = _from_csv(brain, CsvFile(data, decimal, encoding), dt)
    elif dt is not None:
        raise BrainError("a recording has its own dt", fix="Leave dt out.")
    else:
        examples = _from_recording(brain, data)
        return replace(examples, given={n: c for n, c in examples.given.items() if n not in genes})
    if both := [name for name in genes if name in examples.given]:
        raise BrainError(
            f"the data has a column for '{both[0]}', which is a param that is being fitted",
            fix="Remove the column, or name the other parts in genes to use its values.",
        )
    return examples


def is_recording(path: StrPath) -> bool:
    with Path(path).open("rb") as stream:
        start = stream.read(256)
    encoding = Decoder(path).encoding_of(start, is_whole=False) if len(start) > len(FORMAT) else ""
    return bool(encoding) and start.decode(encoding, "replace").lstrip("\ufeff \t\r\n").startswith(
        FORMAT
    )


def _outputs_as_columns(program: Program) -> list[Input]:
    return [Input(result.name, result.kind, options=result.options) for result in program.results]


def _no_outputs(model: Model, names: Collection[Any], source: str) -> BrainError:
    outputs = list(model.grouped(part.name for part in model.outputs))
    spare = [name for name in names if isinstance(name, str) and name not in model.named]
    fix = (
        f"Add the values that are wanted for {'any of: ' * (len(outputs) > 1)}{', '.join(outputs)}."
    )
    for output in outputs:
        if near := closest(output, spare):
            fix = f"Is '{near}' a misspelling of '{output}'?"
    return BrainError(f"{source} has no column for any output of '{model.name}'", fix=fix)


def _from_csv(brain: Brain, file: CsvFile, dt: float | None) -> Examples:
    model, outputs = brain.model, _outputs_as_columns(engine_of(brain).program)
    if model.lists:
        cause = f"{file.name}: a CSV file cannot hold the list '{next(iter(model.lists))}'"
        raise BrainError(cause, fix="Fit to a recording, or to columns from Python.")
    params = _params_as_columns(model)
    header = file.header([*model.inputs, *outputs, *params])
    wanted = [part for part in outputs if part.name in header.columns]
    if not wanted:
        raise _no_outputs(model, header.names, file.name)
    inputs = [p for p in model.inputs if p.name in header.columns or p.default is not None]
    inputs += [part for part in params if part.name in header.columns]
    is_timed = bool(engine_of(brain).program.memory) and (dt is not None or file.has(header, "dt"))
    labels = ["id"] if is_timed and "id" not in model.named and file.has(header, "id") else []
    columns, lines = file.read(inputs, wanted, labels, reads_dt=True)
    examples = _from_columns(brain, columns, dt, lambda row: f"{file.name}, line {lines[row]}")
    spare = [name for name in header.names if name not in model.named]
    return replace(examples, spare=spare, unread_memory=_memory_among(model, header.names))


def _from_columns(
    brain: Brain, data: Any, dt: float | None, where: Callable[[int], str]
) -> Examples:
    model, engine, names = brain.model, engine_of(brain), keys_of(data)
    program = engine.program

    def is_given(part: Input) -> bool:
        return part.name in names or model.point_of.get(part.name) in names

    outputs = [part for part in _outputs_as_columns(program) if is_given(part)]
    if not outputs:
        raise _no_outputs(model, names, "the data")
    inputs = [part for part in model.inputs if is_given(part) or part.default is not None]
    known = {*model.named, *model.points, *model.lists}
    wanted = _checked(replace(model, parts=(*model.points.values(), *outputs)), outputs, data, ())
    given = _checked(model, inputs, data, known - {*brain.inputs} - {p.name for p in model.inputs})
    params = [part for part in _params_as_columns(model) if is_given(part)]
    given |= _checked(replace(model, parts=(*model.points.values(), *params)), params, data, ())
    shapes = {f"the column '{name}'": column.shape for name, column in (wanted | given).items()}
    shape = checks.common_shape(shapes, None)
    if len(shape) != 1 or not shape[0]:
        raise BrainError("the data has no rows", fix="Give each column a row for each example.")
    (size,) = shape
    for part in (*inputs, *params):
        _refuse(part.name, np.isnan(given[part.name]), "is empty", where)
    for part in params:
        is_outside = (given[part.name] < part.low) | (given[part.name] > part.high)
        _refuse(part.name, is_outside, f"is outside {part.low:g}..{part.high:g}", where)
    for part in outputs:
        column = wanted[part.name]
        _refuse(part.name, np.isnan(column), "is empty", where)
        _refuse(part.name, np.isinf(column), "is infinite", where)
        _refuse(part.name, abs(column) > LARGEST, f"is past the limit of ±{LARGEST:g}", where)
        if part.kind == "flag":
            _refuse(part.name, (column != 0) & (column != 1), "is neither true nor false", where)
    wanted = {name: np.broadcast_to(column, size) for name, column in wanted.items()}
    items, tables = _items(brain, data, size)
    spare = [name for name in names if isinstance(name, str) and name not in known]
    examples = Examples(
        size, given | items, wanted, where, spare, _memory_among(model, names), tables
    )

    def own(name: str) -> Any:
        key = f"({name})" if name in known else name
        return data[key] if key in names else None

    if dt is not None and own("dt") is not None:
        raise BrainError("dt was given, but the data has a column for it", fix="Keep one of them.")
    if (seconds := own("dt") if dt is None else dt) is None:
        return examples
    examples.given[DT] = checks.dt_column(seconds, size)
    return _as_play(examples, program, own("id"))


def _params_as_columns(model: Model) -> list[Input]:
    return [Input(param.name, low=param.low, high=param.high) for param in model.params]


def _memory_among(model: Model, names: Collection[Any]) -> list[str]:
    kept = (part for part in model.parts if isinstance(part, Variable) and part.persists)
    return [part.name for part in kept if not part.is_output and part.name in names]


def _refuse(name: str, is_bad: Any, problem: str, where: Callable[[int], str]) -> None:
    if is_bad.any():
        cause = f"{where(int(is_bad.argmax()))}: '{name}' {problem}"
        raise BrainError(cause, fix="Mend it, or leave the row out.")


def _checked(
    model: Model, parts: list[Input], data: Any, others: Collection[str]
) -> dict[str, Floats]:
    """A column of numbers for each part. The names of `others` are not taken for misspellings."""
    found: dict[str, Floats] = {}
    for source in checks.sources_of(model, parts, [n for n in keys_of(data) if n not in others]):
        try:
            columns = source.columns_in(source.checked(data))
        except BrainError as error:
            raise BrainError(
                error.cause.replace("the input", "the column"), fix=error.fix
            ) from None
        found |= {p.name: c.astype(float) for p, c in zip(source.parts, columns, strict=True)}
    return found


def _items(brain: Brain, data: Any, size: int) -> tuple[dict[str, Floats], Tables]:
    """The lists, as `evaluate` takes them or else as `read_recording` gives them."""
    layout, known = engine_of(brain).layout(), keys_of(data)
    if layout.lists is None:
        return {}, Tables()
    names = [str(value.name) for value in layout.program.given]
    if not any(name in known for name in brain.model.lists):
        if layout.program.tables or not all(name in known for name in names):
            cause = f"the data does not have the list '{next(iter(brain.model.lists))}'"
            raise BrainError(cause, fix="Give its items as for evaluate, or fit to a recording.")
        return {name: np.asarray(data[name], float) for name in names}, Tables()
    listed = Listed(layout.lists, layout.lists.place(data, size), layout.fresh_tables(data))
    listed.refuse_nan()
    return dict(zip(names, listed.numbers(np.arange(size)), strict=True)), listed.tables


def _as_play(examples: Examples, program: Program, ids: Any) -> Examples:
    """Each id's rows are the steps of a new agent, with the random numbers of its own seed."""
    if program.team or program.actions:
        raise BrainError(
            f"columns cannot say what a team or the game's actions did for '{program.model.name}'",
            fix="Fit to a recording.",
        )
    labels = np.broadcast_to(0 if ids is None else ids, examples.size)
    _, firsts, agents = np.unique(labels, return_index=True, return_inverse=True)
    fresh = program.fresh_memory(np.arange(len(firsts), dtype=np.uint64))
    memory = {slot.name: row for slot, row in zip(program.memory, fresh, strict=True)}
    return _by_agent(replace(examples, starts=firsts, memory=memory), agents)


def _by_agent(examples: Examples, agents: NDArray[Any]) -> Examples:
    assert examples.starts is not None
    order = np.argsort(agents, kind="stable")
    starts = np.argsort(order)[examples.starts]
    in_order = starts.argsort()
    return replace(
        examples,
        given={name: c[order] if c.ndim else c for name, c in examples.given.items()},
        wanted={name: column[order] for name, column in examples.wanted.items()},
        where=lambda row: examples.where(int(order[row])),
        order=order,
        starts=starts[in_order],
        memory={name: values[in_order] for name, values in examples.memory.items()},
    )


def _from_recording(brain: Brain, path: StrPath) -> Examples:
    program, model = engine_of(brain).program, brain.model
    names = [*(p.name for p in model.inputs), *(str(v.name) for v in program.given), DT]
    bindings: dict[Header, Binding] = {}
    blocks, versions, columns = [], _Versions(program.tables, path), dict[str, None]()
    for steps in steps_in(path):
        if steps.header not in bindings:
            bindings[steps.header] = Binding(brain, steps.header)
        binding = bindings[steps.header]
        own = binding.engine.program.params
        given = dict(zip([*names, *own], binding.given(steps).T, strict=True))
        given |= versions.windows(binding, steps) if program.tables else {}
        columns |= dict.fromkeys(given)
        outputs = binding.results(steps)[:, : len(program.results)]
        blocks.append((steps.ids, steps.lines, outputs, *_set_memory(binding, steps), given))
    *arrays, all_given = zip(*blocks, strict=True)
    ids, lines, outputs, is_set, memory = map(np.concatenate, arrays)
    values = model.param_values
    given = {
        name: np.concatenate(
            [g.get(name, np.full_like(g[DT], values.get(name, 0))) for g in all_given]
        )
        for name in columns
    }
    wanted = {}
    for result, column in zip(program.results, outputs.T, strict=True):
        is_usable = column >= 0 if result.options else abs(column) <= LARGEST
        if is_usable.any():
            wanted[result.name] = np.where(is_usable, column, np.nan)
    if not wanted:
        raise _no_outputs(model, [c.name for h in bindings for c in h.outputs], os.fspath(path))
    examples = Examples(
        len(ids),
        given,
        wanted,
        lambda row: f"{path}, line {lines[row]}",
        tables=versions.tables(),
        starts=np.flatnonzero(is_set),
        memory={slot.name: column for slot, column in zip(program.memory, memory.T, strict=True)},
    )
    examples = _by_agent(examples, ids)
    for part in model.inputs:
        examples.given[part.name] = _last_read(examples.given[part.name])
    return examples


def _set_memory(binding: Binding, steps: Steps) -> tuple[NDArray[np.bool_], Floats]:
    """Which steps begin with memory that the game set, and a row of memory for each of those."""
    changed = steps.changed[:, : len(steps.header.memory)]
    is_set = steps.is_first | changed.any(axis=1)
    starting = Steps._make([steps.header, *(column[is_set] for column in steps[1:])])
    memory, is_whole = binding.memory_before(starting), binding.is_replaced(starting)
    for column, place in zip(memory.T, binding.memory, strict=True):
        column[~is_whole & (place is None or ~changed[is_set, place])] = KEPT
    return is_set, memory


class _Versions:
    """Each table's versions in a recording, end to end."""

    def __init__(self, names: Sequence[str], path: StrPath) -> None:
        self._names, self._path = names, path
        self._starts: list[dict[bytes, int]] = [{} for _ in names]  # by a version's contents
        self._ends = [0] * len(names)

    def windows(self, binding: Binding, steps: Steps) -> dict[str, Floats]:
        """Where each step's version of each table lies."""
        found = {
            versions: [n for k, t in enumerate(binding.tables(versions)) for n in self._add(k, t)]
            for versions in dict.fromkeys(steps.tables)
        }
        columns = np.array([found[versions] for versions in steps.tables], float).T
        return dict(zip((n for name in self._names for n in window_of(name)), columns, strict=True))

    def _add(self, k: int, table: Floats) -> tuple[int, int]:
        if (contents := table.tobytes()) not in self._starts[k]:
            self._starts[k][contents] = self._ends[k]
            self._ends[k] += len(table)
        if self._ends[k] > limits.TABLE_NUMBERS:
            raise BrainError(
                f"{self._path}: the versions of '{self._names[k]}' hold more than the limit of "
                f"{limits.TABLE_NUMBERS:,} numbers",
                fix="Fit to a shorter recording.",
            )
        return self._starts[k][contents], len(table)

    def tables(self) -> Tables:
        return Tables(np.frombuffer(b"".join(versions)) for versions in self._starts)


def window_of(table: str) -> tuple[str, str]:
    """The names in `Examples.given` of the start and the size of each row's part of a table."""
    return f"({table} start)", f"({table} size)"


def _last_read(column: Floats) -> Floats:
    """Other values may need a sensor in steps in which the recorded brain did not read it."""
    is_read = ~is_unknown(column)
    if is_read.all() or not is_read.any():
        return column
    latest = np.maximum.accumulate(np.where(is_read, np.arange(len(column)), is_read.argmax()))
    return column[latest]


def fresh_memory(program: Program, size: int) -> dict[str, Floats]:
    """What each separate decision starts with. As in `evaluate`, row k has the seed k."""
    memory = {slot.name: np.array(float(slot.initial)) for slot in program.memory}
    if RANDOM_STATE[0] in memory:
        memory |= zip(RANDOM_STATE, seeded_states(np.arange(size, dtype=np.uint64)), strict=True)
    return memory


def held_out(size: int, holdout: Any, seed: int, *, is_play: bool = False) -> NDArray[np.bool_]:
    """Neighbouring steps of play are nearly the same, so those are held out in stretches."""
    if np.ndim(holdout):
        mask = np.asarray(holdout)
        if mask.dtype != bool or mask.shape != (size,) or mask.all():
            raise ValueError(f"holdout must be a fraction, or {size:,} Booleans with some false")
        return mask
    if not 0 <= real("holdout", holdout) < 1:
        raise ValueError(f"holdout must be from 0 up to but not including 1, not {holdout!r}")
    pieces = min(size, _STRETCHES) if is_play else size
    is_held = np.random.default_rng(seed).permutation(pieces) < int(holdout * pieces + 1e-9)
    return is_held[np.arange(size) * pieces // size]
