"""Native bodies for what `portable.text` asks a back end to provide."""

from __future__ import annotations

from math import nan

from gumption.native import cpython as py
from gumption.native.builder import (
    INLINE,
    Function,
    Value,
    Variable,
    break_if,
    constant,
    defer,
    emit,
    external,
    function,
    if_,
    local,
    loop,
    range_,
    return_,
    select,
    value_of,
)
from gumption.native.layout import (
    ADDRESS,
    BOOL,
    BYTE,
    FLOAT,
    INT,
    INT32,
    OBJECT,
    UNSIGNED,
    VOID,
    Array,
    Struct,
    Type,
)

TEXT = Array(BYTE)  # which ends with a zero
# Letters gather in a buffer, and reach the `Output`, a list, as one string when that is full.
OUTPUT = Struct(strings=OBJECT, letters=TEXT, used=INT, digits=TEXT)

_BUFFER_SIZE, _DIGITS_SIZE = 2048, 32
_WIDE = Type("i128", "QQ")
_POWERS_OF_FIVE = b"".join((5**k).to_bytes(8, "little") for k in range(22))

_new_string = external("PyUnicode_FromStringAndSize", OBJECT, TEXT, INT)
_append = external("PyList_Append", INT32, OBJECT, OBJECT)
_double_to_string = external("PyOS_double_to_string", TEXT, FLOAT, INT32, INT32, INT32, ADDRESS)
_string_to_double = external("PyOS_string_to_double", FLOAT, TEXT, Array(TEXT), OBJECT)
from_string = external("PyUnicode_AsUTF8", TEXT, OBJECT)
to_string = external("PyUnicode_FromString", OBJECT, TEXT)
_list_size = external("PyList_Size", INT, OBJECT)
_free = external("PyMem_Free", VOID, ADDRESS)


def opened(strings: Value) -> Value:
    """An output that adds to a list, up to the end of the block."""
    output = local(OUTPUT)
    output.strings, output.used = strings, 0
    output.letters, output.digits = local(TEXT, _BUFFER_SIZE), local(TEXT, _DIGITS_SIZE)
    defer(output, lambda: _flush(output))
    return output


@function(VOID, OUTPUT)
def _flush(output: Value) -> None:
    _append(output.strings, py.owned(_new_string(output.letters, output.used)))
    output.used = 0


@function(VOID, OUTPUT, TEXT)
def put(output: Value, text: Value) -> None:
    letters, used, k = output.letters, Variable(INT, output.used), Variable(INT, 0)
    with loop():
        break_if(text[k] == 0)
        with if_(used == _BUFFER_SIZE, seldom=True):
            output.used = used
            _flush(output)
            used.set(0)
        letters[used] = text[k]
        used.set(used + 1)
        k.set(k + 1)
    output.used = used


@function(VOID, OUTPUT)
def end_line(output: Value) -> None:
    put(output, constant(b"\n"))


@function(TEXT, OUTPUT, FLOAT)
def number_text(output: Value, x: Value) -> Value:
    """As `repr` spells it, but for ".0". That takes ten times as long, so it gets only the rest."""
    bits = emit(INT, f"bitcast {x} to i64")
    size = select(bits < 0, x * -1.0, x)
    with if_(~((size < 1e15) & ((size >= 1e-4) | (size == 0))), seldom=True):
        spelt = _double_to_string(x, ord("r"), 0, 0, None)
        defer(spelt, lambda: _free(spelt))
        for k in range_(_DIGITS_SIZE):
            output.digits[k] = spelt[k]
            break_if(spelt[k] == 0)
        return_(output.digits)
    digits, places = Variable(UNSIGNED, size.to(UNSIGNED)), Variable(INT, 0)
    with if_(digits.to(FLOAT) != size):
        _shortest(bits, digits, places)

    start = Variable(TEXT, output.digits.at(_DIGITS_SIZE))

    def prepend(letter: Value | int) -> None:
        start.set(start.at(-1))
        start[0] = letter

    prepend(0)
    with loop():
        prepend(digits.apply("urem", 10).to(BYTE) + ord("0"))
        digits.set(digits.apply("udiv", 10))
        places.set(places - 1)
        with if_(places == 0):
            prepend(ord("."))
        break_if((digits == 0) & (places < 0))
    with if_(bits < 0):
        prepend(ord("-"))
    return start


def _shortest(bits: Value, digits: Variable, places: Variable) -> None:
    """The fewest digits that round to a number from 10⁻⁴ to 10¹⁵, and the nearest such.

    The number is m / 2ˢ, and all between (m ± ½) / 2ˢ rounds to it. Times 10ᵖ that range is over 10
    wide, 128 bits hold it exactly, and its ends are never whole. Digits go while they differ.
    """
    twice_m = ((bits & (2**52 - 1)) | 2**52).to(_WIDE) * 2
    s = value_of(1075, INT) - (bits.apply("lshr", 52) & 0x7FF)
    places.set((s * 78913).apply("lshr", 18) + 2)  # ⌊s log₁₀ 2⌋ + 2
    fives = constant(_POWERS_OF_FIVE).to(Array(UNSIGNED))[places].to(_WIDE)
    middle, shift = twice_m * fives, (s + 1 - places).to(_WIDE)
    low, near, high = (
        Variable(UNSIGNED, each.apply("lshr", shift).to(UNSIGNED))
        for each in (middle - fives, middle, middle + fives)
    )
    dropped = Variable(UNSIGNED, 0)
    has_more = Variable(BOOL, near.to(_WIDE).apply("shl", shift) != middle)
    with loop():
        break_if(high.apply("udiv", 10) == low.apply("udiv", 10))
        has_more.set(has_more | (dropped != 0))
        dropped.set(near.apply("urem", 10))
        for each in (low, near, high):
            each.set(each.apply("udiv", 10))
        places.set(places - 1)
    is_over_half = (dropped > 5) | ((dropped == 5) & (has_more | ((near & 1) == 1)))
    digits.set(near + (is_over_half | (near == low)).to(UNSIGNED))


@function(INT, TEXT, INT, attributes=INLINE)
def code_at(text: Value, at: Value) -> Value:
    """Routines stop at the zero that ends a text, so they never look past it."""
    return text[at].to(INT) & 255


@function(TEXT, OBJECT, INT)
def word_at(words: Value, k: Value) -> Value:
    with if_(k >= _list_size(words)):
        return_(constant(b""))
    return from_string(py.list_items(words)[k])


@function(BOOL, TEXT, TEXT)
def is_same(word: Value, other: Value) -> Value:
    k = Variable(INT, 0)
    with loop():
        break_if((word[k] != other[k]) | (word[k] == 0))
        k.set(k + 1)
    return word[k] == other[k]


@function(FLOAT, TEXT)
def number_in(word: Value) -> Value:
    """CPython's parser also takes spellings that no save has, such as "+1", "1E5" and "nan"."""
    size = word.at((word[0] == ord("-")).to(INT))
    is_digit = (size[0] >= ord("0")) & (size[0] <= ord("9"))
    with if_(~(is_digit | is_same(size, constant(b"inf")))):
        return_(nan)
    k = Variable(INT, 0)
    with loop():
        break_if(word[k] == 0)
        with if_(word[k] == ord("E")):
            return_(nan)
        k.set(k + 1)
    stop = local(Array(TEXT))
    number = _string_to_double(word, stop, None)
    py.clear_error()
    return select(stop[0] == word.at(k), number, nan)


HANDLES = {"Output": OUTPUT, "Words": OBJECT}
PROVIDED: dict[str, Function] = {
    each.name: each for each in (put, end_line, number_text, word_at, is_same, number_in, code_at)
}
