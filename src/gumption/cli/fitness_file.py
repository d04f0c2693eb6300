"""The fitness function that `gumption evolve --fitness` names."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gumption.evolve.scoring import Fitness, for_generation
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest
from gumption.support.text import read_text


@dataclass(frozen=True)
class FitnessFile:
    """It carries the file's text, so workers on other machines need no copy of it."""

    source: Source
    name: str

    @classmethod
    def open(cls, argument: str, encoding: str | None = None) -> FitnessFile:
        """From FILE.py or FILE.py:FUNCTION."""
        path, _, name = argument.rpartition(":")
        if not (path and name.isidentifier()):
            path, name = argument, "fitness"
        fitness = cls(
            Source(path, read_text(path, limit=limits.FILE_BYTES, encoding=encoding)), name
        )
        _function(fitness)
        return fitness

    def __call__(self, subject: Any, generation: int) -> Any:
        function = for_generation(_function(self), generation)
        with _locating_errors(self.source):
            return function(subject)


@cache
def _function(fitness: FitnessFile) -> Fitness:
    """Run the file once in each process, as Python would run it if imported from its folder."""
    source = fitness.source
    module = sys.modules["__fitness__"] = ModuleType("__fitness__")
    module.__file__ = source.path
    sys.path.insert(0, str(Path(source.path).absolute().parent))
    with _locating_errors(source):
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
    functions: dict[str, Fitness] = {k: v for k, v in vars(module).items() if callable(v)}
    if fitness.name not in functions:
        fix = suggest(fitness.name, functions) if functions else "Add `def fitness(brain):` to it."
        raise BrainError(f"{source.path} has no function called '{fitness.name}'", fix=fix)
    return functions[fitness.name]


@contextmanager
def _locating_errors(source: Source) -> Iterator[None]:
    """Report an error at the last line of the user's file that it passed through."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == source.path]
        message = str(error)
        if isinstance(error, SyntaxError) and error.filename == source.path:
            lines, message = [error.lineno], error.msg
        cause = f"{type(error).__name__}: {message}"
        if not lines or not lines[-1]:
            raise BrainError(f"{source.path}: {cause}") from None
        text = Place(source, lines[-1]).text
        place = Place(source, lines[-1], len(text) - len(text.lstrip()) + 1, len(text.strip()))
        raise BrainError(cause, place) from None
