"""Reading named lists of options, actions, and what actions and subtrees are given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gumption.formats.brain.blocks import refuse_body
from gumption.formats.brain.declarations import new_name, refuse_too_many
from gumption.formats.brain.expressions import expression
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import Action, Call, Expression, Number, Option, Options, Parameter
from gumption.support.errors import suggest

_SIZES = {"point": 2, "point3": 3}


def read_options(cursor: Cursor, body: Iterator[Cursor]) -> Options:
    example = "Write it like 'options tool = axe, pick'."
    cursor.take()
    name = new_name(cursor)
    cursor.expect("=", example)
    options = tuple(token.text for token in cursor.names("the name of an option"))
    refuse_too_many(cursor, len(options), "options")
    cursor.finish(example)
    refuse_body(body, "a list of options")
    return Options(name.text, options, place=cursor.place(name))


def read_action(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> Action:
    cursor.take()
    name = new_name(cursor)
    parameters = read_parameters(cursor, symbols)
    cursor.finish("Write it like 'action reload' or 'action work(site, seconds)'.")
    refuse_body(body, "an action, which the game carries out")
    return Action(name.text, parameters, place=cursor.place(name))


def read_parameters(cursor: Cursor, symbols: SymbolTable) -> tuple[Parameter, ...]:
    """`(place point, speed)`, if it is there."""
    parameters: dict[str, Parameter] = {}
    if cursor.accept("("):
        while not cursor.accept(")"):
            if parameters:
                cursor.expect(",", "Only 'flag', 'point', 'point3' or 'one of' can follow a name.")
            token = cursor.token
            parameter = _parameter(cursor, symbols)
            if parameters.setdefault(parameter.name, parameter) is not parameter:
                raise cursor.error(f"two arguments are called '{token.text}'", "Rename one.", token)
    return tuple(parameters.values())


def _parameter(cursor: Cursor, symbols: SymbolTable) -> Parameter:
    token = new_name(cursor)
    name, place = token.text, cursor.place(token)
    if cursor.accept("flag"):
        return Parameter(name, "flag", place=place)
    if cursor.token.key in _SIZES:
        return Parameter(name, size=_SIZES[cursor.take().key], place=place)
    if not cursor.accept("one"):
        return Parameter(name, place=place)
    cursor.expect("of", "Write 'one of' and then the name of a list of options.")
    listed, known = cursor.name("the name of a list of options"), symbols.option_lists
    if listed.text not in known:
        declare = "Name the options first, as in 'options tool = axe, pick'."
        fix = suggest(listed.text, known) if known else declare
        raise cursor.error(f"there is no list of options called '{listed.text}'", fix, listed)
    return Parameter(name, "choice", choice=listed.text, place=place)


def read_arguments(
    cursor: Cursor, symbols: SymbolTable, parameters: Sequence[Parameter]
) -> tuple[Expression, ...]:
    """`(cover, 6)`, if it is there. Lowering checks that there are enough."""
    arguments: list[Expression] = []
    if cursor.accept("("):
        while not cursor.accept(")"):
            if arguments:
                cursor.expect(",", "Put commas between the arguments.")
            choice = parameters[len(arguments)].choice if parameters[len(arguments) :] else None
            value = expression(cursor, symbols)
            if choice is not None:
                value = symbols.as_option(choice, value)
            elif isinstance(value, Option):  # its index; alone, it would be written bare
                value = Call("+", (value, Number(0.0)), place=value.place)
            arguments.append(value)
    return tuple(arguments)
