"""Fuzz the readers of saves and recordings: python fuzz/recordings.py [libFuzzer flags]

Any exception but BrainError is a finding. So is a refused save that changes memory, and one that
changes when it is written and read again. For a ten-minute run, add -max_total_time=600.
"""

import sys
import tempfile
import warnings
from functools import reduce
from pathlib import Path

import atheris

import gumption

with atheris.instrument_imports(include=["gumption"], enable_loader_override=False):
    from gumption.portable import saves
    from gumption.replay.replay import replay
    from gumption.runtime.explain.causes import causes

SAVED = Path(__file__).parents[1] / "tests" / "promises" / "saved"
BRAIN = gumption.load(SAVED / "sentry.brain")
for reader in (saves.load_save, saves.line_count, saves.entry_for, saves.is_same_brain):
    atheris.instrument_func(reader)


def try_save(text):
    """The checksum is put right, or hardly anything would get past it."""
    if len(words := text.split()) > 2:
        text = " ".join([*words[:-1], str(reduce(saves.summed, words[1:-1], 0))])
    agent, twin = BRAIN.agent(), BRAIN.agent()
    before = agent.save()
    try:
        agent.restore(text)
    except gumption.BrainError:
        assert agent.save() == before
        raise
    twin.restore(agent.save())
    assert twin.save() == agent.save()
    agent.step({"threat": 0.9}, 0.1)


def try_one(data):
    try:
        if data.startswith(b"gumption-s"):
            try_save(data.decode(errors="replace"))
            return
        recording.write_bytes(data)
        for difference in replay(BRAIN, recording).differences[:1]:
            for name in difference.now:
                causes(difference.explanation, name)
    except gumption.BrainError as error:
        str(error).encode(errors="backslashreplace")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gumption.BrainWarning)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as scratch:
        recording = Path(scratch, "fuzz.rec")
        for name in ("save-1.txt", "recording-1.txt"):
            Path(folder, name).write_bytes((SAVED / name).read_bytes()[:1500])
        atheris.Setup([*sys.argv, folder], try_one)
        atheris.Fuzz()
