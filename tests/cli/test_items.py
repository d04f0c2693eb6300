"""Lists on the command line."""

import pytest

from tests.cli.helpers import call

TEXT = """
each enemy up to 3
  input at point default (0, 0)
  input kind one of scout, tank default scout
pick target from enemy by enemy.at.x + 10 * (enemy.kind is tank)
output aim = target.id
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "aim.brain").write_text(TEXT)
    return str(tmp_path / "aim.brain")


def test_items_are_given_by_id(path):
    words = ["enemy[7].at.x=4", "enemy[7].at.y=0", "enemy[2]=", "enemy[9].kind=tank"]
    for count, aim in [(0, -1), (3, 7), (4, 9)]:
        assert call("run", path, *words[:count]).stdout == f"aim = {aim}\n"
    assert '"aim": 9' in call("explain", path, *words, "--json", "--steps", "2").stdout


@pytest.mark.parametrize(
    ("word", "problem"),
    [("enemy.kind=tank", "enemy[0].kind="), ("enemy[1].knd=tank", "'enemy.kind'"), ("-", "CSV")],
)
def test_mistakes_are_named(path, word, problem):
    assert problem in call("run", path, word).stderr
