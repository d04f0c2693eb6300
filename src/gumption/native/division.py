"""Quotients and remainders of doubles by fused multiply-add, with the bits that IEEE 754 defines.

A vector division takes as long as about 30 multiplications, and `fmod` is a call for each lane.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from math import copysign, frexp, ldexp

from gumption.native.ir import IRWriter
from gumption.tape import Value

_SMALLEST, _LARGEST = 2.0**-200, 2.0**200  # constants within these let no product underflow
_SCALE = 200  # binary places that hold every product in `_split_reciprocal` exactly


def reciprocal_for(dividend: Value, divisor: Value) -> tuple[float, float] | None:
    """Numbers for which fma(x, high, x × low) is x / divisor, whatever x the dividend is.

    A sum with a constant is 0, or else at least 2⁻⁵⁴ of that constant, so x × low cannot underflow.
    """
    terms = dividend.args if dividend.op in ("add", "sub") else ()
    if _is_moderate(divisor) and any(map(_is_moderate, terms)):
        return _split_reciprocal(divisor.data)
    return None


def _is_moderate(value: Value) -> bool:
    return value.constant is not None and _SMALLEST < abs(value.constant) < _LARGEST


@lru_cache(1024)
def _split_reciprocal(divisor: float) -> tuple[float, float] | None:
    """1 / divisor as high + low, or None for the few divisors that some quotient would fail.

    Both parts have the divisor's sign, which keeps zeros and infinities right.
    """
    fraction, exponent = frexp(abs(divisor))
    whole = int(ldexp(fraction, 53))
    high, rest = divmod(2**105, whole)
    if not rest:
        return None
    low = ldexp(rest / whole, -105)
    for x in _hard_dividends(whole):
        fused = (x * high << _SCALE - 105) + int(ldexp(x * low, _SCALE))
        if fused / 2**_SCALE != x / whole:
            return None
    sign = copysign(1, divisor)
    return sign * ldexp(high, -52 - exponent), sign * ldexp(low, 53 - exponent)


def _hard_dividends(divisor: int) -> Iterator[int]:
    """Every 53-bit x whose quotient may be near enough to a tie to round the wrong way.

    Ties are at m / 2ˢ, for an odd m < 2⁵⁴ and s of 53 or 54. With r = x 2ˢ − m × divisor, which is
    never 0, the quotient is over |r| 2⁻¹⁰⁷ from one, relatively. The fused sum is within 2⁻¹⁰⁴ of
    the quotient before it is rounded, so only |r| ≤ 8 is in doubt.
    """
    twos = divisor & -divisor
    odd, most = divisor // twos, 8 // twos
    if not most:
        return
    for shift in (53, 54):
        inverse = pow(2**shift // twos, -1, odd)
        for r in range(-most, most + 1):
            yield from range(2**52 + (r * inverse - 2**52) % odd, 2**53, odd)


def remainder(out: IRWriter, from_library: Callable[[], str]) -> str:
    """`fmod(%x0, %x1)`, by way of the C library only if a lane is not finite or is too large.

    Below 2⁵³ the rounded quotient's floor is right or one too large, and either way what is left
    is a multiple of the divisor's last place, and so exact.
    """
    dividend, divisor = out.intrinsic("fabs", "%x0"), out.intrinsic("fabs", "%x1")
    times = out.intrinsic("floor", out.arithmetic("div", dividend, divisor))
    rest = out.intrinsic("fma", out.assign(f"fneg {out.number} {times}"), divisor, dividend)
    doubts = out.compare("uge", times, 2.0**53), out.compare("uno", rest, rest)
    is_hard = out.any(out.assign(f"or {out.flag} {doubts[0]}, {doubts[1]}"))
    out.emit(f"br i1 {is_hard}, label %hard, label %easy")
    out.start_block("hard")
    out.emit(f"ret {out.number} {from_library()}")
    out.start_block("easy")
    rest = out.select(out.compare("olt", rest, 0), out.arithmetic("add", rest, divisor), rest)
    return out.intrinsic("copysign", rest, "%x0")
