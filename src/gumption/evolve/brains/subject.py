"""A whole brain as a subject."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from math import nan
from pathlib import Path
from typing import Any

from gumption import Brain, BrainError, Crowd
from gumption.evolve.brains.candidate import (
    BrainTemplate,
    Candidate,
    note_faults,
    param_names,
    template_model,
)
from gumption.evolve.brains.forgiving import ForgivingCandidate
from gumption.evolve.brains.sites import DEFAULT_KINDS, Decoder, sites_of
from gumption.evolve.brains.source_edit import EditableSource
from gumption.evolve.checks import Floats
from gumption.evolve.genes import Genes, Subject
from gumption.formats import source_paths
from gumption.support.errors import Source


class BrainSubject(Subject):
    def __init__(self, editable: EditableSource, wanted: Sequence[str]) -> None:
        self._editable = editable
        self._wanted = tuple(wanted)
        sites = self._sites = sites_of(editable.model, wanted)
        if not sites:
            raise nothing_to_change(editable.model.name, wanted, "evolve")
        self.genes = Genes(
            [site.start for site in sites],
            spread=[site.spread for site in sites],
            low=[site.low for site in sites],
            high=[site.high for site in sites],
            discrete=[bool(site.options) for site in sites],
            names=[site.name for site in sites],
        )

    @classmethod
    def of(cls, brain: Brain, genes: object) -> BrainSubject:
        wanted = DEFAULT_KINDS if genes is None else genes_named(genes)
        return cls(EditableSource.of(brain.model, wanted), wanted)

    @classmethod
    def from_recipe(cls, recipe: dict[str, Any]) -> BrainSubject:
        folder = None if recipe["folder"] is None else Path(recipe["folder"])
        source = Source(str(recipe["path"]), str(recipe["text"]))
        lenient = bool(recipe.get("lenient", True))  # as one from an earlier release is
        return cls(EditableSource(source, folder, lenient=lenient), recipe["genes"])

    def _source_paths(self) -> list[str]:
        return source_paths(self._editable.model)

    def _recipe(self) -> dict[str, Any]:
        source, folder = self._editable.source, self._editable.folder
        return {
            "kind": "brain",
            "genes": self._wanted,
            "path": Path(source.path).name,
            "folder": folder and str(folder),
            "text": source.text,
            "lenient": self._editable.model.lenient,
        }

    def build(self, genome: Floats) -> Brain:
        values = self._decode(genome[None])[0].tolist()
        return self._editable.rewritten(
            {
                place: site.options[int(value)] if site.options else value
                for site, value in zip(self._sites, values, strict=True)
                if value != site.start
                for place in site.places
            }
        )

    def candidate(self, genome: Floats) -> Candidate:
        build = partial(self.build, genome.copy())
        return Candidate(self._template, self._decode(genome[None])[0], build)

    def _forgiving(self, genome: Floats, faulted: set[int]) -> Candidate:
        if not self._template.can_fault:
            return self.candidate(genome)
        build = partial(self.build, genome.copy())
        return ForgivingCandidate(self._template, self._decode(genome[None])[0], build, faulted)

    def _tested(self, test: Callable[[Any], float], genome: Floats) -> float:
        try:
            return test(self.candidate(genome))
        except BrainError as error:
            if self._template.is_fault(error):
                return nan
            raise

    def crowd(self, genomes: Floats, seed: int) -> Crowd:
        return self._copies(genomes, 1, seed)[0]

    def _copies(self, genomes: Floats, copies: int, seed: int) -> tuple[Crowd, set[int]]:
        crowd, faulted = self._template.crowd(self._decode(genomes), seed, copies), set[int]()
        note_faults(crowd, faulted)
        return crowd, faulted

    @cached_property
    def _decode(self) -> Decoder:
        return Decoder(self._editable.model, self._sites)

    @cached_property
    def _template(self) -> BrainTemplate:
        return BrainTemplate(
            template_model(self._editable.model, self._sites), param_names(self._sites)
        )

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self._editable, self._wanted))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


def genes_named(genes: object) -> Sequence[str]:
    wanted = [genes] if isinstance(genes, str) else genes
    if not isinstance(wanted, list | tuple) or not wanted:
        raise ValueError(f"For a brain, genes is a list like ['params', 'terms'], not {genes!r}")
    return wanted


def nothing_to_change(name: str, wanted: Sequence[str], verb: str) -> BrainError:
    fix = "Give it a line like 'param panic = 30 in 0..100'"
    if "all" in wanted:
        return BrainError(f"the brain '{name}' has nothing that can {verb}", fix=f"{fix}.")
    return BrainError(
        f"the brain '{name}' has no {' or '.join(wanted)} that can {verb}",
        fix=f"{fix}, or ask for the genes 'all', which include term points and table cells.",
    )


@lru_cache(maxsize=4)
def _unpickled(pickled: bytes) -> BrainSubject:
    """A worker is sent the subject with every batch, and compiles it only for the first."""
    return BrainSubject(*pickle.loads(pickled))
