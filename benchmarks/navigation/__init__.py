"""Navigation against w9-pathfinding, SciPy and RVO2 (pip install w9-pathfinding pyrvo).

All runs are on one thread, through the public calls, and are timed by the processor's clock.
"""

from importlib import import_module

PARTS = ("maps", "hills", "walkers", "orders", "first_call")


def run(parts=PARTS, quick=False):
    for part in parts:
        import_module(f"benchmarks.navigation.{part}").run(quick)
