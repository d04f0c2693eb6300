"""Carrying out a test's lines on an agent, as a game would."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gumption.analysis.testing.controls import starting_value
from gumption.model import Call, Expression, Input, Model, Name, Number, Option
from gumption.model.testing import STEPS_A_SECOND, Instruction, steps_in
from gumption.runtime.agent import Agent
from gumption.runtime.decision import Decision
from gumption.support import limits
from gumption.support.errors import BrainError


class Player:
    """It does the same to each of its agents."""

    def __init__(self, model: Model, *agents: Agent) -> None:
        self._model, self._agents = model, agents
        self._inputs = _at_start(model.inputs)
        self._items: dict[str, dict[int, dict[str, Any]]] = {name: {} for name in model.lists}
        self.steps = 0  # that were taken

    def begin(self, line: Instruction) -> int:
        """Make the line's changes, and return the most steps that it takes."""
        model, target = self._model, line.target or ""
        values = dict(self._numbers(line))
        if line.keyword == "set":
            self._inputs |= {name: v for name, v in values.items() if name in self._inputs}
            params = {name: v for name, v in values.items() if name in model.param_values}
            memory = {n: v for n, v in values.items() if n not in params and n not in self._inputs}
            for agent in self._agents:
                if params:
                    agent.set_params(params)
                if memory:
                    agent.set_memory(memory)
        elif line.item is not None:
            items = self._items[target]
            if line.keyword == "add":
                items.setdefault(line.item, _at_start(model.lists[target].inputs)).update(values)
            elif items.pop(line.item, None) is None:
                raise BrainError(f"'{target}' has no item {line.item}", fix="Add it first.")
        elif line.keyword in ("finish", "fail"):
            for agent in self._agents:
                agent.finish(target, ok=line.keyword == "finish")
        steps = steps_in(self.seconds(line.seconds))
        return max(steps, 1) if line.keyword == "expect" else steps

    def seconds(self, amount: Expression | None) -> float:
        if isinstance(amount, Name):
            return min(max(self._agents[0].params[amount.name], 0.0), limits.TEST_SECONDS)
        return amount.value if isinstance(amount, Number) else 0.0

    def step(self) -> list[Decision]:
        given = self._whole(self._inputs, "")
        for name, items in self._items.items():
            given[name] = [{"id": k, **self._whole(item, f"{name}.")} for k, item in items.items()]
        self.steps += 1
        return [agent.step(given, 1 / STEPS_A_SECOND) for agent in self._agents]

    def _numbers(self, line: Instruction) -> Iterator[tuple[str, Any]]:
        for action in line.values:
            names, value = self._model.coordinates(action.variable), action.value
            for name, part in zip(
                names, value.arguments if isinstance(value, Call) else [value], strict=True
            ):
                assert isinstance(part, Option | Number)
                yield name, part.option if isinstance(part, Option) else part.value

    def _whole(self, numbers: dict[str, Any], prefix: str) -> dict[str, Any]:
        """With the coordinates of each point together."""
        return {
            name.removeprefix(prefix): tuple(map(numbers.get, own)) if own[1:] else numbers[name]
            for name, own in self._model.grouped(numbers).items()
        }


def _at_start(inputs: Iterable[Input]) -> dict[str, Any]:
    values = ((part, starting_value(part)) for part in inputs)
    return {part.name: part.options[int(v)] if part.options else v for part, v in values}
