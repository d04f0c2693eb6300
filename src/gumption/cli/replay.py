"""`gumption replay`: a recorded session as a regression test for a brain."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

import gumption
from gumption.cli.common import takes_brain
from gumption.replay.replay import Difference, Report, replay
from gumption.runtime.explain.causes import causes
from gumption.runtime.explain.trace import rounded
from gumption.support.words import counted


@click.command("replay")
@takes_brain
@click.argument("recording", type=click.Path(dir_okay=False, path_type=Path))
def command(brain: gumption.Brain, recording: Path) -> None:
    """Run a recording again, and list the decisions that differ.

    It exits with 0 if every decision is the same, and otherwise with 1.

    \b
      gumption replay guard.brain play.rec
    """
    report = replay(brain, recording)
    for difference in report.differences:
        click.echo("\n".join(_described(difference, report.agents > 1)) + "\n")
    click.echo("\n".join(_summary(report)))
    if report.differing or report.lost_outputs:
        raise click.exceptions.Exit(1)


def _described(difference: Difference, names_the_agent: bool) -> Iterator[str]:
    first, last = difference.first, difference.last
    steps = f"Step {first:,}" if first == last else f"Steps {first:,} to {last:,}"
    agent = f" of agent {difference.id}" * names_the_agent
    place = f"line {difference.line} of the recording"
    yield f"{steps}{agent}, at {difference.seconds:.2f} s ({place})"
    if difference.unread is not None:
        yield f"  the brain now needs the sensor {difference.unread}, which was not read"
    shown: list[str] = []
    for name, now in difference.now.items():
        was = difference.was[name]
        yield f"  {name} is now {_value(now, was)}, and was {_value(was, now)}"
        if (lines := causes(difference.explanation, name)) != shown:
            yield from (f"    {line}" for line in lines)
        shown = lines


def _value(value: object, other: object) -> str:
    """With enough digits to tell it from the other."""
    if isinstance(value, float) and isinstance(other, float) and rounded(value) == rounded(other):
        return f"{value:.12g}"
    if isinstance(value, float):
        return rounded(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _summary(report: Report) -> Iterator[str]:
    steps = counted(report.steps, "step")
    if report.agents > 1:
        steps += f" of {report.agents:,} agents"
    if report.differing:
        counts = ", ".join(f"{name} in {n:,}" for name, n in report.by_output.most_common())
        verdict = f"Decisions differ in {report.differing:,} of {steps}"
        yield f"{verdict}: {counts}." if counts else f"{verdict}."
    elif not report.lost_outputs:
        yield f"Every decision is the same, in {steps}."
    for name in report.lost_outputs:
        yield f"The recording has the output {name}, which this brain does not."
    if report.rounded:
        close_calls = counted(report.rounded, "step")
        yield f"In {close_calls}, rounding put a value on the other side of a threshold."
    if report.is_cut_short:
        yield "The last line is half written, and was left out."
