"""A brain as one source file, with no dependencies, in the game's own language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gumption.support.errors import BrainError, suggest

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain

__all__ = ["source_code"]

_ALIASES = {"javascript": "js", "c#": "csharp", "c++": "c"}


def source_code(brain: Brain, language: str, *, name: str | None = None, main: bool = False) -> str:
    """The brain in "c", "csharp", "js", "gdscript" or "lua", deciding as it does here.

    Types and functions are called after `name`, or else after the brain. With `main` the file is
    a whole program, which takes one step for each line of inputs and prints the outputs.
    """
    from gumption.export.emitter import Emitter
    from gumption.export.interface import interface_of
    from gumption.export.languages import LANGUAGES
    from gumption.runtime.snapshot import brain_name

    key = str(language).lower()
    key = _ALIASES.get(key, key)
    if key not in LANGUAGES:
        fix = suggest(key, LANGUAGES)
        raise BrainError(f"brains cannot be exported to '{language}'", fix=fix)
    # A game's code should not have to change when its brain has been evolved or fitted.
    interface = interface_of(brain.model, name or brain_name(brain.model))
    if main and interface.lists:
        cause = "a whole program reads rows of numbers, which cannot hold the items of a list"
        raise BrainError(cause, fix="Export it without --main, and give the items from your game.")
    syntax, write_file = LANGUAGES[key]
    return write_file(Emitter(interface, syntax), main)
