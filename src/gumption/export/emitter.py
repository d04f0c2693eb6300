"""The one emitter. It writes statements in any `Syntax`, for a language to put its frame around."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, assert_never

from gumption.export import formatting
from gumption.export.comments import SourceMap, escape, header
from gumption.export.interface import Choice, Field, Interface
from gumption.export.names import Namespace, pascal_case, snake_case, words_of
from gumption.export.simplify import simplify
from gumption.export.statements import (
    Assignment,
    Expression,
    For,
    If,
    Local,
    Operation,
    Option,
    Statement,
    Subroutine,
    each_statement,
    nodes,
)
from gumption.export.subroutines import Subroutines
from gumption.export.syntax import ATOM, SPECIAL_CASES, UNARY, UNCHANGED, Form, Syntax
from gumption.export.tables import Table
from gumption.export.translate import constant_for, translate


class Emitter:
    """Gives the pieces of one file as lines. Only identifiers and comments come from the brain."""

    def __init__(self, interface: Interface, syntax: Syntax) -> None:
        self.interface, self.syntax = interface, syntax
        self.sections = interface.sections
        self.inputs = interface.sections.get("inputs", [])
        self.outputs = interface.sections.get("outputs", [])
        words = words_of(interface.name, "brain")
        self.prefix = snake_case(words)
        self.type_name = pascal_case(words if words[-1] == "brain" else [*words, "brain"])

        self._source_map = SourceMap(interface.model)
        statements = translate(interface, self._source_map, syntax.operations)
        statements = simplify(statements, self._source_map.comment_for, self._repeats)
        everything = list(each_statement(statements))
        self._changing = {
            s.target for s in everything if isinstance(s, Assignment) and not s.declares
        }
        found = [
            node for s in everything if isinstance(s, Assignment | If) for node in nodes(s.value)
        ]
        self._used = {self._general(node.op) for node in found if isinstance(node, Operation)}
        self.uses_dt = "dt" in (node for node in found if isinstance(node, str))
        tables = dict.fromkeys(node for node in found if isinstance(node, Table))
        self._tables = {table: number for number, table in enumerate(tables, 1)}
        needed = {n.choice for n in found if isinstance(n, Option)}
        needed.update(f.choice for fields in self.sections.values() for f in fields if f.choice)
        self.choices = [choice for choice in interface.choices.values() if choice in needed]

        self._names: dict[Expression, str] = {}
        self._locals = self._name_the_interface()
        for statement in everything:
            variable = (
                statement.counter
                if isinstance(statement, For)
                else getattr(statement, "target", None)
            )
            if isinstance(variable, Local) and variable not in self._names:
                self._names[variable] = self._locals.claim(variable.hint, syntax.locals)
        self._parts = Subroutines(statements, syntax)
        self.shared = {variable: number for number, variable in enumerate(self._parts.shared)}

    def _name_the_interface(self) -> Namespace:
        syntax, brain = self.syntax, self.prefix
        reserved = self.fill(syntax.reserved)
        outermost = Namespace(f"{reserved}|{syntax.functions}")
        for choice in self.choices:
            self._names[choice] = outermost.claim(choice.name, syntax.choices, brain=brain)
            space = outermost if syntax.options_are_global else Namespace(reserved)
            names = space.claim_all(choice.options, syntax.options, brain=brain, choice=choice.name)
            self._names.update({Option(choice, index): name for index, name in enumerate(names)})
        for fields in self.sections.values():
            names = Namespace(reserved).claim_all([field.name for field in fields], syntax.fields)
            self._names.update(zip(fields, names, strict=True))
        return outermost

    # What a language builds its file from.

    def fill(self, template: str, **values: str | formatting.Lines) -> str:
        """`formatting.fill`, with the brain's name as `$brain` and that of its type as `$Brain`."""
        return formatting.fill(template, brain=self.prefix, Brain=self.type_name, **values)

    def name(self, thing: Field | Choice | Option | Local) -> str:
        return self._names[thing]

    def point_inputs(self) -> str:
        """The quoted name of the first coordinate of each input that is a point, with commas."""
        firsts = {point.coordinates[0] for point in self.interface.model.points.values()}
        return ", ".join(f'"{self.name(field)}"' for field in self.inputs if field.name in firsts)

    def options(self, choice: Choice) -> list[str]:
        return [self._names[Option(choice, index)] for index in range(len(choice.options))]

    def type_of(self, field: Field) -> str:
        return self._names[field.choice] if field.choice else self.syntax.types[field.kind]

    def initial(self, field: Field) -> str:
        return self.text(constant_for(field, field.initial))

    def comment(self, text: str) -> list[str]:
        return [
            self.syntax.comment.format(text=line) for line in formatting.wrap_text(escape(text))
        ]

    def header(self, usage: Iterable[str]) -> str:
        """The comment at the top of the file, around a few lines of code that use it."""
        first, *others = ("\n".join(self.comment(text)) for text in header(self.interface))
        example = "\n".join(self.syntax.comment.format(text=f"    {line}") for line in usage)
        empty = " ".join(self.syntax.comment.format(text="").split())
        return f"\n{empty}\n".join([first, example, *others])

    def with_comment(self, line: str, field: Field) -> str:
        """A field's declaration, with its range, and its name if that has been changed much."""
        is_same_name = field.name.isascii() and words_of(field.name) == words_of(self.name(field))
        note = ": ".join(filter(None, ["" if is_same_name else field.name, field.note]))
        return f"{line}  {self.syntax.comment.format(text=escape(note))}" if note else line

    def initializers(self, *sections: str) -> list[str]:
        """Statements that give fields the values of a new agent. Seeding is left to the caller."""
        fields = [field for section in sections for field in self.sections.get(section, ())]
        return self.lines(
            Assignment(field, constant_for(field, field.initial))
            for field in fields
            if field not in self.interface.random_state
        )

    def random_state(self) -> dict[str, str]:
        return dict(
            zip(("first", "second"), map(self.text, self.interface.random_state), strict=False)
        )

    def step(self) -> list[str]:
        return self.lines(self._parts.body)

    def parts(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the body of each function that a large step calls."""
        return ((call.number, self.lines(call.statements)) for call in self._parts.calls)

    def tables(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the contents of each table."""
        infinity, nan = self.syntax.infinity, self.syntax.nan
        return ((k, table.rows(infinity, nan)) for table, k in self._tables.items())

    def helpers(self, **values: str) -> list[str]:
        """Code for just the operations in use. A key may list several, separated by spaces."""
        helpers = self.syntax.helpers.items()
        return [
            self.fill(code, **values)
            for ops, code in helpers
            if not self._used.isdisjoint(ops.split())
        ]

    def as_number(self, field: Field) -> str:
        if field.kind == "flag":
            return self.text(Operation("select", (field, 1.0, 0.0)))
        is_plain = field.kind == "number"
        return self.text(field if is_plain else Operation(f"from_{field.kind}", (field,)))

    def from_number(self, field: Field, number: str) -> str:
        if field.kind == "flag":
            return self.text(Operation("gt", (number, 0.0)))
        return self.text(Operation("to_choice", (number, field.choice)) if field.choice else number)

    def main_values(self, first_index: int = 0) -> dict[str, str | list[str]]:
        """What a program needs to check a `row` of inputs, set them, and list the outputs."""
        options = [len(field.choice.options) if field.choice else 0 for field in self.inputs]
        names = " ".join(
            self.name(f) + f"(0..{n - 1})" * (n > 0)
            for f, n in zip(self.inputs, options, strict=True)
        )
        return {
            "options": ", ".join(map(str, options)),
            "error": f"expected {len(options)} numbers: {names[:300]}",
            "reading": [
                self.syntax.assignment.format(
                    name=self.text(field), value=self.from_number(field, f"row[{index}]")
                )
                for index, field in enumerate(self.inputs, first_index)
            ],
            "results": [f"{self.as_number(field)}," for field in self.outputs],
        }

    # Statements and expressions.

    def lines(self, statements: Iterable[Statement], depth: int = 0) -> list[str]:
        """Statements in paragraphs, each under a comment that gives its source line."""
        lines: list[str] = []
        last = ""
        for statement in statements:
            comment = self._source_map.comment_for(statement.origin)
            ends_the_step = (
                isinstance(statement, Assignment)
                and getattr(statement.target, "section", "") == "memory"
            )
            if comment != last and (comment or ends_the_step):
                lines += [""] * bool(lines) + self.comment(comment)
                last = comment
            lines += self._statement(statement, depth, comment)
        return lines

    def _statement(self, statement: Statement, depth: int, comment: str) -> list[str]:
        syntax = self.syntax
        match statement:
            case Subroutine(number):
                return [self._format(syntax.part, number=number)]
            case Assignment(target, value):
                template, kind = syntax.assignment, target.kind
                if target in self.shared and kind == "flag":
                    is_known = isinstance(value, bool)
                    value = (
                        float(value is True) if is_known else Operation("select", (value, 1.0, 0.0))
                    )
                elif statement.declares and target not in self.shared:
                    template = syntax.variable if target in self._changing else syntax.constant
                line = template.format(
                    type=syntax.types.get(kind), name=self._storage(target), value=self.text(value)
                )
                return self._wrapped(line, depth)
            case If(value, body):
                head = self._wrapped(syntax.condition.format(value=self.text(value)), depth)
                inner = []
            case For(counter, count, body):
                name = self._names[counter]
                head = [syntax.loop.format(name=name, count=count, last=count - 1)]
                inner = [syntax.assignment.format(name=self._storage(counter), value=name)] * (
                    counter in self.shared
                )
            case _:
                assert_never(statement)
        nested = self.lines(body, depth + 1)
        repeated = self.comment(comment)
        inner += nested[len(repeated) :] if nested[: len(repeated)] == repeated else nested
        head = "\n".join(head).split("\n")
        return [
            *head,
            *(line and syntax.indent + line for line in inner),
            *filter(None, [syntax.end]),
        ]

    def _wrapped(self, line: str, depth: int) -> list[str]:
        first, *others = formatting.wrap_code(line, formatting.WIDTH - 4 * (depth + 3))
        pieces = [first, *(self.syntax.indent + piece for piece in others)]
        return [piece + self.syntax.continuation for piece in pieces[:-1]] + pieces[-1:]

    def text(self, expression: Expression) -> str:
        return self._expression(expression)[0]

    def _storage(self, target: Local | Field) -> str:
        name = self._names[target]
        if isinstance(target, Field):
            return self.syntax.field.format(
                section=target.section, Section=target.section.title(), name=name
            )
        if target in self.shared:
            return self.syntax.shared.format(name=name, number=self.shared[target])
        return name

    def _expression(self, expression: Expression) -> tuple[str, int]:
        """Its text, and its precedence."""
        match expression:
            case Operation(op, operands):
                form = self._form(op)
                if form is UNCHANGED:
                    return self._expression(operands[0])
                texts = []
                for position, (operand, least) in enumerate(
                    zip(operands, form.operand_precedence, strict=False)
                ):
                    text, precedence = self._expression(operand)
                    continues = (
                        op in ("and", "or") and not position and getattr(operand, "op", "") == op
                    )
                    texts.append(text if precedence >= least or continues else f"({text})")
                return form.template.format(*texts, brain=self.prefix), form.precedence
            case Local(kind=kind) if expression in self.shared and kind != "number":
                stored = self._storage(expression)  # shared values are all kept as numbers
                return self._expression(
                    Operation("gt", (stored, 0.0))
                    if kind == "flag"
                    else Operation("to_index", (stored,))
                )
            case Local() | Field():
                return self._storage(expression), ATOM
            case bool():
                return str(expression).lower(), ATOM
            case float() | int():
                text = formatting.literal(float(expression), self.syntax.infinity, self.syntax.nan)
                return text, UNARY if text[0] == "-" else ATOM
            case Option(choice):
                return self._format(
                    self.syntax.option, choice=self._names[choice], name=self._names[expression]
                ), ATOM
            case Table():
                return self._format(self.syntax.table, number=self._tables[expression]), ATOM
            case Choice():
                return self._names[expression], ATOM
            case str():
                return expression, ATOM
            case _:
                assert_never(expression)

    def _format(self, template: str, **values: Any) -> str:
        return template.format(brain=self.prefix, Brain=self.type_name, **values)

    def _general(self, op: str) -> str:
        return op if op in self.syntax.operations else SPECIAL_CASES[op]

    def _form(self, op: str) -> Form:
        return self.syntax.operations[self._general(op)]

    def _repeats(self, op: str, position: int) -> bool:
        return self._form(op).template.count(f"{{{position}}}") > 1
