"""Native code under threads, forks, reloads and other processors."""

import gc
import multiprocessing
import subprocess
import sys
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np
import pytest

import gumption
from gumption.lower import lower
from gumption.native import buffers, inputs, jit, kernels, stages, steps
from gumption.native.layout import BOOL, FLOAT, INT8
from gumption.native.text import number_text
from tests.random_models import random_brain, random_inputs, random_model, random_table


def test_sixteen_threads_share_one_brain_from_its_first_use():
    model = random_brain(2)
    columns = random_inputs(model, 200)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def work(brain):
        agent, crowd = brain.agent(seed=0), brain.crowd(200, seed=0)
        sensed = [agent.step({k: (lambda v=v: v) for k, v in row.items()}, 0.02) for row in rows]
        arrays = [*brain.evaluate(columns).values(), *crowd.step(columns, 0.02).values()]
        return (
            sensed,
            [brain(**row) for row in rows],
            [a.tolist() for a in arrays],
            str(agent.explain()),
        )

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(work, [gumption.Brain(model)] * 16))
    assert results == [work(gumption.Brain(model))] * 16


def _in_child(brain):
    columns = {"distance": np.full(200_000, 275), "power": 6.5}
    return brain(275, 6.5).thrust, brain.evaluate(columns, threads=2)["thrust"][-1]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_brain_works_after_a_fork(thrust):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this system cannot fork")
    context, expected = multiprocessing.get_context("fork"), _in_child(thrust)
    queue = context.SimpleQueue()
    child = context.Process(target=lambda: queue.put(_in_child(thrust)))
    child.start()
    child.join(60)
    assert (child.exitcode, queue.get()) == (0, expected)


def test_a_brain_works_in_a_spawned_process(thrust):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(thrust, 275, 6.5).result() == thrust(275, 6.5)


_ON_A_SMALL_STACK = """
import threading, numpy as np
from concurrent.futures import ThreadPoolExecutor
from gumption.native import BatchKernel
from gumption.tape import TapeBuilder, schedule
tape, double = TapeBuilder(), np.dtype(float)
x = tape.input("x")
alive = [x + k for k in range(16_000)]  # a megabyte of vectors, all needed until the sum
kernel = BatchKernel(schedule([tape.sum(alive[::-1])]), [double], double, 1)
total = np.empty(9)
kernel.run([np.zeros(9)], [total], 9, 1)
threading.stack_size(2**18)
assert ThreadPoolExecutor(1).submit(kernel.run, [np.ones(9)], [total], 9, 1).result()
assert (total == 16_000 * 16_001 / 2).all()
"""


def test_a_huge_brain_runs_on_a_small_stack():
    subprocess.run([sys.executable, "-c", _ON_A_SMALL_STACK], check=True)


def test_machine_code_goes_with_its_brain_but_not_while_a_step_is_held():
    brain = gumption.load(gumption.example("thrust"))
    brain(275, 6.5)
    code, step = weakref.ref(brain._engine.stepper().kernel), brain.agent().step
    del brain
    gc.collect()
    assert step({"distance": 750, "power": 8}).thrust == pytest.approx(8)
    del step
    gc.collect()
    assert code() is None


@pytest.mark.parametrize(
    ("triple", "cpu"),
    [
        ("x86_64-unknown-linux-gnu", "x86-64"),
        ("x86_64-pc-windows-msvc", "haswell"),
        ("aarch64-unknown-linux-gnu", "cortex-a72"),
        ("arm64-apple-darwin", "apple-m1"),
    ],
)
def test_code_compiles_for_other_processors(triple, cpu):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = jit.Target(triple, cpu)
    built = [stages.converting(FLOAT, INT8, "index"), stages.gathering(BOOL, FLOAT, "nothing")]
    built += [buffers.run, steps.call, steps.step, inputs.read_lists, number_text]
    texts = [each.module() for each in built]
    for model in (random_brain(0), random_table(0), random_model(1, aggregate="bounded_sum")):
        tape = lower(model).step_tape()
        bits = dict.fromkeys(tape.inputs[::2], (0, 1))
        dtypes = ["bool" if value in bits else "float64" for value in tape.inputs]
        dtypes += (("float64", "bool", "int32", "int8") * 20)[: len(tape.outputs)]
        texts.append(kernels.decide_text(tape, target))
        texts.append(kernels.kernel_text(tape, dtypes, np.dtype(float), bits, target))
    for text in texts:
        llvm.parse_assembly(text).verify()
        assert len(jit.object_code(text, target)) > 200


@pytest.mark.skipif(not jit.host().triple.startswith("x86_64"), reason="needs an x86-64 processor")
@pytest.mark.parametrize("seed", range(3))
def test_code_for_the_oldest_x86_64_gives_the_same_bits(monkeypatch, seed):
    model = random_brain(seed)
    columns = random_inputs(model, 100, seed)
    expected = gumption.Brain(model).crowd(100, seed=0).step(columns, 0.1)
    oldest = jit.Target(jit.host().triple, "x86-64")
    for module in (jit, kernels):
        monkeypatch.setattr(module, "host", lambda: oldest)
    np.testing.assert_equal(gumption.Brain(model).crowd(100, seed=0).step(columns, 0.1), expected)
