"""Reading the lines that declare a name: inputs, outputs, params and memory with their terms, and
values that are worked out where they stand (`=`, `highest`, `blend` and `sum`).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal

from gumption.formats.brain.blocks import refuse_body
from gumption.formats.brain.expressions import arithmetic, atom, expression, function_body
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import CONSTANTS, Cursor, Token
from gumption.formats.sizes import check_point_count
from gumption.model import (
    Assign,
    Chunk,
    Conclusion,
    CrispRule,
    Declaration,
    Define,
    Expression,
    Function,
    FuzzyOutput,
    FuzzyRule,
    Highest,
    Input,
    Kind,
    Number,
    Param,
    RuleBlock,
    Score,
    Statement,
    Term,
    Variable,
)
from gumption.model.points import KIND_NAMES, Parts, declared_point, defined_point
from gumption.model.vocabulary import COMBINATIONS, DISJUNCTIONS, METHODS, SHAPES
from gumption.support import limits
from gumption.support.errors import Place, suggest

METHOD_WORDS = {
    "max": "max_method",
    "average": "weighted_average",
    "sum": "weighted_sum",
    "strongest": "strongest_term",
}
# The words that may follow a name. `range` stands for `0..10`, and `one` for `one of a, b`.
_POINTS = ("point", "point3")
_KINDS = ("flag", "range", "one", *_POINTS)
_CRISP = (*_KINDS, "default", "initial", "clamped", "persists", "keep", "timer")
_FUZZY = ("range", "default", "clamped", "persists", "keep", "by", "combine", "aggregate")
VARIABLE_WORDS = {
    "input": (*_KINDS, "default", "optional", "clamped", "unclamped", "wraps"),
    "output": (*_CRISP, *_FUZZY, "crisp", "highest", "blend", "sum", "="),
    "let": (
        *("flag", "range", *_POINTS, "default", "clamped", "persists"),
        *("highest", "blend", "sum", "="),
    ),
    "stage": (*_FUZZY, *_POINTS),
    "working": _CRISP,
    "symbol": (*_KINDS, "default", "initial", "clamped"),
    "memory": (*_KINDS, "default", "initial", "clamped", "=", "shared"),
    "counter": ("range", "initial", "clamped", "=", "shared"),
    "timer": ("range", "initial", "clamped", "="),
}
VARIABLE_HEADINGS = tuple(VARIABLE_WORDS)
_FUZZY_WORDS = ("by", "combine", "aggregate")


@dataclass
class Heading:
    keyword: str
    name: str
    place: Place
    given: dict[str, Token] = field(default_factory=dict)
    kind: Kind = "number"
    low: float = -inf
    high: float = inf
    options: tuple[str, ...] = ()
    size: int = 1  # a point's 2 or 3
    values: dict[str, float] = field(default_factory=dict)  # default and initial
    points: dict[str, list[Number]] = field(default_factory=dict)  # the same, for a point
    methods: dict[str, str] = field(default_factory=dict)  # by, combine and aggregate

    def coordinates(self) -> list[Heading]:
        """A heading for each of its numbers."""
        return [
            replace(self, values={word: point[k].value for word, point in self.points.items()})
            for k in range(self.size)
        ]

    def only(self, cursor: Cursor, allowed: Collection[str], what: str) -> None:
        for word, token in self.given.items():
            if word not in allowed:
                shown = "a range" if word == "range" else f"'{token.text}'"
                raise cursor.error(f"{shown} does not apply to {what}", "Leave it out.", token)


def new_name(cursor: Cursor) -> Token:
    """The name that a line declares."""
    name = cursor.name("a name")
    if name.key in CONSTANTS or name.key in ("not", "and", "or", "is", "then", "with"):
        raise cursor.error(
            f"'{name.text}' already means something", "Put it in quotes wherever you use it.", name
        )
    return name


def _read_range(cursor: Cursor) -> tuple[float, float]:
    first = cursor.token
    low = cursor.number("a range").value
    cursor.expect("..", "Write a range like 0..100.")
    high = cursor.number("the top of the range").value
    if not low <= high:
        raise cursor.error(
            f"the range {low:g}..{high:g} is empty", "Put the lower end first.", first
        )
    return low, high


def read_heading(cursor: Cursor, symbols: SymbolTable) -> Heading:
    """Read to the end of the line, or past the `=` or `highest` that starts a definition."""
    keyword = cursor.take().key
    name = new_name(cursor)
    heading = Heading(keyword, name.text, cursor.place(name))
    while not cursor.done:
        cursor.refuse_decimal_comma()
        cursor.accept(",")
        cursor.accept("in")
        token = cursor.token
        word = "range" if cursor.at_number else token.key
        if word not in VARIABLE_WORDS[keyword] or token.key == "range":
            known = {"one": "one of", "keep": "keep last", "range": "0..10"}
            fix = suggest(token.text, (known.get(word, word) for word in VARIABLE_WORDS[keyword]))
            raise cursor.expected(f"a word that describes '{name.text}'", fix)
        if word in heading.given:
            raise cursor.error("the declaration already has this setting", "Keep one of the two.")
        heading.given[word] = token
        if word == "range":
            heading.low, heading.high = _read_range(cursor)
            continue
        cursor.take()
        if word == "highest" or (word == "=" and keyword in ("output", "let")):
            break
        _read_detail(cursor, heading, word, symbols)
    _refuse_both(cursor, heading, ("flag", "one", *_POINTS), ("clamped", "unclamped", "wraps"))
    _refuse_both(cursor, heading, ("initial", "="), ("blend", "sum", "by"))
    if heading.points or heading.size > 1:
        _check_point(cursor, heading)
    return heading


def _check_point(cursor: Cursor, heading: Heading) -> None:
    for point in heading.points.values():
        heading.size = len(point) if heading.size == 1 else heading.size
    kind, zero = KIND_NAMES[heading.size], (0,) * heading.size
    refused = ("flag", "one", "timer", "crisp", "highest", "aggregate")
    heading.only(cursor, heading.given.keys() - refused, f"a {kind}")
    if heading.keyword in ("counter", "timer"):
        cause = f"a {heading.keyword} cannot be a {kind}"
        raise cursor.error(cause, "Use 'memory'.", cursor.tokens[0])
    is_fuzzy = heading.keyword == "stage" or any(word in heading.given for word in _FUZZY_WORDS)
    if is_fuzzy and not heading.methods.get("by", "").startswith("weighted"):
        cause = f"a {kind} has no terms to defuzzify"
        raise cursor.error(cause, "Write 'by average' or 'by sum'.", cursor.tokens[1])
    for word in (*heading.values, *heading.points):
        if len(heading.points.get(word, ())) != heading.size:
            cause = (
                f"'{heading.name}' is a {kind}, so its {word} value needs {heading.size} numbers"
            )
            raise cursor.error(cause, f"Write it like {zero}.", cursor.tokens[1])


def _read_point(cursor: Cursor) -> list[Number]:
    fix = "Write a point like (3, 4), or (3, 4, 0)."
    cursor.expect("(", fix)
    numbers = [cursor.number()]
    cursor.expect(",", fix)
    numbers.append(cursor.number())
    if cursor.accept(","):
        numbers.append(cursor.number())
    cursor.expect(")", fix)
    return numbers


def _read_detail(cursor: Cursor, heading: Heading, word: str, symbols: SymbolTable) -> None:
    if word == "flag":
        heading.kind = "flag"
    elif word in _POINTS:
        heading.size = 2 + _POINTS.index(word)
    elif word in ("default", "initial", "=") and cursor.token.key == "(":
        heading.points["initial" if word == "=" else word] = _read_point(cursor)
    elif word == "one":
        cursor.expect("of", "Write 'one of' and then the options.")
        heading.kind = "choice"
        heading.options = tuple(token.text for token in cursor.names("the name of an option"))
        refuse_too_many(cursor, len(heading.options), "options")
        if len(heading.options) == 1 and (listed := symbols.option_lists.get(heading.options[0])):
            heading.options = listed.options
    elif word == "keep":
        cursor.expect("last")
    elif word in ("default", "initial", "="):
        heading.values["initial" if word == "=" else word] = _read_value(cursor, heading)
    elif word == "by":
        heading.methods[word] = cursor.phrase("a method", METHODS, METHOD_WORDS)
    elif word in ("combine", "aggregate"):
        cursor.accept("by")
        known = (*COMBINATIONS, "none") if word == "combine" else DISJUNCTIONS
        heading.methods[word] = cursor.phrase(f"a way to {word}", known)


def _read_value(cursor: Cursor, heading: Heading) -> float:
    token = cursor.token
    if heading.options:
        if token.text not in heading.options:
            what = f"an option of '{heading.name}'"
            raise cursor.expected(what, suggest(token.text, heading.options))
        return float(heading.options.index(cursor.take().text))
    if token.key in ("true", "false") and "range" not in heading.given:
        heading.kind = "flag"
    return cursor.number("a number, true or false").value


def _refuse_both(cursor: Cursor, heading: Heading, *groups: tuple[str, ...]) -> None:
    for group in groups:
        tokens = [token for word, token in heading.given.items() if word in group]
        if len(tokens) > 1:
            cause = f"'{tokens[1].text}' cannot go with '{tokens[0].text}'"
            raise cursor.error(cause, "Keep one of the two.", tokens[1])


def refuse_too_many(cursor: Cursor, count: int, what: str) -> None:
    if count > limits.TERMS:
        cause = f"this is over the limit of {limits.TERMS:,} {what}"
        raise cursor.error(cause, "Split it in two.", cursor.tokens[0])


def default_combination(method: str) -> str | None:
    """Under the weighted methods every rule counts, even if two name the same value."""
    return None if method.startswith("weighted") else "max"


def read_param(cursor: Cursor, body: Iterator[Cursor]) -> list[Param]:
    """One param, or one for each number of a point."""
    cursor.take()
    name = new_name(cursor)
    kind = cursor.take() if cursor.token.key in _POINTS else None
    example = f"Write it like 'param {name.text} = 30 in 0..100'."
    cursor.expect("=", example)
    values = _read_point(cursor) if kind or cursor.token.key == "(" else [cursor.number()]
    if kind and kind.key != KIND_NAMES[len(values)]:
        cause = f"a {kind.key} cannot have {len(values)} numbers"
        raise cursor.error(cause, f"Write '{KIND_NAMES[len(values)]}'.", kind)
    low, high = _read_range(cursor) if cursor.accept("in") else (-inf, inf)
    cursor.finish(example)
    refuse_body(body, "a param")
    return [Param(name.text, value, low, high, place=cursor.place(name)) for value in values]


def begin_function(cursor: Cursor) -> Function:
    """Read `function falloff(d, reach) =`, and leave its value to `read_function`."""
    example = "Write it like 'function falloff(d, reach) = 1 - d / reach'."
    cursor.take()
    name, parameters = new_name(cursor), list[str]()
    cursor.expect("(", example)
    while not cursor.accept(")"):
        if parameters:
            cursor.expect(",", example)
        if (token := new_name(cursor)).text in parameters:
            raise cursor.error(f"two arguments are called '{token.text}'", "Rename one.", token)
        parameters.append(token.text)
    cursor.expect("=", example)
    return Function(name.text, tuple(parameters), Number(0.0), place=cursor.place(name))


def read_function(
    function: Function, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> Function:
    value = function_body(cursor, symbols, function.parameters)
    cursor.finish("To compare, write '=='." if cursor.token.key == "=" else None)
    refuse_body(body, "a function")
    return replace(function, value=value)


def read_point(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> Parts:
    refuse_body(body, "a point, which has no terms")
    numbers = heading.coordinates()
    return declared_point([read_variable(number, cursor, body, symbols) for number in numbers])


def read_variable(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> Input | Variable | FuzzyOutput:
    if heading.kind != "number":
        refuse_body(body, f"a {heading.kind}, which has no terms")
    terms = _read_terms(body, symbols)
    if heading.keyword == "input":
        return _input(heading, terms)
    given = heading.given
    fuzzy_by_default = terms and heading.keyword == "output" and "crisp" not in given
    if (
        heading.keyword == "stage"
        or fuzzy_by_default
        or any(word in given for word in _FUZZY_WORDS)
    ):
        allowed = ("range", "default", "clamped", "persists", "keep", *_FUZZY_WORDS, *_POINTS)
        heading.only(cursor, allowed, "a fuzzy output")
        return _fuzzy_output(heading, terms, heading.methods.get("by", "centroid"))
    return _variable(heading, terms)


def _fuzzy_output(heading: Heading, terms: tuple[Term, ...], method: str) -> FuzzyOutput:
    combine = heading.methods.get("combine", default_combination(method))
    return FuzzyOutput(
        heading.name,
        heading.low,
        heading.high,
        terms,
        method,
        combine=None if combine == "none" else combine,
        aggregate=heading.methods.get("aggregate", "max"),
        default=heading.values.get("default"),
        persists="persists" in heading.given or "keep" in heading.given,
        clamped="clamped" in heading.given,
        is_output=heading.keyword == "output",
        place=heading.place,
    )


def _input(heading: Heading, terms: tuple[Term, ...]) -> Input:
    given = heading.given
    bounds: Literal["clamped", "unclamped", "wraps"] = (
        "wraps" if "wraps" in given else "unclamped" if "unclamped" in given else "clamped"
    )
    return Input(
        heading.name,
        heading.kind,
        heading.low,
        heading.high,
        bounds,
        terms,
        heading.options,
        heading.values.get("default", 0.0 if "optional" in given else None),
        place=heading.place,
    )


def _variable(heading: Heading, terms: tuple[Term, ...]) -> Variable:
    keyword, given, kind = heading.keyword, heading.given, heading.kind
    timer = keyword == "timer" or "timer" in given
    persists = timer or keyword in ("memory", "counter") or "persists" in given or "keep" in given
    if keyword == "symbol":
        persists = "default" not in given
        is_plain = kind == "number" and "range" not in given and not terms and heading.size == 1
        kind = "flag" if is_plain else kind
    return Variable(
        heading.name,
        kind,
        is_output=keyword == "output",
        low=heading.low,
        high=heading.high,
        clamped="clamped" in given,
        terms=terms,
        options=heading.options,
        initial=heading.values.get("initial"),
        default=heading.values.get("default"),
        persists=persists,
        timer=timer,
        shared="shared" in given,
        place=heading.place,
    )


def _read_terms(body: Iterable[Cursor], symbols: SymbolTable) -> tuple[Term, ...]:
    return tuple(_read_term(cursor, symbols) for cursor in body)


def _read_term(cursor: Cursor, symbols: SymbolTable) -> Term:
    """`near triangle 0 150 300`, `high = 2 * speed` or `soft function 1 - x height 0.5`."""
    name = cursor.name("the name of a term")
    if cursor.accept("="):
        shape = "singleton"
    elif cursor.token.key in SHAPES:
        shape = cursor.take().key
    else:
        shape = cursor.phrase(f"the shape of the term '{name.text}'", SHAPES)
    if shape in ("singleton", "function"):
        parameters = [expression(cursor, symbols, in_function=shape == "function")]
    else:
        parameters = _read_parameters(cursor, symbols, shape)
    height = cursor.number("a height").value if cursor.accept("height") else 1.0
    cursor.finish()
    return Term(name.text, shape, tuple(parameters), height, place=cursor.place(name))


def _read_parameters(cursor: Cursor, symbols: SymbolTable, shape: str) -> list[Expression]:
    names = SHAPES[shape]
    in_pairs = names[-1] == "..."
    parameters: list[Expression] = []
    first = cursor.token
    place = cursor.place(first)

    def complete() -> bool:
        count = len(parameters)
        return count > 0 and count % 2 == 0 if in_pairs else count == len(names)

    while not cursor.done and not (cursor.token.key == "height" and complete()):
        parameters.append(atom(cursor, symbols))
        check_point_count(len(parameters), place)
        cursor.accept(",")
    if not complete():
        wanted = "pairs of" if in_pairs else len(names)
        raise cursor.error(
            f"'{shape}' takes {wanted} values, but has {len(parameters)}",
            f"Write '{shape} {' '.join(names).upper()}'.",
            first,
        )
    return parameters


def is_definition(heading: Heading) -> bool:
    defined = any(word in heading.given for word in ("=", "highest", "blend", "sum"))
    return heading.keyword == "let" or (heading.keyword == "output" and defined)


def read_definition(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> list[Declaration | Statement]:
    if "highest" in heading.given:
        return [_highest(heading, cursor, body, symbols)]
    if "=" in heading.given:
        return _define(heading, cursor, body, symbols)
    if "blend" in heading.given or "sum" in heading.given:
        return _blend(heading, cursor, body, symbols)
    raise cursor.expected("'='", f"Write it like 'let {heading.name} = 2 * speed'.")


def defined_choice(
    name: str, options: tuple[str, ...], value: Expression, place: Place | None, is_output: bool
) -> list[Declaration | Statement]:
    """A `Define` is always a number, so a choice takes a variable and a rule."""
    rule = CrispRule(Number(1.0), (Assign(name, value, place=place),), place=place)
    return [
        Variable(name, "choice", is_output, options=options, place=place),
        Chunk(name, (rule,), place=place),
    ]


def _define(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> list[Declaration | Statement]:
    heading.only(cursor, ("flag", "range", *_POINTS, "="), "a value given with '='")
    value = expression(cursor, symbols)
    cursor.finish("To compare, write '=='." if cursor.token.key == "=" else None)
    is_output = heading.keyword == "output"
    if options := symbols[heading.name].options:
        refuse_body(body, "a choice, which has no terms")
        return defined_choice(heading.name, options, value, heading.place, is_output)
    define = Define(
        heading.name,
        value,
        is_output,
        "flag" if heading.kind == "flag" else "number",
        heading.low,
        heading.high,
        _read_terms(body, symbols),
        place=heading.place,
    )
    return defined_point(define, heading.size) if heading.size > 1 else [define]


def _highest(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> Highest:
    heading.only(cursor, ("highest",), "the highest of some scores")
    settings: dict[str, Expression] = {}
    while (word := cursor.token.key) in ("margin", "hold") and word not in settings:
        cursor.take()
        settings[word] = arithmetic(cursor, symbols)
        cursor.accept(",")
    cursor.finish("Only a 'margin' and a 'hold' can follow 'highest'.")
    scores = []
    for line in body:
        name = line.name("the name of an option")
        line.expect("=", f"Write its score like '{name.text} = distance is near'.")
        value = expression(line, symbols)
        when = expression(line, symbols) if line.accept("when") else None
        scores.append(Score(name.text, value, when, place=line.place(name)))
        line.finish()
        refuse_too_many(line, len(scores), "options")
    if not scores:
        raise cursor.error(
            f"'{heading.name}' has no scores", "Indent lines like 'rifle = distance is far' below."
        )
    return Highest(
        heading.name,
        tuple(scores),
        settings.get("margin"),
        settings.get("hold"),
        heading.keyword == "output",
        place=heading.place,
    )


def _blend(
    heading: Heading, cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable
) -> list[Declaration | Statement]:
    allowed = ("range", "default", "clamped", "persists", "keep", "blend", "sum", *_POINTS)
    heading.only(cursor, allowed, "a blend or a sum")
    numbers = heading.coordinates() if heading.size > 1 else [heading]
    outputs = [_fuzzy_output(number, (), "weighted_average") for number in numbers]
    if "sum" in heading.given:
        outputs = [replace(o, method="weighted_sum", default=o.default or 0.0) for o in outputs]
    rules = []
    for line in body:
        first = line.token
        value = arithmetic(line, symbols)
        line.expect("when", "Write each line like '7 when mood is afraid'.")
        condition = expression(line, symbols)
        line.finish()
        place = line.since(first)
        symbols.count_rule(place)
        conclusion = Conclusion(heading.name, value, place=value.place)
        rules.append(FuzzyRule(condition, (conclusion,), place=place))
    declared = declared_point(outputs) if heading.size > 1 else outputs
    return [*declared, RuleBlock(heading.name, tuple(rules), place=heading.place)]
