"""exp, log and tanh from plain arithmetic, good to a few units in the last place.

LLVM would split a vector into calls to the C library. These stay whole, and give one agent and a
crowd the same bits on every machine. All are written for doubles.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from gumption.native.ir import IRWriter

_LN2_HIGH = 0.6931471803691238  # 32 bits of ln 2, so that multiples of it are exact
_LN2_LOW = 1.9082149292705877e-10
_ROUNDING_SHIFT = 1.5 * 2**52  # adding it leaves the nearest whole number in the low bits
_ROUNDING_SHIFT_BITS = 0x4338 << 48
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


def exp(out: IRWriter, x: str) -> str:
    x = out.select(out.compare("olt", x, -746), -746, x)
    x = out.select(out.compare("ogt", x, 710), 710, x)
    power, excess = _reduced(out, x)
    half = _integer(out, "ashr", power, 1)  # scaling twice reaches subnormals and infinity
    result = out.arithmetic("mul", out.arithmetic("add", excess, 1), _two_to(out, half))
    return out.arithmetic("mul", result, _two_to(out, _integer(out, "sub", power, half)))


def tanh(out: IRWriter, x: str) -> str:
    """(e^2x − 1) / (e^2x + 1), with the numerator computed so that it does not cancel."""
    size = out.intrinsic("fabs", x)
    size = out.select(out.compare("ogt", size, 20), 20, size)
    power, excess = _reduced(out, out.arithmetic("add", size, size))
    scale = _two_to(out, power)
    less_one = out.arithmetic(
        "add", out.arithmetic("mul", scale, excess), out.arithmetic("sub", scale, 1)
    )
    return out.intrinsic(
        "copysign", out.arithmetic("div", less_one, out.arithmetic("add", less_one, 2)), x
    )


def log(out: IRWriter, x: str) -> str:
    """With x = 2^k m, √½ ≤ m < √2 and s = (m − 1) / (m + 1): k ln 2 + 2 (s + s³/3 + s⁵/5 + …)."""
    integer, calculate = out.type("i64"), out.arithmetic
    is_subnormal = out.compare("olt", x, 2.0**-1022)
    normal = out.select(is_subnormal, calculate("mul", x, 2.0**54), x)
    bits = out.assign(f"bitcast {out.number} {normal} to {integer}")
    power = _integer(out, "ashr", _integer(out, "sub", bits, _SQRT_HALF_BITS), 52)
    m = _as_number(out, _integer(out, "sub", bits, _integer(out, "shl", power, 52)))
    k = calculate(
        "sub", _as_number(out, _integer(out, "add", power, _ROUNDING_SHIFT_BITS)), _ROUNDING_SHIFT
    )
    k = out.select(is_subnormal, calculate("sub", k, 54), k)
    s = calculate("div", calculate("sub", m, 1), calculate("add", m, 1))
    series = _polynomial(out, calculate("mul", s, s), [2 / (2 * n + 1) for n in range(11)])
    small = calculate("add", calculate("mul", s, series), calculate("mul", k, _LN2_LOW))
    result = calculate("add", calculate("mul", k, _LN2_HIGH), small)
    result = out.select(out.compare("olt", x, math.inf), result, x)
    outside = out.select(out.compare("oeq", x, 0), -math.inf, math.nan)
    return out.select(out.compare("ogt", x, 0), result, outside)


def _reduced(out: IRWriter, x: str) -> tuple[str, str]:
    """The integer k and the number p for which e^x = 2^k (1 + p)."""
    calculate = out.arithmetic
    shifted = calculate("add", calculate("mul", x, 1 / math.log(2)), _ROUNDING_SHIFT)
    k = calculate("sub", shifted, _ROUNDING_SHIFT)
    r = calculate("sub", x, calculate("mul", k, _LN2_HIGH))
    r = calculate("sub", r, calculate("mul", k, _LN2_LOW))
    tail = _polynomial(out, r, [1 / math.factorial(n) for n in range(2, 14)])
    bits = out.assign(f"bitcast {out.number} {shifted} to {out.type('i64')}")
    excess = calculate("add", r, calculate("mul", calculate("mul", r, r), tail))
    return _integer(out, "sub", bits, _ROUNDING_SHIFT_BITS), excess


def _polynomial(out: IRWriter, x: str, coefficients: Sequence[str | float]) -> str:
    """Estrin's scheme, whose steps overlap better than Horner's."""
    terms: list[str | float] = [
        out.arithmetic("add", out.arithmetic("mul", x, odd), even)
        for even, odd in zip(coefficients[::2], coefficients[1::2], strict=False)
    ]
    terms += coefficients[2 * len(terms) :]
    return (
        str(terms[0]) if len(terms) == 1 else _polynomial(out, out.arithmetic("mul", x, x), terms)
    )


def _integer(out: IRWriter, op: str, a: str, b: str | int) -> str:
    return out.assign(
        f"{op} {out.type('i64')} {a}, {b if isinstance(b, str) else out.literal('i64', b)}"
    )


def _as_number(out: IRWriter, bits: str) -> str:
    return out.assign(f"bitcast {out.type('i64')} {bits} to {out.number}")


def _two_to(out: IRWriter, power: str) -> str:
    return _as_number(out, _integer(out, "shl", _integer(out, "add", power, 1023), 52))
