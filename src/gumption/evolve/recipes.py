"""Finding the subject for what a user gave, or for what a checkpoint describes.

Brains are imported only when one is met, so that plain vectors load no engine.
"""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from gumption.evolve.checks import MAX_GENES, whole
from gumption.evolve.genes import Genes
from gumption.evolve.network import Network, NetworkSubject
from gumption.evolve.subjects import Subject, Vector
from gumption.support.errors import BrainError


def subject_for(thing: Any, genes: object) -> Subject:
    if thing is None:
        if genes is None:
            raise ValueError("Give a subject to evolve, such as a brain, or a number of genes.")
        return Vector(Genes(np.zeros(whole("genes", genes, 1, MAX_GENES))))
    if isinstance(thing, str | os.PathLike):
        raise ValueError(f"Load the brain first: Evolution(gumption.load({str(thing)!r})).")
    if hasattr(thing, "model") and not isinstance(thing, Subject):
        from gumption.evolve.brains.subject import BrainSubject

        return BrainSubject.of(thing, genes)
    if genes is not None:
        raise ValueError("This subject has its own genes, so leave out genes.")
    if isinstance(thing, Network):
        return NetworkSubject(thing)
    if isinstance(thing, Subject):
        return thing
    if isinstance(thing, int):
        raise ValueError(f"To evolve {thing} plain numbers, write Evolution(genes={thing}).")
    return Vector(thing if isinstance(thing, Genes) else Genes(thing))


def subject_from(recipe: dict[str, Any], genes: Genes, given: Any) -> Subject:
    kind = recipe["kind"]
    if given is not None:
        is_brain = kind == "brain" and hasattr(given, "model")
        return subject_for(given, recipe["genes"] if is_brain else None)
    if kind == "vector":
        return Vector(genes)
    if kind == "network":
        return NetworkSubject(Network(**recipe["shape"], weights=genes.start))
    if kind == "brain":
        from gumption.evolve.brains.subject import BrainSubject

        return BrainSubject.from_recipe(recipe)
    raise BrainError(
        f"this checkpoint's subject is a {recipe['class']}, which a file cannot hold",
        fix="Pass it too: Evolution.load(path, subject).",
    )
