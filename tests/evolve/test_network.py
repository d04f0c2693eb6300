import pickle
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption.evolve import Evolution, Network

SAVED = Path(__file__).parent / "saved"
ACTIVATIONS = {
    "identity": lambda x: x,
    "step": lambda x: x > 0,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "atan": np.arctan,
    "gaussian": lambda x: np.exp(-x * x),
    "sine": np.sin,
    "softsign": lambda x: x / (1 + abs(x)),
    "relu": lambda x: np.maximum(x, 0),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_it_is_matrices_and_activations(name):
    random = np.random.default_rng(0)
    hidden, last, rows = (random.normal(size=shape) for shape in ((4, 4), (2, 4), (9, 3)))
    weights = np.concatenate([hidden.ravel(), last.ravel()])
    network = Network([3, 4, 2], activation=[name, "identity"], biases=[1, 0], weights=weights)
    expected = ACTIVATIONS[name](rows @ hidden[:, :3].T + hidden[:, 3]) @ last.T
    np.testing.assert_allclose(network.evaluate(rows), expected, atol=1e-14)
    assert network(rows[5]).tolist() == network.evaluate(rows)[5].tolist()


def test_feedback_brings_the_last_outputs_back():
    # y1 = 10 × the total so far; y2 = that total + x.
    adder = Network([1, 2], activation="identity", biases=False, feedback=1, weights=[0, 10, 1, 1])
    assert [adder([x]).tolist() for x in (1, 2, 3)] == [[0, 1], [10, 3], [30, 6]]
    assert adder.evaluate([[1], [2]]).tolist() == [[0, 1], [0, 2]]
    adder.reset()
    agent = gumption.loads(adder.to_brain(inputs=["x"], outputs=["old", "new"]).dumps()).agent()
    assert [agent.step({"x": x}).old for x in (1, 2, 3)] == [adder([x])[0] for x in (1, 2, 3)]


def test_a_weights_file_keeps_every_bit_and_serves_a_net_block(tmp_path):
    network = Network([2, 3, 1], activation=["relu", "atan"], biases=[False, True], seed=4)
    network.save(tmp_path / "n.weights")
    for copy in (Network.load(tmp_path / "n.weights"), pickle.loads(pickle.dumps(network))):
        assert copy.weights.tobytes() == network.weights.tobytes()
        assert copy([1, -2]) == network([1, -2]) != 0
    (tmp_path / "n.brain").write_text(
        'input a\ninput b\noutput y\nnet n from a, b to y\n  weights "n.weights"\n'
    )
    evolution = Evolution(gumption.load(tmp_path / "n.brain"))
    inlined = gumption.loads(evolution.build(evolution.ask()[0]).dumps())
    assert inlined(1, -2).y == network([1, -2])[0]


def test_a_weights_file_of_version_1_still_opens():
    # relu(3 − 2 + 0.5) = 1.5 and relu(−3 + 0.5) = 0, so the result is 2 × 1.5.
    assert Network.load(SAVED / "network-1.weights")([3, 2]).tolist() == [3]
    assert Network.load(SAVED / "network-1.weights", feedback=1)([3]).tolist() == [7]


def test_a_crowd_is_its_members_side_by_side():
    evolution = Evolution(Network([2, 3, 2], feedback=1), population=5)
    crowd, members = evolution.crowd(), evolution.candidates()
    for rows in np.random.default_rng(0).normal(size=(3, len(crowd), 2)):
        alone = [member(row).tolist() for member, row in zip(members, rows, strict=True)]
        assert crowd.step(rows).tolist() == alone
    crowd.reset()
    assert crowd.step([1, 2]).tolist() == [net.evaluate([[1, 2]])[0].tolist() for net in members]


@pytest.mark.parametrize("method", ["ga", "cma"])
def test_it_learns_exclusive_or(method):
    rows, wanted = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]

    def fit(crowd):
        return -sum((crowd.step(row)[:, 0] - y) ** 2 for row, y in zip(rows, wanted, strict=True))

    evolution = Evolution(Network([2, 4, 1]), method=method)
    winner = evolution.run(fit, crowd=True, target=-0.01, generations=300, progress=False)
    assert winner.evaluate(rows)[:, 0] == pytest.approx(wanted, abs=0.1)


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([3], {}, "sizes must list"),
        (3, {}, "sizes must list"),
        ([3, 0], {}, "each size"),
        ([3000, 3000], {}, "limit of 50,000"),
        ([2, 1], {"activation": "rleu"}, "Did you mean 'relu'"),
        ([2, 1], {"activation": ["relu", "tanh"]}, "each of 1 layers"),
        ([2, 1], {"feedback": 2}, "feedback"),
        ([2, 1], {"weights": [1, 2]}, "3 finite numbers"),
        ([2, 1], {"weights": [1, 2, np.nan]}, "3 finite numbers"),
    ],
)
def test_a_bad_shape_is_named(sizes, options, message):
    with pytest.raises(ValueError, match=message):
        Network(sizes, **options)


def test_bad_inputs_are_named():
    network = Network([2, 1])
    with pytest.raises(ValueError, match="a row of 2 inputs"):
        network([1, 2, 3])
    with pytest.raises(ValueError, match="'x2' is NaN"):
        network([1, np.nan])
