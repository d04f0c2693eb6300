"""The items that a program gives for a brain's lists, checked and put where the tape reads them."""

from __future__ import annotations

import marshal
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from gumption.lower import Program
from gumption.model import Each, Input, Model, Point, States, Variable, renamed
from gumption.portable import items as portable
from gumption.runtime import columns, kernels
from gumption.runtime.arguments import keys_of
from gumption.runtime.kernels import Tables
from gumption.support import limits
from gumption.support.arrays import Array, masked_as_nan
from gumption.support.errors import BrainError, closest

_MEASURES = ("distance", "bearing", "visibility")  # of sightings
_LIKE_ID = ("ids", "ID", "Id")
_WHOLE = np.dtype(np.int64)
_LABEL_DTYPES = frozenset({_WHOLE, np.dtype(np.int32)})
_FIELD_DTYPES = _LABEL_DTYPES | columns.NATIVE_DTYPES


class Items(NamedTuple):
    """Checked columns with a row for each item."""

    ids: Array | None  # None if each item's is its place among its agent's
    agents: Array | None
    fields: list[Array]  # for each input, with a point as one; a single value serves every item
    size: int


class Placed(NamedTuple):
    """Some agents' items, as `portable.give_all` places them."""

    counts: Array
    cells: Array
    starts: Array
    ids: Array
    fields: list[Array]

    def numbers(self, reader: ListReader, agents: Array) -> Array:
        """These agents' part of `Program.given`, with NaN in the empty places."""
        counts, flat = self.counts[agents], [self.ids, *reader.flat(self.fields)]
        turns, owners = np.nonzero(np.arange(reader.capacity or 0)[:, None] < counts)
        rows, cells = self.cells.reshape(-1, 2)[self.starts[agents[owners]] + turns].T
        places = (cells - agents[owners]) // portable.SPACING
        numbers = np.full((len(flat), reader.capacity or 0, len(counts)), np.nan)
        for table, column in zip(numbers, flat, strict=True):
            table[places, owners] = column[rows] if column.ndim else column
        return np.vstack([counts, *numbers])


class ListReader:
    """Reads one list. Its fields go by their bare names, as the inputs of a model of their own."""

    def __init__(self, each: Each, *, is_native: bool) -> None:
        self.name, self.capacity, self._is_native = each.name, each.capacity, is_native
        bare = renamed(each, lambda name: name.removeprefix(f"{each.name}.")).parts
        inputs = {part.name for part in bare if isinstance(part, Input)}
        points = [p for p in bare if isinstance(p, Point) and p.coordinates[0] in inputs]
        self.model = Model(each.name, (*points, *(p for p in bare if isinstance(p, Input))))
        whole = self.model.grouped(part.name for part in self.model.inputs)
        self.fields = columns.sources_of(self.model, self.model.inputs, whole)
        self.widths = [len(field.parts) for field in self.fields]
        self.options = [len(field.parts[0].options) for field in self.fields]
        self._names = ("id", "agent", *whole)
        kept = (p.name for p in bare if isinstance(p, States) or _is_memory(p))
        point_of = {name: p.name for p in bare if isinstance(p, Point) for name in p.coordinates}
        self._kept = {each for name in kept for each in (name, point_of.get(name, name))}
        # Spare names that may not be ignored.
        self.suspects = [name for name in (*self._kept, *_LIKE_ID) if name not in whole]
        self._sources: dict[tuple[Any, ...], list[columns.Source]] = {}
        self._last: tuple[object, list[Array]] = None, []
        self.no_items = self.read((), None)

    def is_among(self, names: Collection[Any], known: Collection[str]) -> bool:
        """Whether the list is among these names. One that is left out has no items."""
        if self.name in names:
            return True
        spare = [name for name in names if isinstance(name, str) and name not in known]
        field = next((name for name in spare if name.startswith(f"{self.name}.")), None)
        if wrong := field or _misspelling(self.name, tuple(spare)):
            example = ", ".join(f"'{name}': ..." for name in ("id", *self._names[2:4]))
            raise BrainError(
                f"there is no input called '{wrong}', and the list '{self.name}' was not given",
                fix=f"Give its items like {{'{self.name}': [{{{example}}}]}}, or [] for none.",
            )
        return False

    def read(self, given: Any, agents: int | None) -> Items:
        """From columns, a sequence of items, or sightings. `agents` is how many take part."""
        if callable(given):
            given = given()
        if type(given) is dict and (items := self._as_they_are(given)):
            return items
        with self._named_errors():
            if hasattr(given, "observer") and hasattr(given, "target"):
                given = self._sighted(given, agents)
            elif not any(hasattr(given, name) for name in ("keys", "columns", "column_names")):
                is_table = getattr(getattr(given, "dtype", None), "names", None)
                given = given if is_table else self._listed(given)
            return self._checked(given)

    def place(self, items: Items, agents: int) -> Placed:
        """Sort the items of agents' own lists by agent and id."""
        ids, owners, fields, size = items
        if owners is None and (agents == 1 or not size):
            owners = np.zeros(size, _WHOLE)
        elif owners is None:
            fix = "Add the column 'agent', with the row of the agent that each item belongs to."
            raise BrainError(f"the list '{self.name}' does not say whose its items are", fix=fix)
        # Compiled routines take only arrays that can be written, which a data frame's cannot.
        if owners.dtype != _WHOLE or not owners.flags.carray:
            owners = owners.astype(_WHOLE)
        has_ids = ids is not None
        if ids is None:
            ids = np.empty(size, _WHOLE)
        elif ids.dtype != _WHOLE or not ids.flags.carray:
            if ids.dtype not in _LABEL_DTYPES:
                self._check_ids(ids)
            ids = ids.astype(_WHOLE)
        cells, starts = np.empty(2 * size, _WHOLE), np.empty(agents + 1, _WHOLE)
        counts, most = np.empty(agents), self.capacity
        if code := self._give_all(cells, starts, counts, agents, most, owners, ids, size, has_ids):
            row, problem = divmod(code - 1, 4)
            raise self._refusal(-problem - 1, owners, ids, row, agents)
        return Placed(counts, cells, starts, ids, fields)

    def tables(self, given: Any) -> list[Array]:
        """A shared list's ids and each of its inputs, by rising id.

        The last are kept, since a game gives the same items step after step, and to every agent.
        """
        given = given() if callable(given) else given
        contents, (last_contents, tables) = _contents_of(given), self._last
        if contents is None or contents != last_contents:
            new, old = self._new_tables(self.read(given, None)), tables
            pairs = zip(new, old or new, strict=True)
            tables = [was if was.tobytes() == now.tobytes() else now for now, was in pairs]
            self._last = contents, tables
        return tables

    def _new_tables(self, items: Items) -> list[Array]:
        with self._named_errors():
            if items.agents is not None:
                fix = "Leave out 'agent', or give each its own list with 'up to' for 'shared'."
                raise BrainError("it is shared, so it cannot differ by agent", fix=fix)
            if items.size > limits.SHARED_ITEMS:
                limit = limits.SHARED_ITEMS
                raise BrainError(f"{items.size:,} items are over the limit of {limit:,}")
        self.refuse_nan(items.fields)
        ids = np.arange(items.size, dtype=float) if items.ids is None else items.ids
        given = (ids, *self.flat(items.fields))
        tables = [np.full(items.size, column, float) for column in given]
        if items.ids is None:
            return tables
        self._check_ids(ids)
        if not (ids[1:] > ids[:-1]).all():
            order = ids.argsort()
            tables = [table[order] for table in tables]
            if not np.diff(tables[0]).all():
                raise self._refusal(portable.REPEATED_ID, None, ids, 0, 0)
        return tables

    def _check_ids(self, ids: Array) -> None:
        numbers = ids.astype(float, copy=False)
        is_id = (numbers >= 0) & (numbers < portable.ID_LIMIT) & (numbers == np.floor(numbers))
        if not is_id.all():
            raise self._refusal(portable.BAD_ID, None, ids, int(is_id.argmin()), 0)

    def refuse_nan(self, fields: list[Array]) -> None:
        """Or an index of no option. Both are left to machine code until it finds one."""
        with self._named_errors():
            for field, array, options in zip(self.fields, fields, self.options, strict=True):
                if options:
                    columns.checked_column(field.parts[0], array)
            columns.refuse_nan(self.model.inputs, self.flat(fields))

    @cached_property
    def _give_all(self) -> Callable[..., int]:
        return kernels.routine(portable.give_all, native=self._is_native)

    def flat(self, fields: list[Array]) -> list[Array]:
        pairs = zip(self.fields, fields, strict=True)
        return [column for field, array in pairs for column in field.columns_in(array)]

    def _as_they_are(self, given: dict[str, Any]) -> Items | None:
        """A crowd's usual columns: arrays of one length, under the names that it gave last."""
        sources, agents = self._sources.get(tuple(given)), given.get("agent")
        if sources is None or len(sources) > len(self.fields):
            return None
        if type(agents) is not np.ndarray or agents.dtype not in _LABEL_DTYPES or agents.ndim != 1:
            return None
        rows, ids, fields = agents.shape, given.get("id"), []
        is_whole = type(ids) is np.ndarray and ids.dtype in _LABEL_DTYPES and ids.shape == rows
        if not is_whole and "id" in given:
            return None
        for name, parts, default in sources:
            field = given[name] if default is None else np.array(default)
            if type(field) is not np.ndarray or field.dtype not in _FIELD_DTYPES:
                return None
            shape = rows if len(parts) == 1 else (*rows, len(parts))
            if default is None and field.shape != shape:
                return None
            fields.append(field)
        return Items(ids, agents, fields, rows[0])

    def _checked(self, given: Any) -> Items:
        names = tuple(keys_of(given))
        if not names:
            return self._checked(self._listed(()))
        if (sources := self._sources.get(names)) is None:
            self._check_spare(names)
            spare = (name for name in names if name not in ("id", "agent"))
            sources = columns.sources_of(self.model, self.model.inputs, dict.fromkeys(spare))
            self._sources = {names: sources}
        labels = {name: _labels(given[name], name) for name in ("agent", "id") if name in names}
        arrays = [source.checked(given) for source in sources]
        shapes = {f"the column '{name}'": column.shape for name, column in labels.items()}
        shapes |= {f"'{s.name}'": s.rows_in(a) for s, a in zip(sources, arrays, strict=True)}
        shape = columns.common_shape(shapes, None, "item") or (1,)
        if len(shape) > 1:
            fix = "Give each column a row for each item, and in a crowd say whose it is in 'agent'."
            raise BrainError(f"its columns have the shape {shape}", fix=fix)
        for source in sources:
            columns.refuse_column_as_point(source, given, shape)
        if len(sources) > len(self.fields):  # some points came by their coordinates
            flat = (c for s, a in zip(sources, arrays, strict=True) for c in s.columns_in(a))
            parts = [np.broadcast_arrays(*(next(flat) for _ in range(n))) for n in self.widths]
            arrays = [np.stack(p, -1, dtype=float) if len(p) > 1 else p[0] for p in parts]
        ids, agents = (_column(labels.get(name), shape) for name in ("id", "agent"))
        return Items(ids, agents, arrays, shape[0])

    def _check_spare(self, names: tuple[Any, ...]) -> None:
        if not any(isinstance(name, str) for name in names):
            fix = "Give the dict's values(), each with its 'id'."
            raise BrainError(
                f"its columns have no names, but keys such as {names[0]!r:.40}", fix=fix
            )
        for name in (name for name in names if name in self.suspects):
            if name in self._kept:
                fix = f"Call set_memory({{'{self.name}': [{{'id': ..., '{name}': ...}}]}})."
                raise BrainError(f"'{name}' is a memory, and not an input", fix=fix)
            if "id" not in names:
                raise BrainError(f"there is no input called '{name}'", fix="Did you mean 'id'?")

    def _listed(self, items: Any) -> dict[str, Any]:
        """Columns, from a sequence of mappings or of objects with those attributes."""
        if isinstance(items, str | bytes) or not hasattr(items, "__iter__"):
            raise self._not_items(items)
        items = [item if hasattr(item, "keys") else self._attributes(item) for item in items]
        alike = defaultdict(list)
        for row, item in enumerate(items):
            alike[tuple(item.keys())].append(row)
        if len(alike) == 1 and (names := next(iter(alike))) and {*names} & {*self._names}:
            return {name: [item[name] for item in items] for name in names}
        listed = {part.name: np.empty(len(items)) for part in self.model.inputs}
        for names, rows in alike.items():
            given = {name: [items[row][name] for row in rows] for name in names}
            found = self._checked(given or {"id": rows})
            for part, column in zip(self.model.inputs, self.flat(found.fields), strict=True):
                listed[part.name][rows] = column
        labels, present = dict[str, Any](), {name for names in alike for name in names}
        if "id" in present or not (listed or "agent" in present):
            labels["id"] = [item.get("id", row) for row, item in enumerate(items)]
        if "agent" in present:
            labels["agent"] = [item.get("agent") for item in items]
        return listed | labels

    def _attributes(self, item: Any) -> dict[str, Any]:
        """An object's `agent` is more likely its own mind than a row of a crowd."""
        found = {n: getattr(item, n) for n in self._names if n != "agent" and hasattr(item, n)}
        if not found and (item is None or isinstance(item, Number | Sequence | np.ndarray)):
            raise self._not_items(item)
        return found

    def _sighted(self, sightings: Any, agents: int | None) -> dict[str, Any]:
        """What `perceive` found, with each observer's nearest targets if it saw too many."""
        if agents not in (None, sightings._observers):
            cause = f"{sightings._observers:,} observers looked, for {agents:,} agents"
            raise BrainError(cause, fix="Give perceive an eye for each agent, in the same order.")
        given = {name: getattr(sightings, name) for name in _MEASURES}
        observers, given["id"] = sightings.observer, sightings.id
        if "position" in self._names:
            is_flat = len(self.model.coordinates("position")) < sightings.position.shape[1]
            given["position"] = sightings.position[:, sightings._plan_axes if is_flat else ...]
        given = {name: column for name, column in given.items() if name in self._names}
        given["agent"], most = observers, self.capacity or limits.SHARED_ITEMS
        if (observers[most:] == observers[:-most]).any():
            order = np.lexsort((sightings.distance, observers))
            ranks = np.arange(len(order)) - np.searchsorted(observers, observers)
            given = {name: column[order[ranks < most]] for name, column in given.items()}
        return given

    def _not_items(self, found: Any) -> BrainError:
        return BrainError(
            f"{found!r:.60} is not an item, nor items",
            fix="Give a sequence of mappings or objects, or columns with a row for each item.",
        )

    def _refusal(
        self, problem: int, owners: Array | None, ids: Array, row: int, agents: int
    ) -> BrainError:
        whose = "" if owners is None or agents == 1 else f" for the agent in row {owners[row]}"
        if problem == portable.BAD_ID:
            cause, fix = f"has an item with the id {ids[row]:g}", "An id is a whole number from 0."
        elif problem == portable.REPEATED_ID:
            own = np.sort(ids if owners is None else ids[owners == owners[row]])
            repeated = own[1:][own[1:] == own[:-1]][0]
            cause, fix = f"has the id {repeated:.0f} twice{whose}", "Give each item its own id."
        elif problem == portable.TOO_MANY:
            assert owners is not None
            cause = f"was given {np.sum(owners == owners[row]):,} items{whose}"
            cause += f", and holds up to {self.capacity}"
            fix = "Give only those that matter most, or raise its 'up to'."
        else:
            assert owners is not None
            cause = f"has an item for the agent in row {owners[row]}, and there are {agents:,} rows"
            fix = "'agent' is a row of this step's columns, from 0, and not an id."
        return BrainError(f"the list '{self.name}' {cause}", fix=fix)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except BrainError as error:
            raise BrainError(f"in the list '{self.name}', {error.cause}", fix=error.fix) from None


def _contents_of(given: Any) -> object:
    """A quick copy of plain items or columns, to tell whether they have changed; or else None."""
    contents = []
    for name, column in given.items() if type(given) is dict else ():
        if type(column) is np.ndarray and not column.dtype.hasobject:
            contents.append((name, column.dtype, column.shape, column.tobytes()))
        elif isinstance(column, np.ndarray):
            return None
    if contents:
        return contents if len(contents) == len(given) else None
    try:
        return marshal.dumps(given, 2) if type(given) in (list, tuple, dict) else None
    except ValueError:  # it holds objects
        return None


def _is_memory(part: object) -> bool:
    return isinstance(part, Variable) and (part.persists or part.timer)


def _labels(given: Any, name: str) -> Array:
    """A column of ids, or of agents' rows."""
    try:
        column = masked_as_nan(given)
    except ValueError:
        column = np.array(None)
    is_whole = column.dtype.kind in "iu" or not column.size
    if column.dtype.kind == "f" and not is_whole:
        is_whole = name == "id" or bool((column % 1 == 0).all())
    if not is_whole:
        raise BrainError(f"'{name}' must be whole numbers, not {given!r:.60}")
    return column if name == "id" else column.astype(np.int64, copy=False)


def _column(labels: Array | None, shape: tuple[int, ...]) -> Array | None:
    return labels if labels is None or labels.ndim else np.full(shape, labels)


@lru_cache(maxsize=64)
def _misspelling(name: str, spare: tuple[str, ...]) -> str | None:
    return closest(name, spare, likeness=0.65)


@cache
def _gathered() -> Callable[..., Any]:
    from gumption.native import buffers

    return buffers.Items


class Lists:
    """All of a brain's lists."""

    def __init__(self, program: Program, *, is_native: bool) -> None:
        model, self.program, self.is_native = program.model, program, is_native
        readers = [ListReader(each.part, is_native=is_native) for each in program.lists.values()]
        self.own = [reader for reader in readers if reader.capacity]
        self.shared = [reader for reader in readers if not reader.capacity]
        self.has_team = bool(program.team and program.team.claimed)  # which ends `Program.given`
        self._known = {*model.named, *model.points, *model.lists} - model.list_of.keys()

    @property
    def widths(self) -> list[int]:
        """Of `Listed.arguments`, for `Batch.bind`."""
        widths = []
        for reader in self.own:
            widths += [1, 1, *reader.widths] if self.is_native else [kernels.BLOCK]
        if self.has_team:
            widths.append(1)
        return widths

    def place(self, inputs: Any, agents: int) -> list[Placed]:
        return [reader.place(self._read(reader, inputs, agents), agents) for reader in self.own]

    def tables(self, inputs: Any, previous: Tables) -> Tables:
        """With the shared lists among `inputs`. An unchanged table stays the same array."""
        tables, names = previous, keys_of(inputs)
        for reader in self.shared:
            given = inputs[reader.name] if reader.is_among(names, self._known) else ()
            first = self.program.lists[reader.name].tables.start
            for k, table in enumerate(reader.tables(given), first):
                tables = tables.having(k, table)
        return tables

    def check(self, inputs: Any, agents: int) -> None:
        """Raise the error that a step would."""
        tables = self.tables(inputs, Tables.of((), len(self.program.tables)))
        Listed(self, self.place(inputs, agents), tables).refuse_nan()

    def agents_in(self, inputs: Any) -> tuple[int, ...]:
        """The shape of the rows, as far as the items tell it."""
        found = (self._read(reader, inputs, None).agents for reader in self.own)
        most = [int(agents.max(initial=0)) + 1 for agents in found if agents is not None]
        return (max(most),) if most else ()

    def _read(self, reader: ListReader, inputs: Any, agents: int | None) -> Items:
        names = inputs if type(inputs) is dict else keys_of(inputs)
        if reader.is_among(names, self._known):
            return reader.read(inputs[reader.name], agents)
        return reader.no_items


class Listed(NamedTuple):
    """What the lists add to one step of some agents."""

    lists: Lists
    placed: list[Placed]
    tables: Tables
    teams: Array | int = 0  # each agent's, as an index

    def arguments(self) -> tuple[Any, ...]:
        """`Program.given`, for a batch. Machine code gathers each field as it goes."""
        found: list[Any] = []
        for reader, placed in zip(self.lists.own, self.placed, strict=True):
            if self.lists.is_native:
                counts, cells, starts, ids, fields = placed
                gathered, capacity = _gathered(), reader.capacity
                found += counts, gathered(ids, cells, starts, capacity)
                for k, options in enumerate(reader.options):
                    found.append(gathered(fields[k], cells, starts, capacity, options))
            else:
                reader.refuse_nan(placed.fields)
                found.append(placed.numbers(reader, np.arange(len(placed.counts))))
        return (*found, self.teams) if self.lists.has_team else tuple(found)

    def numbers(self, agents: Array) -> Array:
        """`Program.given` for some agents, each as if its team were the only one."""
        pairs = zip(self.lists.own, self.placed, strict=True)
        found = [placed.numbers(reader, agents) for reader, placed in pairs]
        return np.vstack([*found, np.zeros((int(self.lists.has_team), len(agents)))])

    def refuse_nan(self) -> None:
        for reader, placed in zip(self.lists.own, self.placed, strict=True):
            reader.refuse_nan(placed.fields)
