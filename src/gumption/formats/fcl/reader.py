"""From one function block of an FCL file to a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from pathlib import PurePath

from gumption.formats.classic import meaning
from gumption.formats.classic.checks import stated_dialect
from gumption.formats.classic.rules import subjects_of
from gumption.formats.classic.shapes import distinct
from gumption.formats.classic.words import Names, quoted
from gumption.formats.fcl import spelling
from gumption.formats.fcl.outline import Declared, FunctionBlock, Outline, Section
from gumption.formats.fcl.outputs import defuzzified
from gumption.formats.fcl.recognition import recognise
from gumption.formats.fcl.rule_blocks import BlockReader
from gumption.formats.fcl.settings import Settings
from gumption.formats.fcl.terms import TermReader, span_of
from gumption.model import FuzzyOutput, Input, Model, Number, Param
from gumption.support.errors import BrainError, Place, Source, closest, suggest, warn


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
    dialect = stated_dialect(source, dialect, spelling.DIALECTS)
    outline = Outline(source)
    dialect = dialect or recognise(outline)
    words, chosen = outline.words, _chosen(outline.blocks, block)
    variables = _variables(chosen, dialect)
    # fuzzylite orders a linear term's inputs as their FUZZIFY sections stand.
    inputs = [each.name for each in chosen.of_kind("FUZZIFY")]
    terms = TermReader(words, dialect, list(variables), inputs)
    settings = {
        name: [Settings(words, section) for section in variable.sections]
        for name, variable in variables.items()
    }
    parts = [_declaration(each, settings[name], terms, dialect) for name, each in variables.items()]

    reader = BlockReader(words, dialect, subjects_of(parts))
    sections = chosen.of_kind("RULEBLOCK")
    if dialect == "ffll" and len(sections) > 1:
        warn("FFLL reads only the first rule block", sections[1].place, "Merge the blocks.")
        sections = sections[:1]
    blocks = [reader.read(section) for section in sections]
    reader.warn_of_doubts()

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
            parts[index] = defuzzified(part, Settings(words, merged), sources, dialect)
    name = chosen.name or PurePath(source.path).stem
    model = Model(name, (*parts, *blocks), place=Place(source, 1))
    disabled = {name for name in variables if not all(s.is_enabled() for s in settings[name])}
    return meaning.with_disabled(model, disabled)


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
        terms=tuple(map(meaning.as_degree, terms)) if dialect == "fuzzylite" else terms,
        default=initial,
        place=place,
    )
