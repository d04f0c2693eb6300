import csv
import io

from click.testing import CliRunner

from gumption.cli import main


def call(*words, stdin=None):
    """Run a command. Any exception that would have been a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, words)), input=stdin, catch_exceptions=False)


def table_of(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.reader(io.StringIO(result.stdout)))
