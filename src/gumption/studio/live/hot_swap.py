"""Whether an edited brain can take the place of the one that a game is running."""

from __future__ import annotations

from gumption.runtime.brain import Brain
from gumption.support.errors import BrainError

_RESTART = "Save it, and start the game again."


def check_compatible(new: Brain, old: Brain) -> None:
    """Refuse a brain with which the game's next step would fail, or mean something else."""
    was_needed = {part.name for part in old.model.inputs if part.default is None}
    for part in new.model.inputs:
        if part.default is None and part.name not in was_needed:
            cause = f"the running game may not give the input '{part.name}'"
            raise BrainError(cause, fix=f"Give it a default. Or: {_RESTART.lower()}")
    if new.outputs[: len(old.outputs)] != old.outputs:
        cause = f"the running game expects the outputs {', '.join(old.outputs)}, in that order"
        raise BrainError(cause, fix=_RESTART)
    for name, options in old.choices.items():
        if name in (*new.inputs, *new.outputs) and new.choices.get(name) != options:
            cause = f"the running game expects '{name}' to be one of {', '.join(options)}"
            raise BrainError(cause, fix=_RESTART)
