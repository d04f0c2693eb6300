"""The one emitter. It writes statements in any `Syntax`, for a language to put its frame around."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import isinf, isnan
from typing import Any, assert_never

from gumption.export import formatting
from gumption.export.comments import SourceMap, escape, header
from gumption.export.interface import FAULT, Choice, Field, Interface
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
from gumption.export.syntax import ATOM, SPECIAL_CASES, UNARY, UNCHANGED, Form, Naming, Syntax
from gumption.export.tables import NumberTable
from gumption.export.translate import constant_for, conversion_from, translate

# In a string: all but printable ASCII, its own marks, the end of a page's script, and a trigraph.
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\<]|(?<=\?)\?')
NTH = "nth"  # the counter of a loop outside the step
_CHAINED = ("and", "or", "and_then", "or_else")
_MAX_MESSAGE = 400  # characters


class Emitter:
    """Gives the pieces of one file as lines. Only identifiers and comments come from the brain."""

    def __init__(self, interface: Interface, syntax: Syntax) -> None:
        self.interface, self.syntax = interface, syntax
        self.sections = dict(interface.sections)
        if syntax.is_pinned:
            self.sections.pop("pinned", None)
        self.inputs = [f for f in interface.sections.get("inputs", []) if f.kind != "list"]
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
        found = [n for s in everything if not isinstance(s, Subroutine) for n in nodes(s.value)]
        self._used: set[str] = set()  # the operations that have been written
        self.uses_dt = "dt" in (node for node in found if isinstance(node, str))
        tables = dict.fromkeys(node for node in found if isinstance(node, NumberTable))
        self._tables = {table: number for number, table in enumerate(tables, 1)}
        needed = {n.choice for n in found if isinstance(n, Option)}
        needed.update(f.choice for fields in self._groups() for f in fields if f.choice)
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

    def _groups(self) -> list[list[Field]]:
        """The fields of each section, a team's inputs, and then each item and each action."""
        lists = self.interface.lists
        return [
            *self.sections.values(),
            [items.field for items in lists if items.capacity is None],
            *([items.id, *items.inputs] for items in lists),
            *([*action.arguments] for action in self.interface.actions),
        ]

    def _name_the_interface(self) -> Namespace:
        syntax, brain = self.syntax, self.prefix
        reserved = self.fill(f"{syntax.keywords}|{syntax.reserved}")
        outermost = Namespace(f"{reserved}|{syntax.members}|{FAULT.name}|{NTH}")
        self.team_name = ""
        if self.interface.team_flags:
            self.team_name = outermost.claim("team", syntax.choices, brain=brain)
        for choice in self.choices:
            self._names[choice] = outermost.claim(choice.name, syntax.choices, brain=brain)
            space = outermost if syntax.options_are_global else Namespace(reserved)
            names = space.claim_all(choice.options, syntax.options, brain=brain, choice=choice.name)
            self._names.update({Option(choice, index): name for index, name in enumerate(names)})
        self.item_types = {
            items.field: outermost.claim(f"{items.name} item", syntax.choices, brain=brain)
            for items in self.interface.lists
        }
        for number, fields in enumerate(self._groups()):
            is_free = syntax.has_free_keys and number > len(self.sections)
            space = Namespace("" if is_free else reserved)
            names = space.claim_all([field.name for field in fields], syntax.fields)
            self._names.update(zip(fields, names, strict=True))
        return outermost

    # What a language builds its file from.

    def fill(self, template: str, **values: str | formatting.Lines) -> str:
        """`formatting.fill`, with the brain's name as `$brain` and that of its type as `$Brain`."""
        names = {"brain": self.prefix, "Brain": self.type_name, "BRAIN": self.prefix.upper()}
        return formatting.fill(template, **names, **values)

    def name(self, thing: Field | Choice | Option | Local) -> str:
        return self._names[thing]

    def options(self, choice: Choice) -> list[str]:
        return [self._names[Option(choice, index)] for index in range(len(choice.options))]

    def type_of(self, field: Field) -> str:
        types = self.syntax.types
        if field.kind == "list":
            return types["list"].format(self.item_types[field])
        if field.length or field.kind == "table":
            element = "int" if field.kind == "int" else "number"
            special = types.get("ints" if field.kind == "int" else "floats")
            return special or types["array"].format(types[element])
        return self._names[field.choice] if field.choice else types[field.kind]

    def claim(self, name: str, naming: Naming) -> str:
        """The name of a further type or function."""
        return self._locals.claim(name, naming, brain=self.prefix)

    def private(self, name: str, naming: Naming) -> str:
        """That of a portable routine, record or constant. No name from a brain has its form."""
        return self.fill(self.syntax.private) + Namespace("").claim(name, naming)

    def call(self, routine: str, *arguments: Expression) -> str:
        name = self.private(routine, self.syntax.routines)
        return f"{name}({', '.join(map(self.text, arguments))})"

    def field_of(self, agent: Expression, field: Field) -> str:
        section = self.syntax.fields.case([field.section])
        return f"{self.text(Operation('member', (agent, section)))}.{self.name(field)}"

    def store(self, array: Expression, index: Expression, value: Expression) -> str:
        return self.assignment(self.text(Operation("lookup", (array, index))), self.text(value))

    def when(self, condition: Expression, body: list[str]) -> list[str]:
        return self.block(self.syntax.condition.format(value=self.text(condition)), body)

    def each(self, count: Expression, body: list[str]) -> list[str]:
        """A loop over `NTH`."""
        return self.block(self._loop_head(NTH, "0", count), body)

    def _loop_head(self, counter: str, start: str, count: Expression) -> str:
        last = self.text(Operation("sub", (count, "1")))
        return self.syntax.loop.format(name=counter, start=start, stop=self.text(count), last=last)

    def initial(self, field: Field) -> str:
        if field.kind == "list":
            return self.text(Operation("new_list", (self.item_types[field],)))
        if field.length or field.kind == "table":
            op = "new_ints" if field.kind == "int" else "new_numbers"
            return self.text(Operation(op, (str(field.length),)))
        if field.choice and isnan(field.initial):
            return self.syntax.no_option.format(choice=self._names[field.choice])
        return self.text(constant_for(field, field.initial))

    def quoted(self, text: str) -> str:
        return '"' + _NEEDS_ESCAPE.sub(lambda found: self.syntax.escapes(found[0]), text) + '"'

    def assignment(self, name: str, value: str) -> str:
        return self.syntax.assignment.format(name=name, value=value)

    def element(self, array: str, index: int) -> str:
        return f"{array}[{index + self.syntax.first_index}]"

    def is_pinned(self, param: Field) -> str:
        return self.syntax.is_pinned.format(name=self.name(param)) or self._pin_of(param)

    def pin(self, param: Field, value: str) -> str:
        own = self.syntax.pin.format(name=self.name(param), value=value)
        return own or self.assignment(self._pin_of(param), value)

    def _pin_of(self, param: Field) -> str:
        return self.syntax.field.format(section="pinned", Section="Pinned", name=self.name(param))

    def refusal(self, condition: Expression, problem: str) -> list[str]:
        ending = self._format(self.syntax.refusal, message=self.quoted(problem[:_MAX_MESSAGE]))
        return self.when(condition, [ending])

    def block(self, head: str, body: list[str], depth: int = 0) -> list[str]:
        """A body under its head, and whatever ends it."""
        lines = [piece for line in head.split("\n") for piece in self.wrapped(line, depth)]
        lines += (line and self.syntax.indent + line for line in body)
        return [*lines, self.syntax.end] if self.syntax.end else lines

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
        """Statements that give single fields the values of a new agent, apart from its seed."""
        fields = [field for section in sections for field in self.sections.get(section, ())]
        if "memory" in sections:
            fields += self.interface.team_flags[1:]
        return [
            self.assignment(self.text(field), self.initial(field))
            for field in fields
            if field not in self.interface.random_state and not field.is_compound
        ]

    def allocations(self) -> list[str]:
        """Statements that make its arrays and lists."""
        fields = [field for held in self.sections.values() for field in held if field.is_compound]
        return [self.assignment(self.text(field), self.initial(field)) for field in fields]

    def random_state(self) -> dict[str, str]:
        return dict(
            zip(("first", "second"), map(self.text, self.interface.random_state), strict=False)
        )

    def step(self) -> list[str]:
        return self._bodies[0]

    def parts(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the body of each function that a large step calls."""
        return enumerate(self._bodies[1:], 1)

    @cached_property
    def _bodies(self) -> list[list[str]]:
        functions = [self._parts.body, *(call.statements for call in self._parts.calls)]
        return [self.lines(statements) for statements in functions]

    def tables(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the contents of each table."""
        return ((k, table.rows(self.text)) for table, k in self._tables.items())

    def helpers(self, **values: str) -> list[str]:
        """Code for the operations written so far. A key may list several, separated by spaces."""
        helpers = self.syntax.helpers.items()
        return [
            self.fill(code, **values)
            for ops, code in helpers
            if not self._used.isdisjoint(ops.split())
        ]

    def as_number(self, field: Field, agent: Expression | None = None) -> str:
        value = field if agent is None else self.field_of(agent, field)
        if field.kind == "flag":
            return self.text(Operation("select", (value, 1.0, 0.0)))
        return self.text(Operation(conversion_from(field, self.syntax.operations), (value,)))

    def from_number(self, field: Field, number: str) -> str:
        if field.kind == "flag":
            return self.text(Operation("gt", (number, 0.0)))
        return self.text(Operation("to_choice", (number, field.choice)) if field.choice else number)

    def main_values(self) -> dict[str, str | list[str]]:
        """What a program needs to check a `row` of inputs, set them, and list the outputs."""
        options = [len(field.choice.options) if field.choice else 0 for field in self.inputs]
        names = " ".join(
            f"{self.name(f)}(0..{n - 1})" if n else self.name(f)
            for f, n in zip(self.inputs, options, strict=True)
        )
        return {
            "options": ", ".join(map(str, options)),
            "error": f"expected {len(options)} numbers: {names[:300]}",
            "reading": [
                self.assignment(self.text(field), self.from_number(field, self.element("row", k)))
                for k, field in enumerate(self.inputs)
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
                if lines:
                    lines.append("")
                lines += self.comment(comment)
                last = comment
            lines += self._statement(statement, depth, comment)
        return lines

    def _statement(self, statement: Statement, depth: int, comment: str) -> list[str]:
        syntax = self.syntax
        inner: list[str] = []
        match statement:
            case Subroutine(number):
                return [self._format(syntax.part, number=number)]
            case Assignment(target, value) if target is FAULT:
                return self._faults(value, depth)
            case Assignment(target, Operation("put", (place, number))):
                return self.wrapped(self.store(target, place, number), depth)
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
                return self.wrapped(line, depth)
            case If(value, body):
                head = syntax.condition.format(value=self.text(value))
            case For(counter, count, body, _, passes):
                name, first = self._names[counter], syntax.first_pass
                head = syntax.loop.format(name=name, start=first, stop=count, last=count - 1)
                if passes in self._changing:
                    is_done = Operation("not", (Operation("lt", (name, passes)),))
                    inner += self.when(is_done, ["break" + syntax.terminator])
                elif passes != "":
                    head = self._loop_head(name, first, Operation("to_place", (passes,)))
                if counter in self.shared:
                    inner.append(self.assignment(self._storage(counter), name))
            case _:
                assert_never(statement)
        nested = self.lines(body, depth + 1)
        repeated = self.comment(comment)
        inner += nested[len(repeated) :] if nested[: len(repeated)] == repeated else nested
        return self.block(head, inner, depth)

    def _faults(self, code: Expression, depth: int) -> list[str]:
        kind, value = self.syntax.types.get("number"), self.text(code)
        lines = self.wrapped(
            self.syntax.constant.format(type=kind, name="fault", value=value), depth
        )
        for number, (cause, _, fix) in enumerate(self.interface.program.faults, 1):
            lines += self.refusal(Operation("eq", ("fault", float(number))), f"{cause}. {fix}")
        if self.interface.is_trial:
            lines += self.when(self.interface.is_trial, [self.syntax.success])
        return lines

    def wrapped(self, line: str, depth: int) -> list[str]:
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
                self._used.add(self._general(op))
                if form is UNCHANGED:
                    return self._expression(operands[0])
                texts = []
                for position, (operand, least) in enumerate(
                    zip(operands, form.operand_precedence, strict=False)
                ):
                    text, precedence = self._expression(operand)
                    continues = op in _CHAINED and not position and getattr(operand, "op", "") == op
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
                text = self._literal(float(expression))
                return text, UNARY if text[0] == "-" else ATOM
            case Option(choice):
                return self._format(
                    self.syntax.option, choice=self._names[choice], name=self._names[expression]
                ), ATOM
            case NumberTable():
                return self._format(self.syntax.table, number=self._tables[expression]), ATOM
            case Choice():
                return self._names[expression], ATOM
            case str():
                return expression, ATOM
            case _:
                assert_never(expression)

    def _literal(self, number: float) -> str:
        if isnan(number):
            return self.fill(self.syntax.nan)
        if isinf(number):
            return self.syntax.infinity if number > 0 else f"-{self.syntax.infinity}"
        return self.syntax.literal(number)

    def _format(self, template: str, **values: Any) -> str:
        return template.format(brain=self.prefix, Brain=self.type_name, **values)

    def _general(self, op: str) -> str:
        return op if op in self.syntax.operations else SPECIAL_CASES[op]

    def _form(self, op: str) -> Form:
        return self.syntax.operations[self._general(op)]

    def _repeats(self, op: str, position: int) -> bool:
        return self._form(op).template.count(f"{{{position}}}") > 1
