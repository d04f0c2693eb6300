"""A plain, slow interpreter of fuzzy models that shares no code with the engine.

It follows the model's docstrings to the letter and finds areas and maxima by dense sampling, so
its answers are good to about a sample's width: the output's range / `samples`.
"""

import functools
import itertools
import math
import operator

import numpy as np

from gumption import model as m

NAN = float("nan")


def _ratio(top, bottom, otherwise):
    return np.where(bottom == 0, otherwise, np.divide(top, bottom))


NORMS = {
    "min": np.minimum,
    "product": np.multiply,
    "bounded_difference": lambda a, b: np.maximum(0, a + b - 1),
    "drastic_product": lambda a, b: np.where(np.maximum(a, b) == 1, np.minimum(a, b), 0.0),
    "einstein_product": lambda a, b: a * b / (2 - (a + b - a * b)),
    "hamacher_product": lambda a, b: _ratio(a * b, a + b - a * b, 0.0),
    "nilpotent_min": lambda a, b: np.where(a + b > 1, np.minimum(a, b), 0.0),
    "max": np.maximum,
    "sum": np.add,
    "algebraic_sum": lambda a, b: a + b - a * b,
    "bounded_sum": lambda a, b: np.minimum(1, a + b),
    "drastic_sum": lambda a, b: np.where(np.minimum(a, b) == 0, np.maximum(a, b), 1.0),
    "einstein_sum": lambda a, b: (a + b) / (1 + a * b),
    "hamacher_sum": lambda a, b: _ratio(a + b - 2 * a * b, 1 - a * b, 1.0),
    "nilpotent_max": lambda a, b: np.where(a + b < 1, np.maximum(a, b), 1.0),
}

HEDGES = {
    "not": lambda x: 1 - x,
    "very": np.square,
    "somewhat": np.sqrt,
    "extremely": lambda x: np.where(x <= 0.5, 2 * x**2, 1 - 2 * (1 - x) ** 2),
    "seldom": lambda x: np.where(x <= 0.5, np.sqrt(x / 2), 1 - np.sqrt((1 - x) / 2)),
}

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def _folding(function):
    return lambda *values: functools.reduce(function, values)


FUNCTIONS = {
    **COMPARISONS,
    **{name: getattr(np, name) for name in ("abs", "sign", "floor", "ceil", "sqrt", "exp", "log")},
    **{name: getattr(np, name) for name in ("log10", "degrees", "radians", "fmod")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    "+": _folding(np.add),
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": _folding(np.multiply),
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
    "round": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "hypot": _folding(np.hypot),
    "min": _folding(np.minimum),
    "max": _folding(np.maximum),
    "clamp": np.clip,
    "wrap": lambda x, low, high: low + np.mod(x - low, high - low),
    "lerp": lambda a, b, t: a + (b - a) * t,
    "choose": lambda condition, yes, no: np.where(condition >= 0.5, yes, no),
}


def _points(x, *numbers):
    xs, ys = numbers[::2], numbers[1::2]
    degree = np.where(x < xs[0], ys[0], np.where(x > xs[-1], ys[-1], 0.0))
    for (a, p), (b, q) in itertools.pairwise(zip(xs, ys, strict=True)):
        degree = np.where((a < x) & (x < b), p + (q - p) * (x - a) / (b - a), degree)
    for a, p in zip(xs, ys, strict=True):
        degree = np.where(x == a, np.maximum(degree, p), degree)
    return degree


def _trapezoid(x, a, b, c, d):
    rise = 1.0 if a == -math.inf else np.where(x >= b, 1, np.where(x <= a, 0, (x - a) / (b - a)))
    fall = 1.0 if d == math.inf else np.where(x <= c, 1, np.where(x >= d, 0, (d - x) / (d - c)))
    return np.minimum(rise, fall) + np.zeros_like(x)


def _spline(x, *numbers):
    """Catmull-Rom in both coordinates, traced finely."""
    knots = np.reshape(numbers, (-1, 2))
    knots = np.vstack([knots[0], knots, knots[-1]])
    t = np.linspace(0, 1, 2001)[:, None]
    curve = np.vstack(
        [
            q
            + t * (r - p) / 2
            + t**2 * (p - 2.5 * q + 2 * r - s / 2)
            + t**3 * (3 * (q - r) + s - p) / 2
            for p, q, r, s in zip(knots, knots[1:], knots[2:], knots[3:], strict=False)
        ]
    )
    along = np.maximum.accumulate(curve[:, 0])
    inside = (knots[0, 0] <= x) & (x <= knots[-1, 0])
    return np.where(inside, np.clip(np.interp(x, along, curve[:, 1]), 0, 1), 0.0)


def _ramp(x, zero, one):
    return np.where(x == one, 1.0, np.clip((x - zero) / (one - zero), 0, 1))


def _gaussian(x, centre, deviation):
    return np.where(x == centre, 1.0, np.exp(-(((x - centre) / deviation) ** 2) / 2))


def _sigmoid(x, centre, gain):
    return 1 / (1 + np.exp(-gain * (x - centre)))


def _s(x, zero, one):
    return HEDGES["extremely"](_ramp(x, zero, one))


def _z(x, one, zero):
    return np.where(x <= one, 1.0, 1 - _s(x, one, zero))


SHAPES = {
    "points": _points,
    "triangle": lambda x, a, b, c: _trapezoid(x, a, b, b, c),
    "trapezoid": _trapezoid,
    "rectangle": lambda x, a, b: (a <= x) & (x <= b),
    "ramp": _ramp,
    "step": lambda x, edge: x >= edge,
    "singleton": lambda x, position: x == position,
    "spline": _spline,
    "gaussian": _gaussian,
    "gaussian_product": lambda x, a, s, b, t: (
        _gaussian(np.minimum(x, a), a, s) * _gaussian(np.maximum(x, b), b, t)
    ),
    "bell": lambda x, c, width, slope: 1 / (1 + np.abs((x - c) / width) ** (2 * slope)),
    "sigmoid": _sigmoid,
    "sigmoid_difference": lambda x, a, g, b, h: np.abs(_sigmoid(x, a, g) - _sigmoid(x, b, h)),
    "sigmoid_product": lambda x, a, g, b, h: _sigmoid(x, a, g) * _sigmoid(x, b, h),
    "cosine": lambda x, c, width: np.where(
        np.abs(x - c) < width / 2, (1 + np.cos(2 * np.pi * (x - c) / width)) / 2, 0.0
    ),
    "concave": lambda x, half, one: np.where(
        x < one if half <= one else x > one, (one - half) / (2 * one - half - x), 1.0
    ),
    "spike": lambda x, c, width: np.exp(-np.abs(10 * (x - c) / width)),
    "s_shape": _s,
    "z_shape": _z,
    "pi_shape": lambda x, a, b, c, d: _s(x, a, b) * _z(x, c, d),
    "arc": lambda x, zero, one: np.sqrt(1 - (1 - _ramp(x, zero, one)) ** 2),
    "semi_ellipse": lambda x, a, b: np.sqrt(np.maximum(0, (x - a) * (b - x))) / ((b - a) / 2),
}

# Where a monotonic shape of height 1 has the degree w.
INVERSES = {
    "ramp": lambda w, zero, one: zero + w * (one - zero),
    "sigmoid": lambda w, centre, gain: centre - np.log(1 / w - 1) / gain,
    "concave": lambda w, half, one: 2 * one - half - (one - half) / w,
    "arc": lambda w, zero, one: one - (one - zero) * np.sqrt(1 - w**2),
    "s_shape": lambda w, zero, one: zero + HEDGES["seldom"](w) * (one - zero),
    "z_shape": lambda w, one, zero: zero + HEDGES["seldom"](w) * (one - zero),
}


def hedged(degree, hedges):
    for hedge in reversed(hedges):
        degree = HEDGES[hedge](degree) if isinstance(hedge, str) else np.power(degree, hedge)
    return degree


def joined(norm, degrees):
    if not degrees:
        return np.float64(0)
    return sum(degrees) / len(degrees) if norm == "average" else _folding(NORMS[norm])(*degrees)


def _stretches_of_maxima(xs, degrees):
    top = np.concatenate([[False], degrees >= degrees.max() * (1 - 1e-13), [False]])
    edges = np.flatnonzero(top[1:] != top[:-1])
    return xs[edges[::2]], xs[edges[1::2] - 1]


def _pick_maximum(method, starts, stops):
    middles, lengths = (starts + stops) / 2, stops - starts
    if method == "mean_of_maxima":
        return np.average(middles, weights=lengths if lengths.sum() > 0 else None)
    return {
        "smallest_of_maxima": starts[0],
        "largest_of_maxima": stops[-1],
        "smallest_absolute_maximum": min(np.clip(0, starts, stops), key=abs),
        "largest_absolute_maximum": max(starts[0], stops[-1], key=abs),
        "first_plateau": middles[0],
    }[method]


def _bisector(edges, areas):
    """Midway between the first and the last point with half the area on its left."""
    total = np.concatenate([[0], np.cumsum(areas)]) / areas.sum()

    def reaching(share):
        at = np.searchsorted(total, share)
        return np.interp(share, total[at - 1 : at + 1], edges[at - 1 : at + 1])

    return (reaching(0.5 - 1e-11) + reaching(0.5 + 1e-11)) / 2


class _Decision:
    def __init__(self, model, inputs, previous, samples):
        self.named = model.named
        self.samples = samples
        self.previous = previous
        self.values = {part.name: self.admitted(part, inputs) for part in model.inputs}
        # For each output: (term, strength, implication, shape hedges) of each rule that fired.
        self.fired = {name: [] for name in self.named}

    @staticmethod
    def admitted(part, inputs):
        value = inputs[part.name] if part.default is None else inputs.get(part.name, part.default)
        value = np.float64(value)
        if part.kind == "flag":
            return np.clip(value, 0, 1)
        if part.bounds == "wraps":
            return FUNCTIONS["wrap"](value, part.low, part.high)
        return np.clip(value, part.low, part.high) if part.bounds == "clamped" else value

    def value(self, name):
        if name not in self.values:
            part = self.named[name]
            is_output = isinstance(part, m.FuzzyOutput)
            self.values[name] = self.crisp(part) if is_output else self.evaluate(part.value)
        return self.values[name]

    def evaluate(self, expression, block=None, argument=None):
        def each(expressions):
            return [self.evaluate(inner, block, argument) for inner in expressions]

        match expression:
            case m.Number(value):
                return np.float64(value)
            case m.Name(name):
                return self.value(name)
            case m.Argument():
                return argument
            case m.Is(variable, term, hedges):
                return hedged(self.holds(self.named[variable], term), hedges)
            case m.Not(operand):
                return 1 - self.evaluate(operand, block, argument)
            case m.And(operands):
                return joined(block.conjunction if block else "min", each(operands))
            case m.Or(operands):
                return joined(block.disjunction if block else "max", each(operands))
            case m.Call(function, arguments):
                return np.asarray(FUNCTIONS[function](*each(arguments)), dtype=float)[()]
        raise NotImplementedError(expression)

    def holds(self, variable, name):
        term = self.term(variable, name)
        if not isinstance(variable, m.FuzzyOutput):
            return self.degree(term, self.value(variable.name))
        strengths = [fired[1] for fired in self.fired[variable.name] if fired[0] is term]
        return joined(variable.combine or variable.aggregate, strengths)

    @staticmethod
    def term(variable, name):
        if not isinstance(name, str):
            return m.Term("", "singleton", (name,))
        return next(term for term in variable.terms if term.name == name)

    def parameters(self, term):
        return [] if term.shape == "function" else [self.evaluate(p) for p in term.parameters]

    def formula(self, term, x):
        return term.height * self.evaluate(term.parameters[0], argument=x)

    def degree(self, term, x):
        if term.shape == "function":
            return np.maximum(self.formula(term, x), np.zeros_like(x))
        return term.height * SHAPES[term.shape](x, *self.parameters(term))

    def run(self, block):
        strengths = (self.strength(rule, block) for rule in block.rules)  # lazy, so rules chain
        if block.activation:
            strengths = self.activated(block.activation, list(strengths))
        for rule, strength in zip(block.rules, strengths, strict=True):
            for conclusion in rule.conclusions if strength > 0 else ():
                final = hedged(strength, conclusion.hedges) * self.weight(conclusion)
                term = self.term(self.named[conclusion.variable], conclusion.term)
                if final > 0:
                    fired = (term, final, block.implication, conclusion.shape_hedges)
                    self.fired[conclusion.variable].append(fired)

    def weight(self, part):
        return 1.0 if part.weight is None else self.evaluate(part.weight)

    def strength(self, rule, block):
        return self.evaluate(rule.condition, block) * self.weight(rule)

    @staticmethod
    def activated(activation, strengths):
        method, threshold = activation.method, activation.threshold
        if method == "proportional":
            return [strength / sum(strengths) if strength > 0 else 0 for strength in strengths]
        live = [at for at, strength in enumerate(strengths) if strength > 0]
        if method == "threshold":
            passes = COMPARISONS[activation.comparison]
            chosen = [at for at in live if passes(strengths[at], threshold)]
        elif method in ("first", "last"):
            chosen = [at for at in live if strengths[at] >= threshold]
            chosen = (chosen if method == "first" else chosen[::-1])[: activation.count]
        else:
            sign = -1 if method == "highest" else 1
            chosen = sorted(live, key=lambda at: sign * strengths[at])[: activation.count]
        return [strength if at in chosen else 0 for at, strength in enumerate(strengths)]

    def crisp(self, output):
        fired = self.combined(output)
        value = self.defuzzified(output, fired) if fired else None
        if value is None:
            kept = self.previous.get(output.name, NAN) if output.persists else NAN
            value = output.default if math.isnan(kept) and output.default is not None else kept
        value = np.float64(value)
        return np.clip(value, output.low, output.high) if output.clamped else value

    def combined(self, output):
        if output.combine is None:
            return self.fired[output.name]
        groups = {}
        for fired in self.fired[output.name]:
            term, _, implication, hedges = fired
            if term.shape == "singleton":
                key = float(self.parameters(term)[0])
            else:
                key = (term.name, implication, hedges)
            groups.setdefault(key, []).append(fired)
        return [
            (group[0][0], joined(output.combine, [fired[1] for fired in group]), *group[0][2:])
            for group in groups.values()
        ]

    def defuzzified(self, output, fired):
        method = output.method
        spikes = all(term.shape == "singleton" for term, *_ in fired)
        strengths = np.array([strength for _, strength, *_ in fired])
        if method == "max_method":
            return output.low + strengths.max() * (output.high - output.low)
        if method == "strongest_term":
            strongest = [term for term, strength, *_ in fired if strength == strengths.max()]
            first = next((term for term in output.terms if term in strongest), strongest[0])
            return self.middle_of_top(output, first)
        if method.startswith("weighted") or (spikes and method == "centroid"):
            total = strengths @ [self.position(output, *each[:2]) for each in fired]
            return total if method == "weighted_sum" else total / strengths.sum()
        if spikes:
            return self.among_spikes(output, fired)

        def shape(x):
            parts = [
                NORMS[implication](strength, hedged(self.degree(term, x), hedges))
                for term, strength, implication, hedges in fired
            ]
            return joined(output.aggregate, parts)

        edges = self.grid(output, [term for term, *_ in fired])
        if method not in ("centroid", "bisector"):
            degrees = shape(edges)
            if not degrees.max() > 0:
                return None
            return _pick_maximum(method, *_stretches_of_maxima(edges, degrees))
        middles = (edges[1:] + edges[:-1]) / 2
        areas = shape(middles) * np.diff(edges)
        if not areas.sum() > 0:
            return None
        return areas @ middles / areas.sum() if method == "centroid" else _bisector(edges, areas)

    def among_spikes(self, output, fired):
        heights = {}
        for term, strength, *_ in fired:
            heights.setdefault(float(self.parameters(term)[0]), []).append(strength)
        xs = np.array(sorted(heights))
        degrees = np.array([joined(output.aggregate, heights[x]) for x in xs])
        if output.method == "bisector":
            areas = np.ravel([degrees, np.zeros_like(degrees)], order="F")[:-1]
            return _bisector(np.repeat(xs, 2), areas)
        peaks = xs[degrees == degrees.max()]
        return _pick_maximum(output.method, peaks, peaks)

    def grid(self, output, terms):
        """Even samples, and the terms' own numbers so that no corner or peak is missed."""
        corners = [x for term in terms for x in self.parameters(term)]
        corners = [x for x in corners if output.low < x < output.high]
        even = np.linspace(output.low, output.high, self.samples + 1)
        for corner in corners:  # a sample a hair away would make a peak look like a plateau
            at = round((corner - output.low) / (output.high - output.low) * self.samples)
            if 0 < at < self.samples:
                even[at] = corner
        return np.union1d(even, corners)

    def middle_of_top(self, output, term):
        if term.shape == "singleton":
            return self.parameters(term)[0]
        xs = self.grid(output, [term])
        starts, stops = _stretches_of_maxima(xs, self.degree(term, xs))
        return (starts[0] + stops[-1]) / 2

    def position(self, output, term, strength):
        if term.shape == "function":
            return self.formula(term, strength)
        if term.shape == "sigmoid" and strength >= term.height:  # which it never quite reaches
            return output.low if self.parameters(term)[1] < 0 else output.high
        if term.shape in INVERSES:
            return INVERSES[term.shape](min(strength / term.height, 1), *self.parameters(term))
        return self.middle_of_top(output, term)


def decide(model, inputs, samples=100_000, previous=None):
    """The outputs of one decision. `previous` holds the last values of outputs that persist."""
    with np.errstate(all="ignore"):
        decision = _Decision(model, inputs, previous or {}, samples)
        for part in model.parts:
            if isinstance(part, m.RuleBlock) and part.enabled:
                decision.run(part)
            elif isinstance(part, m.Define):
                decision.value(part.name)
        return {output.name: float(decision.value(output.name)) for output in model.outputs}
