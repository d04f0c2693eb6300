"""`check` and the tests in a process of their own, which can be dropped at the next edit.

Run as a module, this file is that process. A text comes in as JSON, and a line goes out for each.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from gumption import formats
from gumption.analysis import Finding, Outcome, check, run_tests
from gumption.runtime.brain import Brain
from gumption.support.errors import BrainError, Source


class TestResult(NamedTuple):
    """An `Outcome` as plain data. With a `failure`, the place is that of what did not hold."""

    kind: str
    title: str
    steps: int
    line: int | None
    column: int | None = None
    failure: str | None = None
    counter_example: str | None = None
    needs_team: bool = False


class BackgroundCheck:
    """It starts at once. Its futures end in a `BrainError` if the text could not be checked."""

    def __init__(self, source: Source, format: str = "brain", **options: str | None) -> None:
        self.findings: Future[list[Finding]] = Future()
        self.tests: Future[list[TestResult]] = Future()
        self.findings.set_running_or_notify_cancel()
        self.tests.set_running_or_notify_cancel()
        self._process: subprocess.Popen[bytes] | None = None
        if getattr(sys, "frozen", False) or not sys.executable:  # it would start the game again
            self._fail("a packaged game has no Python to check it with")
            return
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        job = json.dumps([source.path, source.text, source.encoding, format, options])
        Thread(target=self._collect, args=(self._process, job), daemon=True).start()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _collect(self, process: subprocess.Popen[bytes], job: str) -> None:
        assert process.stdin and process.stdout
        with suppress(OSError), process.stdin:  # it may have been stopped already
            process.stdin.write(job.encode())
        line = b""
        with process.stdout:
            for line in process.stdout:
                if not (line.startswith(b"[") and line.rstrip().endswith(b"]")):
                    continue  # part of an error, whose last line says most
                if self.findings.done():
                    self.tests.set_result([TestResult(*fields) for fields in json.loads(line)])
                else:
                    self.findings.set_result([Finding(**fields) for fields in json.loads(line)])
        process.wait()
        self._fail(line.decode(errors="replace").strip())

    def _fail(self, reason: str) -> None:
        if not self.findings.done():
            self.findings.set_exception(BrainError(f"the brain was not checked: {reason}"))
        if not self.tests.done():
            self.tests.set_exception(BrainError(f"the tests were not run: {reason}"))


def _result(outcome: Outcome) -> TestResult:
    title = outcome.name if outcome.kind == "test" else f"never {outcome.name}"
    result = TestResult(
        outcome.kind, title, outcome.steps, outcome.line, needs_team=outcome.needs_team
    )
    if (failure := outcome.failure) is None:
        return result
    return result._replace(
        steps=failure.step,
        line=failure.line,
        column=failure.column,
        failure=failure.message,
        counter_example=failure.counter_example,
    )


def _main() -> None:
    path, text, encoding, format, options = json.load(sys.stdin)
    warnings.simplefilter("ignore")  # whoever asks has loaded the text, and shown them
    folder = None if path.startswith("<") else Path(path).parent
    brain = Brain(formats.read(Source(path, text, encoding), format, folder=folder, **options))
    print(json.dumps([asdict(finding) for finding in check(brain)]), flush=True)
    print(json.dumps([_result(outcome) for outcome in run_tests(brain)]), flush=True)


if __name__ == "__main__":
    _main()
