"""The portable routines, their records, and constants of those records, in any `Syntax`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, assert_never

from gumption.export import formatting
from gumption.export.emitter import Emitter
from gumption.export.names import Namespace
from gumption.export.statements import Expression, Operation
from gumption.portable import tree
from gumption.portable.reader import routines

_KINDS = {"float": "number", "bool": "flag"}
_OPERATIONS = {"to_int": "to_index", "to_float": "from_counter"}


class Routines:
    def __init__(self, out: Emitter) -> None:
        self._out, self._syntax = out, out.syntax
        self._records: dict[tree.Record, None] = {}
        self._loops: list[bool] = []  # whether each loop that is being written has a `continue`

    def functions(self, *roots: Callable[..., Any]) -> list[str]:
        """These and all that they call, but for those that the language provides."""
        return [self._function(r, r.body) for r in routines(*roots) if r.body is not None]

    def records(self) -> list[str]:
        """A declaration of each record that has been used so far, if the language needs any."""
        syntax, declarations = self._syntax, []
        if not syntax.record:
            return []
        for record in list(self._records):
            fields = [
                self._declaration(syntax.record_field, self.field_name(name), kind)
                for name, kind in record.fields.items()
            ]
            text = self._out.fill(syntax.record, name=self.record_name(record), fields=fields)
            declarations.append("\n".join([*self._out.comment(record.doc), text]))
        return declarations

    def constant(self, name: str, value: Any, kind: tree.Type) -> str:
        """The definition of an array or a record, after those of the ones that it holds."""
        syntax, earlier = self._syntax, []
        if isinstance(kind, tree.Array):
            items = [self._literal(item, kind.element) for item in value]
            is_table = isinstance(kind.element, tree.Record)
            lines = [f"{item}," for item in items] if is_table else formatting.rows(items)
            template = syntax.arrays.get(kind.element, syntax.arrays["any"])
            kind = kind.element
        else:
            assert isinstance(kind, tree.Record)
            for field, inner in kind.fields.items():
                if not isinstance(inner, str) and not self._is_absent(getattr(value, field)):
                    earlier.append(self.constant(f"{name} {field}", getattr(value, field), inner))
            lines = [f"{item}," for item in self._fields(value, kind, name)]
            template = syntax.record_constant
        text = self._out.fill(
            template,
            name=self.constant_name(name),
            type=self.record_name(kind) if isinstance(kind, tree.Record) else self._type(kind),
            items=lines,
        )
        return formatting.paragraphs(*earlier, text)

    def _literal(self, value: Any, kind: tree.Type) -> str:
        if isinstance(kind, tree.Record):
            fields = ", ".join(self._fields(value, kind))
            return self._syntax.record_literal.format(type=self._type(kind), fields=fields)
        return self._text(tree.Constant(value, kind))

    def _fields(self, record: Any, kind: tree.Record, owner: str = "") -> Iterator[str]:
        for name, inner in kind.fields.items():
            if isinstance(inner, str):
                value = self._literal(getattr(record, name), inner)
            elif self._is_absent(getattr(record, name)):
                value = self._syntax.no_array
            else:
                value = self.constant_name(f"{owner} {name}")
            yield self._syntax.field_value.format(name=self.field_name(name), value=value)

    def _is_absent(self, value: Any) -> bool:
        return bool(self._syntax.no_array) and not value

    # Names and types.

    def record_name(self, record: tree.Type) -> str:
        assert isinstance(record, tree.Record)
        if record.fields and record not in self._records:
            for inner in record.fields.values():  # C needs these declared first
                self._type(inner)
            self._records[record] = None
        return self._out.private(record.name, self._syntax.records)

    def constant_name(self, name: str) -> str:
        return self._out.private(name, self._syntax.constants)

    def field_name(self, name: str) -> str:
        return Namespace(self._syntax.keywords).claim(name, self._syntax.fields)

    def _local_name(self, variable: tree.Variable) -> str:
        reserved = f"{self._syntax.keywords}|{self._syntax.members}"
        return Namespace(reserved).claim(variable.name, self._syntax.locals)

    def _type(self, kind: tree.Type) -> str:
        types = self._syntax.types
        if isinstance(kind, tree.Array):
            element = self._type(kind.element)
            which = "records" if isinstance(kind.element, tree.Record) else f"{kind.element}s"
            return types.get(which, types.get("array", "")).format(element)
        if isinstance(kind, tree.Record):
            return types.get("record", "").format(self.record_name(kind))
        return types.get(_KINDS.get(kind, kind), "")

    def _declaration(self, template: str, name: str, kind: tree.Type, **values: str) -> str:
        declared = self._syntax.declarator.format(type=self._type(kind), name=name)
        declared = declared.replace("* ", "*")  # as C programmers write a pointer
        return template.format(declarator=declared, type=self._type(kind), name=name, **values)

    # Statements and expressions.

    def _function(self, routine: tree.Routine, body: list[tree.Statement]) -> str:
        names = [self._local_name(parameter) for parameter in routine.parameters]
        parameters = [
            self._declaration("{declarator}", name, parameter.type)
            for name, parameter in zip(names, routine.parameters, strict=True)
        ]
        head = self._declaration(
            self._syntax.function,
            self._out.private(routine.name, self._syntax.routines),
            routine.result,
            names=", ".join(names),
            parameters=", ".join(parameters),
        )
        lines = self._out.block(head, self._lines(body, 0))
        return "\n".join([*self._out.comment(routine.doc), *lines])

    def _lines(self, statements: Sequence[tree.Statement], depth: int) -> list[str]:
        return [line for statement in statements for line in self._statement(statement, depth)]

    def _statement(self, statement: tree.Statement, depth: int) -> list[str]:
        syntax = self._syntax
        match statement:
            case tree.Comment(text):
                return self._out.comment(text)
            case tree.Branch():
                return self._branch(statement, syntax.condition, depth)
            case tree.While(condition, body):
                return self._loop(syntax.repeat.format(value=self._text(condition)), body, depth)
            case tree.Range(counter, start, stop, step, body):
                last = tree.Operator("sub" if step > 0 else "add", (stop, _ONE), "int")
                head = (syntax.loop if step > 0 else syntax.countdown).format(
                    name=self._local_name(counter),
                    start=self._text(start),
                    stop=self._text(stop),
                    last=self._text(last),
                )
                return self._loop(head, body, depth)
            case tree.Assign(tree.Variable() as target, value, declares=True):
                template = syntax.local if target.changes else syntax.fixed_local or syntax.local
                name = self._local_name(target)
                line = self._declaration(template, name, target.type, value=self._text(value))
            case tree.Assign(target, value):
                line = syntax.assignment.format(name=self._text(target), value=self._text(value))
            case tree.Jump("continue"):
                self._loops[-1] = True
                line = syntax.next_pass.format(depth=len(self._loops))
            case tree.Jump(keyword):
                line = keyword + syntax.terminator
            case tree.Return(result):
                line = (f"return {self._text(result)}" if result else "return") + syntax.terminator
            case tree.Call():
                line = self._text(statement) + syntax.terminator
            case _:
                assert_never(statement)
        return self._out.wrapped(line, depth)

    def _branch(self, branch: tree.Branch, template: str, depth: int) -> list[str]:
        syntax = self._syntax
        head = template.format(value=self._text(branch.condition))
        lines = self._out.block(head, self._lines(branch.body, depth + 1), depth)
        if not branch.otherwise:
            return lines
        opened = lines[:-1] if syntax.end else lines
        match branch.otherwise:
            case [tree.Branch() as following]:
                return opened + self._branch(following, syntax.else_if, depth)
        return opened + self._out.block(syntax.otherwise, self._lines(branch.otherwise, depth + 1))

    def _loop(self, head: str, body: list[tree.Statement], depth: int) -> list[str]:
        self._loops.append(False)
        lines = self._lines(body, depth + 1)
        label = self._syntax.pass_end.format(depth=len(self._loops))
        if self._loops.pop() and label:
            lines = [*self._out.block("do", lines), label]  # no label may follow a `return`
        return self._out.block(head, lines, depth)

    def _text(self, expression: tree.Expression) -> str:
        return self._out.text(self._expression(expression))

    def _expression(self, node: tree.Expression) -> Expression:
        match node:
            case tree.Variable():
                return self._local_name(node)
            case tree.Constant(value, "str"):
                return self._out.quoted(str(value))
            case tree.Constant(value, "int"):
                return str(value)
            case tree.Constant(value, kind):
                return bool(value) if kind == "bool" else float(value)
            case tree.Member(record, name):
                return Operation("member", (self._expression(record), self.field_name(name)))
            case tree.Element(array, index, kind):
                op = "lookup_record" if isinstance(kind, tree.Record) else "lookup"
                return Operation(op, (self._expression(array), self._expression(index)))
            case tree.Call(routine, arguments) if routine.name in self._syntax.operations:
                return Operation(routine.name, tuple(map(self._expression, arguments)))
            case tree.Call(routine, arguments):
                return self._out.call(routine.name, *map(self._text, arguments))
            case tree.Operator("abs", (a,), "int"):
                return self._expression(tree.Operator("max", (a, _negated(a)), "int"))
            case tree.Operator("min" | "max" as op, operands):  # the tape's are for floats alone
                first, second = map(self._expression, operands)
                wins = Operation("lt" if op == "min" else "gt", (first, second))
                return Operation("select", (wins, first, second))
            case tree.Operator(op, operands):
                return Operation(_OPERATIONS.get(op, op), tuple(map(self._expression, operands)))
            case _:
                assert_never(node)


_ONE = tree.Constant(1, "int")


def _negated(number: tree.Expression) -> tree.Expression:
    return tree.Operator("neg", (number,), number.type)
