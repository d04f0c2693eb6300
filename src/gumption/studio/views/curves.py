"""Terms and fuzzy outputs' shapes, as the engine has them in one decision."""

from __future__ import annotations

from gumption.model import FunctionCall, FuzzyOutput, Is, Model, Name, Termed, TimeIn, walk
from gumption.pictures.ranges import drawn_range, sample_points
from gumption.runtime.explain import Explanation
from gumption.studio.messages import Curve
from gumption.studio.views.json_data import path_of


class Curves:
    def __init__(self, model: Model) -> None:
        parts = [part for part in model.named.values() if isinstance(part, Termed) and part.terms]
        self._xs = {part.name: sample_points(part, *drawn_range(part, model)) for part in parts}
        self._moving = {part.name for part in parts if _moves(part)}
        self._fuzzy = [part.name for part in parts if isinstance(part, FuzzyOutput)]

    def terms(self, explanation: Explanation, *, moving: bool) -> dict[str, list[Curve]]:
        """A path for each term of the variables whose terms follow other values, or of the rest."""
        return {
            name: [path_of(xs, ys) for ys in explanation.degrees(name, xs).values()]
            for name, xs in self._xs.items()
            if (name in self._moving) == moving
        }

    def outlines(self, explanation: Explanation) -> dict[str, Curve]:
        return {
            name: path_of(self._xs[name], explanation.outline(name, self._xs[name]))
            for name in self._fuzzy
        }


def _moves(part: Termed) -> bool:
    shaped = (term for term in part.terms if term.shape != "singleton")
    return any(
        isinstance(p, Name | Is | TimeIn | FunctionCall) for term in shaped for p in walk(term)
    )
