"""Can a flag on the tape ever be true? The answer is a witness, a disproof, or neither."""

from gumption.analysis.search.axes import Axis, Domain, axes_of
from gumption.analysis.search.graph import Graph, run
from gumption.analysis.search.solver import Verdict, solve

__all__ = ["Axis", "Domain", "Graph", "Verdict", "axes_of", "run", "solve"]
