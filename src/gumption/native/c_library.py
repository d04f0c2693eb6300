"""The operations that are left to the C library, one lane at a time."""

from __future__ import annotations

from gumption.native.ir import IRWriter
from gumption.tape.operations import MAX_MULTIPLIED_POWER


def call(out: IRWriter, op: str, args: list[str]) -> str:
    """A call for each lane."""
    if op == "pow":
        own = IRWriter(1)
        _power(own)
        out.declarations.update(own.declarations)
        power = own.function("private double @power(double %x, double %y)", own.lines)
        out.declarations[power] = None
    result = "poison"
    for lane in range(out.lanes):
        scalars = [
            arg if out.lanes == 1 else out.assign(f"extractelement {out.number} {arg}, i32 {lane}")
            for arg in args
        ]
        if op == "pow":
            number = out.assign(f"call double @power(double {scalars[0]}, double {scalars[1]})")
        else:
            number = out.call(f"c_{op}", "double", *(("double", scalar) for scalar in scalars))
        if out.lanes == 1:
            return number
        result = out.assign(f"insertelement {out.number} {result}, double {number}, i32 {lane}")
    return result


def _power(out: IRWriter) -> None:
    """The body of `pow(%x, %y)`, as `operations` defines it."""
    bounded = out.intrinsic(
        "minnum", out.intrinsic("maxnum", "%y", "1.0"), f"{MAX_MULTIPLIED_POWER}.0"
    )
    bits = out.assign(f"fptosi double {bounded} to i32")
    is_whole = out.compare("oeq", out.assign(f"sitofp i32 {bits} to double"), "%y")
    out.emit(f"br i1 {is_whole}, label %multiply, label %fraction")
    out.start_block("multiply")
    product = "1.0"
    for bit in reversed(range(MAX_MULTIPLIED_POWER.bit_length())):
        is_set = out.assign(f"trunc i32 {out.assign(f'lshr i32 {bits}, {bit}')} to i1")
        square = out.arithmetic("mul", product, product)
        product = out.arithmetic("mul", square, out.select(is_set, "%x", 1))
    out.emit(f"ret double {product}")
    out.start_block("fraction")
    out.emit(f"br i1 {out.compare('oeq', '%y', 0.5)}, label %root, label %library")
    out.start_block("root")
    out.emit(f"ret double {out.intrinsic('sqrt', '%x')}")
    out.start_block("library")
    out.emit(f"ret double {out.call('c_pow', 'double', ('double', '%x'), ('double', '%y'))}")
