"""An agent's memory as text."""

import json
import pickle
from functools import reduce
from math import inf
from pathlib import Path

import pytest

import gumption
from gumption import BrainError
from gumption.runtime import saves

SAVED = Path(__file__).parents[1] / "promises" / "saved"
SENTRY = gumption.load(SAVED / "sentry.brain")
GOOD = (SAVED / "save-1.txt").read_text()


def test_a_save_is_plain_words_with_a_checksum():
    brain = gumption.loads(
        'brain tiny\nmemory "a b" = -inf\nmemory task one of rest, "é"\nparam p = 1\nparam q = 2'
    )
    agent = brain.agent(params={"q": 0.5})
    agent.set_memory({"task": "é"})
    body = "1 tiny\nmemory a+b -inf\nchoice task %C3%A9\nparam q 0.5\nend"
    codes = "".join(body.split()).encode()
    total = sum(code * 31**power for power, code in enumerate(reversed(codes))) % 1_000_003
    assert agent.save() == f"gumption-save {body} {total}\n"


def test_a_twin_carries_on_as_the_agent_does():
    agent, twin = SENTRY.agent(seed=4, params={"boldness": 2}), SENTRY.agent()
    for step in range(60):
        inputs = {"threat": step % 13 / 12, "hurt": step % 7 == 0}
        twin.restore(agent.save())
        assert twin.step(inputs, 0.1) == agent.step(inputs, 0.1)
    assert twin.memory["nearest"] == inf


def test_no_cut_and_no_wrong_character_is_taken_for_a_save():
    agent = SENTRY.agent()
    before, whole = agent.snapshot(), GOOD.rstrip()
    cut = [whole[:end] for end in range(len(whole))]
    changed = [whole[:k] + chr(ord(c) ^ 1) + whole[k + 1 :] for k, c in enumerate(whole)]
    for text in (*cut, *(text for text in changed if text.split() != whole.split())):
        with pytest.raises(BrainError):
            agent.restore(text)
    assert agent.snapshot() == before


def test_another_brain_or_version_is_named():
    with pytest.raises(BrainError, match="another brain: 'sentry', and not 'guard'"):
        gumption.load(gumption.example("guard")).agent().restore(GOOD)
    with pytest.raises(BrainError, match=r"(?s)another version.*'2'.*upgrade"):
        SENTRY.agent().restore(GOOD.replace(" 1 ", " 2 ", 1))


def test_a_state_with_a_dot_in_its_name_comes_back_as_it_was():
    brain = gumption.loads('states m\n  a start\n  "b.c"\n  a -> "b.c" when 1')
    agent, twin = brain.agent(), brain.agent()
    agent.step({}, 1.0)
    twin.restore(agent.snapshot())
    assert twin.memory == agent.memory


def test_a_restored_crowd_knows_whose_params_are_their_own():
    text = "param p = 30 in 0..100\noutput y = p"
    crowd, patched = gumption.loads(text).crowd(3), gumption.loads(text.replace("30", "40"))
    crowd.set_params({"p": [50, 30]}, ids=[1, 2])
    twin = patched.crowd(0)
    twin.restore(json.loads(json.dumps(crowd.snapshot())))
    copy = pickle.loads(pickle.dumps(crowd))
    copy.reload(patched)
    assert twin.step({})["y"].tolist() == copy.step({})["y"].tolist() == [40, 50, 30]


def test_two_agents_do_not_garble_one_recording(tmp_path):
    brain, path = gumption.loads("input x\noutput y = x"), tmp_path / "play.rec"
    first, second = brain.agent(), brain.agent()
    first.record(path)
    first.step({"x": 1})
    with pytest.raises(BrainError, match="another agent or program is recording"):
        second.record(path)
    second.step({"x": 2})
    first.step({"x": 3})
    first.record(None)
    assert path.read_text().endswith("step 0 0 1 1 ;\nstep 0 0 3 3 ;\n")


def test_compiled_saves_are_those_that_python_writes_and_reads(monkeypatch):
    def outcomes(calls_in_python):
        monkeypatch.setattr(saves, "_CALLS_IN_PYTHON", calls_in_python)
        agent, found = gumption.load(SAVED / "sentry.brain").agent(seed=0), []
        words = GOOD.split()
        place = words.index("ammo") + 1
        for number in ["1", "-2.5e-300", "1.", "-inf", "nan", "1E5", "+1", ".5", "1e", "inx", "é"]:
            body = [*words[:place], number, *words[place + 1 : -1]]
            total = reduce(lambda n, c: (31 * n + ord(c)) % 1_000_003, "".join(body[1:]), 0)
            try:
                agent.restore(" ".join([*body, str(total)]))
                found.append(agent.save())
            except BrainError as error:
                found.append(error.cause)
        return found

    compiled = outcomes(0)
    assert compiled == outcomes(inf)
    assert ["damaged" in text for text in compiled] == [False] * 5 + [True] * 6
