"""What `check` finds in the brain on show."""

from __future__ import annotations

import sys

from gumption.analysis import Finding
from gumption.analysis.background import BackgroundCheck
from gumption.studio import messages
from gumption.studio.editing.version import Version
from gumption.support.errors import BrainError

_LARGEST = sys.float_info.max  # JSON has no infinity, but this does as well


class Checker:
    def __init__(self) -> None:
        self._version: Version | None = None
        self._check: BackgroundCheck | None = None

    def findings(self, version: Version) -> list[messages.Finding] | None:
        """None until they are ready."""
        if self._check is None or version is not self._version:
            self.close()
            self._version, self._check = version, _start(version)
        if not self._check.findings.done():
            return None
        try:
            return [_describe(found, version) for found in self._check.findings.result()]
        except BrainError as error:
            return [messages.Finding(message=error.cause, line=None, example=None)]

    def close(self) -> None:
        if self._check:
            self._check.stop()


def _start(version: Version) -> BackgroundCheck:
    origin = version.origin
    if version.is_brain_text:
        return BackgroundCheck(version.source)
    return BackgroundCheck(
        version.source, origin.format, dialect=origin.dialect, block=origin.block
    )


def _describe(finding: Finding, version: Version) -> messages.Finding:
    example = {
        name: value if isinstance(value, str) else max(-_LARGEST, min(value, _LARGEST))
        for name, value in (finding.example or {}).items()
    }
    line = finding.line if finding.path == version.source.path else None
    return messages.Finding(message=finding.message, line=line, example=example or None)
