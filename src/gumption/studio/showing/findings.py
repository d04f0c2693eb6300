"""What `check` finds in a brain. It can take seconds, so it has a thread of its own."""

from __future__ import annotations

from concurrent.futures import Future
from threading import Thread

from gumption.runtime.brain import Brain
from gumption.studio.showing.plain import Data


class Checker:
    """Checks one brain at a time, so that a stream of edits cannot pile work up."""

    def __init__(self) -> None:
        self._brain: Brain | None = None
        self._result: Future[list[Data]] = Future()

    def findings(self, brain: Brain) -> list[Data] | None:
        """None until they are ready."""
        if brain is not self._brain and (self._brain is None or self._result.done()):
            self._brain, self._result = brain, Future()
            Thread(target=_check, args=(brain, self._result), daemon=True).start()
        return self._result.result() if brain is self._brain and self._result.done() else None


def _check(brain: Brain, result: Future[list[Data]]) -> None:
    try:
        result.set_result(_findings(brain))
    except Exception as error:  # the page must hear of it, or it would wait for ever
        result.set_result([{"kind": "not checked", "message": str(error), "line": None}])


def _findings(brain: Brain) -> list[Data]:
    from gumption.analysis import check

    path = brain.model.source.path if brain.model.source else None
    return [
        {
            "kind": finding.kind,
            "message": finding.message,
            "line": finding.line if finding.path == path else None,
            "example": finding.example,
        }
        for finding in check(brain)
    ]
