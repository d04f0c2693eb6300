"""Whether an edited brain can take the place of the one that a game is running."""

from __future__ import annotations

from collections.abc import Collection
from weakref import WeakKeyDictionary

from gumption.model import Model, options_of
from gumption.runtime.batches import Selection
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.character import state_of
from gumption.runtime.snapshot import values_of
from gumption.studio.live.game import Character
from gumption.support.errors import BrainError

_RESTART = "Save it, and start the game again."


class Compatibility:
    """It remembers which inputs a game has had to give, so that a push can always be undone."""

    def __init__(self) -> None:
        self._given: WeakKeyDictionary[Character, dict[Selection, set[str]]] = WeakKeyDictionary()

    def check(self, new: Brain, character: Character) -> None:
        """Refuse a brain with which the game's next step would fail, or mean something else."""
        old, state = character.brain, state_of(character)
        if new.outputs != old.outputs:
            raise _refusal(f"expects the outputs {', '.join(old.outputs)}, in that order")
        for name in (*old.outputs, *(name for name in old.inputs if name in new.inputs)):
            kinds = _kind(old.model, name), _kind(new.model, name)
            if kinds[0] != kinds[1] and (name in old.outputs or {*kinds} != {"a number", "a flag"}):
                raise _refusal(f"expects '{name}' to be {kinds[0]}")
        self._check_inputs(new, character)
        _check_params(new.model, old.model, state.own_params)
        events = engine_of(new).program.events
        for name in state.expected.copy().keys() & state.engine.events.keys():
            values = sorted(state.expected[name].copy())
            if name not in events or not {*values} <= {*values_of(events[name])}:
                raise _refusal(f"follows '{name}', and expects it to have {', '.join(values)}")

    def _check_inputs(self, new: Brain, character: Character) -> None:
        given = self._given.setdefault(character, {})
        state = state_of(character)
        selections = list(state.jobs) if state.is_crowd else [None]
        for outputs in selections or ([] if given else [None]):
            given.setdefault(outputs, set()).update(_required(character.brain, outputs))
        for outputs, names in given.items():
            for name in _required(new, outputs):
                if name not in names:
                    when = f" when it asks only for {', '.join(outputs)}" if outputs else ""
                    cause = f"the running game may not give the input '{name}'{when}"
                    raise BrainError(cause, fix=f"Give it a default. Or: {_RESTART.lower()}")


def _required(brain: Brain, outputs: Selection) -> list[str]:
    needed = brain.model.inputs if outputs is None else engine_of(brain).crowd_job(outputs).needed
    return [part.name for part in needed if part.default is None]


def _check_params(new: Model, old: Model, own: Collection[str]) -> None:
    ranges = {param.name: (param.low, param.high) for param in new.params}
    for param in (param for param in old.params if param.name in own):
        kept = ranges.get(param.name)
        if kept is None or kept[0] > param.low or kept[1] < param.high:
            raise _refusal(f"sets the param '{param.name}', from {param.low:g} to {param.high:g}")


def _kind(model: Model, name: str) -> str:
    if name not in model.named:
        return f"a point of {len(model.coordinates(name))} numbers"
    part = model.named[name]
    options = options_of(part)
    return f"one of {', '.join(options)}" if options else f"a {getattr(part, 'kind', 'number')}"


def _refusal(expectation: str) -> BrainError:
    return BrainError(f"the running game {expectation}", fix=_RESTART)
