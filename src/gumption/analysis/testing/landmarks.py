"""The numbers that matter to a brain: what its values are compared with, and how long it waits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import isfinite

from gumption.model import (
    Assign,
    Call,
    Define,
    Each,
    Highest,
    Model,
    Number,
    Part,
    Pick,
    Point,
    TimeIn,
    Transition,
    TreeNode,
    Variable,
    own_names,
    terms_of,
    walk,
)
from gumption.model.vocabulary import COMPARISONS

_TIMED = ("do", "wait", "timeout", "cooldown")
_LONGEST = 120  # seconds; a greater number is taken to be something else


class Landmarks:
    """It goes by the text, so it sees into lists too. A wrong guess only costs the search time."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._sources: dict[str, set[str]] = {}
        self.thresholds = defaultdict[str, set[float]](set)  # by the name of a number
        self.durations: set[float] = set()
        for part in walk(model):
            self._note(part)
        for name, named in model.named.items():
            for term in terms_of(named):
                self._mark({name}, self._constants(term))
        self.durations = {seconds for seconds in self.durations if 0 < seconds <= _LONGEST}
        self.constants = set[float]().union(*self.thresholds.values())

    def _note(self, part: Part) -> None:
        model, timed = self._model, list[Part | None]()
        match part:
            case Call(function) if function in (*COMPARISONS, "in", "clamp"):
                names = set(model.numbers_in(part, "reads"))
                self._mark(names, self._constants(part))
                has_clock = any(isinstance(inner, TimeIn) for inner in walk(part))
                timed = [part] if has_clock or any(map(self._is_memory, names)) else []
            case Assign(name, value) if self._is_memory(name):
                timed = [value]
            case TreeNode(keyword, amount=amount, arguments=arguments):
                timed = [amount] if keyword in _TIMED else [*arguments]
            case Transition(after=seconds) | Highest(hold=seconds) | Pick(hold=seconds):
                timed = [seconds]
            case Each(span=seconds):
                timed = [seconds]
            case Variable(timer=True, initial=float(initial)):
                self.durations.add(initial)
        for each in filter(None, timed):
            self.durations.update(self._constants(each))

    def _is_memory(self, name: str) -> bool:
        part = self._model.named.get(name)
        is_age = name in self._model.list_of and name.endswith(".age")
        return is_age or (isinstance(part, Variable) and part.persists and part.kind == "number")

    def _constants(self, root: Part) -> Iterator[float]:
        params = self._model.param_values
        for part in self._model.reach(root):
            if isinstance(part, Number) and isfinite(part.value):
                yield part.value
            yield from (params[name] for name in own_names(part, "reads") if name in params)

    def _mark(self, names: set[str], constants: Iterable[float]) -> None:
        numbers, seen, pending = set(filter(isfinite, constants)), set(names), list(names)
        while pending:
            self.thresholds[name := pending.pop()] |= numbers
            new = self._made_from(name) - seen
            seen |= new
            pending += new

    def _made_from(self, name: str) -> set[str]:
        """The names that a `let` reads."""
        if name not in self._sources:
            model = self._model
            part = model.points.get(model.point_of.get(name, name)) or model.named.get(name)
            value = part.value if isinstance(part, Define | Point) else None
            self._sources[name] = set(model.numbers_in(value, "reads")) if value else set()
        return self._sources[name]
