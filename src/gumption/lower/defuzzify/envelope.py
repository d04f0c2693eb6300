"""The exact centroid of straight-sided sets that are scaled by their strengths and joined by max.

Between two cuts every scaled set is a line, and the outline is their upper envelope. Each line is
the highest over one stretch, which may be empty, and which ends where other lines cross it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from gumption.lower.defuzzify.aggregation import AggregatedSet, CrispResult, Integrals
from gumption.tape import Value

_MOST_CROSSINGS = 400  # each has code of its own, so with more the walk compiles much sooner


def applies(aggregated: AggregatedSet) -> bool:
    has_norms = aggregated.aggregate == "max" and aggregated.uses("product")
    if not (has_norms and aggregated.is_piecewise_linear):
        return False
    counts = (len(aggregated.lines(*ends)) for ends in pairwise(aggregated.cuts().tolist()))
    return sum(n * (n - 1) // 2 for n in counts) <= _MOST_CROSSINGS


def centroid(aggregated: AggregatedSet) -> CrispResult:
    tape, middle = aggregated.tape, aggregated.origin
    strengths = [activated.strength for activated in aggregated.terms]
    alone = [[0.0, 0.0] for _ in strengths]  # each set's integrals where it meets no other
    parts: list[Integrals] = []
    for left, right in pairwise(aggregated.cuts().tolist()):
        lines, width, offset = aggregated.lines(left, right), right - left, left - middle
        if len(lines) == 1:
            ((k, start, end),) = lines
            area = width * (start + end) / 2
            alone[k][0] += area
            alone[k][1] += area * offset + width * width * (start + 2 * end) / 6
        elif lines:
            ends = [(strengths[k] * start, strengths[k] * end) for k, start, end in lines]
            mean, moment = map(tape.sum, zip(*_highest_parts(ends), strict=True))
            parts.append((mean * width, mean * (width * offset) + moment * (width * width)))
    parts += [(s * area, s * moment) for s, (area, moment) in zip(strengths, alone, strict=True)]
    total, moment = map(tape.sum, zip(*parts, strict=True))
    return CrispResult(middle + moment / total, total > 0)


def _highest_parts(lines: Sequence[tuple[Value, Value]]) -> Iterator[Integrals]:
    """For lines given by their heights at 0 and 1: the area, and moment about 0, under each where
    it is the highest. The earlier line wins a tie.
    """
    tape = lines[0][0].tape
    lefts, rights = [tape.constant(0.0)] * len(lines), [tape.constant(1.0)] * len(lines)
    for i, j in combinations(range(len(lines)), 2):
        before, after = (a - b for a, b in zip(lines[i], lines[j], strict=True))
        # If they do not cross, the lower line's stretch both starts and ends here, so is empty.
        crossing = tape.clamp(before / (before - after), 0, 1)
        lefts[i] = tape.select(before < 0, tape.max(crossing, lefts[i]), lefts[i])
        lefts[j] = tape.select(before < 0, lefts[j], tape.max(crossing, lefts[j]))
        rights[i] = tape.select(after < 0, tape.min(crossing, rights[i]), rights[i])
        rights[j] = tape.select(after < 0, rights[j], tape.min(crossing, rights[j]))
    for (start, end), left, right in zip(lines, lefts, rights, strict=True):
        width, centre, rise = tape.max(right - left, 0), (left + right) / 2, end - start
        area = width * (start + rise * centre)
        yield area, area * centre + rise * (width * width * width * (1 / 12))
