"""From a tape to statements: one for each operation, in the form that a person would write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import copysign

from gumption.export.code import (
    Assign,
    Expression,
    For,
    If,
    Operation,
    Option,
    Statement,
    Variable,
)
from gumption.export.interface import Field, Interface
from gumption.export.remarks import Origins
from gumption.export.syntax import UNCHANGED, Form
from gumption.export.tables import tables_of
from gumption.model import CrispRule, FuzzyOutput, FuzzyRule, Transition
from gumption.tape import Guard, Loop, Step, Value
from gumption.tape.schedule import each_value

_MIRRORED = {"lt": "gt", "le": "ge", "eq": "eq"}
_QUOTIENTS = {"centroid": ("moment", "area"), "weighted_average": ("total", "weight")}
_OPPOSITE = {"add": "sub", "sub": "add"}


def translate(
    interface: Interface, origins: Origins, operations: Mapping[str, Form]
) -> list[Statement]:
    """One step of the brain. Special cases are used only if they are among the `operations`."""
    return _Translator(interface, origins, operations).step()


def constant_for(field: Field, number: float) -> Expression:
    if field.choice:
        return Option(field.choice, int(number))
    return bool(number) if field.kind == "flag" else float(number)


def _further_names(interface: Interface, origins: Origins) -> dict[Value, str]:
    """Names for values that the tape leaves without, where their purpose can be told."""
    names = {
        value: field.name for field, value in interface.writes.items() if field.section == "memory"
    }
    values = list(each_value(interface.tape.steps))
    # The last thing that a rule works out is the strength of what it concludes.
    for value in {id(value.origin): value for value in values}.values():
        rule = origins.part_at(value.origin)
        if isinstance(rule, FuzzyRule) and len(rule.conclusions) == 1:
            variable, term = rule.conclusions[0].variable, rule.conclusions[0].term
            names.setdefault(value, f"{variable} {term if isinstance(term, str) else 'strength'}")
    # The last division of these methods is of one sum by another.
    for value in {id(value.origin): value for value in values if value.op == "div"}.values():
        output = origins.part_at(value.origin)
        if isinstance(output, FuzzyOutput) and output.method in _QUOTIENTS:
            for operand, role in zip(value.args, _QUOTIENTS[output.method], strict=True):
                names.setdefault(operand, f"{output.name} {role}")
    return names


class _Translator:
    def __init__(
        self, interface: Interface, origins: Origins, operations: Mapping[str, Form]
    ) -> None:
        self._interface = interface
        self._origins = origins
        self._operations = operations
        self._known: dict[Value, Expression] = {interface.dt: "dt"}
        self._counters: dict[Value, Variable] = {}
        self._tables, self._rises = tables_of(interface.tape)
        self._names = _further_names(interface, origins)

    def step(self) -> list[Statement]:
        """Outputs are stored as soon as they are known, and memory after all reads of it."""
        outputs: dict[Value, list[Field]] = {}
        memory = []
        for field, value in self._interface.writes.items():
            if field.section == "outputs":
                outputs.setdefault(value, []).append(field)
            else:
                memory.append((field, value))
        statements: list[Statement] = []
        for step in self._interface.tape.steps:
            statements += self._statements(step)
            for value in [step] if isinstance(step, Value) else [r[0] for r in step.results]:
                statements += (self._store(field, value) for field in outputs.pop(value, ()))
        constants = [(field, value) for value, fields in outputs.items() for field in fields]
        return statements + [self._store(field, value) for field, value in constants + memory]

    def _store(self, field: Field, value: Value) -> Assign:
        stored = self._operand(value)
        if value.constant is not None:
            stored = constant_for(field, value.constant)
        elif field.choice:
            stored = Operation("to_choice", (stored, field.choice))
        elif field.kind == "flag":
            is_plain = value.op == "select" and [a.constant for a in value.args[1:]] == [1, 0]
            stored = self._operand(value.args[0]) if is_plain else Operation("gt", (stored, 0.0))
        return Assign(field, stored)

    def _statements(self, step: Step) -> Iterator[Statement]:
        if isinstance(step, Guard):
            yield from self._guard(step)
        elif isinstance(step, Loop):
            yield from self._loop(step)
        elif field := self._interface.reads.get(step):
            op, self._known[step] = f"from_{field.kind}", field
            # Memory that is handed to other memory needs a copy, as it may be overwritten first.
            if self._operations[op] is not UNCHANGED or step in self._names:
                variable = self._known[step] = Variable(field.name)
                yield Assign(variable, Operation(op, (field,)), declares=True)
        elif step.op != "input":
            yield Assign(self._variable(step), self._operation(step), step.origin, declares=True)

    def _block(self, steps: list[Step]) -> list[Statement]:
        return [statement for step in steps for statement in self._statements(step)]

    def _guard(self, guard: Guard) -> Iterator[Statement]:
        body = self._block(guard.steps)
        for result, inner, otherwise in guard.results:
            variable = self._variable(result)
            yield Assign(variable, self._like(result, otherwise), guard.origin, declares=True)
            body.append(Assign(variable, self._like(result, inner)))
        yield If(self._operand(guard.condition), body, guard.origin)

    def _loop(self, loop: Loop) -> Iterator[Statement]:
        counter = self._counters[loop.counter] = Variable("i", "counter")
        self._known[loop.counter] = Operation("from_counter", (counter,))
        carried = [self._variable(variable, "so far") for variable, _, _ in loop.carried]
        for variable, (_, initial, _) in zip(carried, loop.carried, strict=True):
            yield Assign(variable, self._operand(initial), loop.origin, declares=True)
        body = self._block(loop.steps)
        # All change at once, so each goes by way of a copy. Those not needed are dropped later.
        copies = [Variable("next") for _ in carried]
        for copy, (_, _, following) in zip(copies, loop.carried, strict=True):
            body.append(Assign(copy, self._operand(following), declares=True))
        body += map(Assign, carried, copies)
        yield For(counter, loop.count, body, loop.origin)
        self._known.update({result: self._known[variable] for result, variable in loop.results})

    def _variable(self, value: Value, stand_in: str | None = None) -> Variable:
        name = value.name or self._names.get(value)
        hint = name or stand_in or self._hint(value)
        variable = Variable(hint, "flag" if value.is_flag else "number", is_named=name is not None)
        self._known[value] = variable
        return variable

    def _hint(self, value: Value) -> str:
        bounded = value
        while bounded.op in ("min", "max") and bounded.args[1].op == "constant":
            bounded = bounded.args[0]
        if bounded is not value and bounded.name:
            return bounded.name
        part = self._origins.part_at(value.origin)
        if isinstance(part, Transition):
            return "holds" if value.is_flag else f"flow to {part.target}"
        if isinstance(part, FuzzyRule | CrispRule) and value.is_flag:
            return "matches"
        return "holds" if value.is_flag else "strength" if isinstance(part, FuzzyRule) else "t"

    def _operand(self, value: Value) -> Expression:
        return self._known[value] if value.constant is None else value.constant

    def _like(self, subject: Value, value: Value) -> Expression:
        """`value`, as the name of an option if it is one of the choice that `subject` holds."""
        choice = self._interface.choices.get(subject.name or "")
        if choice and value.constant in range(len(choice.options)):
            return Operation("from_choice", (Option(choice, int(value.data)),))
        return self._operand(value)

    def _operation(self, value: Value) -> Expression:
        op, args = value.op, value.args
        operands = [self._operand(arg) for arg in args]
        match op:
            case "lookup":
                return self._lookup(value)
            case "select":
                operands[1:] = [self._like(value, arm) for arm in args[1:]]
            case "lt" | "le" | "eq" if args[0] is args[1]:  # compilers warn of these
                return op != "lt" and Operation("not", (Operation("is_nan", (operands[0],)),))
            case "lt" | "le" | "eq":
                return self._comparison(op, *args)
            case "not" if args[0].op == "eq" and args[0].args[0] is not args[0].args[1]:
                return self._comparison("ne", *args[0].args)
            case "add" | "sub":
                return self._sum(op, *args)
            case "div" if args[1].span and not args[1].span[0] <= 0 <= args[1].span[1]:
                op = "plain_div"
            case "min" if clamp := self._clamp(*args):
                return clamp
            case "min" | "max" if args[0].span and args[1].span:
                op = f"plain_{op}"
        return Operation(op, tuple(operands))

    def _lookup(self, value: Value) -> Operation:
        key, (index,) = value.data.tobytes(), value.args
        position = self._counters.get(index) or Operation("to_index", (self._operand(index),))
        if key in self._rises:
            following = Operation("to_index", (Operation("add", (self._operand(index), 1.0)),))
            ends = (Operation("lookup", (self._rises[key], at)) for at in (following, position))
            return Operation("sub", tuple(ends))
        return Operation("lookup", (self._tables[key], position))

    def _comparison(self, op: str, a: Value, b: Value) -> Operation:
        if a.op == "constant":
            op, a, b = _MIRRORED.get(op, op), b, a
        return Operation(
            op, (self._operand(a), self._like(a, b) if op in ("eq", "ne") else self._operand(b))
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


def _is_negative(value: Value) -> bool:
    return value.constant is not None and copysign(1, value.constant) < 0
