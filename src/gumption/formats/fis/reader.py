"""From the sections of a FIS file to a model."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import PurePath

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.agreement import agreed_output
from gumption.formats.classic.dialects import Dialects, stated_dialect, written_by_fuzzylite
from gumption.formats.classic.formulas import FuzzyliteFormulas
from gumption.formats.classic.shapes import make_term, numbers
from gumption.formats.classic.words import Names, Words, quoted, to_number, trimmed
from gumption.formats.fis import keywords
from gumption.formats.fis.parser import (
    IndexRuleReader,
    Section,
    numbers_at,
    read_sections,
    unquoted,
)
from gumption.formats.sizes import check_point_count
from gumption.model import FuzzyOutput, Input, Model, Number, RuleBlock, Term
from gumption.support.errors import BrainError, Place, Source, warn

_TERM = re.compile(r"([^\[]*|.*['\"’”]\s*):([^:,\[]*+),?\s*+\[([^\[\]]*+)\]\s*;?")
_SIGNS_OF_FUZZYLITE = re.compile(
    rf"'(?:{'|'.join(keywords.FUZZYLITE_SHAPES)})'\s*,|^[ \t]*(?:Lock\w+|Enabled|Default)[ \t]*="
    r"|^[ \t]*Type[ \t]*=[ \t]*'(?:hybrid|tsukamoto|inverse|larsen)",
    re.I | re.M,
)
_FUZZYLITE_RULE = re.compile(r"-?\d+\.\d\d\d\s")
_SIGNS_OF_OCTAVE = re.compile(r"Method\s*=\s*'(?:algebraic_\w+|centroid_integral)'", re.I)
# A norm that it lacks, or an index with a fraction.
_BEYOND_MATLAB = re.compile(r"Method\s*=\s*'\w+_\w+'|^[-\d \t,]*+(?<=\d)\.\d*[1-9]", re.I | re.M)
# Octave lays a file out in the same way, and fuzzylite does not.
_AS_MATLAB_SAVES = re.compile(r"\s*\[System\]\s+Name='", re.I)


def read(source: Source, *, dialect: str | None = None) -> Model:
    return _Reader(source, dialect).model()


def _recognise(source: Source, sections: list[Section]) -> Dialects:
    rules = [rule for each in sections if each.kind == "rules" for rule in each.items.values()]
    if (
        written_by_fuzzylite(source)
        or _SIGNS_OF_FUZZYLITE.search(source.text)
        or (rules and all(_FUZZYLITE_RULE.match(rule.span) for rule in rules))
    ):
        return ("fuzzylite",)
    if _SIGNS_OF_OCTAVE.search(source.text):
        return ("octave",)
    ruled_out = {
        "matlab": _BEYOND_MATLAB.search(source.text),
        "fuzzylite": _AS_MATLAB_SAVES.match(source.text),
    }
    return tuple(dialect for dialect in keywords.DIALECTS if not ruled_out.get(dialect))


class _Reader:
    def __init__(self, source: Source, dialect: str | None) -> None:
        self._start = Place(source, 1)
        stated = stated_dialect(source, dialect, keywords.DIALECTS)
        self._sections = read_sections(source)
        self._dialects = stated or _recognise(source, self._sections)
        if not self._of_kind("system"):
            raise BrainError("this file has no [System] section", self._start, "Add one.")
        self._system = self._of_kind("system")[0]
        self._variables = self._counted("input") + self._counted("output")
        taken: set[str] = set()
        self._names = [self._variable_name(section, taken) for section in self._variables]
        self._input_names = self._names[: len(self._of_kind("input"))]
        self._formulas = FuzzyliteFormulas(self._names)

    def _of_kind(self, kind: str) -> list[Section]:
        return [section for section in self._sections if section.kind == kind]

    def _counted(self, kind: str) -> list[Section]:
        sections, key = self._of_kind(kind), f"num{kind}s"
        for number, section in enumerate(sections, 1):
            if section.number != number:
                cause = f"there is no [{kind.title()}{number}] before this"
                raise BrainError(cause, section.place, "Number the sections from 1, without gaps.")
        if not sections or _is_miscounted(self._system, key, len(sections)):
            raise BrainError(
                f"the file has {len(sections)} [{kind.title()}] sections",
                self._system.settings.get(key, self._system.place),
                "Correct the count, or check that the file is complete.",
            )
        return sections

    def _variable_name(self, section: Section, taken: set[str]) -> str:
        given = section.text("name") or f"{section.kind}{section.number}"
        name = _unused(given, taken)
        if name != given:
            cause = f"another variable is called {quoted(given)}, so this is {quoted(name)}"
            warn(cause, section.settings.get("name", section.place), "Rename one of them.")
        return name

    def model(self) -> Model:
        named = list(zip(self._variables, self._names, strict=True))
        inputs = [self._input(*each) for each in named if each[0].kind == "input"]
        outputs = [self._output(*each) for each in named if each[0].kind == "output"]
        first = [self._with_method(output, self._dialects[0]) for output in outputs]
        block = self._block(inputs, first)
        for at, output in enumerate(outputs):
            finish = partial(self._defuzzified, output, block)
            outputs[at] = agreed_output(self._dialects, finish, inputs, [block], output.place)
        name = self._system.text("name") or PurePath(self._start.source.path).stem
        model = Model(name, (*inputs, *outputs, block), place=self._start)
        disabled = {name for section, name in named if section.text("enabled") in ("0", "false")}
        return fuzzylite.with_disabled(model, disabled)

    def _setting(self, key: str, names: Names[str], default: str) -> str:
        text = self._system.text(key.lower())
        if (found := names.get(text) if text else default) is None:
            raise names.unknown(text, key, self._system.settings[key.lower()])
        return found

    def _input(self, section: Section, name: str) -> Input:
        low, high = _range(section)
        return Input(
            name,
            low=low,
            high=high,
            bounds="clamped" if _is_on(section, "lockrange") else "unclamped",
            terms=tuple(map(fuzzylite.as_degree, self._terms(section))),
            place=section.settings.get("name", section.place),
        )

    def _output(self, section: Section, name: str) -> FuzzyOutput:
        default = section.settings.get("default")
        return FuzzyOutput(
            name,
            *_range(section),
            self._terms(section),
            default=Words.at(default).number_or_none() if default else None,
            persists=_is_on(section, "lockprevious") or _is_on(section, "lockvalid"),
            clamped=_is_on(section, "lockrange"),
            place=section.settings.get("name", section.place),
        )

    def _with_method(self, output: FuzzyOutput, dialect: str) -> FuzzyOutput:
        is_sugeno = all(term.shape == "singleton" for term in output.terms)
        usual = "weighted_average" if is_sugeno else "centroid"
        methods = keywords.FUZZYLITE_METHODS if dialect == "fuzzylite" else keywords.METHODS
        method = self._setting("DefuzzMethod", methods, usual)
        if dialect != "fuzzylite" and method in ("centroid", "weighted_average"):
            method = usual  # Octave takes either name for either kind of output
        return replace(output, method=method)

    def _terms(self, section: Section) -> tuple[Term, ...]:
        terms, taken = [], set[str]()
        for expected, (number, place) in enumerate(sorted(section.items.items()), 1):
            if number != expected:
                cause = f"there is no MF{expected} before this"
                raise BrainError(cause, place, "Number the terms from 1, without gaps.")
            term = self._term(place)
            # Rules go by index, so files often repeat a name or leave it out.
            terms.append(replace(term, name=_unused(term.name or f"mf{number}", taken)))
        if _is_miscounted(section, "nummfs", len(terms)):
            warn(f"this variable has {len(terms)} terms", section.settings["nummfs"], "Correct it.")
        return tuple(terms)

    def _term(self, place: Place) -> Term:
        text = place.span
        match = _TERM.fullmatch(text) if text.count(":") < 20 else None
        if match is None:
            raise BrainError("this is not a term", place, "Write: MF1='low':'trimf',[0 5 10]")
        start = place.column - 1
        kind, inside = (
            trimmed(place.source, place.line, start + match.start(at), start + match.end(at))
            for at in (2, 3)
        )
        name, shape = unquoted(match[1]), unquoted(match[2])
        if (layout := keywords.SHAPES.get(shape)) is None:
            raise keywords.SHAPES.unknown(shape, "shape", kind)
        if layout[0] == "function":
            return Term(name, "function", (self._formulas.read_all(inside),), place=place)
        words = numbers_at(inside)
        check_point_count(words.count, place)
        values = [words.number() for _ in range(words.count)]
        if layout[0] == "singleton" and re.fullmatch(r"-?\d+,\d+", inside.span):
            values = [Words.at(inside).number()]
        needed = len(layout[1]) or (len(self._input_names) + 1 if layout[0] == "linear" else inf)
        is_fuzzylite = self._dialects == ("fuzzylite",)  # where one more number is a height
        while not is_fuzzylite and len(values) > needed and values[-1] == Number(0.0):
            values.pop()  # early versions of MATLAB pad with zeros
        if shape.lower() in keywords.MATLAB_SHAPES and len(values) == 2 and values[0] == values[1]:
            edge = values[0].value
            ends = (edge, inf) if shape.lower() == "linsmf" else (-inf, edge)
            return Term(name, "rectangle", numbers(*ends), place=place)
        return make_term(
            name, layout, values, place, inputs=self._input_names, may_have_height=is_fuzzylite
        )

    def _block(self, inputs: list[Input], outputs: list[FuzzyOutput]) -> RuleBlock:
        sections = self._of_kind("rules")
        places = [place for section in sections for place in section.items.values()]
        reader = IndexRuleReader(inputs, outputs, self._dialects)
        rules = [rule for place in places if (rule := reader.read(place))]
        if _is_miscounted(self._system, "numrules", len(places)):
            count = self._system.settings["numrules"]
            cause = f"the file has {len(places)} rules"
            if (to_number(self._system.text("numrules")) or 0) > len(places):
                fix = f"If the file is complete, write NumRules={len(places)}."
                raise BrainError(f"{cause}, so it may have been cut off", count, fix)
            warn(f"{cause}, and all of them are used", count, "Correct the count.")
        return RuleBlock(
            "rules",
            tuple(rules),
            self._setting("AndMethod", keywords.CONJUNCTIONS, "min"),
            self._setting("OrMethod", keywords.DISJUNCTIONS, "max"),
            self._setting("ImpMethod", keywords.CONJUNCTIONS, "min"),
            place=sections[0].place if sections else self._system.place,
        )

    def _defuzzified(self, output: FuzzyOutput, block: RuleBlock, dialect: str) -> FuzzyOutput:
        output = self._with_method(output, dialect)
        if dialect == "matlab" and output.default is None:
            output = replace(output, default=keywords.matlab_default(output))
        aggregate = self._setting("AggMethod", keywords.DISJUNCTIONS, "max")
        if output.method not in fuzzylite.WEIGHTED:
            if dialect == "fuzzylite":
                method = output.method.replace("mean_of_maxima", "first_plateau")
                output = fuzzylite.with_flat_constants(replace(output, method=method))
            return fuzzylite.aggregated(fuzzylite.with_plain_method(output), aggregate, [block])
        combine = aggregate if dialect == "octave" else None
        output = replace(output, aggregate=combine or "sum", combine=combine)
        if dialect == "fuzzylite":
            return fuzzylite.with_positions(output, tsukamoto=True, exact=False)
        return output


def _unused(name: str, taken: set[str]) -> str:
    if name in taken:
        name = _unused(f"{name}_{len(taken) + 1}", taken) if len(name) < 200 else f"_{len(taken)}"
    taken.add(name)
    return name


def _is_miscounted(section: Section, key: str, count: int) -> bool:
    return key in section.settings and to_number(section.text(key)) != count


def _is_on(section: Section, key: str) -> bool:
    return section.text(key).lower() in ("1", "true")


def _range(section: Section) -> tuple[float, float]:
    if "range" not in section.settings:
        return -inf, inf
    words = numbers_at(section.settings["range"])
    low, high = words.number().value, words.number().value
    words.expect_end("Write: Range=[0 2.5]")
    return low, high
