"""`gumption explain`: why a brain decides as it does."""

from __future__ import annotations

import click

import gumption
from gumption.cli.common import parse_assignments, takes_brain


@click.command("explain")
@takes_brain
@click.argument("inputs", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--dt", type=float, default=0.0, help="Seconds in each step.")
@click.option(
    "--steps", type=click.IntRange(1), default=1, help="Explain the last of this many steps."
)
@click.option("--json", "as_json", is_flag=True, help="Print data instead of text.")
def command(
    brain: gumption.Brain, inputs: tuple[str, ...], dt: float, steps: int, as_json: bool
) -> None:
    """Show how one decision came about, rule by rule.

    \b
      gumption explain example:thrust distance=275 power=6.5
    """
    values = parse_assignments(brain, inputs)
    explanation = brain.explain(**values)
    if dt or steps > 1:
        agent = brain.agent()
        for _ in range(steps):
            agent.step(values, dt)
        explanation = agent.explain()
    if as_json:
        import json

        click.echo(json.dumps(explanation.to_dict(), indent=2))
    else:
        click.echo(explanation)
