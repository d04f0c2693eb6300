"""`gumption explain`: why a brain decides as it does."""

from __future__ import annotations

import click

import gumption
from gumption.cli.common import takes_brain
from gumption.cli.items import parse_inputs


@click.command("explain")
@takes_brain
@click.argument("inputs", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--dt", type=float, help="Seconds in each step: 0, or with --steps, 1/60.")
@click.option("--steps", type=click.IntRange(1), help="Explain the last of this many steps.")
@click.option("--json", "as_json", is_flag=True, help="Print data instead of text.")
def command(
    brain: gumption.Brain,
    inputs: tuple[str, ...],
    dt: float | None,
    steps: int | None,
    as_json: bool,
) -> None:
    """Show how one decision came about, rule by rule.

    \b
      gumption explain example:thrust distance=275 power=6.5
    """
    values = parse_inputs(brain, inputs)
    explanation = brain.explain(**values)  # also refuses unknown names, which a step passes over
    if dt or steps:
        agent = brain.agent()
        for _ in range(steps or 1):
            agent.step(values, 1 / 60 if dt is None else dt)
        explanation = agent.explain()
    if as_json:
        import json

        click.echo(json.dumps(explanation.to_dict(), indent=2))
    else:
        click.echo(explanation)
