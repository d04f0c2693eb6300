import gymnasium
import numpy as np
import pytest

import gumption
from gumption.evolve import GymFitness, Network

CART = "input x\ninput v\ninput angle\ninput spin\n"


def played(name, policy, seeds):
    """The mean reward of a plain Python policy."""
    environment, total = gymnasium.make(name), 0.0
    for seed in seeds:
        (seen, _), is_over = environment.reset(seed=seed), False
        while not is_over:
            seen, reward, ended, cut_short, _ = environment.step(policy(seen))
            total, is_over = total + reward, ended or cut_short
    return total / len(seeds)


@pytest.mark.parametrize(
    "outputs",
    [
        "output push = angle",
        "output right flag = angle > 0",
        "output left = 0\noutput right = angle",
        "output push one of left, right\nchunk c\n  if angle > 0 then push = right",
    ],
)
def test_a_discrete_action_is_a_sign_a_flag_the_highest_or_a_choice(outputs):
    expected = played("CartPole-v1", lambda seen: int(seen[2] > 0), [10, 11])
    assert GymFitness("CartPole-v1", episodes=2)(gumption.loads(CART + outputs), 5) == expected


def test_a_network_drives_a_continuous_action_within_its_bounds():
    damper = Network([3, 1], activation="identity", biases=False, weights=[0, 0, -4])
    expected = played("Pendulum-v1", lambda seen: np.clip(-4 * seen[2:], -2, 2), [0, 1, 2])
    assert GymFitness("Pendulum-v1")(damper) == pytest.approx(expected)


def test_outputs_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="has 3 actions"):
        GymFitness("MountainCar-v0")(Network([2, 1]))
    with pytest.raises(ValueError, match="needs 1 outputs"):
        GymFitness("Pendulum-v1")(Network([3, 2]))
