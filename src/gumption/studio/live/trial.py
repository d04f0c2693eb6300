"""The steps of a test that failed, in a sandbox of their own."""

from __future__ import annotations

from gumption.analysis import run_tests
from gumption.analysis.background import TestResult
from gumption.studio.editing.version import Version
from gumption.studio.live.timeline import Sandbox
from gumption.support.errors import BrainError


class Trial(Sandbox):
    """It stops at the step that failed, and can be stepped and changed like any sandbox."""

    def __init__(self, version: Version, index: int, result: TestResult, history: int) -> None:
        super().__init__(history)
        self.title = result.title
        brain = version.brain
        if result.counter_example:  # it is played as a last test, which spares a second search
            brain = version.origin.read(f"{version.source.text}\n{result.counter_example}\n")
        failure = run_tests(brain, seconds=0)[-1 if result.counter_example else index].failure
        if failure is None or not failure.step:
            raise BrainError("that test has no failing step to show")
        self.source.first_number = 1  # as a failure counts them
        agent = version.brain.agent(seed=0)
        agent.watch(self.source.record)
        failure.replay(agent)
