"""Optional dependencies, and what to tell someone who lacks one."""

from __future__ import annotations

from importlib.util import find_spec


class MissingExtra(ImportError):
    """A feature was used without the extra that provides it."""


def require(extra: str, *modules: str) -> None:
    """Check that the top-level `modules` are installed, before importing code that needs them."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"This needs Gumption's '{extra}' extra, because {module} is not installed. "
                f'In your clone of Gumption, run: pip install ".[{extra}]"'
            )
