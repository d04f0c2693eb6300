"""From LLVM's text to code that can be called."""

from __future__ import annotations

import ctypes
import re
import sys
from dataclasses import dataclass
from functools import cache
from itertools import count

import llvmlite.binding as llvm

from gumption.tape.schedule import Tape, each_value

_MATHS = ("fmod", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "atan2")
_MAX_OPTIMISED_SIZE = 30_000  # steps


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str = ""

    @property
    def vector_bytes(self) -> int:
        """Narrower machines than AVX use two registers for each value, which hides latency."""
        return 64 if "+avx512f" in self.features.split(",") else 32

    @property
    def has_fma(self) -> bool:
        """Whether fused multiply-add is an instruction, and not a call."""
        return "+fma" in self.features.split(",") or self.triple.startswith(("aarch64", "arm64"))

    def machine(self, opt_level: int) -> llvm.TargetMachine:
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.cpu, self.features, opt=opt_level, codemodel="jitdefault", jit=True
        )


@cache
def host() -> Target:
    """This computer. Raises OSError if it forbids making code."""
    if sys.implementation.name != "cpython" or ctypes.sizeof(ctypes.c_void_p) != 8:
        raise OSError("this is not 64-bit CPython")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.check_jit_execution()
    # Under their own names these would be whichever came last of msvcrt's and Numba's on Windows.
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    for name in (*_MATHS, "malloc", "free"):
        llvm.add_symbol(f"c_{name}", ctypes.cast(library[name], ctypes.c_void_p).value)
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # some systems do not say
        features = ""
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def object_code(text: str, target: Target, opt_level: int = 2) -> bytes:
    """Tapes arrive folded and shared, so they go straight to instruction selection."""
    # LLVM keeps every constant for the life of a context, so each module has its own.
    with (
        llvm.create_context() as context,
        llvm.parse_assembly(text, context) as module,
        target.machine(opt_level) as machine,
    ):
        module.triple = target.triple
        module.data_layout = str(machine.target_data)
        code: bytes = machine.emit_object(module)
        return code


class Library:
    """Loaded machine code, freed with this object."""

    def __init__(self, text: str, opt_level: int = 2) -> None:
        code = object_code(text, host(), opt_level)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine(0))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, function: str) -> int:
        address: int = self._engine.get_function_address(function)
        if not address:
            raise RuntimeError(f"LLVM did not produce '{function}'")
        return address


_numbers = count()
_engines: set[llvm.ExecutionEngine] = set()  # two threads may each have made one


@cache
def _permanent() -> tuple[llvm.ExecutionEngine, llvm.TargetMachine]:
    """Making these takes longer than compiling a small function."""
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine(0)), host().machine(2)


def compile_once(text: str) -> int:
    """The address of the `main` that the builder wrote, which lasts as long as the process."""
    (engine, machine), name = _permanent(), f"main{next(_numbers)}"
    for symbol in re.findall(r"declare \w+ @(Py\w+)", text):
        llvm.add_symbol(symbol, ctypes.cast(ctypes.pythonapi[symbol], ctypes.c_void_p).value)
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = host().triple, str(machine.target_data)
        module.get_function("main").name = name
        passes = llvm.create_new_module_pass_manager()
        passes.add_simplify_cfg_pass()
        passes.add_sroa_pass()
        passes.add_always_inliner_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        engine.add_object_file(llvm.ObjectFileRef.from_data(machine.emit_object(module)))
    engine.finalize_object()
    _engines.add(engine)
    address: int = engine.get_function_address(name)
    return address


def opt_level_for(tape: Tape) -> int:
    """LLVM's optimising code generator takes more than linear time, so huge tapes go without."""
    return 2 if sum(1 for _ in each_value(tape.steps)) <= _MAX_OPTIMISED_SIZE else 0
