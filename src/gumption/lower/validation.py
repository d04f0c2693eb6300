"""Checks that make a model's mistakes errors at their place, whatever format it came from."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import inf, isfinite, isnan
from typing import Protocol, assert_never

from gumption.lower.piecewise_linear import SPLINE_STEPS
from gumption.model import (
    Action,
    Call,
    Chunk,
    Define,
    Each,
    Function,
    FunctionCall,
    FuzzyOutput,
    Hedge,
    Highest,
    Input,
    Model,
    Named,
    Network,
    Number,
    Options,
    Param,
    Part,
    Pick,
    Point,
    RuleBlock,
    Slot,
    States,
    Subtree,
    Term,
    Termed,
    TimeIn,
    Tree,
    Variable,
    own_names,
    vocabulary,
    walk,
)
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest

_IN_ORDER = ("triangle", "trapezoid", "rectangle")
_MAY_BE_INFINITE = (*_IN_ORDER, "step", "singleton")


class _Labelled(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def place(self) -> Place | None: ...


def validate(model: Model) -> None:
    """Check all that can be checked without following a step."""
    _unique(
        part for part in model.all_parts if isinstance(part, Named | Point | Each | Pick | Slot)
    )
    if model.lists:
        _check_owners(model)
    if model.functions:
        _check_functions(model)
    rules = 0
    for part in model.all_parts:
        if isinstance(part, Termed | Param):
            _check_range(part)
        if isinstance(part, Termed):
            _check_terms(part.terms, part)
        match part:
            case Input() | Variable():
                if part.kind == "choice":
                    _check_options(part)
            case FuzzyOutput():
                _known(part.method, vocabulary.METHODS, "way to defuzzify", part)
                _known(part.combine or "max", vocabulary.COMBINATIONS, "way to combine", part)
                _known(part.aggregate, vocabulary.DISJUNCTIONS, "way to aggregate", part)
            case Options():
                _check_count(len(part.options), part)
                _unique(Term(option, "", (), place=part.place) for option in part.options)
            case Action():
                _check_action(part)
            case States():
                _check_states(part)
            case Highest():
                _check_count(len(part.scores), part)
                _unique(part.scores)
            case RuleBlock():
                _check_block(part)
                rules += len(part.rules)
            case Chunk():
                rules += _count_rules(part)
            case Network():
                _check_network(part)
            case Each():
                _check_list(part)
            case Slot():
                _check_whole(part.size, limits.SLOT_PLACES, "places", part)
            case Tree() | Subtree() | Param() | Define() | Point() | Function() | Pick():
                pass
            case _:
                assert_never(part)
        if rules > limits.RULES:
            cause = f"there are more than the limit of {limits.RULES:,} rules"
            raise BrainError(cause, part.place, "Split the brain into smaller ones.")


def _check_owners(model: Model) -> None:
    """A list's statements set its items' fields, and nothing else does."""
    for top in model.parts:
        owner = top if isinstance(top, Each) else None
        for part in walk(top):
            for name in own_names(part, "writes"):
                if (each := model.list_of.get(name)) is owner:
                    continue
                if each is not None:
                    cause = f"only the statements under 'each {each.name}' can set '{name}'"
                    raise BrainError(cause, part.place, "Move this rule there.")
                cause = f"these statements run for each item, so they cannot set '{name}'"
                fix = f"Set a field here, and gather it below, as in 'any({top.name} where …)'."
                raise BrainError(cause, part.place, fix)


def _check_list(each: Each) -> None:
    if each.capacity is not None:
        _check_whole(each.capacity, limits.ITEMS, "items", each)
    elif each.span is not None:
        raise BrainError("a shared list has no memory", each.place, "Give it a capacity.")
    for part in each.parts:
        if isinstance(part, Input) and part.name == f"{each.name}.agent":
            cause = "a crowd is told whose an item is by 'agent', so no input can be called so"
            raise BrainError(cause, part.place, "Give it another name, such as 'owner'.")
        if isinstance(part, Variable) and part.shared:
            cause = "an item's memory cannot be shared"
            raise BrainError(cause, part.place, "Leave out 'shared', or move it out of the list.")


def _check_whole(number: int, most: int, what: str, part: Each | Slot) -> None:
    if number not in range(1, most + 1):
        cause = f"'{part.name}' cannot have {number} {what}"
        raise BrainError(cause, part.place, f"Use a whole number from 1 to {most:,}.")


def _check_functions(model: Model) -> None:
    functions = model.functions
    _unique(part for part in model.parts if isinstance(part, Function))
    for call in walk(model):
        if isinstance(call, FunctionCall):
            _known(call.function, functions, "function", call)
            wanted, given = functions[call.function].parameters, len(call.arguments)
            if given != len(wanted):
                cause = f"'{call.function}' takes {len(wanted)} arguments, not {given}"
                raise BrainError(cause, call.place, f"Write {call.function}({', '.join(wanted)}).")
    called: dict[str, list[str]] = {name: [] for name in functions}
    for name, function in functions.items():
        if name.lower() in vocabulary.NAMED_CALLS:
            raise BrainError(f"'{name}' is already a function", function.place, "Rename this one.")
        for part in walk(function):
            if isinstance(part, FunctionCall):
                called[name].append(part.function)
            elif isinstance(part, TimeIn) or (
                isinstance(part, Call) and part.function == "previous"
            ):
                cause = "a function has no memory, so it cannot use 'previous' or 'time in'"
                raise BrainError(cause, part.place, "Pass that value to it as an argument.")
    try:
        order = list(TopologicalSorter(called).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        cause = f"a function cannot call itself: {' -> '.join(circle)}"
        raise BrainError(cause, functions[circle[0]].place, "Break the circle.") from None
    depths: dict[str, int] = {}
    for name in order:
        depths[name] = 1 + max((depths[other] for other in called[name]), default=0)
        if depths[name] > limits.FUNCTION_DEPTH and not model.lenient:
            cause = f"this chain of calls is over the limit of {limits.FUNCTION_DEPTH} functions"
            raise BrainError(cause, functions[name].place, "Work part of it out first with 'let'.")


def _check_action(action: Action) -> None:
    for parameter in action.parameters:
        if parameter.name == "id":
            cause = "a crowd reports who started an action as 'id', so no argument can be called so"
            raise BrainError(cause, parameter.place, "Rename it, for example to 'target_id'.")


def _count_rules(chunk: Chunk) -> int:
    return sum(_count_rules(item) if isinstance(item, Chunk) else 1 for item in chunk.items)


def _unique(parts: Iterable[_Labelled]) -> None:
    seen: dict[str, Place | None] = {}
    for part in parts:
        if part.name in seen:
            first = seen[part.name]
            where = f", first on line {first.line}" if first else ""
            raise BrainError(f"'{part.name}' is declared twice{where}", part.place, "Rename one.")
        seen[part.name] = part.place


def _known(name: str, known: Collection[str], what: str, user: Part) -> None:
    if name not in known:
        raise BrainError(f"there is no {what} called '{name}'", user.place, suggest(name, known))


def _check_range(part: Termed | Param) -> None:
    name, low, high = part.name, part.low, part.high
    if not low <= high or low == inf or high == -inf:
        cause = f"the range of '{name}' runs backwards, from {low:g} to {high:g}"
        raise BrainError(cause, part.place, "Write the lower end first.")
    if isinstance(part, Input) and part.default is not None and isnan(part.default):
        raise BrainError(f"the default of '{name}' is NaN", part.place, "Give it a number.")
    needs_width = (isinstance(part, Input) and part.bounds == "wraps") or (
        isinstance(part, FuzzyOutput) and part.method == "max_method"
    )
    if needs_width and not 0 < high - low < inf:
        raise BrainError(
            f"'{name}' needs a finite range", part.place, "Give it one, such as 0..10."
        )
    if isinstance(part, Param) and not (
        isinstance(part.value, Number) and low <= part.value.value <= high
    ):
        cause = f"the value of '{name}' must be a number from {low:g} to {high:g}"
        raise BrainError(cause, part.value.place or part.place, "Change it, or widen the range.")


def _check_count(count: int, part: _Labelled) -> None:
    if not 0 < count <= limits.TERMS:
        cause = f"'{part.name}' has {count:,} members; it needs from 1 to {limits.TERMS:,}"
        raise BrainError(cause, part.place, "Split it up." if count else "Add one.")


def _check_states(machine: States) -> None:
    _check_count(len(machine.states), machine)
    _unique(machine.states)
    for way in machine.transitions:
        if machine.crisp and way.rate != Number(1):
            raise BrainError(
                "a crisp transition has no rate", way.place, "Use 'after' for a delay."
            )
        if not machine.crisp and (way.after or way.actions):
            cause = "a fuzzy transition flows by degrees, so it cannot have 'after' or actions"
            raise BrainError(cause, way.place, f"Write 'states {machine.name} crisp'.")
    if not machine.crisp:
        return
    starts = [state for state in machine.states if state.initial]
    for state in machine.states:
        if state.degree or state.initial not in (0, 1) or state in starts[1:]:
            cause = "one crisp state holds at a time, so only one can start, and none has a degree"
            raise BrainError(cause, state.place, "Give just its name, or leave out 'crisp'.")


def _check_options(part: Input | Variable) -> None:
    _check_count(len(part.options), part)
    _unique(Term(option, "", (), place=part.place) for option in part.options)
    for index in (part.default, part.initial if isinstance(part, Variable) else None):
        if index is not None and index not in range(len(part.options)):
            cause = f"'{part.name}' has no option number {index:g} to start from"
            raise BrainError(cause, part.place, suggest("", part.options))


def _check_terms(terms: Sequence[Term], owner: _Labelled) -> None:
    if terms:
        _check_count(len(terms), owner)
    _unique(terms)
    points = sum(
        len(t.parameters) // 2 * (SPLINE_STEPS if t.shape == "spline" else 1) for t in terms
    )
    if points > limits.POINTS:
        cause = f"the terms of '{owner.name}' have more than the limit of {limits.POINTS:,} points"
        raise BrainError(cause, owner.place, "Use fewer points.")
    for term in terms:
        _known(term.shape, vocabulary.SHAPES, "shape", term)
        names, given = vocabulary.SHAPES[term.shape], len(term.parameters)
        if not (given and given % 2 == 0 if "..." in names else given == len(names)):
            cause = f"the {term.shape} '{term.name}' cannot be made from {given} numbers"
            raise BrainError(cause, term.place, f"Give: {' '.join(names)}.")
        if not 0 <= term.height < inf:
            cause = f"the height of '{term.name}' is {term.height:g}"
            raise BrainError(cause, term.place, "Use a height from 0 to 1.")


def check_points(term: Term, numbers: Sequence[float | None]) -> None:
    """Check a term's parameters, so far as they are known; None stands for one that moves."""
    shape, names = term.shape, vocabulary.SHAPES[term.shape]

    def refuse(problem: str, fix: str) -> BrainError:
        return BrainError(f"the {shape} '{term.name}' {problem}", term.place, fix)

    known = [number for number in numbers if number is not None]
    is_bad = isnan if shape in _MAY_BE_INFINITE else lambda number: not isfinite(number)
    if shape != "singleton" and any(map(is_bad, known)):
        raise refuse("has a point that is not a finite number", f"Give: {' '.join(names)}.")
    if shape == "spline" and len(known) < len(numbers):
        raise refuse("has points that move", "Use fixed numbers, or the shape 'points'.")
    xs = numbers[::2] if "..." in names else numbers if shape in _IN_ORDER else []
    for left, right in pairwise(x for x in xs if x is not None):
        if left > right:
            raise refuse(f"goes back from {left:g} to {right:g}", "List its points left to right.")
    for name, number in zip(names, numbers, strict=False):
        if number == 0 and name.endswith(("deviation", "width")):
            raise refuse(f"has a {name.replace('_', ' ')} of 0", "Widen it, or use a singleton.")


def check_hedges(hedges: Sequence[Hedge], user: Part) -> None:
    for hedge in hedges:
        if isinstance(hedge, str):
            _known(hedge, vocabulary.HEDGES, "hedge", user)
        elif not 0 < hedge < inf:
            raise BrainError(
                f"a hedge cannot be a power of {hedge:g}", user.place, "Use one above 0."
            )


def check_call(call: Call) -> None:
    _known(call.function, vocabulary.CALLS, "function", call)
    least, most = vocabulary.CALLS[call.function]
    if not least <= len(call.arguments) <= most:
        many = " or more" if most == vocabulary.MANY else f" to {most}" if most > least else ""
        cause = f"'{call.function}' takes {least}{many} arguments, not {len(call.arguments)}"
        raise BrainError(cause, call.place, "Check its brackets and commas.")


def _check_block(block: RuleBlock) -> None:
    _known(block.conjunction, vocabulary.CONJUNCTIONS, "conjunction", block)
    _known(block.implication, vocabulary.CONJUNCTIONS, "implication", block)
    _known(block.disjunction, vocabulary.DISJUNCTIONS, "disjunction", block)
    if activation := block.activation:
        _known(activation.method, vocabulary.ACTIVATION_METHODS, "activation", block)
        _known(activation.comparison, vocabulary.COMPARISONS, "comparison", block)


def _check_network(network: Network) -> None:
    def refuse(problem: str, fix: str) -> BrainError:
        return BrainError(f"the network '{network.name}' {problem}", network.place, fix)

    width, weights = len(network.inputs), 0
    for number, layer in enumerate(network.layers, 1):
        _known(layer.activation, vocabulary.NEURON_ACTIVATIONS, "activation", layer)
        neurons = len(layer.weights)
        if any(len(row) != width for row in layer.weights):
            raise refuse(
                f"needs {width} weights for each neuron in layer {number}", "Give one per input."
            )
        if layer.biases is not None and len(layer.biases) != neurons:
            raise refuse(f"needs {neurons} biases in layer {number}", "Give one per neuron.")
        width, weights = neurons, weights + width * neurons
    if weights > limits.NETWORK_WEIGHTS:
        raise refuse(f"is over the limit of {limits.NETWORK_WEIGHTS:,} weights", "Make it smaller.")
    if width != len(network.outputs):
        cause = f"ends in {width} neurons but sets {len(network.outputs)} values"
        raise refuse(cause, "Make the last layer as wide as the list of outputs.")
