"""What is doubtful in a brain that loads: gaps, dead rules, leftovers, and tests that fail."""

from __future__ import annotations

from gumption.analysis.analyser import Analyser
from gumption.analysis.claims import find_circular_claims
from gumption.analysis.conditions import find_numbers_as_conditions
from gumption.analysis.conflicts import find_conflicts
from gumption.analysis.dead import find_dead
from gumption.analysis.def_use import DefUse
from gumption.analysis.findings import Finding
from gumption.analysis.gaps import find_gaps
from gumption.analysis.overwritten import find_overwritten
from gumption.analysis.testing.runner import Failure, Outcome, run_tests
from gumption.analysis.trees import find_cut_off, find_redrawn, find_unseen_names
from gumption.analysis.unused import find_single_options, find_unused
from gumption.runtime.brain import Brain

__all__ = ["Failure", "Finding", "Outcome", "check", "run_tests"]


def check(brain: Brain) -> list[Finding]:
    """Everything doubtful in a brain, in the order of its file. Every run gives the same list."""
    if not isinstance(brain, Brain):
        raise TypeError(f"check takes a Brain, not {type(brain).__name__}; use gumption.load")
    analyser, def_use = Analyser(brain.model), DefUse(brain.model)
    findings = [
        *find_gaps(analyser, def_use),
        *find_dead(analyser),
        *find_conflicts(analyser),
        *find_overwritten(analyser),
        *find_unused(brain.model, def_use),
        *find_single_options(brain.model),
        *find_redrawn(brain.model),
        *find_cut_off(brain.model),
        *find_unseen_names(brain.model),
        *find_circular_claims(brain.model),
        *find_numbers_as_conditions(brain.model),
    ]
    return sorted(findings, key=lambda found: (found.line or 0, found.column or 0))
