"""Run, guard or attack? A console program written with FFLL's calls."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import gumption
from gumption import ffll

OWN_HEALTH, ENEMY_HEALTH = 0, 1  # positions in VAR_INPUT
ADVICE = {1: "Run away!", 2: "Fight defensively.", 3: "Attack!"}


def play(
    ask: Callable[[str], float | None], say: Callable[[str], None], path: Path | None = None
) -> None:
    """Give advice for one pair of healths after another, until `ask` returns None."""
    model = ffll.ffll_new_model()
    try:
        if ffll.ffll_load_fcl_file(model, path or gumption.example("health.fcl")) < 0:
            raise gumption.BrainError(ffll.ffll_get_msg_text(model) or "the model did not load")
        child = ffll.ffll_new_child(model)
        while (own := ask("Our health")) is not None and (
            enemy := ask("Enemy's health")
        ) is not None:
            try:
                ffll.ffll_set_value(model, child, OWN_HEALTH, own)
                ffll.ffll_set_value(model, child, ENEMY_HEALTH, enemy)
            except IndexError:
                raise gumption.BrainError(f"{path}: this demo needs two inputs") from None
            say(_advice(ffll.ffll_get_output_value(model, child)))
    finally:
        ffll.ffll_close_model(model)


def _advice(output: float) -> str:
    if output == ffll.FLT_MIN:
        return "No rule fires."
    return f"{ADVICE.get(round(output), 'No advice for this output.')} ({output:g})"
