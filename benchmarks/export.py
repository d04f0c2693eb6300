"""Exported C against fuzzylite's C++ library, one decision at a time and in batches."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

import gumption
from benchmarks import fuzzy_models, fuzzylite_cpp
from benchmarks.harness import duration, ratio, report, require
from gumption.export import source_code

ROWS = 4096
ROUNDS = 3
SAMPLING_ERROR = 2e-2  # of the range: fuzzylite takes 100 samples, where the export is exact

# Reads rows as doubles, and writes the seconds for each decision and then the first output.
_DRIVER = """
#include <stdio.h>
#include <time.h>
#include "it.h"

static double rows[ROWS][sizeof(ItBrainInputs) / sizeof(double)], results[ROWS];
static ItBrain agents[ROWS];

/* Called through pointers, so that the compiler can neither merge nor drop the steps. */
static const char *(*volatile step)(ItBrain *, double) = it_step;
static const char *(*volatile step_batch)(ItBrain *, size_t, double) = it_step_batch;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int count, char **arguments) {
    double best = HUGE_VAL;
    if (fread(rows, sizeof rows, 1, stdin) != 1) return 1;
    for (int k = 0; k < ROWS; k++) it_init(&agents[k], 0);
    for (int round = 0; round < 50; round++) {
        const double start = now();
        for (int k = 0; k < ROWS; k++) {
            ItBrain *agent = &agents[count > 1 ? k : 0];
            memcpy(&agent->inputs, rows[k], sizeof rows[k]);
            if (count == 1) step(agent, 0), memcpy(&results[k], &agent->outputs, sizeof(double));
        }
        if (count > 1) {
            step_batch(agents, ROWS, 0);
            for (int k = 0; k < ROWS; k++) memcpy(&results[k], &agents[k].outputs, sizeof(double));
        }
        best = fmin(best, (now() - start) / ROWS);
    }
    fwrite(&best, sizeof best, 1, stdout);
    fwrite(results, sizeof results, 1, stdout);
}
"""

_WAYS = (
    ("step", ["-O2"], []),
    ("step_batch", ["-O2"], ["batch"]),
    ("step_batch", ["-O3", "-march=native"], ["batch"]),
)


def _compared(name: str, fll: str, folder: Path) -> list[list[str]]:
    brain = gumption.loads(fll, "fll")
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.uniform(p.low, p.high, ROWS) for p in brain.model.inputs])
    exact = brain.evaluate(dict(zip(brain.inputs, rows.T, strict=True)))[brain.outputs[0]]
    width = brain.model.outputs[0].high - brain.model.outputs[0].low
    (folder / "it.h").write_text(source_code(brain, "c", name="it"))
    (folder / "driver.c").write_text(_DRIVER)
    commands = []
    for k, (_, flags, arguments) in enumerate(_WAYS):
        build = ["gcc", *flags, f"-DROWS={ROWS}", "driver.c", "-o", f"way{k}", "-lm"]
        subprocess.run(build, cwd=folder, check=True)
        commands.append([folder / f"way{k}", *arguments])

    peer, best = np.inf, [np.inf] * len(commands)
    for _ in range(ROUNDS):
        seconds, answers = fuzzylite_cpp.decide(fll, rows)
        peer = min(peer, seconds)
        close = np.isclose(answers, exact, rtol=0, atol=SAMPLING_ERROR * width, equal_nan=True)
        require(close.all(), f"fuzzylite and the library on {name}")
        for k, command in enumerate(commands):
            data = np.frombuffer(subprocess.check_output(command, input=rows.tobytes()))
            same = np.allclose(data[1:], exact, rtol=0, atol=1e-9 * width, equal_nan=True)
            require(same, f"exported C and the library on {name}")
            best[k] = min(best[k], data[0])
    return [
        [name, f"`{way}`, gcc {' '.join(flags)}", duration(peer), duration(s), ratio(peer / s)]
        for (way, flags, _), s in zip(_WAYS, best, strict=True)
    ]


def run() -> None:
    models = {
        "thrust (9 rules)": fuzzy_models.thrust(),
        "grid625": fuzzy_models.grid625(),
    }
    with tempfile.TemporaryDirectory() as folder:
        report(
            "Exported C: time for each decision",
            ["Model", "Function", "fuzzylite C++", "Exported C", "Speed-up"],
            (row for name, fll in models.items() for row in _compared(name, fll, Path(folder))),
        )
