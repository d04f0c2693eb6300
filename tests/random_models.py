"""Seeded random models, and inputs that visit their awkward places."""

import random
from itertools import product

import numpy as np

from gumption import model as m
from gumption.model import vocabulary

STRAIGHT = ("triangle", "triangle", "trapezoid", "ramp", "rectangle", "points")
CURVED = (
    *("gaussian", "gaussian_product", "bell", "sigmoid", "sigmoid_product", "cosine", "concave"),
    *("spike", "s_shape", "z_shape", "pi_shape", "arc", "semi_ellipse", "sigmoid_difference"),
)
SMOOTH_CONJUNCTIONS = ("min", "product", "einstein_product", "hamacher_product")
SMOOTH_DISJUNCTIONS = ("max", "sum", "algebraic_sum", "bounded_sum", "einstein_sum")


def numbers(*values):
    return tuple(m.Number(float(value)) for value in values)


def random_term(rng, name, shapes, low, high):
    """Points lie on a coarse grid, so that they often coincide with those of other terms."""
    shape, width = rng.choice(shapes), high - low
    a, b, c, d = sorted(low + width * k / 16 for k in rng.sample(range(-1, 18), 4))
    spread, gain = width * rng.uniform(0.04, 0.25), rng.uniform(10, 40) / width
    points = {
        "triangle": rng.choice([(a, b, c), (a, b, d), (b, b, c), (b, c, c)]),
        "trapezoid": rng.choice([(a, b, c, d), (a, a, c, d), (a, b, d, d)]),
        "points": (
            a,
            rng.choice([0, 0.5]),
            b,
            1,
            c,
            rng.choice([0.25, 0]),
            d,
            rng.choice([0, 0.75]),
        ),
        "singleton": (b,),
        "gaussian": (b, spread),
        "gaussian_product": (b, spread, c, spread / 2),
        "bell": (b, spread, rng.choice([1, 2, 2.7])),
        "sigmoid": (b, rng.choice([gain, -gain])),
        "sigmoid_product": (b, gain, c, -gain),
        "sigmoid_difference": (b, gain, c, gain),
        "cosine": (b, 3 * spread),
        "spike": (b, 4 * spread),
        "pi_shape": (a, b, c, d),
        **dict.fromkeys(("ramp", "concave", "arc"), rng.choice([(b, c), (c, b)])),
    }.get(shape, (b, c))
    return m.Term(name, shape, numbers(*points), rng.choice([1.0, 1.0, 1.0, 0.75]))


def _fuzzy_condition(rng, inputs, depth=2):
    if depth == 0 or rng.random() < 0.35:
        part = rng.choice(inputs)
        hedges = rng.choice([(), (), (), *((hedge,) for hedge in vocabulary.HEDGES)])
        return m.Is(part.name, rng.choice(part.terms).name, hedges)
    operands = tuple(_fuzzy_condition(rng, inputs, depth - 1) for _ in range(rng.randint(2, 3)))
    return rng.choice([m.And(operands), m.Or(operands), m.Not(operands[0])])


def random_model(seed, *, shapes=None, method=None, implication=None, aggregate=None):
    """A fuzzy model with one output, `y`. Whatever is not given is drawn."""
    rng = random.Random(seed)
    method = method or rng.choice(
        ["centroid"] * 6 + [m for m in vocabulary.METHODS if "absolute" not in m]
    )
    if shapes is None:
        is_weighted = method.startswith("weighted")
        shapes = ("singleton", "ramp") if is_weighted else rng.choice([STRAIGHT, STRAIGHT + CURVED])
    is_plain = rng.random() < 0.6 or "centroid" not in method
    implication = implication or ("min" if is_plain else rng.choice(SMOOTH_CONJUNCTIONS))
    aggregate = aggregate or ("max" if is_plain else rng.choice(SMOOTH_DISJUNCTIONS))
    inputs = []
    for index in range(rng.randint(1, 3)):
        low, high = rng.choice([(0, 1), (-8, 8), (100, 164)])
        terms = tuple(random_term(rng, f"t{k}", STRAIGHT + CURVED, low, high) for k in range(3))
        bounds = rng.choice(["clamped", "unclamped"])
        inputs.append(m.Input(f"x{index}", low=low, high=high, bounds=bounds, terms=terms))
    low, high = rng.choice([(0, 1), (-32, 32), (1000, 1016)])
    terms = tuple(random_term(rng, f"o{k}", shapes, low, high) for k in range(rng.randint(2, 5)))
    combine = rng.choice([None, "max"])
    output = m.FuzzyOutput(
        "y", low, high, terms, method, combine, aggregate, rng.choice([None, low])
    )
    rules = tuple(
        m.FuzzyRule(
            _fuzzy_condition(rng, inputs),
            (m.Conclusion("y", rng.choice(terms).name),),
            rng.choice([None, None, m.Number(0.5)]),
        )
        for _ in range(rng.randint(2, 7))
    )
    conjunction, disjunction = rng.choice([("min", "max"), ("product", "algebraic_sum")])
    block = m.RuleBlock("rules", rules, conjunction, disjunction, implication)
    return m.Model(f"random{seed}", (*inputs, output, block))


def random_table(seed, axes=3, terms=5, **output_options):
    """A large table with gaps, weights and uneven terms."""
    rng = random.Random(seed)
    inputs = []
    for axis in range(axes):
        peaks = [-1, *sorted(rng.sample(range(17), terms)), 17]
        sets = [
            m.Term(f"t{k}", "triangle", numbers(*(peak / 16 for peak in peaks[k : k + 3])))
            for k in range(terms)
        ]
        if rng.random() < 0.3:  # shares a vertical edge with nothing, and overlaps further
            sets[1] = m.Term("t1", "rectangle", numbers(peaks[1] / 16, peaks[3] / 16))
        rng.shuffle(sets)
        inputs.append(m.Input(f"x{axis}", low=0, high=1, bounds="unclamped", terms=tuple(sets)))
    results = tuple(m.Term(f"o{k}", "triangle", numbers(k, k + 1, k + 2)) for k in range(3))
    rules = tuple(
        m.FuzzyRule(
            m.And(tuple(m.Is(f"x{axis}", f"t{k}") for axis, k in enumerate(cell))),
            (m.Conclusion("y", rng.choice(results).name),),
            rng.choice([None, m.Number(0.5)]),
        )
        for cell in product(range(terms), repeat=axes)
        if rng.random() < 0.9
    )
    block = m.RuleBlock("rules", rules, rng.choice(["min", "product"]))
    return m.Model("table", (*inputs, m.FuzzyOutput("y", 0, 4, results, **output_options), block))


def random_brain(seed):
    """A brain with memory, states, scores, nested chunks, a network and random numbers."""
    rng = random.Random(seed)
    terms = tuple(random_term(rng, f"t{k}", STRAIGHT + CURVED, 0, 1) for k in range(3))
    inputs = [m.Input(f"x{k}", low=0, high=1, terms=terms) for k in range(2)]
    flags = [m.Input(f"f{k}", "flag") for k in range(3)]
    moves, moods = ("stay", "walk", "run"), ("calm", "wary", "angry")

    def amount():
        x, count = m.Name(rng.choice(inputs).name), m.Name("count")
        return rng.choice(
            [
                x,
                m.Name("dt"),
                m.Call("random"),
                m.Call("*", (x, m.Name("gain"))),
                m.Call("min", (m.Call("+", (count, m.Number(0.125))), m.Number(2))),
                m.Call(rng.choice(["sin", "tanh", "sqrt", "exp", "round"]), (x,)),
            ]
        )

    def condition(depth=1):
        if depth and rng.random() < 0.6:
            operands = (condition(depth - 1), condition(depth - 1))
            return rng.choice([m.And(operands), m.Or(operands), m.Not(operands[0])])
        return rng.choice(
            [
                m.Name(rng.choice(flags).name),
                m.Name("latch"),
                _fuzzy_condition(rng, inputs, 0),
                m.Is("mood", rng.choice(moods)),
                m.Call("<", (amount(), m.Number(0.4321))),
                m.Call("<=", (m.Name("wait"), m.Number(0.0123))),
                m.Call(">", (m.TimeIn(m.Is("move", rng.choice(moves))), m.Number(0.04))),
            ]
        )

    def action():
        return rng.choice(
            [
                m.Assign("move", m.Option("move", rng.choice(moves))),
                m.Assign("count", amount()),
                m.Assign("wait", m.Number(0.1)),
                m.Assign(rng.choice(["latch", "fire"]), m.Number(rng.randint(0, 1))),
            ]
        )

    def chunk(name, depth):
        items = [m.CrispRule(condition(), (action(), action())) for _ in range(rng.randint(2, 5))]
        items += [m.CrispRule(None, (action(),))] * rng.randint(0, 1)
        items += [chunk(f"{name}_{k}", depth - 1) for k in range(rng.randint(0, depth))]
        return m.Chunk(name, tuple(items), rng.choice([None, condition()]), rng.random() < 0.3)

    def layer(width, neurons):
        rows = [
            numbers(*(rng.uniform(-0.5, 0.5) for _ in range(width))) for _ in range(neurons + 1)
        ]
        activation = rng.choice(vocabulary.NEURON_ACTIVATIONS)
        return m.Layer(tuple(rows[1:]), rows[0][:neurons], activation)

    transitions = tuple(
        m.Transition(rng.choice([None, a]), b, condition(), m.Number(rng.uniform(0.5, 9)))
        for a, b in (rng.sample(moods, 2) for _ in range(4))
    )
    senses = (m.Name("x0"), m.Name("f0"), m.Name("echo"))
    parts = (
        *inputs,
        *flags,
        m.Param("gain", m.Number(0.75), 0, 2),
        m.Variable("count", is_output=True, low=0, high=3, initial=0, persists=True),
        m.Variable("wait", initial=0, persists=True, timer=True),
        m.Variable("latch", "flag", persists=True),
        m.Variable("echo", is_output=True, low=-1, high=1, clamped=True, initial=0, persists=True),
        m.Variable("fire", "flag", is_output=True),
        m.Variable("move", "choice", is_output=True, options=moves, persists=rng.random() < 0.5),
        m.States("mood", (m.State("calm", 1), *map(m.State, moods[1:])), transitions),
        m.Highest("tool", tuple(m.Score(n, amount()) for n in "abc"), *numbers(0.1, 0.04)),
        m.Network("net", senses, (layer(3, 3), layer(3, 1)), ("echo",)),
        chunk("first", 2),
        chunk("second", 1),
        m.Define("anger", m.Is("mood", "angry"), is_output=True, low=0, high=1),
    )
    return m.Model(f"brain{seed}", parts)


def random_inputs(model, rows, seed=0, *, awkward=True):
    """Columns for a model. If `awkward`, about half lie on break points, ends or infinities."""
    rng, columns = np.random.default_rng(seed), {}
    for part in model.inputs:
        if part.kind != "number":
            columns[part.name] = rng.integers(0, len(part.options) or 2, rows).astype(float)
            continue
        column = rng.uniform(part.low, part.high, rows)
        if awkward:
            special = [*np.linspace(part.low, part.high, 17), -np.inf, np.inf, 2 * part.high]
            column = np.where(rng.random(rows) < 0.5, rng.choice(special, rows), column)
        columns[part.name] = column
    return columns
