"""Turning a program's notes, and the numbers they came to, into records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gumption.lower import Program, notes
from gumption.model import FuzzyOutput, Input, Part, Variable, options_of
from gumption.model.text import expression_text, rule_text
from gumption.runtime.engine import interpret
from gumption.runtime.explain import records
from gumption.runtime.explain.explanation import Findings
from gumption.tape import Value


class Reporter:
    def __init__(self, program: Program, numbers: dict[Value, float | None]) -> None:
        self._program = program
        self._numbers = numbers
        variables = (part for part in program.model.parts if isinstance(part, Variable))
        self._flags = {part.name for part in variables if part.kind == "flag"}

    def findings(self) -> Findings:
        inputs: dict[str, records.Reading] = {}
        values: dict[str, records.Reading] = {}
        steps: list[records.Happening] = []
        for note in self._program.notes:
            if isinstance(note, notes.Measured):
                part = note.part
                degrees = self._by_name((term.name for term in part.terms), note.degrees)
                value = self._named(note.value, options_of(part))
                reading = records.Reading(part.name, value, degrees, **_at(part))
                (inputs if isinstance(part, Input) else values)[part.name] = reading
            else:
                steps += self._records(note)
        outputs = {
            result.name: None
            if (n := self._numbers[result.value]) is None
            else interpret(result, n)
            for result in self._program.results
        }
        return Findings(inputs, values, tuple(steps), outputs)

    def _records(self, note: notes.Note) -> Iterator[records.Happening]:
        number = self._numbers.__getitem__
        match note:
            case notes.Fired(block, strengths):
                for index, (rule, value) in enumerate(zip(block.rules, strengths, strict=True)):
                    if strength := number(value):
                        yield records.FiredRule(
                            block.name, index, rule_text(rule), strength, **_at(rule)
                        )
            case notes.Concluded(part, pulls, found, value):
                yield records.Outcome(
                    part.name,
                    _method(part),
                    tuple(
                        records.Pull(label, number(strength), None if at is None else number(at))
                        for label, strength, at in pulls
                    ),
                    bool(number(found)),
                    self._named(value, options_of(part)),
                    **_at(part),
                )
            case notes.Searched(chunk, depth, active, rules):
                context = expression_text(chunk.context) if chunk.context else None
                attempts = tuple(map(self._attempt, rules))
                yield records.Search(
                    chunk.name, depth, context, bool(number(active)), attempts, **_at(chunk)
                )
            case notes.Shifted(machine, before, after, flows):
                yield records.Shift(
                    machine.name,
                    self._by_name(options_of(machine), before),
                    self._by_name(options_of(machine), after),
                    tuple(
                        records.Flow(source, transition.target, number(amount), **_at(transition))
                        for transition, source, amount in flows
                    ),
                    **_at(machine),
                )
            case notes.Scored():
                yield self._contest(note)
            case notes.Activated(network, layers):
                activity = tuple(tuple(map(number, layer)) for layer in layers)
                yield records.Activity(network.name, activity, **_at(network))

    def _attempt(self, tried: notes.Tried) -> records.Attempt:
        text, at = rule_text(tried.rule, self._flags), _at(tried.rule)
        if self._numbers[tried.fired]:
            return records.Attempt(text, "fired", None, None, **at)
        for clause, value in tried.clauses if self._numbers[tried.reached] else ():
            degree = self._numbers[value]
            if degree is not None and not degree >= 0.5:
                return records.Attempt(text, "failed", expression_text(clause), degree, **at)
        return records.Attempt(text, "skipped", None, None, **at)

    def _contest(self, note: notes.Scored) -> records.Contest:
        options = options_of(note.part)
        scores = self._by_name(options, note.scores)
        index = self._numbers[note.chosen]
        chosen = None if index is None else options[int(index)]
        own = scores[chosen] if chosen else None
        is_behind = own is not None and any(s is not None and s > own for s in scores.values())
        kept_by: Any = is_behind and ("margin" if self._numbers[note.may_change] else "hold")
        return records.Contest(note.part.name, scores, chosen, kept_by or None, **_at(note.part))

    def _by_name(self, names: Iterable[str], values: list[Value]) -> dict[str, float | None]:
        return {name: self._numbers[value] for name, value in zip(names, values, strict=True)}

    def _named(self, value: Value, options: tuple[str, ...]) -> float | str | None:
        number = self._numbers[value]
        return options[int(number)] if options and number is not None else number


def _method(part: FuzzyOutput | Variable) -> str:
    if isinstance(part, FuzzyOutput):
        return part.method
    return "strongest_option" if part.kind == "choice" else "weighted_average"


def _at(part: Part) -> dict[str, Any]:
    return {"path": part.place.source.path, "line": part.place.line} if part.place else {}
