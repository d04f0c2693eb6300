"""The game that `.ci/platforms frozen` freezes with PyInstaller, and then runs."""

import sys
import tempfile
import warnings
from pathlib import Path
from types import BuiltinFunctionType

import numpy as np

import gumption

warnings.simplefilter("error", gumption.BrainWarning)
assert getattr(sys, "frozen", False)

brain = gumption.loads(
    "input speed\noutput distance persists initial 0\n"
    "chunk moving\n  always distance += speed * dt\n"
)
agent = brain.agent()
assert isinstance(agent.step, BuiltinFunctionType)
with tempfile.TemporaryDirectory() as folder:
    recording = Path(folder, "walk.steps")
    agent.record(recording)
    assert [agent.step({"speed": 3}, 0.5).distance for _ in range(2)] == [1.5, 3]
    agent.record(None)
    assert recording.read_text().count("\nstep ") == 2
assert brain.crowd(2).step({"speed": np.array([1, 2])}, 2)["distance"].tolist() == [2, 4]
assert gumption.load(gumption.example("health.fcl")).outputs
assert "function" in gumption.export.source_code(brain, "js", name="walker")

floor = np.ones((9, 9), bool)
floor[:8, 4] = False  # a wall, with a gap at the far end
path = gumption.navigation.NavGrid(floor).path((0.5, 0.5), (8.5, 0.5))
assert path.found and path.points[:, 1].max() >= 8
print("The frozen game stepped a brain and found a path.")
