"""Saves and recordings pass between the library and every language, also across an edit."""

import warnings
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gumption
from gumption.portable import saves
from gumption.replay.replay import replay
from tests.export.sessions import DT, Session, answers_of
from tests.export.tools import TARGETS, assert_godot_4_syntax
from tests.tree_oracle import World, random_tree

SAVED = Path(__file__).parents[1] / "promises" / "saved"
SENTRY = (SAVED / "sentry.brain").read_text("utf-8")
EDITS = {
    "rest, combat, search": "sleep, rest, search, combat",
    "  wary\n  afraid\n": "  bored\n  wary\n",
    "wary -> afraid": "wary -> bored",
    "mood is afraid": "mood is bored",
    "0..20 clamped = 6": "0..7 clamped = 2\nmemory added = 4",
    "5 in 1..9": "3 in 1..6",
    "  reactive selector\n": "  reactive selector\n    while hurt and threat < 0.1\n      wait 1\n",
    "  wait = 0.4\n": "  flee = 0.1\n  wait = 0.4\n",
}
# What the new members and their helpers are called, as names that a brain may already use.
CLASHING = "".join(
    f"output {name} one of size, other\n"
    for name in ("save", "load", "record", "recorder", "error", "proxy", "action", "column")
)
NUMBERS = [
    *(0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308),
    *(0.1, -1 / 3, 1e23, 9007199254740993.0, 1e15, 123456.789, 1e-5, 2.0**-44, 4.35, 1e21, -1e-7),
]


def rows_for(brain, count, seed):
    """Inputs in 64ths, which every language reads exactly. Each row holds for three steps."""
    generator, columns = np.random.default_rng(seed), []
    for part in brain.model.inputs:
        top = len(part.options) - 1 if part.options else min(part.high, 100)
        parts = 64 if part.kind == "number" else 1
        columns.append(
            generator.integers(0, int((1 if part.kind == "flag" else top) * parts) + 1, count)
            / parts
        )
    return np.repeat(np.array(columns).reshape(len(columns), count).T, 3, axis=0)[:count].tolist()


def stepped(agent, rows):
    names = [part.name for part in agent.brain.model.inputs]
    for row in rows:
        agent.step(dict(zip(names, row, strict=True)), DT)
    return agent


def restored(brain, snapshot):
    agent = brain.agent(seed=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gumption.BrainWarning)  # of what an edit dropped
        agent.restore(snapshot)
    return agent


def state(agent):
    """From the snapshot, which shares no code with the text."""
    snapshot = agent.snapshot()
    values = {name: float(row[0]) for name, row in snapshot["memory"].items()}
    return values | agent.params


def assert_holds(text, agent):
    assert state(restored(agent.brain, text)) == pytest.approx(state(agent), abs=1e-12, nan_ok=True)


@cache
def plan():
    """The sessions, and for each check the places of its answers and the library's agents."""
    text = SENTRY
    for old, new in EDITS.items():
        assert old in text
        text = text.replace(old, new)
    sentry, edited = gumption.loads(SENTRY), gumption.loads(text)
    brains = [
        sentry,
        edited,
        gumption.loads("".join(f"memory n{k} = 1\n" for k in range(len(NUMBERS) + 60)) + CLASHING),
        gumption.load(gumption.example("watchman")),
        gumption.loads(World(random_tree(3)).text()),
        gumption.loads("output y = 3"),
    ]
    sessions = [Session(brain) for brain in brains]
    found = SimpleNamespace(sessions=sessions, same=[], recordings=[], refused=[], numbers=[])

    def expect(k, agent):
        found.same.append((k, sessions[k].add("save"), restored(agent.brain, agent.snapshot())))

    def play(k, agent, count):
        rows = rows_for(agent.brain, count, len(sessions[k].commands))
        for row in rows:
            sessions[k].step(row)
        expect(k, stepped(agent, rows))

    for k in (0, 3, 4, 5):  # a recording from mid-run, through a load and a reset
        session, agent = sessions[k], brains[k].agent(seed=0)
        expect(k, agent)
        play(k, agent, 20)
        start = session.add("record")
        play(k, agent, 60)
        other = brains[k].agent(seed=5, params={"boldness": 8} if k == 0 else {})
        session.add("load", stepped(other, rows_for(brains[k], 41, 1)).save())
        play(k, other, 60)
        session.add("reset")
        play(k, brains[k].agent(seed=0, params=other.params), 30)
        found.recordings.append((k, slice(start, session.add("stop") + 3)))
        play(k, restored(brains[k], found.same[-1][2].snapshot()), 3)

    for source, k in ((sentry, 1), (edited, 0)):  # across an edit, either way
        agent = source.agent(seed=2, params={"boldness": 8 if k else 2})
        for seed in range(8):
            stepped(agent, rows_for(source, 3 + 6 * seed, seed))
            sessions[k].add("load", agent.save())
            expect(k, moved := restored(brains[k], agent.snapshot()))
            play(k, moved, 4)
    agent = sentry.agent(seed=0)
    agent.set_memory({"mood": "afraid", "task": "combat"})  # its only state is gone
    sessions[1].add("load", agent.save())
    expect(1, restored(edited, agent.snapshot()))

    good = (SAVED / "save-1.txt").read_text()
    sessions[0].add("load", "\ufeff" + good.replace("\n", "\r\n"))
    expect(0, agent := restored(sentry, good))
    play(0, agent, 9)
    for bad, problem in [
        *((good[:end], saves.DAMAGED) for end in (13, 15, 40, good.index("end"), -2)),
        (good.replace("ammo", "ammu"), saves.DAMAGED),
        (good + "more", saves.DAMAGED),
        (good.replace(" 1 ", " 2 ", 1), saves.OTHER_VERSION),
        (brains[3].agent(seed=0).save(), saves.OTHER_BRAIN),
        *((text, saves.NOT_A_SAVE) for text in ("", "{}", "gumption-saves 1")),
    ]:
        found.refused.append((sessions[0].add("load", bad), problem))
        expect(0, agent)
    renamed = gumption.loads(SENTRY.replace("brain sentry", "brain lookout")).agent(seed=0)
    sessions[0].add("load", stepped(renamed, rows_for(sentry, 9, 3)).save())
    expect(0, restored(sentry, renamed.snapshot()))

    generator, agent = np.random.default_rng(0), brains[2].agent(seed=0)
    for _ in range(8):
        bits = generator.integers(0, 2**64, 30, np.uint64).view(float)
        numbers = [*NUMBERS, *bits[:], *generator.normal(0, 100, 30)]
        memory = {f"n{k}": [x] for k, x in enumerate(map(float, numbers))}
        agent.restore(agent.snapshot() | {"memory": memory})
        sessions[2].add("load", agent.save())
        found.numbers.append((sessions[2].add("save"), numbers))
    return found


@pytest.fixture(scope="module", params=TARGETS)
def answers(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saves")
    with pytest.MonkeyPatch.context() as patch:
        found = answers_of(request.param, plan().sessions, folder, patch)
    if request.param == "gdscript":
        assert_godot_4_syntax([folder / "b0.gd", folder / "b5.gd"])
    return found


def test_a_save_carries_on_in_the_library_and_the_other_way_round_also_across_an_edit(answers):
    for k, place, agent in plan().same:
        assert_holds(answers[k][place], agent)


def test_a_bad_save_is_refused_with_its_cause(answers):
    for place, problem in plan().refused:  # that memory stays is among the checks above
        assert answers[0][place] == problem + "\n"
    loads = [k for k, command in enumerate(plan().sessions[0].commands) if command[:4] == "load"]
    assert sum(bool(answers[0][place]) for place in loads) == len(plan().refused)


def test_every_number_comes_back_with_the_same_bits(answers):
    for place, numbers in plan().numbers:
        lines = [line.split() for line in answers[2][place].splitlines()]
        found = [float(words[2]) for words in lines if words[0] == "memory"]
        assert list(map(repr, found)) == [repr(float(x)) for x in numbers]


def test_a_recording_replays_with_no_difference_and_shows_an_edit(answers, tmp_path):
    for k, span in plan().recordings:
        session, path = plan().sessions[k], tmp_path / f"{k}.rec"
        pairs = list(zip(session.commands, answers[k], strict=True))[span]
        path.write_text("".join(text for command, text in pairs if command[:4] != "save"))
        report = replay(session.brain, path)
        assert (report.steps, report.differing, report.rounded) == (150, 0, 0)
        assert path.read_text().count("\nset ") == (3 if k != 5 else 1)
    report = replay(gumption.loads(SENTRY.replace("ammo += 1", "ammo += 2")), tmp_path / "0.rec")
    assert set(report.by_output) == {"shots"}
