"""A test gets its programs from the list that CI installs."""

from pathlib import Path

import pytest

from tests import required


@pytest.mark.parametrize("find", [required.program, required.npm_package])
def test_an_unlisted_tool_is_refused_even_if_this_machine_has_it(find):
    with pytest.raises(AssertionError, match="add sh to"):
        find("sh")


@pytest.mark.parametrize(
    ("setting", "outcome"), [("1", pytest.fail.Exception), ("", pytest.skip.Exception)]
)
def test_a_missing_program_fails_in_ci_and_skips_elsewhere(setting, outcome, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GUMPTION_REQUIRE_TOOLS", setting)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as raised:
        required.program("gcc")
    assert raised.type is outcome


def test_no_test_looks_for_a_program_by_itself():
    others = {*Path(__file__).parent.rglob("*.py")} - {Path(__file__), Path(required.__file__)}
    assert [path.name for path in others if "shutil.which" in path.read_text("utf-8")] == []
