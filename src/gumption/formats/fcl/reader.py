"""From one function block of an FCL file to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import PurePath

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.dialects import stated_dialect, written_by_fuzzylite
from gumption.formats.classic.rules import rule_variables
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, constants, distinct, numbers
from gumption.formats.classic.words import Names, quoted
from gumption.formats.fcl import keywords
from gumption.formats.fcl.keywords import JFUZZYLOGIC_SHAPES
from gumption.formats.fcl.parser import Declared, FunctionBlock, ParsedFile, Section, Settings
from gumption.formats.fcl.rules import BlockReader
from gumption.formats.fcl.terms import TermReader, span_of
from gumption.model import FuzzyOutput, Input, Model, Number, Param, RuleBlock
from gumption.support.errors import BrainError, Place, Source, closest, suggest, warn

_JFUZZYLOGIC_NAMES = {"dmin", "dmax", "nipmin", "nipmax", "hamacher", "einstein", "probor", "cogf"}
_FUZZYLITE_NAMES = {"dprod", "eprod", "hprod", "nmin", "dsum", "esum", "hsum", "nmax", "cogss", "|"}
_IN_BOTH = {"cosine", "function"}
Concluding = Sequence[tuple[RuleBlock, Settings]]
"""The rule blocks that conclude an output, each with its settings."""


@dataclass
class _Variable:
    """A declaration, and the FUZZIFY and DEFUZZIFY sections that describe it."""

    declared: Declared
    sections: list[Section] = field(default_factory=list)

    @property
    def is_concluded(self) -> bool:
        role = self.declared.role
        return role == "output" or (role == "local" and bool(self.sections))


def read(source: Source, *, dialect: str | None = None, block: str | None = None) -> Model:
    dialect = stated_dialect(source, dialect, keywords.DIALECTS)
    parsed = ParsedFile(source)
    dialect = dialect or _recognise(parsed)
    words, chosen = parsed.words, _chosen(parsed.blocks, block)
    variables = _variables(chosen, dialect)
    # fuzzylite orders a linear term's inputs as their FUZZIFY sections stand.
    inputs = [each.name for each in chosen.of_kind("FUZZIFY")]
    terms = TermReader(words, dialect, list(variables), inputs)
    settings = {
        name: [Settings(words, section) for section in variable.sections]
        for name, variable in variables.items()
    }
    parts = [_declaration(each, settings[name], terms, dialect) for name, each in variables.items()]

    reader = BlockReader(words, dialect, rule_variables(parts))
    sections = chosen.of_kind("RULEBLOCK")
    if dialect == "ffll" and len(sections) > 1:
        warn("FFLL reads only the first rule block", sections[1].place, "Merge the blocks.")
        sections = sections[:1]
    blocks = [reader.read(section) for section in sections]
    reader.warn_of_ambiguities()

    concluding: dict[str, list[int]] = {name: [] for name in variables}
    for at, each in enumerate(blocks):
        for name in {conclusion.variable for rule in each.rules for conclusion in rule.conclusions}:
            concluding[name].append(at)
    for index, part in enumerate(parts):
        if isinstance(part, FuzzyOutput):
            merged = Section("DEFUZZIFY", part.name, variables[part.name].declared.place)
            for section in variables[part.name].sections:
                merged.settings |= section.settings
            sources = [(blocks[at], Settings(words, sections[at])) for at in concluding[part.name]]
            parts[index] = _defuzzified(part, Settings(words, merged), sources, dialect)
    name = chosen.name or PurePath(source.path).stem
    model = Model(name, (*parts, *blocks), place=Place(source, 1))
    disabled = {name for name in variables if not all(s.is_enabled() for s in settings[name])}
    return fuzzylite.with_disabled(model, disabled)


def _chosen(blocks: list[FunctionBlock], name: str | None) -> FunctionBlock:
    by_name = {block.name or str(at): block for at, block in reversed([*enumerate(blocks, 1)])}
    names = [*reversed(by_name)]
    if name is None:
        if len(blocks) > 1:
            warn(
                f"this file has {len(blocks)} function blocks, and only the first is loaded",
                blocks[1].place,
                f"Choose one with block=: {', '.join(names[:12])}.",
            )
        return blocks[0]
    if found := Names(by_name).get(str(name)):
        return found
    cause = f"there is no function block called {quoted(str(name))}"
    raise BrainError(cause, blocks[0].place, suggest(str(name), names))


def _variables(block: FunctionBlock, dialect: str | None) -> dict[str, _Variable]:
    variables: dict[str, _Variable] = {}
    for declared in block.declared:
        if earlier := variables.get(declared.name):
            cause = f"{quoted(declared.name)} is declared on line {earlier.declared.place.line} too"
            raise BrainError(cause, declared.place, "Rename or remove one of them.")
        variables[declared.name] = _Variable(declared)
    names = Names({name: name for name in variables})
    outputs = [each for each in variables.values() if each.declared.role == "output"]
    for section in block.of_kind("FUZZIFY", "DEFUZZIFY"):
        variable = variables.get(names.get(section.name) or section.name)
        is_output = section.kind == "DEFUZZIFY"
        if is_output and not section.items and len(outputs) == 1:
            variable = outputs[0]  # FFLL's files call it "valve", whatever the output's name
        if variable is None:
            if dialect != "fuzzylite":
                _check_undeclared(section, block)
            role = "output" if is_output else "input"
            variable = _Variable(Declared(section.name, role, section.place))
            variables[section.name] = variable
        if is_output and variable.declared.role == "input":
            cause = f"{quoted(section.name)} is an input, so it cannot be defuzzified"
            raise BrainError(cause, section.place, "Declare it in VAR_OUTPUT, or write FUZZIFY.")
        variable.sections.append(section)
    if not variables:
        raise BrainError("this function block has no variables", block.place, "Add a VAR_INPUT.")
    return variables


def _check_undeclared(section: Section, block: FunctionBlock) -> None:
    """The tools create a variable that was never declared, which hides a misspelling."""
    described = {each.name for each in block.sections}
    near = closest(section.name, [d.name for d in block.declared[:1000] if d.name not in described])
    where = "VAR_INPUT" if section.kind == "FUZZIFY" else "VAR_OUTPUT"
    fix = f"Did you mean '{near}'?" if near else f"Declare it in {where}."
    warn(f"{quoted(section.name)} is not declared, so it is added", section.place, fix)


def _declaration(
    variable: _Variable, settings: list[Settings], reader: TermReader, dialect: str | None
) -> Input | Param | FuzzyOutput:
    declared = variable.declared
    name, place, initial = declared.name, declared.place, declared.initial
    spans = [span for section in variable.sections for span in section.items]
    terms = distinct(
        [reader.read(span, of_output=variable.is_concluded) for span in spans],
        last_wins=dialect == "jfuzzylogic",
    )
    bounds = declared.range
    for each in settings:
        bounds = each.range() or bounds
    low, high = bounds or (-inf, inf)
    if variable.is_concluded:
        is_output = declared.role == "output"
        return FuzzyOutput(
            name, low, high, terms, default=initial, is_output=is_output, place=place
        )
    if declared.role == "local":
        return Param(name, Number(initial or 0.0), low, high, place=place)
    if bounds is None and (span := span_of(terms))[0] < span[1]:
        low, high = span
    clamps = dialect == "ffll" or any("range" in each.locks() for each in settings)
    return Input(
        name,
        low=low,
        high=high,
        bounds="clamped" if clamps else "unclamped",
        terms=tuple(map(fuzzylite.as_degree, terms)) if dialect == "fuzzylite" else terms,
        default=initial,
        place=place,
    )


def _recognise(parsed: ParsedFile) -> str | None:
    """The dialect, or None if the file has nothing beyond the standard."""
    every = parsed.words.all
    sections = [section for block in parsed.blocks for section in block.sections]
    if written_by_fuzzylite(parsed.words.source):
        return "fuzzylite"
    if any(map(_is_for_ffll, parsed.blocks)):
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
        and not parsed.comment_marks & {"(*", "/*"}
    )
    rules_out_jfuzzylogic = keys & {("FUZZIFY", "range"), ("DEFUZZIFY", "accu")}
    if suits_fuzzylite and (rules_out_jfuzzylogic or parsed.comment_marks & {"#", "%"}):
        return "fuzzylite"
    beyond_standard = parsed.comment_marks & {"//", "/*"} or shapes & _IN_BOTH or "sum" in values
    return "jfuzzylogic" if beyond_standard and not rules_out_jfuzzylogic else None


def _is_for_ffll(block: FunctionBlock) -> bool:
    """FFLL files declare with no colon, or have ranges in comments and no terms in DEFUZZIFY."""
    if any(not each.has_colon for each in block.declared):
        return True
    methods = block.of_kind("DEFUZZIFY")
    return len(methods) == 1 and not methods[0].items and all(d.range for d in block.declared)


def _defuzzified(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str | None
) -> FuzzyOutput:
    """The output with its method and norms, which is where the dialects differ most."""
    blocks = [block for block, _ in concluding]
    method = settings.choice("method", keywords.METHODS, "METHOD") or "centroid"
    accumulation = _accumulation(output, settings, concluding, dialect)
    output = _with_default(replace(output, method=method), settings, dialect)
    if dialect == "fuzzylite":
        if method in fuzzylite.WEIGHTED:
            output = replace(output, aggregate=accumulation or "sum", combine=None)
            return fuzzylite.with_positions(output, tsukamoto=True, exact=False)
        output = replace(output, method=method.replace("mean_of_maxima", "first_plateau"))
        output = fuzzylite.with_flat_constants(_with_range(output, blocks))
        return fuzzylite.aggregated(output, accumulation or "max", blocks)
    accumulation = accumulation or ("sum" if dialect == "jfuzzylogic" else "max")
    output = _with_range(output, blocks)
    if dialect == "ffll" and method == "mean_of_maxima":
        return replace(output, method="strongest_term", combine=accumulation)
    if all(term.shape == "singleton" for term in output.terms):
        method = "weighted_average" if output.method == "centroid" else output.method
        return replace(output, method=method, combine=accumulation, aggregate=accumulation)
    if method in fuzzylite.WEIGHTED:
        cause = f"{quoted(output.name)} has shapes, so each counts as one point, not as an area"
        warn(cause, settings.place("method"), "Use METHOD : COG, or singleton terms.")
        return replace(output, combine=accumulation, aggregate=accumulation)
    if dialect == "ffll":  # it adds up the terms' clipped areas, so overlaps count twice
        return replace(output, combine=accumulation, aggregate="sum")
    return fuzzylite.aggregated(output, accumulation, blocks)


def _accumulation(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str | None
) -> str | None:
    found: str | None = None
    stated = [settings] if settings.word("accu") else [each for _, each in concluding]
    for each in stated:
        norm = each.choice("accu", keywords.DISJUNCTIONS, "kind of ACCU")
        if each.word("accu").upper() == "NSUM" and dialect in (None, "iec"):
            norm = "sum"  # dividing the whole shape by its peak moves no result
            if dialect is None:
                _warn_of_ambiguity("NSUM divides by the overall peak", "caps the sum at 1", each)
        if found and norm and found != norm:
            cause = f"another rule block gives {quoted(output.name)} a different ACCU"
            raise BrainError(cause, each.place("accu"), "Use the same one in both.")
        found = found or norm
    if dialect == "ffll" and found == "bounded_sum":
        cause = "BSUM is taken as a bounded sum, although FFLL itself takes the minimum"
        warn(cause, stated[0].place("accu"), "Write MAX to get FFLL's values.")
    if found is None and dialect is None and sum(len(each.rules) for each, _ in concluding) > 1:
        _warn_of_ambiguity(
            f"with no ACCU, {quoted(output.name)} takes the maximum", "takes the sum", stated[0]
        )
    return found


def _warn_of_ambiguity(ours: str, theirs: str, settings: Settings) -> None:
    fix = "Write ACCU : MAX or BSUM, or give the dialect: 'iec' or 'jfuzzylogic'."
    warn(f"{ours}; jFuzzyLogic {theirs}", settings.place("accu"), fix)


def _with_default(output: FuzzyOutput, settings: Settings, dialect: str | None) -> FuzzyOutput:
    default, persists = settings.default() or (None, dialect == "jfuzzylogic")
    if dialect == "ffll":
        if default is not None or persists:
            warn("FFLL ignores DEFAULT", settings.place("default"), "Remove it.")
        return output
    locks = settings.locks()
    return replace(
        output,
        default=output.default if default is None else default,
        persists=persists or "previous" in locks,
        clamped="range" in locks,
    )


def _with_range(output: FuzzyOutput, blocks: Sequence[RuleBlock]) -> FuzzyOutput:
    """An output with no RANGE covers its terms."""
    if (output.low, output.high) != (-inf, inf):
        return output
    low, high = span_of(output.terms)
    moving = [term for term in output.terms if constants(term) is None]
    if moving and blocks and any(term.shape != "singleton" for term in moving):
        cause = f"{quoted(output.name)} has no RANGE, and its terms do not show one"
        raise BrainError(cause, output.place, "Add RANGE := (low .. high); to its DEFUZZIFY.")
    if low < high and not moving:
        return replace(output, low=low, high=high)
    if low == high and not moving:  # shapes of no width
        terms = [replace(t, shape="singleton", parameters=numbers(low)) for t in output.terms]
        return replace(output, terms=tuple(terms))
    return output  # nothing concludes it, or only moving singletons do
