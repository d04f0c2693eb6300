"""From a tape to statements: one for each operation, in the form that a person would write."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from math import copysign
from typing import assert_never

from gumption.export.comments import SourceMap
from gumption.export.interface import FAULT, Field, Interface
from gumption.export.statements import (
    Assignment,
    Expression,
    For,
    If,
    Local,
    Operation,
    Option,
    Statement,
)
from gumption.export.syntax import UNCHANGED, Form
from gumption.export.tables import tables_of
from gumption.model import CrispRule, FuzzyOutput, FuzzyRule, Transition, Tree, TreeNode
from gumption.tape import Guard, Loop, Step, Value
from gumption.tape.schedule import each_operation, each_value
from gumption.tape.types import small_integers

_MIRRORED = {"lt": "gt", "le": "ge", "eq": "eq"}
_QUOTIENTS = {"centroid": ("moment", "area"), "weighted_average": ("total", "weight")}
_OPPOSITE = {"add": "sub", "sub": "add"}


def translate(
    interface: Interface, source_map: SourceMap, operations: Mapping[str, Form]
) -> list[Statement]:
    """One step of the brain. Special cases are used only if they are among the `operations`."""
    return _Translator(interface, source_map, operations).step()


def conversion_from(field: Field, operations: Mapping[str, Form]) -> str:
    is_special = field.section == "inputs" and "from_input" in operations
    return "from_input" if is_special else f"from_{field.kind}"


def constant_for(field: Field, number: float) -> Expression:
    if field.choice:
        return Option(field.choice, int(number))
    return bool(number) if field.kind == "flag" else float(number)


def _inferred_names(interface: Interface, source_map: SourceMap) -> dict[Value, str]:
    """Names for values that the tape leaves without, where their purpose can be told."""
    names = {
        value: field.name for field, value in interface.writes.items() if field.section == "memory"
    }
    values = list(each_value(interface.tape.steps))
    # The last thing that a rule works out is the strength of what it concludes.
    for value in {id(value.origin): value for value in values}.values():
        rule = source_map.part_at(value.origin)
        if isinstance(rule, FuzzyRule) and len(rule.conclusions) == 1:
            variable, term = rule.conclusions[0].variable, rule.conclusions[0].term
            names.setdefault(value, f"{variable} {term if isinstance(term, str) else 'strength'}")
    # The last division of these methods is of one sum by another.
    for value in {id(value.origin): value for value in values if value.op == "div"}.values():
        output = source_map.part_at(value.origin)
        if isinstance(output, FuzzyOutput) and output.method in _QUOTIENTS:
            for operand, role in zip(value.args, _QUOTIENTS[output.method], strict=True):
                names.setdefault(operand, f"{output.name} {role}")
    return names


class _Translator:
    def __init__(
        self, interface: Interface, source_map: SourceMap, operations: Mapping[str, Form]
    ) -> None:
        self._interface = interface
        self._source_map = source_map
        self._operations = operations
        self._known: dict[Value, Expression] = {interface.dt: "dt"}
        self._counters: dict[Value, Local] = {}
        self._table_counters: set[Value] = set()  # those that stay inside a shared list
        self._tables, self._differences = tables_of(interface.tape)
        self._names = _inferred_names(interface, source_map)
        tape, named = interface.tape, interface.model.named
        self._uses = Counter(arg for _, _, args in each_operation(tape.steps) for arg in args)
        self._uses.update(tape.outputs)
        self._booleans = {  # the brain's flags, where they cannot be partly true
            value
            for value, (low, high) in small_integers(tape, {}).items()
            if getattr(named.get(value.name or ""), "kind", "") == "flag"
            and value.op in ("select", "result")
            and 0 <= low <= high <= 1
        }
        self._homes: dict[Value, Local] = {}  # results that a guard around them has declared
        self._holds: dict[Local, Value] = {}

    def step(self) -> list[Statement]:
        """Memory is stored last, and so are the outputs of a step that may be refused."""
        outputs: dict[Value, list[Field]] = {}
        fault = self._interface.fault
        last = [] if fault is None else [(FAULT, fault)]
        for field, value in self._interface.writes.items():
            if field.section == "outputs" and fault is None:
                outputs.setdefault(value, []).append(field)
            else:
                last.append((field, value))
        statements: list[Statement] = []
        for step in self._with_branches(self._interface.tape.steps):
            statements += self._statements(step)
            for value in [step] if isinstance(step, Value) else [r[0] for r in step.results]:
                statements += (self._store(field, value) for field in outputs.pop(value, ()))
        constants = [(field, value) for value, fields in outputs.items() for field in fields]
        statements += (self._store(field, value) for field, value in constants + last)
        return statements + self._array_stores()

    def _array_stores(self) -> list[Statement]:
        """A loop for each list, which copies the places that are in use."""
        interface, loops = self._interface, dict[Field, For]()
        for field, array in interface.array_writes.items():
            assert field.count is not None
            count = self._operand(interface.writes[field.count])
            new = For(Local("i", "counter"), field.length, [], value=count)
            loop = loops.setdefault(field.count, new)
            number = Operation("lookup", (interface.arrays[array], loop.counter))
            loop.body.append(Assignment(field, Operation("put", (loop.counter, number))))
        return [*loops.values()]

    def _store(self, field: Field, value: Value) -> Assignment:
        stored = self._operand(value)
        if value.constant is not None:
            stored = constant_for(field, value.constant)
        elif field.choice:
            stored = Operation("to_choice", (stored, field.choice))
        elif field.kind == "flag":
            stored = self._truth(value)
        return Assignment(field, stored)

    def _statements(self, step: Step) -> Iterator[Statement]:
        match step:
            case Guard():
                yield from self._guard(step)
            case Loop():
                yield from self._loop(step)
            case Value(op="input"):
                yield from self._read(step)
            case Value(op="array"):
                pass  # it is a field
            case Value():
                local, value = self._variable(step), self._operation(step)
                yield Assignment(local, value, step.origin, declares=True)
            case _:
                assert_never(step)

    def _read(self, value: Value) -> Iterator[Statement]:
        if field := self._interface.reads.get(value):
            op, self._known[value] = conversion_from(field, self._operations), field
            # Memory that is handed to other memory needs a copy, as it may be overwritten first.
            if self._operations[op] is not UNCHANGED or value in self._names:
                local = self._known[value] = Local(field.name)
                yield Assignment(local, Operation(op, (field,)), declares=True)
        elif value in self._interface.places:
            place = str(self._interface.places[value])
            local = self._known[value] = Local(value.name or "item")
            number = Operation("lookup", (self._interface.arrays[value], place))
            yield Assignment(local, number, declares=True)
        elif value is not self._interface.dt:
            self._known[value] = 0.0  # the index of its team, which is the only one

    def _with_branches(self, steps: list[Step]) -> list[Step]:
        """The selects that make a rule's actions become one guard, where a debugger can stop."""

        def rule_of(step: Step) -> tuple[Value, int] | None:
            if not isinstance(step, Value) or step.op != "select":
                return None
            actions = getattr(self._source_map.part_at(step.origin), "actions", ())
            coordinates = self._interface.model.coordinates
            is_action = any(step.name in coordinates(action.variable) for action in actions)
            # Lua cannot choose between Booleans in an expression.
            if is_action or (step in self._booleans and not _is_number_of_flag(step)):
                return step.args[0], id(step.origin)
            return None

        branched: list[Step] = []
        for rule, group in groupby(steps, rule_of):
            if rule is None:
                branched += group
            else:
                writes = [step for step in group if isinstance(step, Value)]
                results = [(write, write.args[1], write.args[2]) for write in writes]
                branched.append(Guard(rule[0], [], results, writes[0].origin))
        return branched

    def _block(self, steps: list[Step]) -> list[Statement]:
        return [statement for step in steps for statement in self._statements(step)]

    def _guard(self, guard: Guard) -> Iterator[Statement]:
        steps = self._with_branches(guard.steps)
        earlier = {r: no for step in steps if isinstance(step, Guard) for r, _, no in step.results}
        variables = []
        for result, inner, otherwise in guard.results:
            variable = self._known[result] = self._homes.get(result) or self._variable(result)
            if self._holds.get(variable) is not otherwise:
                start = self._operand_for(result, otherwise)
                yield Assignment(variable, start, guard.origin, declares=result not in self._homes)
            self._holds[variable] = otherwise
            variables.append(variable)
            # Guards within this one can write the same variable, if nothing else reads theirs.
            write = inner
            while write in earlier and self._uses[write] == 1 and write.name == result.name:
                if (write in self._booleans) != (result in self._booleans):
                    break
                self._homes[write], write = variable, earlier[write]
        body = self._block(steps)
        for variable, (result, inner, _) in zip(variables, guard.results, strict=True):
            if self._holds[variable] is not inner:
                body.append(Assignment(variable, self._operand_for(result, inner)))
            self._holds[variable] = result
        yield If(self._operand(guard.condition), body, guard.origin)

    def _loop(self, loop: Loop) -> Iterator[Statement]:
        counter = self._counters[loop.counter] = Local("i", "counter")
        self._known[loop.counter] = Operation("from_counter", (counter,))
        self._known |= {v: self._operand(start) for v, start, new in loop.carried if new is v}
        changing = [(v, start, new) for v, start, new in loop.carried if new is not v]
        carried = [self._variable(variable, "so far") for variable, _, _ in changing]
        for variable, (_, initial, _) in zip(carried, changing, strict=True):
            yield Assignment(variable, self._operand(initial), loop.origin, declares=True)
        if loop.is_bounded and loop.carried[0][1].op == "size" and _has_fixed_passes(loop):
            self._table_counters.add(loop.counter)
        body = self._block(self._with_branches(loop.steps))
        for array, position, number in loop.fills:
            put = Operation("put", (self._place(position), self._operand(number)))
            body.append(Assignment(self._interface.arrays[array], put))
        # All change at once, so each goes by way of a copy. Those not needed are dropped later.
        copies = [Local("next") for _ in carried]
        for copy, (_, _, following) in zip(copies, changing, strict=True):
            body.append(Assignment(copy, self._operand(following), declares=True))
        body += map(Assignment, carried, copies)
        passes = self._known[loop.carried[0][0]] if loop.is_bounded else ""
        yield For(counter, loop.count, body, loop.origin, passes)
        self._known.update({result: self._known[variable] for result, variable in loop.results})

    def _variable(self, value: Value, fallback: str | None = None) -> Local:
        name = value.name or self._names.get(value)
        hint = name or fallback or self._hint(value)
        kind = "flag" if value.is_flag or value in self._booleans else "number"
        variable = Local(hint, kind, is_named=name is not None)
        self._known[value] = variable
        return variable

    def _hint(self, value: Value) -> str:
        bounded = value
        while bounded.op in ("min", "max") and bounded.args[1].op == "constant":
            bounded = bounded.args[0]
        if bounded is not value and bounded.name:
            return bounded.name
        part = self._source_map.part_at(value.origin)
        if isinstance(part, Tree | TreeNode):
            return self._hint_in_tree(value, part)
        if isinstance(part, Transition):
            return "holds" if value.is_flag else f"flow to {part.target}"
        if isinstance(part, FuzzyRule | CrispRule) and value.is_flag:
            return "matches"
        return "holds" if value.is_flag else "strength" if isinstance(part, FuzzyRule) else "t"

    def _hint_in_tree(self, value: Value, part: Tree | TreeNode) -> str:
        node = part.name if isinstance(part, Tree) else part.label or part.keyword
        fields = filter(None, map(self._interface.reads.get, value.args))
        if value.is_flag and any(field.name.endswith(" position)") for field in fields):
            return "was at"
        if value.is_flag:
            return f"{node} flag"
        return f"{node} status" if value.op == "result" else f"{node} value"

    def _operand(self, value: Value) -> Expression:
        if value in self._booleans:
            return Operation("select", (self._known[value], 1.0, 0.0))
        return self._known[value] if value.constant is None else value.constant

    def _truth(self, number: Value) -> Expression:
        """A number that is 0 or 1, as a Boolean."""
        if number in self._booleans:
            return self._known[number]
        if number.constant is not None:
            return bool(number.constant)
        if _is_number_of_flag(number):
            return self._operand(number.args[0])
        return Operation("gt", (self._operand(number), 0.0))

    def _operand_for(self, subject: Value, value: Value) -> Expression:
        """`value` in the terms of `subject`: as a Boolean, or as an option of its choice."""
        if subject in self._booleans:
            return self._truth(value)
        choice = self._interface.choices.get(subject.name or "")
        if choice and value.constant in range(len(choice.options)):
            return Operation("from_choice", (Option(choice, int(value.data)),))
        return self._operand(value)

    def _operation(self, value: Value) -> Expression:
        op, args = value.op, value.args
        if op == "element":
            return self._element(*args)
        if op == "size":
            return self._size(args[0])
        operands = [self._operand(arg) for arg in args]
        match op:
            case "select" if value in self._booleans:
                return operands[0]
            case "lookup":
                return self._lookup(value)
            case "select":
                operands[1:] = [self._operand_for(value, arm) for arm in args[1:]]
            case "lt" | "le" | "eq" if args[0] is args[1]:  # compilers warn of these
                is_number = Operation("not", (Operation("is_nan", (operands[0],)),))
                return False if op == "lt" else is_number
            case "lt" | "le" | "eq":
                return self._comparison(op, *args)
            case "not" if args[0].op == "eq":
                a, b = args[0].args
                if a is b:
                    return Operation("is_nan", (self._operand(a),))
                return self._comparison("ne", a, b)
            case "add" | "sub":
                return self._sum(op, *args)
            case "div" if args[1].interval and not args[1].interval[0] <= 0 <= args[1].interval[1]:
                op = "plain_div"
            case "min" if clamp := self._clamp(*args):
                return clamp
            case "min" | "max" if args[0].interval and args[1].interval:
                op = f"plain_{op}"
        return Operation(op, tuple(operands))

    def _place(self, index: Value) -> Expression:
        if index.constant is not None:
            return str(int(index.constant))
        return self._counters.get(index) or Operation("to_place", (self._operand(index),))

    def _size(self, table: Value) -> Field:
        size: Field | None = self._interface.tables[table.data].count
        assert size is not None
        return size

    def _element(self, array: Value, index: Value) -> Operation:
        if array.op != "table":
            return Operation("lookup", (self._interface.arrays[array], self._place(index)))
        number = Operation("lookup", (self._interface.tables[array.data], self._place(index)))
        if index in self._table_counters:
            return number
        is_inside = Operation("lt", (self._operand(index), self._size(array)))
        return Operation("select", (is_inside, number, 0.0))

    def _lookup(self, value: Value) -> Operation:
        key, (index,) = value.data.tobytes(), value.args
        position = self._counters.get(index) or Operation("to_index", (self._operand(index),))
        if key in self._differences:
            following = Operation("to_index", (Operation("add", (self._operand(index), 1.0)),))
            ends = (
                Operation("lookup", (self._differences[key], at)) for at in (following, position)
            )
            return Operation("sub", tuple(ends))
        return Operation("lookup", (self._tables[key], position))

    def _comparison(self, op: str, a: Value, b: Value) -> Expression:
        if a.op == "constant":
            op, a, b = _MIRRORED.get(op, op), b, a
        if a in self._booleans:
            if b.constant is not None:
                if_false, if_true = (getattr(operator, op)(x, b.constant) for x in (0, 1))
                if if_false != if_true:
                    return self._known[a] if if_true else Operation("not", (self._known[a],))
            return Operation(op, (self._operand(a), self._operand(b)))
        return Operation(
            op,
            (self._operand(a), self._operand_for(a, b) if op in ("eq", "ne") else self._operand(b)),
        )

    def _sum(self, op: str, a: Value, b: Value) -> Operation:
        """Subtracts rather than adds a negative, which gives the same bits."""
        term = self._operand(b)
        if _is_negative(b):
            op, term = _OPPOSITE[op], -b.data
        elif b.op == "mul" and b.name is None and any(map(_is_negative, b.args)):
            factors = (-x.data if _is_negative(x) else self._operand(x) for x in b.args)
            op, term = _OPPOSITE[op], Operation("mul", tuple(factors))
        return Operation(op, (self._operand(a), term))

    def _clamp(self, floored: Value, high: Value) -> Operation | None:
        if "clamp" not in self._operations or floored.op != "max" or floored.name:
            return None
        x, low = floored.args
        if low.constant is None or high.constant is None or not low.constant <= high.constant:
            return None
        return Operation("clamp", tuple(map(self._operand, (x, low, high))))


def _has_fixed_passes(loop: Loop) -> bool:
    variable, _, following = loop.carried[0]
    return following is variable


def _is_number_of_flag(value: Value) -> bool:
    return value.op == "select" and [arm.constant for arm in value.args[1:]] == [1, 0]


def _is_negative(value: Value) -> bool:
    return value.constant is not None and copysign(1, value.constant) < 0
