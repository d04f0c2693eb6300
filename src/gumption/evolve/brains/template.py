"""A model in which every gene is a param, so that one compile serves every genome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gumption.evolve.brains.sites import Site
from gumption.model import (
    And,
    Call,
    Cell,
    Conclusion,
    Expression,
    FuzzyRule,
    Is,
    Model,
    Name,
    Not,
    Number,
    Or,
    Param,
    Part,
    RuleBlock,
    Table,
    rewrite,
)


def param_names(sites: Sequence[Site]) -> list[str]:
    return [site.name if site.kind == "params" else f"(gene {k})" for k, site in enumerate(sites)]


def template_of(model: Model, sites: Sequence[Site]) -> Model:
    added = [
        (name, site)
        for name, site in zip(param_names(sites), sites, strict=True)
        if site.kind != "params"
    ]
    genes = {
        place: (Name(name, place=place), site) for name, site in added for place in site.places
    }

    def open_up(part: Part) -> Part:
        if isinstance(part, Number) and part.place in genes:
            return genes[part.place][0]
        if not isinstance(part, RuleBlock) or not part.table:
            return part
        rules = []
        for cell in part.table.cells:
            if cell.place in genes and (options := genes[cell.place][1].options):
                rules.append(_open_rule(model, part.table, cell, genes[cell.place][0], options))
            elif cell.rule is not None:
                rules.append(part.rules[cell.rule])
        return part if tuple(rules) == part.rules else replace(part, rules=tuple(rules), table=None)

    opened = rewrite(model, open_up)
    params = (Param(name, Number(site.start)) for name, site in added)
    return replace(opened, parts=(*opened.parts, *params))


def _open_rule(
    model: Model, table: Table, cell: Cell, gene: Name, options: tuple[str | None, ...]
) -> FuzzyRule:
    """A rule that concludes every option, with a weight of 1 for the gene's and 0 for the rest."""
    tests = tuple(
        _test(model, axis, term) for axis, term in zip(table.axes, cell.terms, strict=True)
    )
    condition = tests[0] if len(tests) == 1 else And(tests) if table.join == "and" else Or(tests)
    is_flag = _is_flag(model, table.output)
    conclusions = tuple(
        Conclusion(table.output, None if is_flag else option, weight=Call("==", (gene, Number(k))))
        for k, option in enumerate(options)
        if option is not None
    )
    # An empty cell must not count among the rules that fired.
    weight = Call("!=", (gene, Number(options.index(None)))) if None in options else None
    return FuzzyRule(condition, conclusions, weight, place=cell.place)


def _test(model: Model, axis: str, term: str) -> Expression:
    if not _is_flag(model, axis):
        return Is(axis, term)
    return Name(axis) if term == "true" else Not(Name(axis))


def _is_flag(model: Model, name: str) -> bool:
    return getattr(model.named[name], "kind", None) == "flag"
