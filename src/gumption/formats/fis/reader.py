"""From the sections of a FIS file to a model."""

from __future__ import annotations

import re
from dataclasses import replace
from math import inf
from pathlib import PurePath

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.dialects import stated_dialect, written_by_fuzzylite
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
    r"|^[ \t]*Type[ \t]*=[ \t]*'(?:hybrid|tsukamoto|inverse|larsen)|^[ \t]*-?\d+\.\d\d\d[ \t]",
    re.I | re.M,
)
_SIGNS_OF_OCTAVE = re.compile(r"^[ \t]*##|'(?:algebraic_\w+|centroid_integral)'", re.I | re.M)
_GIVE_DIALECT = "Give the dialect: 'matlab', 'octave' or 'fuzzylite'."
_AS_MATLAB_SAVES = re.compile(r"\s*\[System\]\s+Name='", re.I)


def read(source: Source, *, dialect: str | None = None) -> Model:
    return _Reader(source, dialect).model()


def _recognise(source: Source) -> str | None:
    if written_by_fuzzylite(source) or _SIGNS_OF_FUZZYLITE.search(source.text):
        return "fuzzylite"
    if _SIGNS_OF_OCTAVE.search(source.text):
        return "octave"
    return "matlab" if _AS_MATLAB_SAVES.match(source.text) else None


class _Reader:
    def __init__(self, source: Source, dialect: str | None) -> None:
        self._start = Place(source, 1)
        self._dialect = stated_dialect(source, dialect, keywords.DIALECTS) or _recognise(source)
        self._sections = read_sections(source)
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
        block = self._block(inputs, outputs)
        shared = fuzzylite.shared_terms([block]) if self._dialect is None else set()
        outputs = [self._defuzzified(output, block, shared) for output in outputs]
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
        terms = self._terms(section)
        is_sugeno = all(term.shape == "singleton" for term in terms)
        usual = "weighted_average" if is_sugeno else "centroid"
        methods = keywords.FUZZYLITE_METHODS if self._dialect == "fuzzylite" else keywords.METHODS
        method = self._setting("DefuzzMethod", methods, usual)
        if self._dialect != "fuzzylite" and method in ("centroid", "weighted_average"):
            method = usual  # Octave takes either name for either kind of output
        default = section.settings.get("default")
        return FuzzyOutput(
            name,
            *_range(section),
            terms,
            method,
            default=Words.at(default).number_or_none() if default else None,
            persists=_is_on(section, "lockprevious") or _is_on(section, "lockvalid"),
            clamped=_is_on(section, "lockrange"),
            place=section.settings.get("name", section.place),
        )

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
        is_fuzzylite = self._dialect == "fuzzylite"  # where one more number is a height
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
        reader = IndexRuleReader(inputs, outputs, self._dialect)
        rules = [rule for place in places if (rule := reader.read(place))]
        if _is_miscounted(self._system, "numrules", len(places)):
            warn(
                f"the file has {len(places)} rules, and all of those are used",
                self._system.settings["numrules"],
                "Correct the count, or check that the file is complete.",
            )
        if self._dialect is None and reader.first_ambiguous:
            cause = "this index is read as MATLAB and Octave read it; fuzzylite's meaning differs"
            warn(cause, reader.first_ambiguous, _GIVE_DIALECT)
        return RuleBlock(
            "rules",
            tuple(rules),
            self._setting("AndMethod", keywords.CONJUNCTIONS, "min"),
            self._setting("OrMethod", keywords.DISJUNCTIONS, "max"),
            self._setting("ImpMethod", keywords.CONJUNCTIONS, "min"),
            place=sections[0].place if sections else self._system.place,
        )

    def _defuzzified(self, output: FuzzyOutput, block: RuleBlock, shared: set[str]) -> FuzzyOutput:
        aggregate = self._setting("AggMethod", keywords.DISJUNCTIONS, "max")
        if output.method not in fuzzylite.WEIGHTED:
            if self._dialect == "fuzzylite":
                method = output.method.replace("mean_of_maxima", "first_plateau")
                output = fuzzylite.with_flat_constants(replace(output, method=method))
            elif self._dialect is None and output.method in fuzzylite.ABSOLUTE and output.low < 0:
                warn(
                    f"for {quoted(output.name)} this goes by absolute value, as in MATLAB and "
                    "Octave; fuzzylite goes by signed value",
                    self._system.settings["defuzzmethod"],
                    _GIVE_DIALECT,
                )
            return fuzzylite.aggregated(fuzzylite.with_plain_method(output), aggregate, [block])
        combine = aggregate if self._dialect == "octave" else None
        output = replace(output, aggregate=combine or "sum", combine=combine)
        if self._dialect == "fuzzylite":
            return fuzzylite.with_positions(output, tsukamoto=True, exact=False)
        if not self._dialect and aggregate != "sum" and output.name in shared:
            warn(
                f"every rule counts towards {quoted(output.name)}, as in MATLAB; Octave would "
                "first apply AggMethod to those with equal values",
                self._system.settings.get("aggmethod", self._system.place),
                "Write AggMethod='sum', or give the dialect: 'matlab' or 'octave'.",
            )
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
