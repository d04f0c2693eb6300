"""The tools that an FCL file can have been written for. Comments are no sign, since anyone may
add one.
"""

from __future__ import annotations

from gumption.formats.classic.dialects import Dialects, written_by_fuzzylite
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES
from gumption.formats.fcl.keywords import JFUZZYLOGIC_SHAPES
from gumption.formats.fcl.parser import FunctionBlock, ParsedFile

_JFUZZYLOGIC_NAMES = {"dmin", "dmax", "nipmin", "nipmax", "hamacher", "einstein", "probor", "cogf"}
_FUZZYLITE_NAMES = {"dprod", "eprod", "hprod", "nmin", "dsum", "esum", "hsum", "nmax", "cogss", "|"}
_IN_BOTH = {"cosine", "function"}


def recognise(parsed: ParsedFile) -> Dialects:
    """jFuzzyLogic comes first, since it alone has a value for an output with no DEFAULT."""
    if written_by_fuzzylite(parsed.words.source):
        return ("fuzzylite",)
    if any(map(_is_for_ffll, parsed.blocks)):
        return ("ffll",)
    every = parsed.words.all
    sections = [section for block in parsed.blocks for section in block.sections]
    keys = {(section.kind, key) for section in sections for key in section.settings}
    values = {
        word.lower()
        for section in sections
        for span in section.settings.values()
        for word in every[span.start : span.stop]
    }
    shapes, ifs = set[str](), set[str]()
    for section in sections:
        if section.kind == "RULEBLOCK":
            ifs.update(every[span.start] for span in section.items)
        else:  # one word alone is a number or a variable
            shapes.update(every[s.start].lower() for s in section.items if s.stop > s.start + 1)
    if values & _JFUZZYLOGIC_NAMES or any(map(JFUZZYLOGIC_SHAPES.get, shapes - _IN_BOTH)):
        return ("jfuzzylogic",)
    if (
        values & _FUZZYLITE_NAMES
        or any(map(FUZZYLITE_SHAPES.get, shapes - _IN_BOTH))
        or any(key in ("lock", "enabled") for _, key in keys)
    ):
        return ("fuzzylite",)
    has_input_range = ("FUZZIFY", "range") in keys
    can_run = {
        "jfuzzylogic": not (has_input_range or ("DEFUZZIFY", "accu") in keys),
        "iec": not (has_input_range or shapes & _IN_BOTH or "sum" in values),
        "fuzzylite": ifs == {"if"} and ("RULEBLOCK", "accu") not in keys,
    }
    return tuple(dialect for dialect, can in can_run.items() if can) or ("iec",)


def _is_for_ffll(block: FunctionBlock) -> bool:
    """FFLL has no terms in DEFUZZIFY. It declares with no colon, and with ranges in comments."""
    methods = block.of_kind("DEFUZZIFY")
    if not block.declared or any(section.items for section in methods):
        return False
    has_ranges = len(methods) == 1 and all(each.range for each in block.declared)
    return has_ranges or not any(each.has_colon for each in block.declared)
