import json

import pytest

from tests.cli.helpers import call


def test_a_file_that_loads_passes_unless_strict():
    result = call("check", "example:thrust", "example:guard")
    assert result.exit_code == 0
    assert "thrust.brain:13:8: gap:" in result.stdout and "example:guard: ok" in result.stdout
    assert call("check", "--strict", "example:thrust").exit_code == 1
    assert call("check", "--strict", "example:guard").exit_code == 0


def test_an_example_can_be_pasted_into_run():
    words = call("check", "example:thrust").stdout.partition("For example: ")[2].split()[:2]
    assert call("run", "example:thrust", *words).stdout == "thrust = 0\n"


def test_a_broken_file_does_not_stop_the_others(tmp_path):
    (path := tmp_path / "broken.brain").write_text("input health\noutput y = helth\n")
    result = call("check", path, tmp_path / "absent.brain", "example:guard")
    assert result.exit_code == 1 and "example:guard: ok" in result.stdout
    assert "broken.brain:2:12" in result.stderr and "absent.brain" in result.stderr
    broken, thrust = json.loads(call("check", "--json", path, "example:thrust").stdout)
    assert (broken["error"]["line"], broken["error"]["fix"]) == (2, "Did you mean 'health'?")
    assert thrust["error"] is None and thrust["findings"][0]["example"].keys() == {
        "distance",
        "power",
    }


def test_warnings_are_shown_and_count_as_failures_only_if_strict(shared):
    path = shared / "fuzzy" / "corpus" / "node_controller.fcl"
    result = call("check", path)
    assert result.exit_code == 0 and "out of order" in result.stderr
    assert call("check", path, "--strict").exit_code == 1


@pytest.mark.parametrize("as_json", [False, True])
def test_a_long_list_is_cut_short_except_as_data(tmp_path, as_json):
    (path := tmp_path / "idle.brain").write_text(
        "".join(f"input x{k}\n" for k in range(30)) + "output y = 1\n"
    )
    text = call("check", path, *["--json"] * as_json).stdout
    assert text.count("nothing reads") == (30 if as_json else 20)
    assert ("10 more" in text) != as_json
