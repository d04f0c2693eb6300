"""A fitness function made from a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gumption.evolve.checks import whole
from gumption.evolve.network import Network
from gumption.runtime.agent import Agent
from gumption.runtime.points import flattened
from gumption.support.extras import require

if TYPE_CHECKING:
    from gymnasium import Env, Space

_LONGEST_EPISODE = 10_000  # steps, for an environment that sets no limit of its own


@dataclass(frozen=True)
class GymFitness:
    """The mean reward of a brain or network over `episodes` of the environment called `name`.

    The flattened observation fills the inputs in order. Every genome of a generation meets the
    same episodes, and each generation new ones. Needs the `gym` extra.
    """

    name: str
    _: KW_ONLY
    episodes: int = 3

    def __post_init__(self) -> None:
        whole("episodes", self.episodes, 1)
        self._environment().close()

    def __call__(self, subject: Any, generation: int = 0) -> float:
        with closing(self._environment()) as environment:
            seeds = range(generation * self.episodes, (generation + 1) * self.episodes)
            return sum(self._episode(environment, subject, seed) for seed in seeds) / self.episodes

    def _environment(self) -> Env[Any, Any]:
        require("gym", "gymnasium")
        import gymnasium

        try:
            return gymnasium.make(self.name, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError) as error:
            raise ValueError(f"Gymnasium cannot make {self.name!r}: {error}") from None

    def _episode(self, environment: Env[Any, Any], subject: Any, seed: int) -> float:
        from gymnasium.spaces import flatdim, flatten

        seen = environment.observation_space
        is_network = isinstance(subject, Network)
        agent: Any = None if is_network else subject.agent(seed=seed)
        inputs = subject.sizes[0] if is_network else len(agent.brain.model.inputs)
        if inputs != flatdim(seen):
            raise ValueError(f"{self.name} gives {flatdim(seen)} inputs, but there are {inputs}.")
        if is_network:
            subject.reset()
            decide, act = subject, self._actor(environment.action_space, subject.sizes[-1], ())
        else:
            decide = _stepper(agent, environment)
            options = subject.choices.get(subject.outputs[0], ()) if subject.outputs else ()
            act = self._actor(environment.action_space, len(agent.brain.model.outputs), options)

        observation, _ = environment.reset(seed=seed)
        total = 0.0
        has_limit = environment.spec is not None and environment.spec.max_episode_steps
        for _ in range(has_limit or _LONGEST_EPISODE):
            action = act(decide(np.asarray(flatten(seen, observation)).tolist()))
            observation, reward, ended, cut_short, _ = environment.step(action)
            total += float(reward)
            if ended or cut_short:
                break
        return total

    def _actor(
        self, space: Space[Any], outputs: int, options: tuple[str, ...]
    ) -> Callable[[Any], Any]:
        """What turns a decision into an action."""
        from gymnasium.spaces import Box, Discrete

        if isinstance(space, Box):
            if outputs != space.low.size or options:
                raise ValueError(f"{self.name} needs {space.low.size} outputs, each a number.")
            low, high = space.low, space.high
            return lambda out: (
                np.nan_to_num(np.reshape(out, low.shape)).clip(low, high).astype(low.dtype)
            )
        if not isinstance(space, Discrete):
            raise ValueError(f"{self.name} has actions that are neither Discrete nor Box.")
        first, count = int(space.start), int(space.n)
        if (outputs, len(options)) == (1, count):
            return lambda out: first + options.index(out[0])
        if outputs == count and not options:
            return lambda out: first + int(np.argmax(out))
        if (outputs, count) == (1, 2) and not options:
            return lambda out: first + int(out[0] > 0)
        raise ValueError(
            f"{self.name} has {count} actions, so it needs one output that is a choice of "
            f"{count} options, or {count} outputs of which the highest wins."
        )


def _stepper(agent: Agent, environment: Env[Any, Any]) -> Callable[[list[float]], Any]:
    model = agent.brain.model
    step, names = agent.step, [part.name for part in model.inputs]
    dt = getattr(environment.unwrapped, "dt", 1 / (environment.metadata.get("render_fps") or 50))

    def decide(values: list[float]) -> Any:
        decision = step(dict(zip(names, values, strict=True)), dt)
        return [*flattened(model, decision._asdict()).values()] if model.points else decision

    return decide
