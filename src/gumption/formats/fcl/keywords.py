"""FCL's names for norms, methods and shapes. The first name of each is the one written."""

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.fuzzylite import DUALS
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, Layout
from gumption.formats.classic.words import Names

DIALECTS = ("iec", "ffll", "jfuzzylogic", "fuzzylite")

CONJUNCTIONS = Names(
    {
        "MIN": "min",
        "PROD": "product",
        "BDIF": "bounded_difference",
        "DPROD": "drastic_product",
        "DMIN": "drastic_product",
        "EPROD": "einstein_product",
        "HPROD": "hamacher_product",
        "HAMACHER": "hamacher_product",
        "NMIN": "nilpotent_min",
        "NIPMIN": "nilpotent_min",
        **fuzzylite.CONJUNCTIONS.exact,
    }
)

DISJUNCTIONS = Names(
    {
        "MAX": "max",
        "ASUM": "algebraic_sum",
        "PROBOR": "algebraic_sum",
        "BSUM": "bounded_sum",
        "NSUM": "bounded_sum",  # as the tools work it out, point by point
        "SUM": "sum",
        "DSUM": "drastic_sum",
        "DMAX": "drastic_sum",
        "ESUM": "einstein_sum",
        "EINSTEIN": "einstein_sum",
        "HSUM": "hamacher_sum",
        "NMAX": "nilpotent_max",
        "NIPMAX": "nilpotent_max",
        **fuzzylite.DISJUNCTIONS.exact,
    }
)

JFUZZYLOGIC_DUALS = DUALS | {"hamacher_product": "einstein_sum"}

METHODS = Names(
    {
        "COG": "centroid",
        "COGS": "weighted_average",
        "COGF": "weighted_average",
        "COGSS": "weighted_sum",
        "COA": "bisector",
        "LM": "smallest_of_maxima",
        "RM": "largest_of_maxima",
        "MM": "mean_of_maxima",
        "MoM": "mean_of_maxima",
        **fuzzylite.METHODS.exact,
    }
)

JFUZZYLOGIC_SHAPES: Names[Layout] = Names(
    {
        "TRIAN": ("triangle", (0, 1, 2)),
        "TRAPE": ("trapezoid", (0, 1, 2, 3)),
        "GAUSS": ("gaussian", (0, 1)),
        "GAUSS2": ("gaussian_product", (0, 1, 2, 3)),
        "GBELL": ("bell", (2, 0, 1)),
        "SIGM": ("sigmoid", (1, 0)),
        "DSIGM": ("sigmoid_difference", (1, 0, 3, 2)),
        "COSINE": ("cosine", (1, 0)),  # with half the width
        "SINGLETONS": ("singletons", ()),
        "FUNCTION": ("function", ()),
    }
)

SHAPES = Names({**FUZZYLITE_SHAPES.exact, **JFUZZYLOGIC_SHAPES.exact})
