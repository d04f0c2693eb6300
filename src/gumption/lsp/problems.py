"""A text's errors, warnings and findings, each at a place in that text."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from gumption import formats
from gumption.analysis.background import BackgroundCheck, TestResult
from gumption.formats.brain.reader import read
from gumption.lower import lower
from gumption.lsp.index import Index, folder_of
from gumption.lsp.statements import readable_tokens
from gumption.support import limits
from gumption.support.errors import BrainError, BrainWarning, Place, Source, describe
from gumption.support.garbage import collector_paused
from gumption.support.text import read_text


class Problem(NamedTuple):
    severity: Literal["error", "warning", "finding"]
    message: str
    place: Place
    kind: str | None = None  # of a finding
    origin: Place | None = None  # in a used file


@collector_paused()
def load_problems(source: Source) -> list[Problem]:
    """What loading the text would raise and warn of."""
    raised: list[BrainError | BrainWarning] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            if len(source.text) > limits.FILE_BYTES:
                raise BrainError(f"the file is over the limit of {limits.FILE_BYTES / 2**20:g} MiB")
            lower(read(source, folder=folder_of(source)))
        except BrainError as error:
            raised.append(error)
        except OSError as error:
            raised.append(BrainError(describe(error)))
    raised += (each.message for each in caught or () if isinstance(each.message, BrainWarning))
    problems = [
        Problem(
            "error" if isinstance(each, BrainError) else "warning",
            f"{each.cause}. {each.fix or ''}".strip(),
            each._place or Place(source, 1),
        )
        for each in raised
    ]
    return _placed_in(source, problems)


async def findings(source: Source) -> list[Problem]:
    """`check`'s findings and the tests that fail, from a process that ends if this is cancelled."""
    check = BackgroundCheck(source)
    try:
        found = await asyncio.wrap_future(check.findings)
        tests = await asyncio.wrap_future(check.tests)
    except BrainError as error:
        return [Problem("warning", error.cause, Place(source, 1))]
    finally:
        check.stop()
    problems = [
        Problem(
            "warning", _failure_text(test), Place(source, test.line or 1, test.column or 1), "test"
        )
        for test in tests
        if test.failure
    ]
    for finding in found:
        text = str(replace(finding, path=None)).removeprefix(f"{finding.kind}: ")
        path = finding.path
        file = source
        if path and path != source.path:
            with suppress(BrainError, OSError):
                file = Source(path, read_text(path, limit=limits.FILE_BYTES))
        place = Place(file, finding.line or 1, finding.column or 1)
        problems.append(Problem("finding", text.replace("\n  ", "\n"), place, finding.kind))
    return _placed_in(source, problems)


def _failure_text(test: TestResult) -> str:
    text = f"in step {test.steps:,}, {test.failure}"
    return f"{text}\n\n{test.counter_example}" if test.counter_example else text


def _placed_in(source: Source, problems: list[Problem]) -> list[Problem]:
    """A problem of another file moves to the line that brings that file in."""
    is_any_foreign = any(problem.place.source.path != source.path for problem in problems)
    naming = dict(reversed(list(_naming_places(source)))) if is_any_foreign else {}
    placed = []
    for problem in dict.fromkeys(problems):
        place = _visible(problem.place)
        if (path := place.source.path) == source.path:
            placed.append(problem._replace(place=place))
        else:
            message = f"in {Path(path).name}, line {place.line}: {problem.message}"
            here = naming.get(Path(path).resolve()) or _visible(Place(source, 1))
            placed.append(problem._replace(message=message, place=here, origin=place))
    return placed


def _naming_places(source: Source) -> Iterator[tuple[Path, Place]]:
    """Each file that the text leads to, however indirectly, and the name here that does."""
    index = Index(source)
    for token, first in index.files.items():
        paths = [first.resolve()]
        for path in paths:
            yield path, index.place(token)
            with suppress(BrainError, OSError):
                if path.is_file() and formats.format_of(path) == "brain":
                    used = Index(Source(str(path), read_text(path, limit=limits.FILE_BYTES)))
                    paths += {file.resolve() for file in used.files.values()}.difference(paths)


def _visible(place: Place) -> Place:
    """A place with no length becomes the rest of the line's code, or else its last word."""
    if place.length or not (tokens := readable_tokens(place.text, place.line)):
        return place
    column = max(tokens[0].column, min(place.column, tokens[-1].column))
    return replace(place, column=column, length=tokens[-1].column + tokens[-1].length - column)
