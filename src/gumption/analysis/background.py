"""`check` in a process of its own, where it slows nothing and can be dropped at the next edit.

Run as a module, this file is that process. A text comes in as JSON, and findings go out.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from threading import Thread

from gumption import formats
from gumption.analysis import Finding, check
from gumption.runtime.brain import Brain
from gumption.support.errors import BrainError, Source


class BackgroundCheck:
    """It starts at once. `findings` ends in a `BrainError` if the text could not be checked."""

    def __init__(self, source: Source, format: str = "brain", **options: str | None) -> None:
        self.findings: Future[list[Finding]] = Future()
        self.findings.set_running_or_notify_cancel()
        self._process: subprocess.Popen[bytes] | None = None
        if getattr(sys, "frozen", False) or not sys.executable:  # it would start the game again
            self._fail("a packaged game has no Python to check it with")
            return
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        job = json.dumps([source.path, source.text, source.encoding, format, options])
        Thread(target=self._collect, args=(self._process, job), daemon=True).start()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _collect(self, process: subprocess.Popen[bytes], job: str) -> None:
        output, errors = process.communicate(job.encode())
        if process.returncode:
            self._fail(errors.decode(errors="replace").strip().split("\n")[-1])
        else:
            self.findings.set_result([Finding(**fields) for fields in json.loads(output)])

    def _fail(self, reason: str) -> None:
        self.findings.set_exception(BrainError(f"the brain was not checked: {reason}"))


def _main() -> None:
    path, text, encoding, format, options = json.load(sys.stdin)
    warnings.simplefilter("ignore")  # whoever asks has loaded the text, and shown them
    folder = None if path.startswith("<") else Path(path).parent
    model = formats.read(Source(path, text, encoding), format, folder=folder, **options)
    json.dump([asdict(finding) for finding in check(Brain(model))], sys.stdout)


if __name__ == "__main__":
    _main()
