"""fuzzylite's own names for norms and methods: all that FLL has, and accepted in its FCL.

The first name of each is the one written.
"""

from gumption.formats.classic.words import Names

CONJUNCTIONS = Names(
    {
        "Minimum": "min",
        "AlgebraicProduct": "product",
        "BoundedDifference": "bounded_difference",
        "DrasticProduct": "drastic_product",
        "EinsteinProduct": "einstein_product",
        "HamacherProduct": "hamacher_product",
        "NilpotentMinimum": "nilpotent_min",
    }
)

DISJUNCTIONS = Names(
    {
        "Maximum": "max",
        "UnboundedSum": "sum",
        "AlgebraicSum": "algebraic_sum",
        "BoundedSum": "bounded_sum",
        "NormalizedSum": "bounded_sum",  # (a + b) / max(1, a + b)
        "DrasticSum": "drastic_sum",
        "EinsteinSum": "einstein_sum",
        "HamacherSum": "hamacher_sum",
        "NilpotentMaximum": "nilpotent_max",
    }
)

METHODS = Names(
    {
        "Centroid": "centroid",
        "Bisector": "bisector",
        "SmallestOfMaximum": "smallest_of_maxima",
        "MeanOfMaximum": "mean_of_maxima",
        "LargestOfMaximum": "largest_of_maxima",
        "WeightedAverage": "weighted_average",
        "WeightedSum": "weighted_sum",
    }
)
