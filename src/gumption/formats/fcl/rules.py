"""FCL's rule blocks."""

from __future__ import annotations

from dataclasses import replace

from gumption.formats.classic.fuzzylite import DUALS, with_carried_hedges
from gumption.formats.classic.rules import RuleReader, RuleVariable, with_rule_weight
from gumption.formats.classic.words import Names, Words, quoted
from gumption.formats.fcl import keywords
from gumption.formats.fcl.parser import Section, Settings, WordRange
from gumption.model import And, Conclusion, Expression, FuzzyRule, Is, RuleBlock
from gumption.support.errors import BrainError, Place, suggest, warn


class BlockReader:
    def __init__(self, words: Words, dialect: str | None, variables: Names[RuleVariable]) -> None:
        self._words = words
        self._dialect = dialect
        self._rules = RuleReader(variables, left_to_right=dialect == "jfuzzylogic")
        self._inputs = [each for each in variables.exact.values() if not each.is_output]
        self._outputs = [each for each in variables.exact.values() if each.is_output]
        self._first_shared_weight: Place | None = None

    def read(self, section: Section) -> RuleBlock:
        settings = Settings(self._words, section)
        rules = [self._rule(span) for span in section.items]
        return RuleBlock(
            section.name,
            tuple(_latest(rules) if self._dialect == "ffll" else rules),
            *self._connectives(settings),
            settings.choice("act", keywords.CONJUNCTIONS, "kind of ACT") or "min",
            enabled=settings.is_enabled(),
            place=section.place,
        )

    def warn_of_ambiguities(self) -> None:
        if self._dialect is None and self._rules.first_mixed:
            warn(
                "AND binds tighter than OR here, as the standard has it; jFuzzyLogic would go "
                "from left to right",
                self._rules.first_mixed,
                "Add brackets, or give the dialect: 'iec' or 'jfuzzylogic'.",
            )
        if self._dialect is None and self._first_shared_weight:
            warn(
                "this one WITH weights all the rule's conclusions, as in jFuzzyLogic and "
                "fuzzylite; under the standard it would weight only the last",
                self._first_shared_weight,
                "Give each conclusion its own WITH, or give the dialect: 'iec' or 'jfuzzylogic'.",
            )
        if self._dialect == "jfuzzylogic" and self._rules.first_chained:
            warn(
                "an output in a condition gives the strength that its term has gathered so far; "
                "jFuzzyLogic would use the value left by its previous run",
                self._rules.first_chained,
                "Put the rules that conclude it first.",
            )

    def _connectives(self, settings: Settings) -> tuple[str, str]:
        conjunction = settings.choice("and", keywords.CONJUNCTIONS, "kind of AND")
        disjunction = settings.choice("or", keywords.DISJUNCTIONS, "kind of OR")
        if self._dialect == "fuzzylite":
            return conjunction or "min", disjunction or "max"
        if self._dialect == "ffll" and conjunction not in (None, "min"):
            warn("FFLL takes the minimum whatever AND says", settings.place("and"), "Write MIN.")
            conjunction = "min"
        pairs = keywords.JFUZZYLOGIC_DUALS if self._dialect == "jfuzzylogic" else DUALS
        partners = {second: first for first, second in pairs.items()}
        if (
            self._dialect == "jfuzzylogic"
            and conjunction
            and disjunction not in (None, pairs[conjunction])
        ):
            last = [key for key in settings.section.settings if key in ("and", "or")][-1]
            cause = "in jFuzzyLogic this line sets both AND and OR, and overrides the other's"
            warn(cause, settings.place(last), "Name a matching pair, or use the dialect 'iec'.")
            conjunction, disjunction = (conjunction, None) if last == "and" else (None, disjunction)
        conjunction = conjunction or partners.get(disjunction or "max", "min")
        return conjunction, disjunction or pairs[conjunction]

    def _rule(self, span: WordRange) -> FuzzyRule:
        words = self._words
        words.index = span.stop
        place = words.since(span.keyword)
        words.index = span.start
        rule = self._by_position(span, place) or self._rules.read(words, place)
        if words.index != span.stop:
            raise words.unexpected("';'", "Join conclusions with ',' and give a weight after WITH.")
        weighted = with_rule_weight(rule)
        if self._dialect == "ffll" and weighted.weight is not None:
            warn("FFLL ignores WITH", place, "Remove it, or use the dialect 'iec'.")
            return replace(weighted, weight=None)
        if weighted is not rule and len(rule.conclusions) > 1:
            self._first_shared_weight = self._first_shared_weight or place
            return rule if self._dialect == "iec" else with_carried_hedges(weighted)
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
            clauses.append(
                Is(variable.name, self._term(variable), place=words.place(words.index - 1))
            )
        words.expect("THEN", fix)
        if not clauses:
            raise BrainError("there are no inputs for this rule to name", place, "Declare some.")
        output = self._outputs[0]
        conclusion = Conclusion(output.name, self._term(output), place=words.place(words.index - 1))
        weight = words.number() if words.accept("with") else None
        condition = And(tuple(clauses)) if len(clauses) > 1 else clauses[0]
        return FuzzyRule(condition, (conclusion,), weight, place=place)

    def _term(self, variable: RuleVariable) -> str:
        word = self._words.peek()
        if (term := variable.terms.get(word)) is None:
            cause = f"{quoted(variable.name)} has no term called {quoted(word)}"
            raise BrainError(cause, self._words.place(), suggest(word, variable.terms))
        self._words.take()
        return term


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
