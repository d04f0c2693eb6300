"""Dense neural networks."""

from __future__ import annotations

from collections.abc import Callable

from gumption.lower.expressions import evaluate
from gumption.lower.scope import Scope
from gumption.lower.trace import Node
from gumption.lower.variables import assign
from gumption.model import Network
from gumption.tape import Value
from gumption.tape.operations import HUGE

_NEURONS_IN_A_REMARK = 8

_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "identity": lambda x: x,
    "step": lambda x: x.tape.number(x > 0),
    "logistic": lambda x: 1 / (1 + x.tape.exp(-x)),
    "tanh": lambda x: x.tape.apply("tanh", x),
    "atan": lambda x: x.tape.apply("atan", x),
    "gaussian": lambda x: x.tape.exp(-(x * x)),
    "sine": lambda x: x.tape.apply("sin", x),
    "softsign": lambda x: x / (1 + abs(x)),
    "relu": lambda x: x.tape.max(x, 0),
}


def lower_network(scope: Scope, network: Network) -> Node:
    tape, inputs = scope.tape, [evaluate(scope, source) for source in network.inputs]
    layers = [[tape.min(HUGE, tape.max(-HUGE, x)) for x in inputs]]  # or a sum could be ∞ − ∞
    for depth, layer in enumerate(network.layers, 1):
        neurons = []
        for index, weights in enumerate(layer.weights):
            pairs = zip(weights, layers[-1], strict=True)
            total = tape.sum(evaluate(scope, weight) * x for weight, x in pairs)
            if layer.biases is not None:
                total += evaluate(scope, layer.biases[index])
            neuron = _ACTIVATIONS[layer.activation](total)
            is_hidden = depth < len(network.layers)
            neurons.append(neuron.named(f"{network.name} {depth} {index}") if is_hidden else neuron)
        layers.append(neurons)
    for name, value in zip(network.outputs, layers[-1], strict=True):
        assign(scope, name, value, network)
    always = scope.reached
    node = Node("network", network, network.name, always, always, writes=network.outputs)
    for depth, values in enumerate([inputs, *layers[1:]] if scope.explained else ()):
        child = Node("layer", network, f"layer {depth}" if depth else "inputs ", always, always)
        child.children = [Node("neuron", network, "", always, always, value=x) for x in values]
        child.remark = [
            *(piece for x in values[:_NEURONS_IN_A_REMARK] for piece in (" ", x)),
            " ..." if len(values) > _NEURONS_IN_A_REMARK else "",
        ]
        node.children.append(child)
    return node
