"""Whatever follows a step from outside it: recorders, hooks, trackers, watchers and the studio."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

from gumption.runtime.batches import Selection
from gumption.runtime.engine import Engine
from gumption.runtime.explain.team import TeamView
from gumption.runtime.kernels import Tables
from gumption.runtime.layout import Layout
from gumption.runtime.snapshot import Ids

if TYPE_CHECKING:
    from gumption.runtime.explain import Explanation

Change = Literal["reset", "restore", "reload", "set_memory", "set_params", "remove"]
Numbers = tuple[int, "array[float]", "array[float]"]  # an agent's id, its row and its results


class Step(ABC):
    """A step that an agent or a crowd has just taken. Read it during the call, and let it go."""

    engine: Engine
    layout: Layout
    ids: Ids  # who took it
    inputs: Any  # as the game gave them
    outputs: Selection = None
    team_of: Callable[[int], TeamView | None]  # by id, as the step was settled

    @abstractmethod
    def numbers(self, ids: Ids | None = None) -> Iterable[Numbers]:
        """For all who took it, or those of them in `ids`. An input that it did without is NaN."""

    @abstractmethod
    def events(self) -> tuple[Any, Any]:
        """The followed events before and after it, each by event and then by place in `ids`."""

    @abstractmethod
    def check_against(self, engine: Engine) -> None:
        """Raise the error that another brain would for these arguments. No sensor is read."""

    @abstractmethod
    def tables(self, id: int) -> Tables:
        """Those that one agent's step read, as if its team were the only one."""

    @abstractmethod
    def row(self, id: int) -> array[float] | None:
        """All that one agent's step read, or None if it took no part."""

    def explain(self, id: int) -> Explanation | None:
        row = self.row(id)
        return None if row is None else self.engine.explain(row, self.tables(id), self.team_of(id))


class Observer:
    """Observers are called on the game's thread, by rising `rank`."""

    rank = 2  # after recorders and hooks, and before watchers
    needs_every_step = True  # or else only those in which a followed event changes
    needs_results = False  # which a crowd must then copy before its teams are settled

    def stepped(self, step: Step) -> None:
        """Memory has been updated."""

    def changed(self, change: Change, ids: Ids) -> None:
        """The program has just changed these agents."""


class Watcher(Observer):
    """Hands the explanation of each of one agent's steps to a program's function."""

    rank = 3

    def __init__(self, call: Callable[[Explanation], object], id: int) -> None:
        self.call, self.id = call, id
        self.last: Explanation | None = None

    def stepped(self, step: Step) -> None:
        if (explanation := step.explain(self.id)) is not None:
            self.last = explanation
            self.call(explanation)

    def changed(self, change: Change, ids: Ids) -> None:
        if change == "restore" or (change == "reset" and self.id in ids):
            self.last = None
