"""fuzzylite's C++ library as a peer. Needs g++ and Debian's libfuzzylite-dev."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np


@cache
def _program() -> tuple[Path, tempfile.TemporaryDirectory[str]]:
    folder = tempfile.TemporaryDirectory()
    program, source = Path(folder.name, "peer"), Path(__file__).with_suffix(".cpp")
    if subprocess.run(["g++", "-O2", "-w", source, "-o", program, "-lfuzzylite"]).returncode:
        raise SystemExit("this benchmark needs: apt-get install g++ libfuzzylite-dev")
    return program, folder


def decide(fll: str, rows: np.ndarray) -> tuple[float, np.ndarray]:
    """Seconds for each decision, and the first output, for FLL text and an array (n, inputs)."""
    program, folder = _program()
    model = Path(folder.name, "model.fll")
    model.write_text(fll)
    data = np.ascontiguousarray(rows, dtype=float).tobytes()
    done = subprocess.run([program, model], input=data, stdout=subprocess.PIPE, check=True)
    results = np.frombuffer(done.stdout)
    return results[0] / len(rows), results[1:]
