"""Many brains that differ only in some params, and so share one piece of compiled code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption import Agent, Brain, BrainError, Crowd, Decision
from gumption.evolve.brains.sites import GeneSite
from gumption.evolve.checks import Floats
from gumption.model import (
    And,
    Call,
    Cell,
    Conclusion,
    Expression,
    FuzzyRule,
    Input,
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
from gumption.runtime import arguments
from gumption.runtime.arguments import Seed, default_seeds
from gumption.runtime.brain import engine_of
from gumption.runtime.character import state_of
from gumption.runtime.points import joined, split
from gumption.runtime.state import CrowdState


class BrainTemplate:
    """A model, and the params of it in which members differ."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self.brain = Brain(model)
        self.names = tuple(names)

    def crowd(self, values: Floats, seed: int, copies: int = 1) -> Crowd:
        """A member for each row of `values`, over and over. The copies of a row are one team."""
        rows = np.tile(np.arange(len(values)), copies)
        params = dict(zip(self.names, values[rows].T, strict=True))
        teams = rows if engine_of(self.brain).program.team else None
        return self.brain.crowd(len(rows), seed=seed, params=params, teams=teams)

    @property
    def can_fault(self) -> bool:
        """Whether a step may raise an error, such as for using a value that no rule gave."""
        return bool(engine_of(self.brain, self.names).program.faults)

    def is_fault(self, error: BrainError) -> bool:
        faults = engine_of(self.brain, self.names).program.faults
        return any(fault.cause in error.cause for fault in faults)

    @cached_property
    def lenient(self) -> BrainTemplate:
        return BrainTemplate(replace(self.brain.model, lenient=True), self.names)

    @cached_property
    def with_params_as_inputs(self) -> Brain:
        names, model = set(self.names), self.brain.model
        parts = (
            Input(part.name) if isinstance(part, Param) and part.name in names else part
            for part in model.parts
        )
        return Brain(replace(model, parts=tuple(parts)))


class Candidate:
    """One member, which stands in for a `Brain`. Deciding needs no compile of its own.

    Anything else, such as `explain` or `save`, is passed to the real brain, which `build` makes.
    """

    def __init__(self, template: BrainTemplate, values: Floats, build: Callable[[], Brain]) -> None:
        self._template = template
        self._params = dict(zip(template.names, values.tolist(), strict=True))
        self._build = build
        self._seeds = default_seeds()  # so that every candidate meets the same luck, in any process

    def __call__(self, /, *values: Any, **named: Any) -> Decision:
        return self._decide(*values, **named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        is_shared = name in ("name", "inputs", "outputs", "choices", "index_of", "is_native")
        is_shared |= name in ("lists", "actions")
        return getattr(self._template.brain if is_shared else self._brain, name)

    def __repr__(self) -> str:
        return repr(self._template.brain)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._brain.__reduce__()

    @property
    def params(self) -> Mapping[str, Any]:
        model = self._template.brain.model
        params = joined(model, model.param_values | self._params)
        return {name: value for name, value in params.items() if not name.startswith("(gene ")}

    def evaluate(self, columns: Any, **options: Any) -> dict[str, NDArray[Any]]:
        given = {name: columns[name] for name in arguments.keys_of(columns)}
        if not options.get("params") and given.keys().isdisjoint(self._params):
            shared = self._template.with_params_as_inputs
            try:
                return shared.evaluate(given | self._params, **options)
            except BrainError as error:
                if self._template.is_fault(error):
                    raise
        return self._brain.evaluate(columns, **options)  # its error names only the author's inputs

    def agent(self, *, seed: Seed = ..., params: Mapping[str, ArrayLike] | None = None) -> Agent:
        own = split(self._template.brain.model, params or {}, "the param")
        seed = next(self._seeds) if seed is ... else seed
        agent = self._new_agent(seed, self._params | own)
        state_of(agent).genes = frozenset(self._params.keys() - own.keys())
        return agent

    def _new_agent(self, seed: Seed, params: Mapping[str, ArrayLike]) -> Agent:
        return self._template.brain.agent(seed=seed, params=params)

    def crowd(
        self,
        size: int,
        *,
        seed: Seed = ...,
        params: Mapping[str, ArrayLike] | None = None,
        teams: ArrayLike | None = None,
    ) -> Crowd:
        own = split(self._template.brain.model, params or {}, "the param")
        seed = next(self._seeds) if seed is ... else seed
        crowd = self._template.brain.crowd(size, seed=seed, params=self._params | own, teams=teams)
        state_of(crowd).genes = frozenset(self._params.keys() - own.keys())
        return crowd

    @cached_property
    def _brain(self) -> Brain:
        return self._build()

    @cached_property
    def _decide(self) -> Callable[..., Decision]:
        engine = engine_of(self._template.brain, self._params)
        return engine.function([self._params[name] for name in engine.program.params])


def note_faults(crowd: Crowd, faulted: set[int]) -> None:
    """Have the crowd's steps add ids to this set, where they would raise a fault."""
    cast(CrowdState, state_of(crowd)).faulted = faulted


def param_names(sites: Sequence[GeneSite]) -> list[str]:
    return [site.name if site.kind == "params" else f"(gene {k})" for k, site in enumerate(sites)]


def template_model(model: Model, sites: Sequence[GeneSite]) -> Model:
    """The model with every gene as a param, so that one compile serves every genome."""
    added = [
        (name, site)
        for name, site in zip(param_names(sites), sites, strict=True)
        if site.kind != "params"
    ]
    genes = {
        place: (Name(name, place=place), site) for name, site in added for place in site.places
    }

    def with_genes_as_params(part: Part) -> Part:
        if isinstance(part, Number) and part.place in genes:
            return genes[part.place][0]
        if not isinstance(part, RuleBlock) or not part.table:
            return part
        rules = []
        for cell in part.table.cells:
            if cell.place in genes and (options := genes[cell.place][1].options):
                rules.append(
                    _rule_with_gene(model, part.table, cell, genes[cell.place][0], options)
                )
            elif cell.rule is not None:
                rules.append(part.rules[cell.rule])
        return part if tuple(rules) == part.rules else replace(part, rules=tuple(rules), table=None)

    template = rewrite(model, with_genes_as_params)
    params = (Param(name, Number(site.start)) for name, site in added)
    return replace(template, parts=(*template.parts, *params))


def _rule_with_gene(
    model: Model, table: Table, cell: Cell, gene: Name, options: tuple[str | None, ...]
) -> FuzzyRule:
    """A rule that concludes every option, with a weight of 1 for the gene's and 0 for the rest."""
    tests = tuple(
        _test(model, axis, term) for axis, term in zip(table.axes, cell.terms, strict=True)
    )
    condition = tests[0] if len(tests) == 1 else And(tests) if table.join == "and" else Or(tests)
    is_flag = table.output in model.flags
    conclusions = tuple(
        Conclusion(table.output, None if is_flag else option, weight=Call("==", (gene, Number(k))))
        for k, option in enumerate(options)
        if option is not None
    )
    # An empty cell must not count among the rules that fired.
    weight = Call("!=", (gene, Number(options.index(None)))) if None in options else None
    return FuzzyRule(condition, conclusions, weight, place=cell.place)


def _test(model: Model, axis: str, term: str) -> Expression:
    if axis not in model.flags:
        return Is(axis, term)
    return Name(axis) if term == "true" else Not(Name(axis))
