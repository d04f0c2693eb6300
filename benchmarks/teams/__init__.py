"""Searching a shared list, a village at work, and settling claims."""

from benchmarks.teams import searching, settling, village


def run() -> None:
    searching.run()
    village.run()
    settling.run()
