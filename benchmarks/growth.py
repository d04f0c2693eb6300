"""Start-up, reloading, and how time and memory grow with the size of a brain."""

import gc
import random
import resource
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import gumption
from benchmarks import fuzzy_models
from benchmarks.harness import best_times, duration, ratio, report, require
from benchmarks.rule_sets import RuleSet
from gumption.analysis import check


def run() -> None:
    report("A cold start", ["Command", "Time", "× importing NumPy"], _cold())
    report("Reloading an edited brain", ["Reloads", "Peak memory of the process"], _reloads())
    columns = ["Brain", "Usual size", "Time", "Memory", "Ten times: time", "Ten times: memory"]
    report("From text to the first answer", columns, _tenfold())
    report("`check`", ["Rules", "100 rules", "1,000 rules", "Growth"], _checks())


def _cold() -> Iterator[list[str]]:
    command = Path(sys.executable).with_name("gumption")
    ours = [command, "run", "example:thrust", "distance=275", "power=6.5"]
    ours_run, numpy_run = (
        partial(subprocess.check_output, arguments)
        for arguments in (ours, [sys.executable, "-c", "import numpy"])
    )
    require(b"5.56138" in ours_run(), "gumption run")
    time, baseline = best_times(ours_run, numpy_run, rounds=10)
    yield ["`gumption run` on thrust", duration(time), ratio(time / baseline)]


def _reloads() -> Iterator[list[str]]:
    """In a process of its own, whose peak owes nothing to other benchmarks."""
    lines = subprocess.check_output([sys.executable, "-m", __name__], text=True).splitlines()
    return (line.split("\t") for line in lines)


def _reload_and_report() -> None:
    text = gumption.example("thrust").read_text()
    agent = gumption.loads(text).agent()
    for count in range(1, 2001):
        agent.reload(gumption.loads(text.replace("default 0", f"default {count}")))
        require(agent.step({"distance": 0, "power": 5}).thrust == count, "the reloaded default")
        if count in (200, 1000, 2000):
            print(f"{count:,}\t{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} MiB")


def _tenfold() -> Iterator[list[str]]:
    def chunks(rules: int, format: str) -> str:
        drawn = RuleSet.drawn([5] * (rules // 5), (1, 3))
        text = gumption.loads(drawn.brain_text()).dumps(format)
        brain = gumption.loads(text, format)
        senses = {name: k % 3 == 0 for k, name in enumerate(brain.inputs)}
        require(brain(**senses) == drawn.in_python()(senses), f"{rules} crisp rules as {format}")
        return text

    def table(rules: int, format: str) -> str:
        lines = fuzzy_models.table(6).splitlines()
        return gumption.loads("\n".join(lines[: rules - 5**6]), "fll").dumps(format)

    def network(weights: int, _: str) -> str:
        layers = "  layer 10\n" * (weights // 100)
        return f"input x\noutput y\nnet n from x to y\n{layers}  layer 1\n"

    cases: list[tuple[str, int, str, Callable[[int, str], str]]] = [
        ("crisp rules", 200, "brain", chunks),
        ("crisp rules", 200, "xml", chunks),
        *(("fuzzy rules", 500, format, table) for format in ("brain", "fcl", "fll", "fis")),
        ("weights", 1000, "brain", network),
    ]
    for what, size, format, make in cases:
        jobs = [partial(_first_answer, make(n, format), format) for n in (size, 10 * size)]
        (time, time_after), (peak, peak_after) = best_times(*jobs, rounds=4), map(_peak, jobs)
        usual = [f".{format}", f"{size:,} {what}", duration(time), f"{peak / 2**20:.1f} MiB"]
        yield [*usual, ratio(time_after / time), ratio(peak_after / peak)]


def _checks() -> Iterator[list[str]]:
    def thresholds(rules: int) -> str:
        rng, lines = random.Random(rules), [f"input x{k} 0..100" for k in range(8)]
        for rule in range(rules):
            tests = (
                f"x{k} {rng.choice('<>')} {rng.randint(5, 95)}" for k in rng.sample(range(8), 3)
            )
            lines.append(f"  if {' and '.join(tests)} then y = {rule}")
        return "\n".join([*lines[:8], "output y default -1", "chunk", *lines[8:]])

    cases: dict[str, Callable[[int], str]] = {
        "In chunks of five": lambda n: RuleSet.drawn([5] * (n // 5), (1, 3)).brain_text(),
        "In one chunk, on 8 to 10 flags each": lambda n: RuleSet.drawn([n], (8, 10)).brain_text(),
        "In one chunk, on three thresholds each": thresholds,
    }
    for title, make in cases.items():
        brains = [gumption.loads(make(rules)) for rules in (100, 1000)]
        times = best_times(*(partial(check, brain) for brain in brains), rounds=2)
        for finding in (found for found in check(brains[0]) if found.example):
            rules = brains[0].explain(**finding.example).trace
            fired = {r.line for chunk in rules for r in chunk.children if r.status == "fired"}
            require(finding.kind != "never-wins" or finding.line not in fired, "a dead rule fired")
        yield [title, *map(duration, times), ratio(times[1] / times[0])]


def _first_answer(text: str, format: str) -> None:
    brain = gumption.loads(text, format)
    inputs = dict.fromkeys(brain.inputs, 0)
    require(len(brain(**inputs)) == len(brain.outputs), "an answer for each output")


def _peak(job: Callable[[], None]) -> int:
    gc.collect()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    _reload_and_report()
