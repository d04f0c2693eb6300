"""Reading the headings of lists, picks and slots."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.formats.brain.blocks import refuse_body
from gumption.formats.brain.declarations import VARIABLE_HEADINGS, new_name
from gumption.formats.brain.expressions import arithmetic, expression
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import Each, Expression, Pick, Slot
from gumption.support import limits

ITEM_HEADINGS = (
    *(heading for heading in VARIABLE_HEADINGS if heading != "output"),
    *("rules", "table", "chunk", "states", "net"),
)

_EACH = "Write it like 'each enemy up to 8 remembered for 10', or 'each site shared'."
_PICK = "Write it like 'pick target from enemy where enemy.present by enemy.threat'."


def begin_each(cursor: Cursor) -> Each:
    """Read `each enemy up to 8`, and leave the rest of the line to `read_span`."""
    cursor.take()
    name, capacity = new_name(cursor), None
    if not cursor.accept("shared"):
        cursor.expect("up", _EACH)
        cursor.expect("to", _EACH)
        capacity = cursor.whole_number("the number of items", 1, limits.ITEMS)
    return Each(name.text, (), capacity, place=cursor.place(name))


def read_span(each: Each, cursor: Cursor, symbols: SymbolTable) -> Expression | None:
    span = None
    if each.capacity is None and cursor.token.key == "remembered":
        fix = "Leave that out, or give each agent a list of its own with 'up to'."
        raise cursor.error("a shared list has no memory", fix)
    if cursor.accept("remembered"):
        cursor.expect("for", _EACH)
        span = expression(cursor, symbols)
    cursor.finish(_EACH)
    return span


def begin_pick(cursor: Cursor, symbols: SymbolTable) -> tuple[str, str]:
    """Read `pick target from enemy`, and return the two names."""
    cursor.take()
    name = new_name(cursor)
    cursor.expect("from", _PICK)
    source = cursor.name("the name of a list").text
    symbols.reserve(name.text, cursor.place(name))
    symbols.items[name.text] = source
    return name.text, source


def read_pick(
    names: tuple[str, str], cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> Pick:
    symbols.require_list(names[1], cursor.place(cursor.tokens[3]))
    condition = expression(cursor, symbols) if cursor.accept("where") else None
    cursor.expect("by", _PICK)
    score = expression(cursor, symbols)
    settings: dict[str, Expression] = {}
    while (word := cursor.token.key) in ("margin", "hold") and word not in settings:
        cursor.take()
        settings[word] = arithmetic(cursor, symbols)
    cursor.finish("Only a 'margin' and a 'hold' can follow the score.")
    refuse_body(body, "a pick")
    margin, hold = settings.get("margin"), settings.get("hold")
    return Pick(*names, score, condition, margin, hold, place=cursor.place(cursor.tokens[1]))


def read_slot(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> Slot:
    cursor.take()
    name = new_name(cursor)
    size = cursor.whole_number("the number of places", 1, limits.SLOT_PLACES)
    cursor.finish("Write it like 'slot attacker 2'.")
    refuse_body(body, "a slot")
    symbols.reserve(name.text, cursor.place(name))
    symbols.slots.add(name.text)
    return Slot(name.text, size, place=cursor.place(name))
