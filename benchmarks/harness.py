"""Timing and reporting that every benchmark shares."""

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"

_LEAST_SECONDS = 2.0  # quick jobs get more rounds, to outlast a busy spell on the machine


def best_times(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's quickest run in seconds. Jobs take turns, so noise falls on all alike."""
    best = [float("inf")] * len(jobs)
    enough = time.perf_counter() + _LEAST_SECONDS
    while (rounds := rounds - 1) >= 0 or time.perf_counter() < enough:
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def compiled_c(source: Path, *options: str) -> ctypes.CDLL:
    """Under gcc -O3 -march=native, with the options that let it vectorise and change no result."""
    options += ("-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math", "-fopenmp-simd")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "peer.so")
        subprocess.run(["gcc", *options, "-shared", "-fPIC", source, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def require(condition: object, claim: str) -> None:
    """Stop if answers disagree: the time of a wrong answer means nothing."""
    if not condition:
        raise SystemExit(f"answers differ: {claim}")


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{_rounded(seconds / scale)} {unit}"
    return f"{_rounded(seconds / 1e-9)} ns"


def ratio(value: float) -> str:
    return f"{_rounded(value)}×"


def _rounded(value: float) -> str:
    """Two significant digits, which is as many as hold from one run to the next."""
    value = float(f"{value:.2g}")
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}"


def report(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row at a time."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def report_versions(*packages: str, label: str = "Peers") -> None:
    print(f"\n{label}: " + ", ".join(f"{name} {version(name)}" for name in packages), flush=True)
