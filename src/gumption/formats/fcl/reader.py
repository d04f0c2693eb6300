"""From one function block of an FCL file to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf, isfinite
from pathlib import PurePath

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.agreement import agreed_output
from gumption.formats.classic.dialects import Dialects, agreed, stated_dialect, undecided
from gumption.formats.classic.formulas import (
    JFUZZYLOGIC_FUNCTIONS,
    FuzzyliteFormulas,
    formula,
    read_formula,
)
from gumption.formats.classic.fuzzylite import DUALS, with_carried_hedges
from gumption.formats.classic.rules import (
    RuleReader,
    RuleVariable,
    rule_variables,
    with_rule_weight,
)
from gumption.formats.classic.shapes import (
    FUZZYLITE_SHAPES,
    constants,
    distinct,
    make_term,
    numbers,
)
from gumption.formats.classic.words import SIGNS, Names, Words, quoted, to_number
from gumption.formats.fcl import keywords
from gumption.formats.fcl.keywords import JFUZZYLOGIC_SHAPES, SHAPES
from gumption.formats.fcl.parser import (
    Declared,
    FunctionBlock,
    ParsedFile,
    Section,
    Settings,
    WordRange,
)
from gumption.formats.fcl.signs import recognise
from gumption.formats.sizes import check_point_count
from gumption.model import (
    And,
    Call,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Input,
    Is,
    Model,
    Name,
    Number,
    Or,
    Param,
    RuleBlock,
    Term,
    walk,
)
from gumption.support.errors import BrainError, Place, Source, closest, suggest, warn

_POINT_FIX = "Write a point as (2.5, 1), with a decimal point."
_FFLL_SHAPES = {3: ("triangle", [0, 1, 0]), 4: ("trapezoid", [0, 1, 1, 0])}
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
    stated = stated_dialect(source, dialect, keywords.DIALECTS)
    parsed = ParsedFile(source)
    dialects = stated or recognise(parsed)
    words, chosen = parsed.words, _chosen(parsed.blocks, block, dialects)
    variables = _variables(chosen, dialects)
    # fuzzylite orders a linear term's inputs as their FUZZIFY sections stand.
    inputs = [each.name for each in chosen.of_kind("FUZZIFY")]
    terms = {each: _TermReader(words, each, list(variables), inputs) for each in dialects}
    settings = {
        name: [Settings(words, section) for section in variable.sections]
        for name, variable in variables.items()
    }
    parts = []
    for name, variable in variables.items():
        declare = partial(_declaration, variable, settings[name], terms)
        doubt = f"the tools read the terms of {quoted(name)} differently"
        parts.append(agreed(dialects, declare, doubt, variable.declared.place))

    reader = _BlockReader(words, dialects, rule_variables(parts))
    sections = chosen.of_kind("RULEBLOCK")
    if dialects == ("ffll",) and len(sections) > 1:
        warn("FFLL reads only the first rule block", sections[1].place, "Merge the blocks.")
        sections = sections[:1]
    blocks = [reader.read(section) for section in sections]

    concluding: dict[str, list[int]] = {name: [] for name in variables}
    for at, each in enumerate(blocks):
        for name in {conclusion.variable for rule in each.rules for conclusion in rule.conclusions}:
            concluding[name].append(at)
    fuzzified = [part for part in parts if isinstance(part, Input)]
    for index, part in enumerate(parts):
        if isinstance(part, FuzzyOutput):
            merged = Section("DEFUZZIFY", part.name, variables[part.name].declared.place)
            for section in variables[part.name].sections:
                merged.settings |= section.settings
            sources = [(blocks[at], Settings(words, sections[at])) for at in concluding[part.name]]
            own = Settings(words, merged)
            finish = partial(_defuzzified, part, own, sources)
            parts[index] = agreed_output(dialects, finish, fuzzified, blocks, own.place("method"))
    name = chosen.name or PurePath(source.path).stem
    model = Model(name, (*parts, *blocks), place=Place(source, 1))
    disabled = {name for name in variables if not all(s.is_enabled() for s in settings[name])}
    return fuzzylite.with_disabled(model, disabled)


def _chosen(blocks: list[FunctionBlock], name: str | None, dialects: Dialects) -> FunctionBlock:
    by_name = {block.name or str(at): block for at, block in reversed([*enumerate(blocks, 1)])}
    names = [*reversed(by_name)]
    if name is None:
        if len(blocks) > 1 and dialects == ("ffll",):
            warn("FFLL reads only the first function block", blocks[1].place, "Remove the others.")
        elif len(blocks) > 1:
            raise BrainError(
                f"this file has {len(blocks)} function blocks, and a brain is one of them",
                blocks[1].place,
                f"Choose one with block= (--block): {', '.join(names[:12])}.",
            )
        return blocks[0]
    if found := Names(by_name).get(str(name)):
        return found
    cause = f"there is no function block called {quoted(str(name))}"
    raise BrainError(cause, blocks[0].place, suggest(str(name), names))


def _variables(block: FunctionBlock, dialects: Dialects) -> dict[str, _Variable]:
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
            if dialects != ("fuzzylite",):
                _check_undeclared(section, block)
            role = "output" if is_output else "input"
            variable = _Variable(Declared(section.name, role, section.place))
            variables[section.name] = variable
        variable.sections.append(section)
    for variable in variables.values():
        kinds = {section.kind: section for section in variable.sections}
        if "DEFUZZIFY" in kinds and variable.declared.role == "input":
            if "FUZZIFY" in kinds:
                cause = f"{quoted(variable.declared.name)} is an input, so it cannot be defuzzified"
                fix = "Declare it in VAR_OUTPUT, or remove this section."
                raise BrainError(cause, kinds["DEFUZZIFY"].place, fix)
            variable.declared.role = "output"  # jFuzzyLogic goes by the section alone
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
    variable: _Variable, settings: list[Settings], readers: dict[str, _TermReader], dialect: str
) -> Input | Param | FuzzyOutput:
    declared = variable.declared
    name, place, initial = declared.name, declared.place, declared.initial
    spans = [span for section in variable.sections for span in section.items]
    written = [readers[dialect].read(span, of_output=variable.is_concluded) for span in spans]
    terms = distinct(written, tuple(readers))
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
    if bounds is None and (span := _span_of(terms))[0] < span[1]:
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


def _defuzzified(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str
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
        cause = f"{quoted(output.name)} has shapes, and this method is for singletons"
        raise BrainError(cause, settings.place("method"), "Use METHOD : COG, or singleton terms.")
    if dialect == "ffll":  # it adds up the terms' clipped areas, so overlaps count twice
        return replace(output, combine=accumulation, aggregate="sum")
    return fuzzylite.aggregated(output, accumulation, blocks)


def _accumulation(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str
) -> str | None:
    found: str | None = None
    stated = [settings] if settings.word("accu") else [each for _, each in concluding]
    for each in stated:
        norm = each.choice("accu", keywords.DISJUNCTIONS, "kind of ACCU")
        if each.word("accu").upper() == "NSUM" and dialect == "iec":
            norm = "sum"  # dividing the whole shape by its peak moves no result
        if found and norm and found != norm:
            cause = f"another rule block gives {quoted(output.name)} a different ACCU"
            raise BrainError(cause, each.place("accu"), "Use the same one in both.")
        found = found or norm
    if dialect == "ffll" and found == "bounded_sum":
        fix = "Write MAX, or give the dialect 'iec' for a bounded sum."
        raise BrainError("under BSUM, FFLL takes the minimum", stated[0].place("accu"), fix)
    return found


def _with_default(output: FuzzyOutput, settings: Settings, dialect: str) -> FuzzyOutput:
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
    low, high = _span_of(output.terms)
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


class _TermReader:
    def __init__(
        self, words: Words, dialect: str, variables: Sequence[str], inputs: Sequence[str]
    ) -> None:
        self._words = words
        self._dialect = dialect
        self._inputs = inputs
        self._variables: Names[Expression] = Names({name: Name(name) for name in variables})
        self._formulas = FuzzyliteFormulas(variables)

    def read(self, span: WordRange, *, of_output: bool) -> Term:
        words = self._words
        words.index = span.stop
        place = words.since(span.keyword + 1)
        words.index = span.start
        term = self._term(words.all[span.keyword + 1], span, place, of_output)
        if words.index != span.stop:
            raise words.unexpected("';'", "End the term here; write numbers with a decimal point.")
        return term

    def _term(self, name: str, span: WordRange, place: Place, of_output: bool) -> Term:
        words = self._words
        if words.peek() == "(":
            values = self._points()
            if words.index < span.stop and self._dialect == "fuzzylite":
                values.append(words.number())
            term = make_term(name, ("points", ()), values, place, may_have_height=True)
            return _as_in_ffll(term) if self._dialect == "ffll" else term
        if (
            span.stop - span.start == 1
            or words.peek() in SIGNS
            or to_number(words.peek()) is not None
        ):
            return Term(name, "singleton", (self._value(),), place=place)
        own = FUZZYLITE_SHAPES if self._dialect == "fuzzylite" else JFUZZYLOGIC_SHAPES
        shapes = own if own.get(words.peek()) else SHAPES
        is_fuzzylites = shapes is not JFUZZYLOGIC_SHAPES and bool(
            FUZZYLITE_SHAPES.get(words.peek())
        )
        layout = words.choose(shapes, "shape")
        if layout[0] == "function" and is_fuzzylites:
            degree = self._formulas.read(words)
            return Term(name, "function", (degree,), place=place)
        if layout[0] == "function":
            position = read_formula(words, self._variables, JFUZZYLOGIC_FUNCTIONS)
            return Term(name, "singleton", (position,), place=place)
        if layout[0] == "singletons":
            return _singletons(name, self._points(), place, of_output)
        values = self._points() if layout[0] == "points" and words.peek() == "(" else []
        values = values or self._parameters(span)
        term = make_term(
            name, layout, values, place, inputs=self._inputs, may_have_height=is_fuzzylites
        )
        if term.shape == "cosine" and not is_fuzzylites:
            centre, half = term.parameters
            width = Number(2 * half.value) if isinstance(half, Number) else formula("2*x", x=half)
            return replace(term, parameters=(centre, width))
        return term

    def _points(self) -> list[Expression]:
        words, values, place = self._words, [], self._words.place()
        while words.accept("("):
            values.append(self._value())
            words.expect(",", _POINT_FIX)
            values.append(self._value())
            words.expect(")", _POINT_FIX)
            check_point_count(len(values), place)
            words.accept(",")
        return values

    def _parameters(self, span: WordRange) -> list[Expression]:
        words, values = self._words, []
        bracketed = words.accept("(")
        while words.index < span.stop and words.peek() != ")":
            values.append(self._value())
            if bracketed:
                words.accept(",")
        if bracketed:
            words.expect(")", "Close the bracket.")
        return values

    def _value(self) -> Expression:
        words = self._words
        word = words.peek()
        if not (word[:1].isalpha() or word[:1] == "_") or to_number(word) is not None:
            return words.number()
        known = self._variables.get(word)
        if not isinstance(known, Name):
            cause = f"{quoted(word)} is neither a number nor a variable"
            raise BrainError(cause, words.place(), "Write a number, or declare it in VAR_INPUT.")
        words.take()
        return replace(known, place=words.place(words.index - 1))


def _singletons(name: str, points: list[Expression], place: Place, of_output: bool) -> Term:
    if len(points) == 2 and points[1] == Number(1.0):
        return Term(name, "singleton", (points[0],), place=place)
    if of_output or not points:
        cause = f"{quoted(name)} must be a single spike of degree 1 to be concluded"
        raise BrainError(cause, place, "Give each spike a term of its own, and weight its rules.")
    pairs = zip(points[::2], points[1::2], strict=True)
    singletons = [formula("eq(x, at) * degree", at=at, degree=degree) for at, degree in pairs]
    return Term(name, "function", (Call("max", (Number(0.0), *singletons)),), place=place)


def _as_in_ffll(term: Term) -> Term:
    """FFLL tells a shape by its number of points, and reads degrees only on an S-curve."""
    xs, degrees = term.parameters[::2], term.parameters[1::2]
    if len(xs) == 1:
        return replace(term, shape="singleton", parameters=xs)
    if len(xs) == 7:
        return replace(term, shape="spline")
    if len(xs) not in _FFLL_SHAPES:
        return term
    shape, implied = _FFLL_SHAPES[len(xs)]
    if list(degrees) != [Number(degree) for degree in implied]:
        cause = f"FFLL takes any {len(xs)} points as a {shape}, whatever their degrees"
        warn(cause, term.place, f"Write the degrees as {implied}, or use the dialect 'iec'.")
    return replace(term, shape=shape, parameters=xs)


def _span_of(terms: Sequence[Term]) -> tuple[float, float]:
    """The range that jFuzzyLogic gives these terms. If all of them move, low is above high."""
    xs = [x for term in terms for x in _extent(term) if isfinite(x)]
    return min(xs, default=inf), max(xs, default=-inf)


def _extent(term: Term) -> list[float]:
    match term.shape, constants(term):
        case "gaussian", [centre, deviation]:
            return [centre - 4 * deviation, centre + 4 * deviation]
        case "gaussian_product", [left, rise, right, fall]:
            return [left - 4 * rise, right + 4 * fall]
        case "bell", [centre, width, slope] if slope > 0.01:
            reach = width * 999 ** (0.5 / slope)  # to a degree of 0.001
            return [centre - reach, centre + reach]
        case "sigmoid" | "sigmoid_difference" | "sigmoid_product", values:
            pairs = zip(values[::2], values[1::2], strict=True) if values else ()
            return [centre + side / gain for centre, gain in pairs if gain for side in (-9, 9)]
        case "cosine" | "spike", [centre, width]:
            return [centre - width / 2, centre + width / 2]
        case "points" | "spline", _:
            return [x.value for x in term.parameters[::2] if isinstance(x, Number)]
        case "function" | "bell" | "gaussian" | "gaussian_product" | "cosine" | "spike", _:
            return []
    return [x.value for x in term.parameters if isinstance(x, Number)]


class _BlockReader:
    def __init__(self, words: Words, dialects: Dialects, variables: Names[RuleVariable]) -> None:
        self._words = words
        self._dialects = dialects
        self._is_ffll = dialects == ("ffll",)
        self._rules = RuleReader(variables, dialects)
        self._inputs = [each for each in variables.exact.values() if not each.is_output]
        self._outputs = [each for each in variables.exact.values() if each.is_output]

    def read(self, section: Section) -> RuleBlock:
        settings = Settings(self._words, section)
        rules = [self._rule(span) for span in section.items]
        norms = [_connectives(settings, dialect) for dialect in self._dialects]
        for at, (kind, key) in enumerate(((And, "and"), (Or, "or"))):
            if len({pair[at] for pair in norms}) > 1 and any(
                isinstance(part, kind) for rule in rules for part in walk(rule)
            ):
                doubt = f"the tools take different norms for {key.upper()} in this block"
                raise undecided(self._dialects, doubt, settings.place(key))
        if len(self._dialects) == 1:
            _warn_if_overridden(settings, *norms[0])
        return RuleBlock(
            section.name,
            tuple(_latest(rules) if self._is_ffll else rules),
            *norms[-1],
            settings.choice("act", keywords.CONJUNCTIONS, "kind of ACT") or "min",
            enabled=settings.is_enabled(),
            place=section.place,
        )

    def _rule(self, span: WordRange) -> FuzzyRule:
        words = self._words
        words.index = span.stop
        place = words.since(span.keyword)
        words.index = span.start
        rule = self._by_position(span, place) or self._rules.read(words, place)
        if words.index != span.stop:
            raise words.unexpected("';'", "Join conclusions with ',' and give a weight after WITH.")
        weighted = with_rule_weight(rule)
        if self._is_ffll and weighted.weight is not None:
            warn("FFLL ignores WITH", place, "Remove it, or use the dialect 'iec'.")
            return replace(weighted, weight=None)
        if weighted is not rule and len(rule.conclusions) > 1 and "iec" in self._dialects:
            if len(self._dialects) > 1 and weighted.weight != Number(1.0):
                doubt = (
                    "this WITH weights the last conclusion in the standard, and all in the tools"
                )
                raise undecided(self._dialects, doubt, place)
            return rule
        return with_carried_hedges(weighted)

    def _by_position(self, span: WordRange, place: Place) -> FuzzyRule | None:
        """FFLL's `IF Good AND Poor THEN Run`, which names a term of each input in turn."""
        words = self._words
        if words.peek(2).lower() not in ("and", "then") or len(self._outputs) != 1:
            return None
        if any(word.lower() == "is" for word in words.all[span.start : span.stop]):
            return None
        words.expect("IF")
        fix = f"Name one term for each input, in order: {', '.join(i.name for i in self._inputs)}."
        clauses: list[Expression] = []
        for variable in self._inputs:
            if clauses:
                words.expect("AND", fix)
            term = variable.read_term(words)
            clauses.append(Is(variable.name, term, place=words.place(words.index - 1)))
        words.expect("THEN", fix)
        if not clauses:
            raise BrainError("there are no inputs for this rule to name", place, "Declare some.")
        output = self._outputs[0]
        term = output.read_term(words)
        conclusion = Conclusion(output.name, term, place=words.place(words.index - 1))
        weight = words.number() if words.accept("with") else None
        condition = And(tuple(clauses)) if len(clauses) > 1 else clauses[0]
        return FuzzyRule(condition, (conclusion,), weight, place=place)


def _connectives(settings: Settings, dialect: str) -> tuple[str, str]:
    conjunction = settings.choice("and", keywords.CONJUNCTIONS, "kind of AND")
    disjunction = settings.choice("or", keywords.DISJUNCTIONS, "kind of OR")
    if dialect == "fuzzylite":
        return conjunction or "min", disjunction or "max"
    if dialect == "ffll" and conjunction:
        conjunction = "min"
    pairs = keywords.JFUZZYLOGIC_DUALS if dialect == "jfuzzylogic" else DUALS
    if dialect == "jfuzzylogic" and conjunction and disjunction:  # each line sets both
        last = [key for key in settings.section.settings if key in ("and", "or")][-1]
        conjunction, disjunction = (conjunction, None) if last == "and" else (None, disjunction)
    partners = {second: first for first, second in pairs.items()}
    conjunction = conjunction or partners.get(disjunction or "max", "min")
    return conjunction, disjunction or pairs[conjunction]


def _warn_if_overridden(settings: Settings, conjunction: str, disjunction: str) -> None:
    uses = ("and", keywords.CONJUNCTIONS, conjunction), ("or", keywords.DISJUNCTIONS, disjunction)
    for key, names, used in uses:
        if names.get(settings.word(key)) not in (None, used):
            cause = f"this file's tool overrides this line, and takes the {used.replace('_', ' ')}"
            warn(cause, settings.place(key), "Remove the line, or use the dialect 'iec'.")


def _latest(rules: list[FuzzyRule]) -> list[FuzzyRule]:
    """FFLL holds one rule for each combination of terms, so a later one replaces an earlier."""
    kept: dict[Expression, FuzzyRule] = {}
    for rule in rules:
        earlier = kept.get(rule.condition)
        if earlier and earlier.place and earlier.conclusions != rule.conclusions:
            cause = f"in FFLL this rule replaces the one on line {earlier.place.line}"
            warn(cause, rule.place, "Remove one of them.")
        kept[rule.condition] = rule
    return list(kept.values())
