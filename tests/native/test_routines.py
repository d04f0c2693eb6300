"""Routines as machine code, against the same source run by Python."""

import struct
import sys
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isnan, nan

import numpy as np
import pytest

from gumption.native.routines import bound
from gumption.portable import Floats, Ints
from gumption.portable.text import Output, end_line, number_text, put


def spell(output: Output, numbers: Floats, count: int) -> None:
    for k in range(count):
        put(output, number_text(output, numbers[k]))
        end_line(output)


def test_numbers_are_spelt_as_python_spells_them():
    rng = np.random.default_rng(0)
    edges = np.array([*10.0 ** np.arange(-6, 18), *2.0 ** np.arange(-16, 56)])
    numbers = np.concatenate(
        [
            [0.0, -0.0, inf, -inf, nan, 5e-324, -sys.float_info.max, -sys.float_info.min],
            *(np.nextafter(edges, side) for side in (0, edges, inf)),
            rng.integers(0, 2**63, 2000).view(float),
            rng.choice([-1, 1], 20_000) * 10 ** rng.uniform(-5, 17, 20_000),
            rng.integers(0, 10**6, 5000) / 10.0 ** rng.integers(0, 10, 5000),
            rng.integers(2**48, 2**53, 5000) / 2.0 ** rng.integers(1, 12, 5000),  # ties
            rng.random(5000, np.float32),
        ]
    )
    output = Output()
    bound(spell, output)(numbers, len(numbers))
    assert "".join(output).split() == [repr(x).removesuffix(".0") for x in numbers.tolist()]


@dataclass
class Bin:
    top: float
    counts: Ints


@dataclass
class Bins:
    count: int
    bins: Sequence[Bin]


def is_under(one: Bin, x: float) -> bool:
    return not isnan(x) and (x < one.top or abs(x) == one.top)


def sort_into(bins: Bins, numbers: Floats, count: int, is_doubled: bool) -> float:
    total = 0.0
    for k in range(count - 1, -1, -1):
        x = numbers[k] * 2 if is_doubled else -numbers[k]
        at = 0
        while at < bins.count:
            if is_under(bins.bins[at], x):
                break
            at += 1
        if at == bins.count:
            continue
        counts = bins.bins[at].counts
        counts[k % 2] += k // 3 + int(min(abs(x), 9))
        numbers[k] = max(x, float(at)) / 4
        total -= numbers[k]
    return total


@pytest.mark.parametrize("is_doubled", [False, True])
def test_a_routine_does_what_python_does(is_doubled):
    def run(prepare):
        numbers = array("d", [*np.random.default_rng(1).normal(size=50).round(1), nan, 0.0])
        bins = Bins(3, [Bin(top, array("q", [0, 0])) for top in (-1.0, 0.2, 1.0)])
        total = prepare(bins)(numbers, len(numbers), is_doubled)
        return struct.pack("d", total), numbers.tobytes(), bins

    found = run(lambda bins: bound(sort_into, bins))
    assert found == run(lambda bins: lambda *rest: sort_into(bins, *rest))
    assert all(sum(each.counts) for each in found[2].bins)


def test_wrong_arguments_raise_and_leave_no_buffer_held():
    run, numbers = bound(sort_into, Bins(1, [Bin(inf, array("q", [0]))])), array("d", [1, 2])
    for count in (2, 3):  # past the counts, and past the numbers
        with pytest.raises(IndexError, match="sort_into"):
            run(numbers, count, True)
    for arguments in [(numbers, 1), (numbers, "1", True), (array("q", [1]), 1, True), ([1], 1, 1)]:
        with pytest.raises(TypeError):
            run(*arguments)
    numbers.append(3)
    with pytest.raises(TypeError, match=r"Bin\.counts"):
        bound(sort_into, Bins(1, [Bin(0, array("i", [0]))]))
