"""What an attached studio costs a game that steps a crowd of 100,000 as fast as it can.

Each figure is the mean step over a stretch of seconds, because the best single step would hide
the studio's thread. Each is compared with a stretch without the studio just before or after it,
and the median is reported. The page is a process that reads the real stream of updates; a
browser's own drawing is not counted.
"""

import contextlib
import io
import subprocess
import sys
import time

import numpy as np

import gumption
import gumption.studio
from benchmarks.harness import duration, report, require

AGENTS = 100_000
STRETCH = 1.0  # seconds
ROUNDS = 31
DT = 1 / 60

# Says "ready" once the page has everything, then counts the decisions that it is sent.
PAGE = """
import http.client, json, sys, urllib.parse
url = urllib.parse.urlsplit(sys.argv[1])
connection = http.client.HTTPConnection(url.netloc)
connection.request("GET", "/" + url.query.removeprefix("token=") + "/updates")
frames = None
for line in connection.getresponse():
    update = json.loads(line[5:]) if line.startswith(b"data:") else {}
    if frames is not None:
        frames += "decision" in update
    elif update.get("findings") is not None:
        frames = 0
        print("ready", flush=True)
print(frames)
"""


def stretch(crowd, columns):
    """Seconds for each step: by the clock, and of all this process's threads on a processor."""
    start, busy, steps = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - start < STRETCH:
        crowd.step(columns, DT, threads=1)
        steps += 1
    return (time.perf_counter() - start) / steps, (time.process_time() - busy) / steps


def attach(crowd):
    with contextlib.redirect_stdout(io.StringIO()):
        return gumption.studio.attach(crowd, open_browser=False)


def with_page(crowd, columns):
    with attach(crowd) as studio:
        crowd.step(columns, DT)
        page = subprocess.Popen([sys.executable, "-c", PAGE, studio.url], stdout=subprocess.PIPE)
        require(page.stdout.readline().strip() == b"ready", "the page opens")
        result = stretch(crowd, columns)
    frames = int(page.communicate()[0])
    require(frames >= STRETCH, "the page is sent decisions as the game runs")
    return *result, frames / STRETCH


def without_page(crowd, columns):
    with attach(crowd):
        return *stretch(crowd, columns), 0


def alone(crowd, columns):
    return *stretch(crowd, columns), 0


def run():
    brain, random = gumption.load(gumption.example("guard")), np.random.default_rng(0)
    columns = {
        "sees_enemy": random.random(AGENTS) < 0.5,
        "distance": random.uniform(0, 100, AGENTS),
        "health": random.uniform(0, 100, AGENTS),
    }
    crowd, twin = brain.crowd(AGENTS), brain.crowd(AGENTS)
    with attach(crowd):
        for _ in range(100):
            watched, plain = crowd.step(columns, DT), twin.step(columns, DT)
    require(all(np.array_equal(watched[k], plain[k]) for k in plain), "watching changes nothing")

    cases = {"Attached, no page": without_page, "No studio": alone, "Watched live": with_page}
    rounds = np.array([[case(crowd, columns) for case in cases.values()] for _ in range(ROUNDS)])
    slower = np.median(rounds[:, :, :2] / rounds[:, 1:2, :2], axis=0) - 1
    steps, _, rates = np.median(rounds, axis=0).T
    report(
        f"A step of {AGENTS:,} guards on one thread, with the studio attached",
        ("Case", "Step", "Slower by", "More processor time, all threads", "Updates a second"),
        (
            (name, duration(step), f"{late:.1%}", f"{more:.1%}", f"{rate:.0f}")
            for name, step, (late, more), rate in zip(cases, steps, slower, rates, strict=True)
        ),
    )
