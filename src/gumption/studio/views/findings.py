"""What `check` finds in a brain.

That can take seconds, so it runs in a process of its own, where it cannot slow a game and can be
dropped when the next edit comes. Run as a module, this file is that process.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from threading import Thread

from gumption.studio.editing.version import Origin, Version
from gumption.studio.views.json_data import Data, finite


class Checker:
    def __init__(self) -> None:
        self._version: Version | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._result: Future[list[Data]] = Future()

    def findings(self, version: Version) -> list[Data] | None:
        """None until they are ready."""
        if version is not self._version:
            self.close()
            self._version, self._result = version, Future()
            self._start(version)
        return self._result.result() if self._result.done() else None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _start(self, version: Version) -> None:
        if getattr(sys, "frozen", False) or not sys.executable:  # it would start the game again
            self._result.set_result(_unchecked("a packaged game has no Python to check it with"))
            return
        job = {
            **asdict(version.origin),
            "text": version.source.text,
            "is_brain_text": version.is_brain_text,
        }
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", "-m", __name__]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )
        arguments = self._process, json.dumps(job, default=str).encode(), self._result
        Thread(target=_collect, args=arguments, daemon=True).start()


def _collect(process: subprocess.Popen[bytes], job: bytes, result: Future[list[Data]]) -> None:
    output, errors = process.communicate(job)
    try:
        result.set_result(json.loads(output))
    except ValueError:
        result.set_result(_unchecked(errors.decode(errors="replace").strip().split("\n")[-1]))


def _unchecked(reason: str) -> list[Data]:
    return [{"message": f"the brain was not checked: {reason}", "line": None, "example": None}]


def _check(text: str, is_brain_text: bool, path: str | None, **options: str) -> list[Data]:
    from gumption.analysis import check

    origin = Origin(Path(path) if path else None, **options)
    brain = origin.read(text, "brain" if is_brain_text else None)
    own = brain.model.source.path if brain.model.source else None
    return [
        {
            "message": finding.message,
            "line": finding.line if finding.path == own else None,
            "example": finding.example and {k: _sendable(v) for k, v in finding.example.items()},
        }
        for finding in check(brain)
    ]


def _sendable(value: float | str) -> float | str:
    """JSON has no infinity, but the largest number does as well."""
    if isinstance(value, str) or finite(value) is not None:
        return value
    return sys.float_info.max if value > 0 else -sys.float_info.max


if __name__ == "__main__":
    json.dump(_check(**json.load(sys.stdin)), sys.stdout)
