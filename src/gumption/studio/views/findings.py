"""What `check` finds in the brain on show, and how its tests go."""

from __future__ import annotations

import sys

from gumption.analysis import Finding
from gumption.analysis.background import BackgroundCheck, TestResult
from gumption.analysis.testing.runner import search_note
from gumption.studio import messages
from gumption.studio.editing.version import Version
from gumption.support.errors import BrainError

_LARGEST = sys.float_info.max  # JSON has no infinity, but this does as well


class Checker:
    """It checks the version that was last asked about. A result is None until it is ready."""

    def __init__(self) -> None:
        self._version: Version | None = None
        self._check: BackgroundCheck | None = None

    def findings(self, version: Version) -> list[messages.Finding] | None:
        found = self._check_of(version).findings
        try:
            return [_describe(each, version) for each in found.result()] if found.done() else None
        except BrainError as error:
            return [messages.Finding(message=error.cause, line=None, example=None)]

    def tests(self, version: Version) -> list[TestResult] | None:
        results = self._check_of(version).tests
        try:
            return results.result() if results.done() else None
        except BrainError as error:
            return [TestResult("test", "All tests", 0, None, failure=error.cause)]

    def close(self) -> None:
        if self._check:
            self._check.stop()

    def _check_of(self, version: Version) -> BackgroundCheck:
        if self._check is None or version is not self._version:
            self.close()
            self._version, self._check = version, _start(version)
        return self._check


def _start(version: Version) -> BackgroundCheck:
    origin = version.origin
    if version.is_brain_text:
        return BackgroundCheck(version.source)
    return BackgroundCheck(
        version.source, origin.format, dialect=origin.dialect, block=origin.block
    )


def describe_test(result: TestResult) -> messages.Test:
    note = ""
    if result.failure:
        note = f"in step {result.steps:,}, {result.failure}" if result.steps else result.failure
    elif result.kind == "never":
        note = search_note(result.steps, result.needs_team)
    return messages.Test(
        title=result.title,
        line=result.line,
        note=note,
        has_failed=result.failure is not None,
        can_open=result.failure is not None and result.steps > 0,
        counter_example=result.counter_example,
    )


def _describe(finding: Finding, version: Version) -> messages.Finding:
    example = {
        name: value if isinstance(value, str) else max(-_LARGEST, min(value, _LARGEST))
        for name, value in (finding.example or {}).items()
    }
    line = finding.line if finding.path == version.source.path else None
    return messages.Finding(message=finding.message, line=line, example=example or None)
