"""`gumption demo`: a module for each command that starts a demo. The games are in `demos`."""

import click

from gumption.cli.demo import arena, crowd, doom, health, race, stealth

command = click.Group(
    "demo",
    [each.command for each in (health, race, arena, doom, crowd, stealth)],
    help="Watch brains at play.",
)
