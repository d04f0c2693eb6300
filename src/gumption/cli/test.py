"""`gumption test`: the tests in brain files, and a search for plays that break their rules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import brain_path
from gumption.support.errors import describe

if TYPE_CHECKING:
    from gumption.analysis import Outcome


@click.command("test")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--seconds",
    type=click.FloatRange(min=0),
    metavar="S",
    help="Search each file for this long, instead of for a fixed number of steps.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Another search.")
@click.option("--json", "as_json", is_flag=True, help="Print data instead of text.")
@click.option("--encoding", metavar="NAME", help="That of files that are not Unicode.")
def command(
    files: tuple[str, ...], seconds: float | None, seed: int, as_json: bool, encoding: str | None
) -> None:
    """Play the tests in brain files, and try to break each 'never'.

    It exits with 1 if one fails, if a file does not load, or if there are no tests at all.

    \b
      gumption test example:watchman
    """
    from gumption.analysis import run_tests

    reports, has_failed = [], False
    for file in files:
        outcomes, error = [], None
        try:
            brain = gumption.load(brain_path(file), encoding=encoding)
            outcomes = run_tests(brain, seconds=seconds, seed=seed)
        except gumption.BrainError as refusal:
            error = str(refusal)
        except OSError as refusal:
            error = describe(refusal)
        has_failed |= error is not None or not all(outcome.passed for outcome in outcomes)
        reports.append({"file": file, "error": error, "tests": list(map(_as_data, outcomes))})
        if not as_json:
            _print(file, outcomes, error)
    if as_json:
        import json

        click.echo(json.dumps(reports, indent=2))
    if has_failed:
        raise click.exceptions.Exit(1)
    if not any(report["tests"] for report in reports):
        raise click.ClickException("there is nothing to test. Add a 'test' or a 'never'.")


def _print(file: str, outcomes: list[Outcome], error: str | None) -> None:
    if error is not None:
        click.echo(f"Error: {error}", err=True)
        return
    for outcome in outcomes:
        click.echo(outcome if outcome.passed else f"{outcome}\n")
    failed = sum(not outcome.passed for outcome in outcomes)
    alone = sum(outcome.needs_team for outcome in outcomes)
    counts = [f"{len(outcomes) - failed - alone} passed"]
    if alone:
        counts.append(f"{alone} not searched with teammates")
    if failed:
        counts.append(f"{failed} failed")
    click.echo(f"{file}: {', '.join(counts) if outcomes else 'no tests'}")


def _as_data(outcome: Outcome) -> dict[str, Any]:
    keys = ("kind", "name", "line", "steps", "passed", "needs_team")
    data = {key: getattr(outcome, key) for key in keys}
    fields = ("message", "line", "column", "step", "counter_example")
    failure = outcome.failure and {key: getattr(outcome.failure, key) for key in fields}
    return {**data, "failure": failure}
