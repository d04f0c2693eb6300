"""The shapes, norms, hedges, methods and functions that a model may name, and what each means."""

from __future__ import annotations

MANY = 1_000_000

# Each shape's parameters. The degree on a vertical edge is the higher one.
SHAPES: dict[str, tuple[str, ...]] = {
    "points": ("x", "degree", "..."),  # ascending x; the end degrees hold beyond the ends
    "triangle": ("left", "peak", "right"),  # an infinite foot makes a shoulder
    "trapezoid": ("left", "top_left", "top_right", "right"),
    "rectangle": ("left", "right"),  # either may be infinite
    "ramp": ("zero_at", "one_at"),  # falls if zero_at is the greater
    "step": ("edge",),  # 1 from the edge upwards
    "singleton": ("position",),  # a spike of no width; in Sugeno models, any expression
    "spline": ("x", "degree", "..."),  # Catmull-Rom with doubled ends, kept in 0..1; 0 outside
    "gaussian": ("centre", "deviation"),
    "gaussian_product": ("left_centre", "left_deviation", "right_centre", "right_deviation"),
    "bell": ("centre", "width", "slope"),  # 1 / (1 + |(x − centre) / width|^(2 slope))
    "sigmoid": ("centre", "gain"),
    "sigmoid_difference": ("left_centre", "left_gain", "right_centre", "right_gain"),  # |a − b|
    "sigmoid_product": ("left_centre", "left_gain", "right_centre", "right_gain"),
    "cosine": ("centre", "width"),  # one whole raised cosine, `width` from foot to foot
    "concave": ("half_at", "one_at"),  # (one − half) / (2 one − half − x), then 1
    "spike": ("centre", "width"),  # exp(−|10 (x − centre) / width|)
    "s_shape": ("zero_at", "one_at"),  # two parabolas, rising
    "z_shape": ("one_at", "zero_at"),  # two parabolas, falling
    "pi_shape": ("left", "top_left", "top_right", "right"),  # s_shape × z_shape
    "arc": ("zero_at", "one_at"),  # a quarter ellipse, either way round, then 1
    "semi_ellipse": ("left", "right"),
    "function": ("degree",),  # an expression in `Argument`
}

CONJUNCTIONS = (
    "min",
    "product",
    "bounded_difference",  # max(0, a + b − 1)
    "drastic_product",  # min(a, b) if the other is 1, else 0
    "einstein_product",  # ab / (2 − (a + b − ab))
    "hamacher_product",  # ab / (a + b − ab), and 0 at (0, 0)
    "nilpotent_min",  # min(a, b) if a + b > 1, else 0
)

DISJUNCTIONS = (
    "max",
    "sum",
    "algebraic_sum",  # a + b − ab
    "bounded_sum",  # min(1, a + b)
    "drastic_sum",  # max(a, b) if the other is 0, else 1
    "einstein_sum",  # (a + b) / (1 + ab)
    "hamacher_sum",  # (a + b − 2ab) / (1 − ab), and 1 at (1, 1)
    "nilpotent_max",  # max(a, b) if a + b < 1, else 1
)

COMBINATIONS = (*DISJUNCTIONS, "average")  # the average of the rules that fired

HEDGES = (
    "not",  # 1 − x
    "very",  # x²
    "somewhat",  # √x
    "extremely",  # 2x² up to 0.5, then 1 − 2(1 − x)²
    "seldom",  # the inverse of extremely
)

METHODS = (
    "centroid",  # of singletons alone, their weighted average; of a mixture, an error
    "bisector",  # the middle of the gap, if half the area lies on each side of one
    "smallest_of_maxima",
    "mean_of_maxima",  # weighted by length; of isolated points, their plain mean
    "largest_of_maxima",
    "smallest_absolute_maximum",  # the maximum nearest to 0; of two, the negative one
    "largest_absolute_maximum",  # the farthest from 0; of two, the negative one
    "first_plateau",  # the middle of the leftmost stretch of maxima
    "strongest_term",  # the middle of the strongest term's own top; the first wins a tie
    "max_method",  # low + the strongest term's strength × (high − low)
    "weighted_average",  # Σ strength × position / Σ strength; see `FuzzyOutput`
    "weighted_sum",  # Σ strength × position
)

ACTIVATION_METHODS = (
    "first",  # the first `count` rules that are above 0 and at or above `threshold`
    "last",
    "highest",  # the `count` strongest rules above 0; the earlier wins a tie
    "lowest",
    "proportional",  # each strength divided by the sum of all
    "threshold",  # rules whose strength passes `comparison` with `threshold`
)

COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")

NEURON_ACTIVATIONS = (
    "identity",
    "step",  # 1 above 0, else 0
    "logistic",
    "tanh",
    "atan",
    "gaussian",  # exp(−x²)
    "sine",
    "softsign",  # x / (1 + |x|)
    "relu",
)

# The least and greatest number of arguments. Trigonometry is in radians.
FUNCTIONS: dict[str, tuple[int, int]] = {
    **dict.fromkeys(COMPARISONS, (2, 2)),
    "+": (2, MANY),
    "-": (1, 2),
    "*": (2, MANY),
    "/": (2, 2),
    "%": (2, 2),  # takes the divisor's sign, as in Python
    "^": (2, 2),
    **dict.fromkeys(("abs", "sign", "floor", "ceil", "round"), (1, 1)),  # halves round away from 0
    **dict.fromkeys(("sqrt", "exp", "log", "log10", "degrees", "radians"), (1, 1)),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), (1, 1)),
    **dict.fromkeys(("sinh", "cosh", "tanh"), (1, 1)),
    "atan2": (2, 2),  # (y, x)
    "hypot": (2, MANY),
    "fmod": (2, 2),  # takes the dividend's sign, as in C
    "min": (2, MANY),
    "max": (2, MANY),
    "clamp": (3, 3),  # (x, low, high)
    "wrap": (3, 3),  # (x, low, high), into low ≤ x < high
    "lerp": (3, 3),  # (from, to, fraction)
    "choose": (3, 3),  # (condition, if it is 0.5 or more, otherwise)
    "random": (0, 2),  # uniform: () in 0..1, (high) in 0..high, or (low, high)
    "chance": (1, 1),  # 1 with this probability, else 0
}

AXES = (".x", ".y", ".z")

POINT_FUNCTIONS: dict[str, tuple[int, int]] = {
    "point": (2, 3),  # (x, y) or (x, y, z), which is written with no name
    **dict.fromkeys(AXES, (1, 1)),
    "length": (1, 1),
    "distance": (2, 2),
    "dot": (2, 2),
    "direction": (1, 2),  # of a point, or (from, to); its length is 1, or else it is all zeros
    "bearing": (1, 3),  # the same, in degrees from x towards y; or (from, to, facing)
}

# Those whose value is a point if an argument is.
GIVING_POINTS = ("+", "-", "*", "/", "choose", "lerp", "clamp", "wrap", "direction", "previous")

CALLS: dict[str, tuple[int, int]] = {
    **FUNCTIONS,
    **POINT_FUNCTIONS,
    "in": (2, MANY),  # 1 if the first equals any of the others, else 0
    "previous": (1, 1),  # as the last step ended
}

# Functions of a list's items, each with an example of what its brackets hold.
AGGREGATES = {
    **dict.fromkeys(("count", "any"), "enemy where enemy.present"),
    **dict.fromkeys(("sum", "mean", "min", "max"), "enemy.health for enemy"),
}

NAMED_CALLS = tuple(name for name in CALLS if name.isidentifier() and name not in ("in", "point"))
