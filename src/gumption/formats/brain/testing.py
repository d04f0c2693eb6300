"""Reading and writing `test` and `never`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import Any, get_args

from gumption.formats.brain.blocks import Block, refuse_body
from gumption.formats.brain.expressions import expression, value_for
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    Assign,
    Call,
    Expression,
    FuzzyOutput,
    Highest,
    Input,
    Is,
    Model,
    Name,
    Number,
    Option,
    Param,
    States,
    Variable,
    walk,
)
from gumption.model.expressions import is_draw
from gumption.model.points import KIND_NAMES
from gumption.model.testing import Instruction, Never, Scenario, StepWord
from gumption.model.text import expression_text, quoted
from gumption.support import limits
from gumption.support.errors import BrainError, suggest

STEP_WORDS: tuple[str, ...] = get_args(StepWord)
_EXAMPLES = {
    "set": "set health = 20, arrived = true",
    "add": "add enemy 3 with position = (4, 0)",
    "remove": "remove enemy 3",
    "finish": "finish reload",
    "fail": "fail reload",
    "wait": "wait 2",
    "expect": "expect fire within 1' or 'expect not fire for 2",
}
_NOT_STEPS = dict.fromkeys(("assert", "check"), "It is called 'expect' here.")


def read_tests(blocks: list[Block], model: Model) -> tuple[Scenario | Never, ...]:
    """They are read last, against the finished model, so they can declare nothing."""
    return tuple(map(_Reader(model).read, blocks))


class _Reader:
    def __init__(self, model: Model) -> None:
        self._model, self._symbols = model, SymbolTable.of(model)

    def read(self, block: Block) -> Scenario | Never:
        body = block.statements()
        cursor = next(body)
        first = cursor.take()
        if block.keyword == "never":
            never = Never(self._condition(cursor), place=cursor.since(first))
            cursor.finish("To compare, write '=='." if cursor.token.key == "=" else None)
            refuse_body(body, "'never'")
            return never
        name = cursor.name('a name for the test, such as "he hides when hurt"')
        cursor.finish('Put a name of several words in "quotes".')
        instructions = tuple(map(self._instruction, body))
        if not any(line.keyword in ("expect", "wait") for line in instructions):
            fix = "Indent a line like 'expect move is flee' below it."
            raise cursor.error("this test expects nothing", fix, name)
        return Scenario(name.text, instructions, place=cursor.since(first))

    def _instruction(self, cursor: Cursor) -> Instruction:
        first = cursor.token
        if first.key not in STEP_WORDS:
            fix = _NOT_STEPS.get(first.key)
            fix = "Put 'set' before it." if cursor.peek().key == "=" else fix
            cause = f"a line of a test cannot start with '{first.text[:40]}'"
            raise cursor.error(cause, fix or suggest(first.text, STEP_WORDS))
        keyword: Any = cursor.take().key
        line = Instruction(keyword)
        if keyword == "set":
            line = replace(line, values=tuple(self._values(cursor, "")))
        elif keyword in ("add", "remove"):
            line = self._change_of_list(line, cursor)
        elif keyword in ("finish", "fail"):
            action, known = cursor.name("the name of an action"), self._model.actions
            if action.text not in known:
                cause = f"there is no action called '{action.text}'"
                raise cursor.error(cause, suggest(action.text, known), action)
            line = replace(line, target=action.text)
        elif keyword == "wait":
            line = replace(line, seconds=self._seconds(cursor))
        else:
            line = replace(line, condition=self._condition(cursor))
            if cursor.token.key in ("within", "for"):
                manner: Any = cursor.take().key
                line = replace(line, manner=manner, seconds=self._seconds(cursor))
        fix = f"Write it like '{_EXAMPLES[keyword]}'."
        cursor.finish("To compare, write '=='." if cursor.token.key == "=" else fix)
        return replace(line, place=cursor.since(first))

    def _change_of_list(self, line: Instruction, cursor: Cursor) -> Instruction:
        name = cursor.name("the name of a list")
        self._symbols.require_list(name.text, cursor.place(name))
        item = cursor.whole_number("the item's id", 0, 2**53)
        has_fields = line.keyword == "add" and cursor.accept("with")
        values = tuple(self._values(cursor, f"{name.text}.")) if has_fields else ()
        return replace(line, target=name.text, item=item, values=values)

    def _values(self, cursor: Cursor, prefix: str) -> Iterator[Assign]:
        yield self._value(cursor, prefix)
        while cursor.accept(","):
            yield self._value(cursor, prefix)

    def _value(self, cursor: Cursor, prefix: str) -> Assign:
        """`health = 20`, or a flag alone or after `not`."""
        first, model = cursor.token, self._model
        is_cleared = cursor.accept("not")
        token = cursor.name("the name of a field" if prefix else "an input, a param or a memory")
        name = token.text if token.text.startswith(prefix) else prefix + token.text
        if not self._can_be_set(name, prefix):
            what = f"an input of '{prefix[:-1]}'" if prefix else "an input, a param or a memory"
            names = (*model.points, *model.named)
            known = [n.removeprefix(prefix) for n in names if self._can_be_set(n, prefix)]
            fix = suggest(token.text, known)
            if not prefix and name in model.list_of:
                fix = f"Write 'add {model.list_of[name].name} 0 with ...'."
            raise cursor.error(f"'{token.text}' is not {what}", fix, token)
        if is_cleared or (name in model.flags and cursor.token.key != "="):
            self._symbols.switch(name, cursor.place(token))
            return Assign(name, Number(float(not is_cleared)), place=cursor.since(first))
        cursor.expect("=")
        value = value_for(name, cursor, self._symbols)
        self._check_constant(name, value)
        return Assign(name, value, place=cursor.since(first))

    def _can_be_set(self, name: str, prefix: str) -> bool:
        part = self._model.named.get(self._model.coordinates(name)[0])
        if each := self._model.list_of.get(name):
            return prefix == f"{each.name}." and part in each.inputs
        is_memory = isinstance(part, Variable | FuzzyOutput) and part.persists
        return not prefix and (is_memory or isinstance(part, Input | Param | States | Highest))

    def _check_constant(self, name: str, value: Expression) -> None:
        symbol = self._symbols[name]
        if symbol.options:
            if not (isinstance(value, Option) and value.option in symbol.options):
                cause = f"'{name}' must be given one of its options"
                raise BrainError(cause, value.place, suggest("", symbol.options))
            return
        is_point = isinstance(value, Call) and value.function == "point"
        numbers = value.arguments if isinstance(value, Call) and is_point else (value,)
        is_plain = all(isinstance(n, Number) and not isnan(n.value) for n in numbers)
        if not is_plain or len(numbers) != symbol.size:
            example = (0,) * symbol.size if symbol.size > 1 else "true" if symbol.is_flag else 20
            cause = f"'{name}' must be given a plain {KIND_NAMES[symbol.size]}"
            raise BrainError(cause, value.place, f"Write it out, as in '{name} = {example}'.")

    def _seconds(self, cursor: Cursor) -> Expression:
        if cursor.token.text in self._model.param_values:
            token = cursor.take()
            return Name(token.text, place=cursor.place(token))
        seconds = cursor.number("a number of seconds, or a param")
        if not 0 <= seconds.value <= limits.TEST_SECONDS:
            fix = f"Give from 0 to the limit of {limits.TEST_SECONDS:,} seconds."
            raise BrainError(f"a test cannot wait {seconds.value:g} seconds", seconds.place, fix)
        return seconds

    def _condition(self, cursor: Cursor) -> Expression:
        condition = expression(cursor, self._symbols)
        self._symbols.working_variables()  # which refuses any name that is not known
        for part in walk(condition):
            if isinstance(part, Is):
                symbol = self._symbols[part.variable]
                if part.term not in (known := (*symbol.terms, *symbol.options)):
                    cause = f"'{part.variable}' has no term or option '{part.term}'"
                    raise BrainError(cause, part.place, suggest(part.term, known))
        if any(map(is_draw, self._model.reach(condition))):
            cause = "a test cannot draw random numbers, which would change the brain's own"
            raise BrainError(cause, condition.place, "Name the number with 'let', and test that.")
        return condition


def lines_of(test: Scenario | Never, model: Model) -> list[str]:
    if isinstance(test, Never):
        return [f"never {expression_text(test.condition)}"]
    lines = (f"  {instruction_text(line, model)}" for line in test.instructions)
    return [f"test {quoted(test.name, always=True)}", *lines]


def instruction_text(line: Instruction, model: Model) -> str:
    words: list[str] = [line.keyword]
    if line.target is not None:
        words.append(quoted(line.target))
    if line.item is not None:
        words += [str(line.item), "with"] if line.values else [str(line.item)]
    if line.values:
        prefix = f"{line.target}." if line.target else ""
        words.append(", ".join(_value_text(value, prefix, model) for value in line.values))
    if line.condition is not None:
        words.append(expression_text(line.condition))
    if line.seconds is not None:
        words += [*filter(None, [line.manner]), expression_text(line.seconds)]
    return " ".join(words)


def _value_text(action: Assign, prefix: str, model: Model) -> str:
    value = action.value
    text = quoted(value.option) if isinstance(value, Option) else expression_text(value)
    if action.variable in model.flags:
        text = {"0": "false", "1": "true"}.get(text, text)
    return f"{quoted(action.variable.removeprefix(prefix))} = {text}"
