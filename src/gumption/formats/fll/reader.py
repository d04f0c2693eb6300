"""From the sections of an FLL file to a model."""

from __future__ import annotations

import re
from dataclasses import replace
from math import inf, isnan
from pathlib import PurePath

from gumption.formats.classic import class_names, meaning
from gumption.formats.classic.checks import stated_dialect, written_by_fuzzylite
from gumption.formats.classic.formulas import FuzzyliteFormulas
from gumption.formats.classic.rules import RuleReader, subjects_of, with_rule_weight
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, distinct, make_term
from gumption.formats.classic.words import TRUTHS, Names, Words, quoted, text_at, trimmed
from gumption.formats.fll import spelling
from gumption.formats.fll.sections import Section, read_sections
from gumption.formats.sizes import check_point_count
from gumption.model import (
    Activation,
    And,
    FuzzyOutput,
    Input,
    Model,
    Or,
    RuleBlock,
    Term,
    walk,
)
from gumption.model.vocabulary import COMPARISONS
from gumption.support.errors import BrainError, Place, Source, warn

_RULE_WORDS = re.compile(r"[()]|[^\s();]+")

_WEIGHTINGS = Names({name: name for name in ("Automatic", "TakagiSugeno", "Tsukamoto")})
_PYTHON_ONLY = re.compile(r"^[ \t]*term:[ \t]*\S+[ \t]+(?:Arc|SemiEllipse)\b", re.M | re.I)


def read(source: Source, *, dialect: str | None = None) -> Model:
    return _Reader(source, dialect).model()


class _Reader:
    def __init__(self, source: Source, dialect: str | None) -> None:
        self._source = source
        self._dialect = stated_dialect(source, dialect, spelling.DIALECTS)
        self._sections = read_sections(source)
        if self._dialect is None:
            self._dialect = self._recognise()
        variables = [each for each in self._sections if each.kind.endswith("Variable")]
        for section in variables:
            if not section.name:
                raise BrainError("this variable has no name", section.place, "Name it after ':'.")
        self._input_names = [each.name for each in self._of_kind("InputVariable")]
        self._formulas = FuzzyliteFormulas(each.name for each in variables)
        if not variables:
            fix = "Add an 'InputVariable:' line."
            raise BrainError("this file has no variables", Place(source, 1), fix)

    def _recognise(self) -> str | None:
        if _PYTHON_ONLY.search(self._source.text):
            return "pyfuzzylite"
        if written_by_fuzzylite(self._source) or any(each.is_older for each in self._sections):
            return "fuzzylite"
        return None

    def _of_kind(self, kind: str) -> list[Section]:
        return [section for section in self._sections if section.kind == kind]

    def model(self) -> Model:
        engines = self._of_kind("Engine")
        if len(engines) > 1:
            raise BrainError(
                "a second engine begins here", engines[1].place, "Give it its own file."
            )
        inputs = [self._input(section) for section in self._of_kind("InputVariable")]
        output_sections = self._of_kind("OutputVariable")
        outputs = [self._output(section) for section in output_sections]
        rules = RuleReader(subjects_of([*inputs, *outputs]))
        blocks = [self._block(section, rules) for section in self._of_kind("RuleBlock")]
        shared = meaning.shared_terms(blocks)
        outputs = [
            self._defuzzified(output, section, blocks, shared)
            for output, section in zip(outputs, output_sections, strict=True)
        ]
        name = engines[0].name if engines and engines[0].name else PurePath(self._source.path).stem
        model = Model(name, (*inputs, *outputs, *blocks), place=Place(self._source, 1))
        disabled = {
            section.name
            for section in self._sections
            if section.kind.endswith("Variable") and not _truth(section, "enabled", True)
        }
        return meaning.with_disabled(model, disabled)

    def _input(self, section: Section) -> Input:
        low, high = _range(section)
        return Input(
            section.name,
            low=low,
            high=high,
            bounds="clamped" if _truth(section, "lock-range", False) else "unclamped",
            terms=tuple(map(meaning.as_degree, self._terms(section))),
            place=section.place,
        )

    def _output(self, section: Section) -> FuzzyOutput:
        low, high = _range(section)
        default = None
        if words := _setting(section, "default"):
            default = words.number(nan=True).value
            words.expect_end()
        return FuzzyOutput(
            section.name,
            low,
            high,
            self._terms(section),
            default=None if default is None or isnan(default) else default,
            persists=_truth(section, "lock-previous", False),
            clamped=_truth(section, "lock-range", False),
            place=section.place,
        )

    def _terms(self, section: Section) -> tuple[Term, ...]:
        return distinct(map(self._term, section.items), last_wins=self._dialect == "pyfuzzylite")

    def _term(self, place: Place) -> Term:
        words = Words.at(place)
        if not words.peek(1):
            raise BrainError("a term needs a name and a shape", place, "Write: low Ramp 5 0")
        name = words.take()
        layout = words.choose(FUZZYLITE_SHAPES, "shape")
        if layout[0] == "function":
            start, stop = words.place().column - 1, place.column - 1 + place.length
            degree = self._formulas.read_all(trimmed(place.source, place.line, start, stop))
            return Term(name, "function", (degree,), place=place)
        check_point_count(words.count - 2, place)
        values = [words.number() for _ in range(words.count - 2)]
        return make_term(
            name, layout, values, place, inputs=self._input_names, may_have_height=True
        )

    def _block(self, section: Section, reader: RuleReader) -> RuleBlock:
        rules = []
        for place in section.items:
            words = Words.at(place, _RULE_WORDS)
            rule = reader.read(words, place)
            words.expect_end("Join conclusions with 'and', and give a weight after 'with'.")
            rules.append(meaning.with_carried_hedges(with_rule_weight(rule)))
        settings = section.settings
        if "activation" in settings and class_names.CONJUNCTIONS.get(
            text_at(settings["activation"])
        ):
            settings.setdefault("implication", settings.pop("activation"))  # its name before 6.0
        conjunction = _norm(section, "conjunction", class_names.CONJUNCTIONS)
        disjunction = _norm(section, "disjunction", class_names.DISJUNCTIONS)
        block = RuleBlock(
            section.name,
            tuple(rules),
            conjunction or "min",
            disjunction or "max",
            _norm(section, "implication", class_names.CONJUNCTIONS) or "min",
            _activation(section),
            _truth(section, "enabled", True),
            place=section.place,
        )
        if conjunction is None:
            _warn_if_used(section, block, And, "conjunction", "Minimum")
        if disjunction is None:
            _warn_if_used(section, block, Or, "disjunction", "Maximum")
        return block

    def _defuzzified(
        self, output: FuzzyOutput, section: Section, blocks: list[RuleBlock], shared: set[str]
    ) -> FuzzyOutput:
        method, weighting = _defuzzifier(section, output)
        place = section.settings.get("defuzzifier")
        aggregate = _norm(section, "aggregation", class_names.DISJUNCTIONS)
        is_python = self._dialect == "pyfuzzylite"
        if method not in meaning.WEIGHTED:
            if method == "mean_of_maxima" and not is_python:
                method = "first_plateau"
                self._doubt("takes the first of several equal peaks", "their mean", place)
            output = meaning.with_flat_constants(replace(output, method=method))
            return meaning.aggregated(output, aggregate or "max", blocks)
        aggregate = aggregate or "sum"
        output = replace(output, method=method, aggregate=aggregate, combine=None)
        output = meaning.with_positions(
            output, tsukamoto=weighting != "TakagiSugeno", exact=is_python
        )
        if is_python:
            return replace(output, combine=aggregate, terms=meaning.kept_apart(output.terms))
        if aggregate != "sum" and output.name in shared:
            self._doubt("counts every rule", "the aggregate of those that share a term", place)
        return output

    def _doubt(self, ours: str, theirs: str, place: Place | None) -> None:
        if self._dialect is None:
            warn(
                f"read as for fuzzylite, which {ours}; pyfuzzylite takes {theirs}",
                place,
                "Give the dialect, or name it in a comment: '# dialect: fuzzylite'.",
            )


def _setting(section: Section, key: str) -> Words | None:
    """The words of a setting, unless it is absent, empty or `none`."""
    place = section.settings.get(key)
    return Words.at(place) if place and text_at(place).lower() not in ("", "none") else None


def _truth(section: Section, key: str, default: bool) -> bool:
    if (words := _setting(section, key)) is None:
        return default
    value = words.choose(TRUTHS, "truth value")
    words.expect_end()
    return value


def _norm(section: Section, key: str, norms: Names[str]) -> str | None:
    if (words := _setting(section, key)) is None:
        return None
    norm = words.choose(norms, key)
    words.expect_end()
    return norm


def _range(section: Section) -> tuple[float, float]:
    if (words := _setting(section, "range")) is None:
        return -inf, inf
    low, high = words.number(nan=True).value, words.number(nan=True).value
    words.expect_end()
    return -inf if isnan(low) else low, inf if isnan(high) else high


def _defuzzifier(section: Section, output: FuzzyOutput) -> tuple[str, str]:
    """The method, and how a weighted one places its terms."""
    if (words := _setting(section, "defuzzifier")) is None:
        constant = all(term.shape == "singleton" for term in output.terms)
        name = "WeightedAverage" if constant else "Centroid"
        cause = f"{quoted(output.name)} has no defuzzifier, so {name} is used"
        warn(cause, section.place, f"Add 'defuzzifier: {name}'.")
        return class_names.METHODS.exact[name], "Automatic"
    method, weighting = words.choose(class_names.METHODS, "defuzzifier"), "Automatic"
    if method in meaning.WEIGHTED and words.peek()[:1].isalpha():
        weighting = words.choose(_WEIGHTINGS, "kind of weighting")
    elif words.peek():
        words.number()  # a number of samples, which exact methods do not need
    words.expect_end()
    return method, weighting


def _activation(section: Section) -> Activation | None:
    if (words := _setting(section, "activation")) is None:
        return None
    method = words.choose(spelling.ACTIVATIONS, "kind of activation")
    activation = Activation(method, place=section.settings["activation"])
    if method == "threshold" and words.peek():
        if words.peek() not in COMPARISONS:
            raise words.unexpected("a comparison", f"Use one of: {' '.join(COMPARISONS)}")
        activation = replace(activation, comparison=words.take())
    elif method in ("first", "last", "highest", "lowest") and words.peek():
        count = words.number()
        if count.value < 0 or not count.value.is_integer():
            raise BrainError("this is not a count of rules", count.place, "Write a whole number.")
        activation = replace(activation, count=int(count.value))
    if method in ("first", "last", "threshold") and words.peek():
        activation = replace(activation, threshold=words.number().value)
    words.expect_end()
    return None if method == "general" else activation


def _warn_if_used(section: Section, block: RuleBlock, kind: type, key: str, name: str) -> None:
    """fuzzylite stops at a rule that needs a norm which its block does not name."""
    word = kind.__name__.lower()
    for rule, place in zip(block.rules, section.items, strict=True):
        if word in place.text.lower() and any(isinstance(part, kind) for part in walk(rule)):
            cause = f"this rule uses '{word}', but its block has no {key}, so {name} is used"
            warn(cause, place, f"Add '{key}: {name}' to the block.")
            return
