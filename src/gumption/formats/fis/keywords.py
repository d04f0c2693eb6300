"""FIS's names for norms, methods, shapes and hedges. The first name of each is the one written."""

from math import isfinite

from gumption.formats.classic.shapes import Layout
from gumption.formats.classic.words import Names
from gumption.model import FuzzyOutput

DIALECTS = ("matlab", "octave", "fuzzylite")

CONJUNCTIONS = Names(
    {
        "min": "min",
        "prod": "product",
        "algebraic_product": "product",
        "bounded_difference": "bounded_difference",
        "drastic_product": "drastic_product",
        "einstein_product": "einstein_product",
        "hamacher_product": "hamacher_product",
        "nilpotent_minimum": "nilpotent_min",
    }
)

DISJUNCTIONS = Names(
    {
        "max": "max",
        "sum": "sum",
        "probor": "algebraic_sum",
        "algebraic_sum": "algebraic_sum",
        "bounded_sum": "bounded_sum",
        "normalized_sum": "bounded_sum",
        "drastic_sum": "drastic_sum",
        "einstein_sum": "einstein_sum",
        "hamacher_sum": "hamacher_sum",
        "nilpotent_maximum": "nilpotent_max",
    }
)

FUZZYLITE_METHODS = Names(
    {
        "centroid": "centroid",
        "centroid_integral": "centroid",
        "bisector": "bisector",
        "som": "smallest_of_maxima",
        "mom": "mean_of_maxima",
        "lom": "largest_of_maxima",
        "wtaver": "weighted_average",
        "wtsum": "weighted_sum",
    }
)

METHODS = Names(
    {
        **FUZZYLITE_METHODS.exact,
        "som": "smallest_absolute_maximum",
        "lom": "largest_absolute_maximum",
    }
)

COMMON_SHAPES: dict[str, Layout] = {
    "trimf": ("triangle", (0, 1, 2)),
    "trapmf": ("trapezoid", (0, 1, 2, 3)),
    "gaussmf": ("gaussian", (1, 0)),
    "gauss2mf": ("gaussian_product", (1, 0, 3, 2)),
    "gbellmf": ("bell", (2, 0, 1)),
    "sigmf": ("sigmoid", (1, 0)),
    "dsigmf": ("sigmoid_difference", (1, 0, 3, 2)),
    "psigmf": ("sigmoid_product", (1, 0, 3, 2)),
    "smf": ("s_shape", (0, 1)),
    "zmf": ("z_shape", (0, 1)),
    "pimf": ("pi_shape", (0, 1, 2, 3)),
    "constant": ("singleton", (0,)),
    "linear": ("linear", ()),
}
FUZZYLITE_SHAPES: dict[str, Layout] = {
    "rampmf": ("ramp", (0, 1)),
    "rectmf": ("rectangle", (0, 1)),
    "discretemf": ("points", ()),
    "concavemf": ("concave", (0, 1)),
    "cosinemf": ("cosine", (0, 1)),
    "spikemf": ("spike", (0, 1)),
    "binarymf": ("binary", (0, 1)),
    "function": ("function", ()),
}
MATLAB_SHAPES: dict[str, Layout] = {"linsmf": ("ramp", (0, 1)), "linzmf": ("ramp", (1, 0))}
SHAPES = Names(COMMON_SHAPES | FUZZYLITE_SHAPES | MATLAB_SHAPES)

# By the hundredths after a term's index. To Octave they are tenths of a power.
FUZZYLITE_HEDGES = {
    0: (),
    1: ("seldom",),
    5: ("somewhat",),
    20: ("very",),
    30: ("extremely",),
    40: ("very", "very"),
}
FUZZYLITE_ANY = 99


def matlab_default(output: FuzzyOutput) -> float | None:
    """When no rule fires, MATLAB gives the middle of the range. The other tools give NaN."""
    middle = output.low / 2 + output.high / 2
    return middle if isfinite(middle) else None
