import json

from tests.cli.helpers import call

BRAIN = """\
input health 0..100
output flee flag = health < 30
test "he stands when he is well"
  set health = {}
  expect not flee for 1
"""


def written(tmp_path, text):
    (path := tmp_path / "b.brain").write_text(text)
    return str(path)


def test_it_exits_with_0_if_all_hold(tmp_path):
    result = call("test", written(tmp_path, BRAIN.format(90)))
    assert result.exit_code == 0 and result.stdout.endswith("b.brain: 1 passed\n")


def test_a_failure_has_its_line_step_and_explanation(tmp_path):
    result = call("test", written(tmp_path, BRAIN.format(10)))
    assert result.exit_code == 1
    assert "b.brain:5:3: in step 1 " in result.stdout and "health = 10" in result.stdout


def test_what_the_search_prints_fails_when_it_is_pasted_in(tmp_path):
    text = BRAIN.format(90)
    result = call("test", "--json", written(tmp_path, text + "never flee and health > 29"))
    example = json.loads(result.stdout)[0]["tests"][1]["failure"]["counter_example"]
    assert result.exit_code == call("test", written(tmp_path, text + example)).exit_code == 1


def test_a_run_that_tests_nothing_is_no_success(tmp_path):
    assert "nothing to test" in call("test", "example:thrust").stderr
    broken = call("test", written(tmp_path, "output y = 1\nnever x"), "missing.brain")
    assert broken.exit_code == 1 and "'x' is not declared" in broken.stderr
    assert "missing.brain" in broken.stderr


TEAM = """
input hurt flag
counter calls shared
memory heard = 0
memory wounds = 0
slot attacker 2
each post shared
  input worth
chunk radio all
  if calls > 1 then heard = 1
  if hurt then wounds = 1
tree duty
  claim attacker
    claim own from post by post.worth
      wait 1
never count(attacker) > 1
never heard == 1
never count(post where post.taken) > 1
never wounds > 1
"""


def test_a_rule_that_teammates_could_break_is_not_passed_in_silence(tmp_path):
    result = call("test", "--seconds", "0", written(tmp_path, TEAM))
    *lines, summary = result.stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["alone", "alone", "alone", "ok"]
    assert "what teammates could do was not searched" in lines[0]
    assert summary.endswith("1 passed, 3 not searched with teammates")
