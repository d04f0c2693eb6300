"""Running the `test`s and `never`s of a brain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

from gumption.analysis.search import Graph
from gumption.analysis.testing.controls import Play
from gumption.analysis.testing.explorer import Explorer
from gumption.analysis.testing.player import Player
from gumption.analysis.testing.probes import Probes, clauses_of
from gumption.analysis.testing.scripts import script_of
from gumption.analysis.testing.simulator import with_small_lists
from gumption.formats.brain.testing import instruction_text, lines_of
from gumption.lower import Program, lower
from gumption.model import Call, Expression, Model, Not, Number, Part
from gumption.model.testing import STEPS_A_SECOND, Instruction, Never, Scenario
from gumption.model.text import expression_text
from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.support.errors import BrainError
from gumption.support.words import counted
from gumption.tape import Value

_USUAL_WORK = 3e10  # operations, for a search of two or three seconds


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Where and why a test failed. `step` counts from 1, and is 0 before the first.

    `line` is that of the `expect` or `never` that did not hold, or of what could not be done.
    `counter_example` is a `test` to paste into the file, if the search found the play.
    """

    message: str
    line: int | None
    column: int | None
    step: int
    explanation: Explanation | None
    counter_example: str | None = None
    _model: Model = field(repr=False)
    _lines: tuple[tuple[Instruction, int], ...] = field(repr=False)  # each with its steps
    _degree: float | None = field(default=None, repr=False)  # of a `never` that was broken

    def replay(self, agent: Agent) -> None:
        """Take an agent through the same steps. Give it a new one with seed 0, which may record."""
        player = Player(self._model, agent)
        for line, steps in self._lines:
            player.begin(line)
            for _ in range(steps):
                player.step()


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one `test` or `never` went. That a `never` held for `steps` steps is no proof.

    One that `needs_team` rests on what teammates do, and that was not searched.
    """

    kind: str
    name: str
    path: str | None
    line: int | None
    steps: int
    failure: Failure | None = None
    needs_team: bool = False

    @property
    def passed(self) -> bool:
        """Whether it has no `failure`."""
        return self.failure is None

    def __str__(self) -> str:
        title = f'test "{self.name}"' if self.kind == "test" else f"never {self.name}"
        if (failure := self.failure) is None:
            if self.kind == "test":
                return f"ok    {title}"
            word = "alone" if self.needs_team else "ok"
            return f"{word:5} {title} ({search_note(self.steps, self.needs_team)})"
        place = f"{self.path}:{failure.line}:{failure.column}: " if failure.line else ""
        when = f"in step {failure.step:,} ({failure.step / STEPS_A_SECOND:.4g} s)"
        blocks = [
            f"FAIL  {title}\n{place}{when if failure.step else 'before step 1'}, {failure.message}"
        ]
        if failure.counter_example:
            blocks += ["Paste this into the file to keep it as a test:", failure.counter_example]
        if failure.explanation:
            blocks.append(str(failure.explanation).rstrip())
        return "\n\n".join(blocks)


def search_note(steps: int, needs_team: bool) -> str:
    """What can be said for a `never` that was not broken."""
    tried = f"not broken in {counted(steps, 'step')}"
    if needs_team:
        return f"{tried} of a lone agent; what teammates could do was not searched"
    return f"{tried}, which is no proof"


def run_tests(brain: Brain, *, seconds: float | None = None, seed: int = 0) -> list[Outcome]:
    """Play each `test` of a brain's file, and search for a play that breaks each `never`.

    The search takes a fixed number of steps, so that every run with one `seed` agrees, or else goes
    on for `seconds`. With 0 seconds, only the tests can break a `never`.
    """
    if not isinstance(brain, Brain):
        raise TypeError(f"run_tests takes a Brain, not {type(brain).__name__}; use gumption.load")
    if seconds is not None and not 0 <= seconds < inf:
        raise BrainError(f"a search cannot last {seconds} seconds", fix="Give 0 or more.")
    tests = brain.model.tests
    if not tests:
        return []
    runner = _Runner(brain)
    outcomes = {id(test): runner.play(test) for test in tests if isinstance(test, Scenario)}
    outcomes |= zip(map(id, runner.nevers), runner.search(seconds, seed), strict=True)
    return [outcomes[id(test)] for test in tests]


def _conditions(model: Model) -> Iterator[Expression]:
    for test in model.tests:
        parts = test.instructions if isinstance(test, Scenario) else (test,)
        yield from (part.condition for part in parts if part.condition is not None)


class _Runner:
    """The brain itself is played, for its errors and explanations, beside a copy with probes."""

    def __init__(self, brain: Brain) -> None:
        self._brain, self._model = brain, brain.model
        self.nevers = [test for test in brain.model.tests if isinstance(test, Never)]
        self._probes = Probes(brain.model, _conditions(brain.model))
        self._program = lower(self._probes.model)  # which refuses a condition that makes no sense
        self._probed = Brain(replace(self._probes.model, lenient=True))
        self._broken: dict[int, Failure] = {}  # by the id of a `never` that a test broke
        self._steps = 0

    def play(self, test: Scenario) -> Outcome:
        failure, steps, never = self._play(test.instructions, self.nevers)
        self._steps += steps
        if failure and never:
            message = f'{failure.message}, in the test "{test.name}"'
            self._broken.setdefault(id(never), replace(failure, message=message))
        return _outcome(test, "test", test.name, steps, failure)

    def _play(
        self, lines: tuple[Instruction, ...], nevers: list[Never]
    ) -> tuple[Failure | None, int, Never | None]:
        """The first failure, the steps that were taken, and the `never` that it broke, if any."""
        agent, probes = self._brain.agent(seed=0), self._probes
        taken: list[tuple[Instruction, int]] = []
        player = Player(self._model, agent, self._probed.agent(seed=0))

        def failure(part: Part, message: str, explanation: Explanation | None) -> Failure:
            line, column = (part.place.line, part.place.column) if part.place else (None, None)
            return Failure(
                message=message,
                line=line,
                column=column,
                step=player.steps,
                explanation=explanation,
                _model=self._model,
                _lines=tuple(taken),
            )

        for line in lines:
            try:
                steps = player.begin(line)
                taken.append((line, 0))
                for step in range(1, steps + 1):
                    decision = player.step()[1]
                    taken[-1] = line, step
                    holds = line.condition is None or probes.read(decision, line.condition) >= 0.5
                    if line.condition and not holds and (line.manner != "within" or step == steps):
                        message = f"'{instruction_text(line, self._model)}' failed"
                        message += self._because(decision, line.condition)
                        return failure(line, message, agent.explain()), player.steps, None
                    for never in nevers:
                        if (degree := probes.read(decision, never.condition)) >= 0.5:
                            breach = failure(never, self._breach(decision, never), agent.explain())
                            return replace(breach, _degree=degree), player.steps, never
                    if holds and line.manner == "within":
                        break
            except BrainError as error:
                text = instruction_text(line, self._model)
                message = f"'{text}' could not be done: {error.cause}. {error.fix or ''}".rstrip()
                explanation = agent.explain() if any(steps for _, steps in taken) else None
                return failure(line, message, explanation), player.steps, None
        return None, player.steps, None

    def _because(self, decision: tuple[object, ...], condition: Expression) -> str:
        facts = self._probes.facts(decision, condition)
        return f": {facts}" if facts else ""

    def _breach(self, decision: tuple[object, ...], never: Never) -> str:
        text = expression_text(never.condition)
        return f"'never {text}' was broken{self._because(decision, never.condition)}"

    def search(self, seconds: float | None, seed: int) -> list[Outcome]:
        found, steps = dict[int, Failure](), self._steps
        if self.nevers and seconds != 0:
            steps += self._explore(found, seconds, seed)
        failures = self._broken | found
        outcomes = []
        for never in self.nevers:
            name, failure = expression_text(never.condition), failures.get(id(never))
            value = self._program.results[self._probes.index[never.condition]].value
            needs_team = failure is None and _rests_on_team(self._program, value)
            outcome = _outcome(never, "never", name, steps, failure)
            outcomes.append(replace(outcome, needs_team=needs_team))
        return outcomes

    def _explore(self, found: dict[int, Failure], seconds: float | None, seed: int) -> int:
        conditions = [never.condition for never in self.nevers]
        probes = Probes(with_small_lists(self._model), conditions)
        program = lower(probes.model)
        # What only a probe makes of a missing value is no error of the brain's.
        results = program.results
        program = replace(program, results=results[: len(self._model.outputs)])

        def holds(condition: Expression) -> Value:
            return results[probes.index[condition]].value >= 0.5

        clauses = dict.fromkeys(clause for each in conditions for clause in clauses_of(each))
        explorer = Explorer(program, [*map(holds, conditions)], [*map(holds, clauses)], seed)

        def accept(goal: int, play: Play) -> bool:
            """Only a play that a real agent repeats is reported."""
            never = self.nevers[goal]
            waits = script_of(play, self._model, explorer.controls)
            failure, _, broken = self._play(waits, [never])
            if failure and broken:
                wanted = _opposite(never.condition, is_half=failure._degree == 0.5)
                lines = script_of(play, self._model, explorer.controls, wanted)
                test = Scenario(f"never {expression_text(never.condition)}", lines)
                text = "\n".join(lines_of(test, self._model))
                found[id(never)] = replace(failure, counter_example=text)
            return broken is not None

        if seconds is None:
            explorer.search(accept, work=_USUAL_WORK)
        else:
            explorer.search(accept, seconds=seconds)
        return explorer.steps_tried


def _rests_on_team(program: Program, value: Value) -> bool:
    """Whether settling can change it, in this step or by way of memory in a later one."""
    if program.team is None:
        return False
    unread, pending = {memory.before: memory for memory in program.memory}, [value]
    while pending:
        nodes = Graph(pending).nodes
        read = [unread.pop(node) for node in nodes if node in unread]
        reads_claims = program.team.claimed and any(node.op == "table" for node in nodes)
        if reads_claims or any(memory.of_team for memory in read):
            return True
        pending = [memory.after for memory in read]
    return False


def _opposite(condition: Expression, *, is_half: bool) -> Expression:
    """What fails where a condition holds. At a degree of 0.5, `not` would hold as well."""
    if is_half:
        return Call("<", (condition, Number(0.5)))
    return condition.operand if isinstance(condition, Not) else Not(condition)


def _outcome(part: Part, kind: str, name: str, steps: int, failure: Failure | None) -> Outcome:
    path, line = (part.place.source.path, part.place.line) if part.place else (None, None)
    return Outcome(kind=kind, name=name, path=path, line=line, steps=steps, failure=failure)
