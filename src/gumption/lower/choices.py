"""Where two choices meet. They do so by the names of their options, and never by position."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.lower.faults import Fault
from gumption.lower.scope import Context, Scope
from gumption.model import (
    Aggregate,
    Argument,
    Call,
    Expression,
    Field,
    FunctionCall,
    Is,
    Name,
    Named,
    Option,
    Options,
    Tree,
    options_of,
)
from gumption.model.text import choice_named, expression_text, quoted
from gumption.tape import Value

_PLAIN = Context()
_PICKING = ("min", "max", "clamp")
_ORDERING = (*_PICKING, "<", "<=", ">", ">=", "-")


def choice_of(scope: Scope, expression: Expression, context: Context = _PLAIN) -> str | None:
    """The choice whose options the expression's value is an index of, if there is one."""
    match expression:
        case Option(name) | Argument(_, str(name)) if name in scope.model.option_lists:
            return name
        case Name(name) | Option(name):
            part = scope.model.named.get(name)
            return name if part and options_of(part) else scope.choices.get(name)
        case Argument(name):
            return context.choices.get(name)
        case Call("choose", (_, *operands)):
            return _longest(scope, operands, context)
        case Call(function, given) if function in _PICKING:
            return _longest(scope, given, context)
        case Call("previous", (subject,)) | Field(value=Name() as subject):
            return choice_of(scope, subject, context)
        case Aggregate(function="min" | "max", value=value) if value is not None:
            return choice_of(scope, value, context)
        case FunctionCall(name):
            choices = choices_in(scope, expression, context)
            if (key := (name, *choices.values())) not in scope.choices:
                body = scope.model.functions[name].value
                scope.choices[key] = choice_of(scope, body, Context(choices=choices))
            return scope.choices[key]
    return None


def _longest(scope: Scope, operands: Sequence[Expression], context: Context) -> str | None:
    found = filter(None, (choice_part(scope, each, context) for each in operands))
    longest = max(found, key=lambda part: len(options_of(part)), default=None)
    return longest.name if longest else None


def choices_in(scope: Scope, call: FunctionCall, context: Context) -> dict[str, str | None]:
    pairs = zip(scope.model.functions[call.function].parameters, call.arguments, strict=True)
    return {name: choice_of(scope, argument, context) for name, argument in pairs}


def choice_part(scope: Scope, expression: Expression, context: Context) -> Named | Options | None:
    name = choice_of(scope, expression, context)
    return None if name is None else scope.choice(name, expression)


def check_order(scope: Scope, call: Call, context: Context) -> None:
    """Two choices have an order between them only if they list their options alike."""
    if call.function not in _ORDERING:
        return
    found = filter(None, (choice_part(scope, each, context) for each in call.arguments))
    choices = sorted(found, key=lambda part: len(options_of(part)))
    for part in choices[:-1]:
        own, longest = options_of(part), choices[-1]
        if own != options_of(longest)[: len(own)]:
            cause = (
                f"'{part.name}' and '{longest.name}' list their options differently, "
                f"so '{call.function}' has no one order to go by"
            )
            scope.refuse(cause, call.place, "List the same options in the same order for both.")


def as_option_of(
    scope: Scope,
    target: Named | Options,
    expression: Expression,
    value: Value,
    context: Context,
    *,
    is_compared: bool,
) -> Value:
    """The expression's `value` as an index of the target's options.

    In a comparison, an option that the target lacks gets an index past the end.
    """
    options, source = options_of(target), choice_part(scope, expression, context)
    if source is None:
        if value.constant is not None and value.constant not in range(len(options)):
            cause = f"'{target.name}' has no option number {value.constant:g}"
            scope.refuse(cause, expression.place, f"Name one of: {', '.join(options[:12])}.")
        return value if is_compared else _as_index(scope, target, expression, value)
    if (own := options_of(source)) == options:
        return value
    indexes = {option: index for index, option in enumerate(options)}
    possible = (expression.option,) if isinstance(expression, Option) else own
    lacking = [option for option in possible if option not in indexes]
    if is_compared and len(lacking) == len(possible):
        cause = f"'{expression_text(expression)}' and '{target.name}' have no option in common"
        scope.refuse(cause, expression.place, "Give the options that match the same names.")
    elif lacking and not is_compared:
        name = expression.name if isinstance(expression, Argument) else source.name
        cause = f"'{name}' can be '{lacking[0]}', but '{target.name}' cannot"
        example = f"if {quoted(name)} is {quoted(lacking[0])} then {quoted(target.name)} = "
        fix = (
            f"Add '{lacking[0]}' to the options of '{target.name}', or give each option a rule, "
            f"as in '{example}{quoted(options[0])}'."
        )
        scope.refuse(cause, expression.place, fix)
    result, past_end = value, is_compared and not indexes.keys().isdisjoint(own)
    for index, option in enumerate(own):
        if (moved := indexes.get(option, len(options) + index if past_end else index)) != index:
            result = scope.tape.select(value.equals(index), moved, result)
    return result


def _as_index(scope: Scope, target: Named | Options, expression: Expression, value: Value) -> Value:
    count = len(options_of(target))
    if value.interval and value.interval[0] >= 0 and value.interval[1] < count:
        return value
    cause = f"'{target.name}' would be set to a number that none of its options has"
    fix = f"Keep it from 0 to {count - 1}, as with 'clamp' or '%'."
    is_index = (value >= 0) & (value < count)
    return scope.unless(~is_index, value, Fault(cause, expression.place, fix))


def node_tests(
    scope: Scope, side: Expression, other: Expression, context: Context
) -> list[tuple[Option, Expression]] | None:
    """If `side` is a tree, each option that `other` can be, with the test that its node is running.

    A tree's value is only its innermost named node, so `duty == outer` must be `duty is outer`.
    """
    tree = scope.model.named.get(choice_named(side) or "")
    choice = choice_part(scope, other, context) if isinstance(tree, Tree) else None
    if not (choice and isinstance(tree, Tree)):
        return None
    if isinstance(other, Option):
        labels: Sequence[str] = (other.option,)
    else:  # `duty != previous(duty)` asks whether the value has changed
        labels = () if options_of(choice) == tree.options else options_of(choice)
    labels = [label for label in labels if label in tree.options]
    if not any(label in scope.covered_labels[tree.name] for label in labels):
        return None
    return [(Option(choice.name, label), _is_running(side, label)) for label in labels]


def _is_running(tree: Expression, label: str) -> Expression:
    if isinstance(tree, Call):
        return Call("previous", (_is_running(tree.arguments[0], label),), place=tree.place)
    assert isinstance(tree, Name)
    return Is(tree.name, label, place=tree.place)
