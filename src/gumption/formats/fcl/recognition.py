"""Which tool an FCL file was written for, judged by what only that tool accepts."""

from __future__ import annotations

from gumption.formats.classic.checks import written_by_fuzzylite
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES
from gumption.formats.fcl.outline import FunctionBlock, Outline
from gumption.formats.fcl.spelling import JFUZZYLOGIC_SHAPES

_JFUZZYLOGIC_NAMES = {"dmin", "dmax", "nipmin", "nipmax", "hamacher", "einstein", "probor", "cogf"}
_FUZZYLITE_NAMES = {"dprod", "eprod", "hprod", "nmin", "dsum", "esum", "hsum", "nmax", "cogss", "|"}
_IN_BOTH = {"cosine", "function"}


def recognise(outline: Outline) -> str | None:
    """The dialect, or None if the file has nothing beyond the standard."""
    every = outline.words.all
    sections = [section for block in outline.blocks for section in block.sections]
    if written_by_fuzzylite(outline.words.source):
        return "fuzzylite"
    if any(map(_is_for_ffll, outline.blocks)):
        return "ffll"
    keys = {(section.kind, key) for section in sections for key in section.settings}
    values = {
        word.lower()
        for section in sections
        for span in section.settings.values()
        for word in every[span.start : span.stop]
    }
    shapes = {
        every[span.start].lower()
        for section in sections
        if section.kind != "RULEBLOCK"
        for span in section.items
    }
    rules = [span for section in sections if section.kind == "RULEBLOCK" for span in section.items]
    if values & _JFUZZYLOGIC_NAMES or any(map(JFUZZYLOGIC_SHAPES.get, shapes - _IN_BOTH)):
        return "jfuzzylogic"
    if (
        values & _FUZZYLITE_NAMES
        or any(map(FUZZYLITE_SHAPES.get, shapes - _IN_BOTH))
        or any(key in ("lock", "enabled") for _, key in keys)
    ):
        return "fuzzylite"
    # fuzzylite needs its rules in lower case, and has no ACCU among them and no block comments.
    suits_fuzzylite = (
        all(every[span.start] == "if" for span in rules)
        and ("RULEBLOCK", "accu") not in keys
        and not outline.comment_marks & {"(*", "/*"}
    )
    shuns_jfuzzylogic = keys & {("FUZZIFY", "range"), ("DEFUZZIFY", "accu")}
    if suits_fuzzylite and (shuns_jfuzzylogic or outline.comment_marks & {"#", "%"}):
        return "fuzzylite"
    beyond_standard = outline.comment_marks & {"//", "/*"} or shapes & _IN_BOTH or "sum" in values
    return "jfuzzylogic" if beyond_standard and not shuns_jfuzzylogic else None


def _is_for_ffll(block: FunctionBlock) -> bool:
    """It declares with no colon, or gives all ranges in comments and no terms in DEFUZZIFY."""
    if any(not each.has_colon for each in block.declared):
        return True
    methods = block.of_kind("DEFUZZIFY")
    return len(methods) == 1 and not methods[0].items and all(d.range for d in block.declared)
