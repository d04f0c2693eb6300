"""From an FLL file, which is sections of `key: value` lines, to a model."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf, isnan
from pathlib import PurePath
from typing import TypeVar

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.agreement import agreed_output
from gumption.formats.classic.dialects import (
    Dialects,
    stated_dialect,
    warn_of_title,
    written_by_fuzzylite,
)
from gumption.formats.classic.formulas import FuzzyliteFormulas
from gumption.formats.classic.rules import RuleReader, rule_variables, with_rule_weight
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, distinct, make_term
from gumption.formats.classic.words import TRUTHS, Names, Words, quoted, trimmed
from gumption.formats.sizes import (
    check_point_count,
    check_rule_count,
    check_section_count,
    check_term_count,
)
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
from gumption.support.errors import BrainError, Place, Source, suggest, warn

T = TypeVar("T")

DIALECTS = ("fuzzylite", "pyfuzzylite")

_ACTIVATIONS = Names(
    {
        name: name.lower()
        for name in ("General", "First", "Last", "Highest", "Lowest", "Proportional", "Threshold")
    }
)
_VARIABLE = ("description", "enabled", "range", "lock-range", "term")
_OUTPUT = ("aggregation", "defuzzifier", "default", "lock-previous")
_BLOCK = ("conjunction", "disjunction", "implication", "activation", "rule")
_KEYS = {
    "Engine": ("description",),
    "InputVariable": _VARIABLE,
    "OutputVariable": (*_VARIABLE, *_OUTPUT),
    "RuleBlock": ("description", "enabled", *_BLOCK),
}
_OLDER_KEYS = {"accumulation": "aggregation", "lock-valid": "lock-previous"}
_KINDS = {kind.lower(): kind for kind in _KEYS}
_RULE_WORDS = re.compile(r"[()]|[^\s();]+")

_WEIGHTINGS = Names({name: name for name in ("Automatic", "TakagiSugeno", "Tsukamoto")})
_PYTHON_ONLY = re.compile(r"^[ \t]*term:[ \t]*\S+[ \t]+(?:Arc|SemiEllipse)\b", re.M | re.I)


@dataclass
class _Section:
    """Each value is held as its place. `items` are the terms or the rules."""

    kind: str
    name: str
    place: Place
    settings: dict[str, Place] = field(default_factory=dict)
    items: list[Place] = field(default_factory=list)
    is_older: bool = False  # has keys from before fuzzylite 6


def _read_sections(source: Source) -> list[_Section]:
    sections: list[_Section] = []
    rules, title = 0, None
    for number, line in enumerate(source.lines, 1):
        line = line.partition("#")[0]
        head, colon, _ = line.partition(":")
        key = head.strip().lower()
        if not colon:
            if not key or key.startswith(("//", "%")):
                continue
            place = trimmed(source, number, 0, len(line))
            if not sections and key.split()[0] not in _KINDS:
                title = title or place
                continue
            raise BrainError("expected 'key: value'", place, "Add the colon, or start with #.")
        value = trimmed(source, number, len(head) + 1, len(line))
        if key in _KINDS:
            place = value if value.length else trimmed(source, number, 0, len(head))
            sections.append(_Section(_KINDS[key], value.span, place))
            check_section_count(len(sections), place)
            continue
        if key.startswith(("//", "%")):
            continue
        section = sections[-1] if sections else None
        if section and key in _OLDER_KEYS:
            key, section.is_older = _OLDER_KEYS[key], True
        if section is None or key not in _KEYS[section.kind]:
            raise _unknown_key(section, trimmed(source, number, 0, len(head)))
        if key == "rule":
            check_rule_count(rules := rules + 1, value)
            section.items.append(value)
        elif key == "term":
            check_term_count(len(section.items) + 1, value)
            section.items.append(value)
        else:
            earlier = section.settings.get(key)
            if earlier and key != "description" and earlier.span != value.span:
                warn(f"this replaces the {key} on line {earlier.line}", value, "Remove one.")
            section.settings[key] = value
    if title and sections:
        warn_of_title(title)
    return sections


def _unknown_key(section: _Section | None, place: Place) -> BrainError:
    key = place.span
    if section is None:
        return Names(_KEYS).unknown(key, "kind of section", place)
    fix = suggest(key, (*_KEYS[section.kind], *_KEYS))
    return BrainError(f"{section.kind} has no setting called {quoted(key)}", place, fix)


def read(source: Source, *, dialect: str | None = None) -> Model:
    return _Reader(source, dialect).model()


class _Reader:
    def __init__(self, source: Source, dialect: str | None) -> None:
        self._source = source
        stated = stated_dialect(source, dialect, DIALECTS)
        self._sections = _read_sections(source)
        self._dialects = stated or self._recognise()
        variables = [each for each in self._sections if each.kind.endswith("Variable")]
        for section in variables:
            if not section.name:
                raise BrainError("this variable has no name", section.place, "Name it after ':'.")
        self._input_names = [each.name for each in self._of_kind("InputVariable")]
        self._formulas = FuzzyliteFormulas(each.name for each in variables)
        if not variables:
            fix = "Add an 'InputVariable:' line."
            raise BrainError("this file has no variables", Place(source, 1), fix)

    def _recognise(self) -> Dialects:
        if _PYTHON_ONLY.search(self._source.text):
            return ("pyfuzzylite",)
        if written_by_fuzzylite(self._source) or any(each.is_older for each in self._sections):
            return ("fuzzylite",)
        return DIALECTS

    def _of_kind(self, kind: str) -> list[_Section]:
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
        rules = RuleReader(rule_variables([*inputs, *outputs]), self._dialects)
        blocks = [self._block(section, rules) for section in self._of_kind("RuleBlock")]
        for at, section in enumerate(output_sections):
            _check_operators(outputs[at], section, self._of_kind("RuleBlock"), blocks)
            finish = partial(_defuzzified, outputs[at], section, blocks)
            place = section.settings.get("defuzzifier")
            outputs[at] = agreed_output(self._dialects, finish, inputs, blocks, place)
        name = engines[0].name if engines and engines[0].name else PurePath(self._source.path).stem
        model = Model(name, (*inputs, *outputs, *blocks), place=Place(self._source, 1))
        disabled = {
            section.name
            for section in self._sections
            if section.kind.endswith("Variable") and not _truth(section, "enabled", True)
        }
        return fuzzylite.with_disabled(model, disabled)

    def _input(self, section: _Section) -> Input:
        low, high = _range(section)
        return Input(
            section.name,
            low=low,
            high=high,
            bounds="clamped" if _truth(section, "lock-range", False) else "unclamped",
            terms=tuple(map(fuzzylite.as_degree, self._terms(section))),
            place=section.place,
        )

    def _output(self, section: _Section) -> FuzzyOutput:
        default = None
        if words := _setting(section, "default"):
            default = words.number_or_none()
            words.expect_end()
        return FuzzyOutput(
            section.name,
            *_range(section),
            self._terms(section),
            default=default,
            persists=_truth(section, "lock-previous", False),
            clamped=_truth(section, "lock-range", False),
            place=section.place,
        )

    def _terms(self, section: _Section) -> tuple[Term, ...]:
        return distinct([self._term(place) for place in section.items], self._dialects)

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

    def _block(self, section: _Section, reader: RuleReader) -> RuleBlock:
        rules = []
        for place in section.items:
            words = Words.at(place, _RULE_WORDS)
            rule = reader.read(words, place)
            words.expect_end("Join conclusions with 'and', and give a weight after 'with'.")
            rules.append(fuzzylite.with_carried_hedges(with_rule_weight(rule)))
        settings = section.settings
        if "activation" in settings and fuzzylite.CONJUNCTIONS.get(settings["activation"].span):
            settings.setdefault("implication", settings.pop("activation"))  # its name before 6.0
        conjunction = _choice(section, "conjunction", fuzzylite.CONJUNCTIONS)
        disjunction = _choice(section, "disjunction", fuzzylite.DISJUNCTIONS)
        block = RuleBlock(
            section.name,
            tuple(rules),
            conjunction or "min",
            disjunction or "max",
            _choice(section, "implication", fuzzylite.CONJUNCTIONS) or "min",
            _activation(section),
            _truth(section, "enabled", True),
            place=section.place,
        )
        if conjunction is None:
            _refuse_if_used(section, block, And, "conjunction", "Minimum")
        if disjunction is None:
            _refuse_if_used(section, block, Or, "disjunction", "Maximum")
        return block


def _defuzzified(
    output: FuzzyOutput, section: _Section, blocks: list[RuleBlock], dialect: str
) -> FuzzyOutput:
    method, weighting = _defuzzifier(section, output)
    aggregate = _choice(section, "aggregation", fuzzylite.DISJUNCTIONS)
    is_python = dialect == "pyfuzzylite"
    if method not in fuzzylite.WEIGHTED:
        if method == "mean_of_maxima" and not is_python:
            method = "first_plateau"
        output = fuzzylite.with_flat_constants(replace(output, method=method))
        return fuzzylite.aggregated(output, aggregate or "max", blocks)
    aggregate = aggregate or "sum"
    output = replace(output, method=method, aggregate=aggregate, combine=None)
    tsukamoto = weighting != "TakagiSugeno"
    output = fuzzylite.with_positions(output, tsukamoto=tsukamoto, exact=is_python)
    if not is_python:
        return output
    terms = fuzzylite.with_distinct_singletons(output.terms)
    return replace(output, combine=aggregate, terms=terms)


def _setting(section: _Section, key: str) -> Words | None:
    """The words of a setting, unless it is absent, empty or `none`."""
    place = section.settings.get(key)
    return Words.at(place) if place and place.span.lower() not in ("", "none") else None


def _choice(section: _Section, key: str, names: Names[T], what: str = "") -> T | None:
    if (words := _setting(section, key)) is None:
        return None
    value = words.choose(names, what or key)
    words.expect_end()
    return value


def _truth(section: _Section, key: str, default: bool) -> bool:
    value = _choice(section, key, TRUTHS, "truth value")
    return default if value is None else value


def _range(section: _Section) -> tuple[float, float]:
    if (words := _setting(section, "range")) is None:
        return -inf, inf
    low, high = words.number(nan=True).value, words.number(nan=True).value
    words.expect_end()
    return -inf if isnan(low) else low, inf if isnan(high) else high


def _defuzzifier(section: _Section, output: FuzzyOutput) -> tuple[str, str]:
    """The method, and how a weighted one places its terms."""
    if (words := _setting(section, "defuzzifier")) is None:
        constant = all(term.shape == "singleton" for term in output.terms)
        name = "WeightedAverage" if constant else "Centroid"
        cause = f"{quoted(output.name)} has no defuzzifier"
        raise BrainError(cause, section.place, f"Add one, such as 'defuzzifier: {name}'.")
    method, weighting = words.choose(fuzzylite.METHODS, "defuzzifier"), "Automatic"
    if method in fuzzylite.WEIGHTED and words.peek()[:1].isalpha():
        weighting = words.choose(_WEIGHTINGS, "kind of weighting")
    elif words.peek():
        words.number()  # a number of samples, which exact methods do not need
    words.expect_end()
    return method, weighting


def _activation(section: _Section) -> Activation | None:
    if (words := _setting(section, "activation")) is None:
        return None
    method = words.choose(_ACTIVATIONS, "kind of activation")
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


def _check_operators(
    output: FuzzyOutput, section: _Section, block_sections: list[_Section], blocks: list[RuleBlock]
) -> None:
    """fuzzylite stops at an output's shape if it is not told how to cut and join the terms."""
    method = _defuzzifier(section, output)[0]
    if method in fuzzylite.WEIGHTED or not _truth(section, "enabled", True):
        return
    for block_section, block in zip(block_sections, blocks, strict=True):
        concluded = (each.variable for rule in block.rules for each in rule.conclusions)
        if not block.enabled or output.name not in concluded:
            continue
        if not _setting(block_section, "implication"):
            cause = f"this block has no implication, which {quoted(output.name)} needs"
            raise BrainError(cause, block.place, "Add one, such as 'implication: Minimum'.")
        if not _setting(section, "aggregation"):
            cause = f"{quoted(output.name)} has no aggregation, which its defuzzifier needs"
            raise BrainError(cause, section.place, "Add one, such as 'aggregation: Maximum'.")


def _refuse_if_used(section: _Section, block: RuleBlock, kind: type, key: str, name: str) -> None:
    """fuzzylite stops at a rule that needs a norm which its block does not name."""
    word = kind.__name__.lower()
    for rule, place in zip(block.rules, section.items, strict=True):
        if word in place.text.lower() and any(isinstance(part, kind) for part in walk(rule)):
            cause = f"this rule uses '{word}', but its block has no {key}"
            raise BrainError(cause, place, f"Add one to the block, such as '{key}: {name}'.")
