"""What the studio and evolution may do with brains, agents and crowds, and programs may not."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain
from gumption.runtime.crowd import Crowd
from gumption.runtime.engine import Engine

Character = TypeVar("Character", Agent, Crowd)


def engine_of(brain: Brain, params: Collection[str] = ()) -> Engine:
    """The engine that runs the brain for agents that have their own values of these params."""
    return brain._engine_for(params)


def origin_of(brain: Brain) -> Mapping[str, Any] | None:
    """The arguments of `load` that read the brain, if it came from a file."""
    return brain._origin


def with_genes(character: Character, params: Collection[str]) -> Character:
    """Mark some of its own params as really its brain's, so that a reload leaves them behind."""
    character._genes = frozenset(params)
    return character


def prepare_reload(new: Brain, character: Agent | Crowd) -> None:
    """Compile all that the character will need of `new`, and give `new` the same file to reload."""
    new._set("_origin", character.brain._origin)
    running = character._engine
    new._engine_for(new.params.keys() & running.program.params.keys()).compile_like(running)
