"""Small arenas in which to stage one thing at a time."""

from gumption.demos.arena.match import Match
from gumption.demos.deathmatch.bot import load_bots

BOTS = load_bots(["veteran", "breaker"])


def room(cols, rows, marks=None, *, floor="."):
    """A walled plan. `marks` are by column and row from the south-west; a tile is two steps."""
    marks = {(1, 1): "@", **(marks or {})}

    def tile(col, row):
        return marks.get((col, row), floor) if 0 < col <= cols and 0 < row <= rows else "#"

    lines = ("".join(tile(col, row) for col in range(cols + 2)) for row in range(rows + 2))
    return "\n".join(reversed(list(lines)))


def put(fighter, x, y):
    fighter.x, fighter.y, fighter.health = x, y, 100.0


def stage(brain, plan, seed, place, *, dummy=None):
    """A bot that faces east, and perhaps a dummy. With no brain, the test gives the controls."""
    match = Match({"bot": brain, **({"dummy": None} if dummy else {})}, seed, plan=plan)
    for fighter, spot in zip(match.fighters, (place, dummy), strict=False):
        put(fighter, *spot)
        fighter.facing = 0.0
    return match, match.fighters[0], match.fighters[1] if dummy else None
