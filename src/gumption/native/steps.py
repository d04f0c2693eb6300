"""`brain(...)` and `agent.step` as built-in functions, so that a decision runs no Python code.

They handle the usual arguments only. For anything else, mistakes included, they hand the whole
call to a Python fallback, before any sensor has been read or any memory changed.

A kernel's row is the inputs, dt, the params and the memory. Its results are the outputs, the next
memory, the events that are followed, and last a fault's code if the brain can have one.
"""

from __future__ import annotations

import sys
import sysconfig
from array import array
from collections.abc import Callable, Sequence
from math import inf, nan
from typing import Any, TypeGuard

from gumption.native import cpython as py
from gumption.native.builder import (
    INLINE,
    UNHURRIED,
    Value,
    Variable,
    break_if,
    continue_,
    copy,
    defer,
    else_,
    function,
    if_,
    local,
    loop,
    range_,
    require,
    return_,
    select,
)
from gumption.native.cpython import OBJECTS, is_null
from gumption.native.inputs import (
    INPUT,
    LIST,
    NUMBERS,
    READ_LISTS,
    Parameter,
    input_table,
    list_reader,
    list_table,
    read,
    take_default,
)
from gumption.native.kernels import ScalarKernel
from gumption.native.layout import (
    ADDRESS,
    BOOL,
    FLOAT,
    INT,
    OBJECT,
    VOID,
    Array,
    Record,
    Signature,
    Struct,
    address_of,
)

__all__ = ["Parameter", "Plan", "can_wrap"]

_MAX_ROW_LENGTH = 10_000  # rows live on the C stack
_DT = sys.intern("dt")

_KERNEL = Signature(VOID, NUMBERS, NUMBERS, ADDRESS)
_OUTPUT = Struct(options=OBJECT, start=INT, size=INT)
_PLAN = Struct(
    decide=_KERNEL,
    demand=Array(_KERNEL),  # holds null until that kernel is compiled
    inputs=INPUT,
    input_count=INT,
    lists=LIST,
    list_count=INT,
    read_lists=READ_LISTS,  # null if there are none
    owners=Array(INT),  # the input that each number belongs to
    outputs=_OUTPUT,
    output_count=INT,
    dt_at=INT,
    row_length=INT,
    memory_at=INT,  # among the results
    memory_length=INT,
    event_count=INT,
    result_length=INT,
    needs_dt=BOOL,
    has_team=BOOL,
    decision=OBJECT,
    are_spare=OBJECT,
    convert=OBJECT,
    refuse=OBJECT,
)
_FLAGS = Struct(is_sensing=INT, is_slow=INT, is_observed=INT)
_BINDING = Struct(
    plan=_PLAN,
    flags=_FLAGS,
    kept=NUMBERS,
    events=NUMBERS,
    last=NUMBERS,
    tables=ADDRESS,
    fallback=OBJECT,
    settle=OBJECT,
    after=OBJECT,
    owner=OBJECT,
)


def can_wrap(kernel: object) -> TypeGuard[ScalarKernel]:
    """The entries borrow what a dict holds, and count on the GIL to keep it still meanwhile."""
    if not isinstance(kernel, ScalarKernel) or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return False
    return py.is_as_expected() and kernel.inputs + kernel.outputs <= _MAX_ROW_LENGTH


class Plan:
    """All that the entries need to know about one brain."""

    def __init__(
        self,
        kernel: ScalarKernel,
        parameters: Sequence[Parameter],
        outputs: Sequence[tuple[object, ...] | int],
        decision: type[tuple[Any, ...]],
        *,
        memory: int,
        needs_dt: bool,
        refused: frozenset[str],
        convert: Callable[[int, object], float],
        refuse: Callable[[float], object] | None,
        team: bool = False,
    ) -> None:
        """`outputs` has what each one's indexes stand for, or else how many numbers it is.

        `refused` are names that may not be among the inputs. `convert(index, reading)` is for a
        sensor's unusual reading. `refuse(code)` raises a fault, and is None if there are none.
        With `team`, the inputs end with the index of the agent's team, which is 0.
        """
        inputs = [each for each in parameters if not each.capacity]
        owners = array("q", [k for k, each in enumerate(inputs) for _ in each.defaults])
        lists = parameters[len(inputs) :]
        given = len(owners) + sum(each.length for each in lists) + team
        results, end = [], 0
        for output in outputs:
            values, size = (None, output) if isinstance(output, int) else (output, 1)
            results.append({"options": values, "start": end, "size": size})
            end += size
        self._kernels, self._demand = [kernel], array("Q", [0])
        self._kept = kernel.inputs - given - 1
        self._events = kernel.outputs - end - memory - (refuse is not None)
        if self._events < 0 or self._kept < memory:
            raise TypeError("the kernel does not fit the plan")
        self._record = _PLAN.pack(
            decide=kernel.address,
            demand=self._demand,
            inputs=input_table(inputs),
            input_count=len(inputs),
            lists=list_table(lists, len(owners)),
            list_count=len(lists),
            read_lists=list_reader() if lists else None,
            owners=owners,
            outputs=_OUTPUT.table(results),
            output_count=len(results),
            dt_at=given,
            row_length=kernel.inputs,
            memory_at=end,
            memory_length=memory,
            event_count=self._events,
            result_length=kernel.outputs,
            needs_dt=needs_dt,
            has_team=team,
            decision=decision,
            are_spare=refused.isdisjoint if refused else None,
            convert=convert,
            refuse=refuse,
        )
        self._address = address_of(self._record)
        lengths = self._kept, self._events, kernel.inputs + kernel.outputs
        self._shapes = [("q", len(_FLAGS.fields)), *(("d", length) for length in lengths)]

    def enable_sensors(self, demand: object) -> None:
        if not isinstance(demand, ScalarKernel) or demand.inputs != self._kernels[0].inputs:
            raise TypeError("the demand kernel does not fit the plan")
        self._kernels.append(demand)
        self._demand[0] = demand.address

    def call(
        self, kept: array[float], fallback: Callable[..., Any], tables: Any = None
    ) -> Callable[..., Any]:
        """`brain(*values, **named)`, with the params and memory in `kept`."""
        if (kept.typecode, len(kept)) != self._shapes[1]:
            raise TypeError("the state does not fit the kernel")
        unused = dict.fromkeys(("flags", "events", "last", "settle", "after")) | {"tables": tables}
        return CALL.bind(
            _BINDING.pack(plan=self._record, owner=self, kept=kept, fallback=fallback, **unused)
        )

    def step(
        self,
        flags: array[int],
        kept: array[float],
        events: array[float],
        last: array[float],
        fallback: Callable[..., Any],
        after: Callable[[Any], object],
        tables: Any = None,
        settle: Callable[[], object] | None = None,
    ) -> Callable[..., Any]:
        """`step(inputs, dt)`, on buffers that must never be resized.

        A step writes the next memory to `kept`, and its row and results to `last`. It then calls
        `settle()`, and `after(inputs)` if `flags` say that it is observed, or if an event is not
        as in `events`.
        """
        buffers = flags, kept, events, last
        if [(each.typecode, len(each)) for each in buffers] != self._shapes:
            raise TypeError("the state does not fit the kernel")
        # Every new agent comes this way, so it is packed in the order of the fields, and quickly.
        packed = _BINDING.form.pack(
            self._address,
            *[each.buffer_info()[0] for each in buffers],
            0 if tables is None else address_of(tables),
            id(fallback),
            0 if settle is None else id(settle),
            id(after),
            id(self),
        )
        return STEP.bind(Record((packed, self, buffers, tables, fallback, settle, after)))


def _gather_lists(plan: Value, named: Value, row: Value) -> Variable:
    """Returns how many were left out."""
    absent = Variable(INT, 0)
    with if_(plan.has_team, seldom=True):
        row[plan.dt_at - 1] = 0.0
    with if_(plan.list_count > 0, seldom=True):
        require(~is_null(named))
        absent.set(plan.read_lists(plan.lists, plan.list_count, named, row) - 1)
        require(absent >= 0)
    return absent


def _find(input: Value, named: Value) -> Value:
    """What a dict, which may be null, has for an input; or null."""
    found = Variable(OBJECT, None)
    with if_(~is_null(named)):
        found.set(py.dict_item(named, input.name))
    return found


@function(BOOL, _PLAN, OBJECT, OBJECT, NUMBERS, attributes=INLINE)
def _gather_arguments(plan: Value, values: Value, named: Value, row: Value) -> Value:
    """Fill the row from a call's arguments, if they are usual and none is left over."""
    unused = Variable(INT, _gather_lists(plan, named, row) - plan.list_count + py.length(values))
    with if_(~is_null(named)):
        unused.set(unused + py.dict_size(named))
    for k in range_(plan.input_count):
        input, given = plan.inputs.at(k), Variable(OBJECT, None)
        with if_(k < py.length(values)):
            given.set(py.items(values)[k])
        with else_():
            given.set(_find(input, named))
        with if_(is_null(given), seldom=True):
            take_default(input, row)
            continue_()
        require(read(given, input, row))
        unused.set(unused - 1)
    return unused == 0


@function(BOOL, _PLAN, OBJECT, NUMBERS, OBJECTS, Array(BOOL), attributes=INLINE)
def _gather(plan: Value, named: Value, row: Value, sensors: Value, has_sensors: Value) -> bool:
    """Fill the row from a step's dict. A callable leaves NaN there, and itself in `sensors`."""
    absent = _gather_lists(plan, named, row)  # first, since a property might change the dict
    for k in range_(plan.input_count):
        input, sensors[k] = plan.inputs.at(k), None
        given = py.dict_item(named, input.name)
        with if_(is_null(given), seldom=True):
            take_default(input, row)
            absent.set(absent + 1)
            continue_()
        with if_(~read(given, input, row), seldom=True):
            py.clear_error()
            require(py.is_callable(given) & ~is_null(plan.demand[0]))
            sensors[k], has_sensors[0] = given, True
            for axis in range_(input.size):
                row[input.start + axis] = nan
    with if_(py.dict_size(named) + absent != plan.input_count + plan.list_count, seldom=True):
        require(absent == 0)  # a spare name might be a misspelling of an absent input
        with if_(~is_null(plan.are_spare)):
            return_(py.call(plan.are_spare, named) == py.known(True))
    return True


@function(BOOL, _BINDING, NUMBERS, OBJECTS, attributes=UNHURRIED)
def _sense(binding: Value, row: Value, sensors: Value) -> bool:
    """Read sensors until the decision waits for none. False if one raised an exception."""
    plan, flags = binding.plan, binding.flags
    py.hold_all(sensors, plan.input_count)  # one may empty the dict that holds the others
    flags.is_sensing = 1
    defer(flags, lambda: setattr(flags, "is_sensing", 0))
    wanted = local(NUMBERS)
    with loop():
        plan.demand[0](row, wanted, binding.tables)
        break_if(~(wanted[0] < inf))
        k = plan.owners[wanted[0].to(INT)]
        input, reading = plan.inputs.at(k), py.call(sensors[k])
        with if_(~read(reading, input, row), seldom=True):
            py.clear_error()
            for at in range_(input.start + input.size, start=input.start):
                row[at] = py.as_float(py.call(plan.convert, py.new_int(at), reading))
    return True


def _decide(binding: Value, row: Value, results: Value) -> Value:
    """Run the kernel, and make the outputs a tuple with named fields."""
    plan = binding.plan
    plan.decide(row, results, binding.tables)
    with if_(~is_null(plan.refuse), seldom=True):
        fault = results[plan.result_length - 1]
        with if_(fault != 0, seldom=True):
            py.call(plan.refuse, py.new_float(fault))
    decision = py.new_instance(plan.decision, plan.output_count)
    for k in range_(plan.output_count):
        output = plan.outputs.at(k)
        numbers, options = results.at(output.start), output.options
        with if_(~is_null(options)):
            index = numbers[0].to(INT)
            is_inside = (index >= 0) & (index < py.length(options))
            py.put(decision, k, py.held(py.items(options)[select(is_inside, index, 0)]))
            continue_()
        with if_(output.size == 1):
            py.put(decision, k, py.new_float(numbers[0]))
            continue_()
        point = py.new_tuple(output.size)
        for axis in range_(output.size):
            py.put(point, axis, py.new_float(numbers[axis]))
        py.put(decision, k, point)
    return decision


def _recall(plan: Value, kept: Value, row: Value, dt: Value | float) -> None:
    row[plan.dt_at] = dt
    copy(row.at(plan.dt_at + 1), kept, plan.row_length - plan.dt_at - 1)


@function(OBJECT, OBJECT, OBJECT, OBJECT)
def call(self: Value, values: Value, named: Value) -> Value:
    binding = py.unpacked(self, _BINDING)
    plan = binding.plan
    row = local(NUMBERS, plan.row_length + plan.result_length)
    with if_(~_gather_arguments(plan, values, named, row), seldom=True):
        py.clear_error()
        return_(py.call_with_tuple(binding.fallback, values, named))
    _recall(plan, binding.kept, row, 0.0)
    return _decide(binding, row, row.at(plan.row_length))


@function(FLOAT, _PLAN, OBJECTS, INT, OBJECT, attributes=INLINE)
def _seconds(plan: Value, arguments: Value, count: Value, keywords: Value) -> Value:
    """The dt of `step(inputs)`, `step(inputs, dt)` or `step(inputs, dt=dt)`, or else NaN."""
    with if_(is_null(keywords)):
        with if_((count == 1) & ~plan.needs_dt):
            return_(0.0)
        with if_(count != 2, seldom=True):
            return_(nan)
    with else_():
        is_dt = (py.length(keywords) == 1) & (count == 1)
        with if_(~is_dt, seldom=True):
            return_(nan)
        with if_(py.items(keywords)[0] != py.known(_DT), seldom=True):
            return_(nan)
    return py.number(arguments[1])


@function(OBJECT, OBJECT, OBJECTS, INT, OBJECT)
def step(self: Value, arguments: Value, count: Value, keywords: Value) -> Value:
    binding = py.unpacked(self, _BINDING)
    plan, flags = binding.plan, binding.flags
    length = plan.row_length + plan.result_length
    row, sensors = local(NUMBERS, length), local(OBJECTS, plan.input_count)
    results, has_sensors = row.at(plan.row_length), local(Array(BOOL))
    has_sensors[0] = False
    with loop(repeats=False):  # to break out is to fall back
        break_if((flags.is_sensing | flags.is_slow) != 0)
        dt = _seconds(plan, arguments, count, keywords)
        break_if(~((dt >= 0) & (dt < inf)))
        inputs = arguments[0]
        break_if(~py.is_exactly(inputs, dict))
        break_if(~_gather(plan, inputs, row, sensors, has_sensors))
        _recall(plan, binding.kept, row, dt)
        with if_(has_sensors[0], seldom=True):
            require(_sense(binding, row, sensors))
        decision = _decide(binding, row, results)

        memory, next_memory = plan.memory_length, results.at(plan.memory_at)
        copy(binding.kept.at(plan.row_length - plan.dt_at - 1 - memory), next_memory, memory)
        copy(binding.last, row, length)
        with if_(~is_null(binding.settle), seldom=True):
            py.call(binding.settle)
        has_news = Variable(BOOL, flags.is_observed != 0)
        for k in range_(plan.event_count):
            has_news.set(has_news | (next_memory[memory + k] != binding.events[k]))
        with if_(has_news, seldom=True):
            py.call(binding.after, inputs)
        return_(decision)
    py.clear_error()
    return py.call_with_array(binding.fallback, arguments, count, keywords)


CALL = py.Builtin(call, py.VARARGS | py.KEYWORDS)  # the form in which a call on an object arrives
STEP = py.Builtin(step, py.FASTCALL | py.KEYWORDS)
