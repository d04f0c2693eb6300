"""An hour's recording of the guard at 60 steps a second, opened in the studio and replayed.

Each is a whole command, from its start. The peer is NumPy's `loadtxt`, which only parses.
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import gumption
from benchmarks.harness import duration, report, require

STEPS = 60 * 60 * 60
COMMAND = [sys.executable, "-m", "gumption"]


def record(path, steps):
    agent, random = gumption.load(gumption.example("guard")).agent(), np.random.default_rng(0)
    agent.record(path)
    for step, (distance, health) in enumerate(random.uniform(0, 100, (steps, 2)).tolist()):
        inputs = {"sees_enemy": step // 600 % 2, "distance": distance, "health": health}
        decision = agent.step(inputs, 1 / 60)
    agent.record(None)
    return decision


def peak_megabytes(process):
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return f"{usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB"


def opened(path, steps, decision):
    """Until the page has been sent the last decision, and the tracks of the whole recording."""
    start = time.perf_counter()
    arguments = ["studio", "example:guard", "--recording", path, "--no-browser"]
    studio = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True)
    try:
        url = urlsplit(studio.stdout.readline().strip())
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("GET", f"/{url.query.removeprefix('token=')}/updates")
        line = next(line for line in connection.getresponse() if line.startswith(b"data:"))
        seconds, update = time.perf_counter() - start, json.loads(line[5:])
        connection.close()
    finally:
        studio.terminate()
    require(update["decision"]["step"] == steps < update["timeline"]["end"], "the whole timeline")
    require(update["decision"]["outputs"] == decision._asdict(), "the last decision")
    return seconds, peak_megabytes(studio)


def replayed(path, steps):
    start = time.perf_counter()
    arguments = ["replay", "example:guard", path]
    replay = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True)
    require(f"the same, in {steps:,} steps" in replay.stdout.read(), "the replay")
    return time.perf_counter() - start, peak_megabytes(replay)


def run():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for length, steps in (("A minute", STEPS // 60), ("An hour", STEPS)):
            decision = record(path := Path(folder, "guard.rec"), steps)
            # A child's peak memory starts from this process's, so the peer goes last.
            found = {"studio": opened(path, steps, decision), "replay": replayed(path, steps)}
            start = time.perf_counter()
            with path.open() as lines:
                np.loadtxt(line[5:-2] for line in lines if line.startswith("step"))
            peer, size = time.perf_counter() - start, f"{path.stat().st_size / 1e6:.1f} MB"
            for name, (seconds, memory) in found.items():
                rows.append((length, size, f"`{name}`", duration(seconds), memory, duration(peer)))
    report(
        "A recording of the guard at 60 steps a second",
        ("Length", "File", "Command", "Time", "Peak memory", "`loadtxt` alone"),
        rows,
    )
