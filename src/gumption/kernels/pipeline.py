"""A shorter Numba pipeline, which cuts the wait for the first call, and a notice of that wait.

Numba optimizes every function three times and makes machine code of it, and then does both again
in each of its callers. Here a routine stays as LLVM IR, and only kernels are optimized, once.
"""

from __future__ import annotations

import sys
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numba
from numba.core import codegen, compiler

from gumption.support.garbage import collector_paused

# Passes for features that kernels must do without, such as closures and array expressions.
_UNUSED_PASSES = {
    "WithLifting",
    "InlineClosureLikes",
    "RewriteDynamicRaises",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "NopythonRewrites",
    "InlineOverloads",
    "DeadBranchPrune",
    "RewriteSemanticConstants",
    "NoPythonSupportedFeatureValidation",
    "IRLegalization",
}

_signatures: dict[Any, Any] = {}


@cache
def _announce() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        notice = (
            "Gumption is compiling for terrain and navigation. The code is cached for next time."
        )
        print(notice, file=sys.stderr, flush=True)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _RoutineLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Give callers a copy to link, and mark the original as needing no machine code."""
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name != "internal":
                    function.linkage = linkage


def _resolve_once(context: Any, function: Any, kinds: Any, named: Any) -> Any:
    """Numba would try every overload of an operator for each use, in each round of inference."""
    resolve = partial(type(context).resolve_function_type, context, function, kinds, named)
    if named or not isinstance(function, numba.types.Function):
        return resolve()
    key = function, tuple(kinds)
    if key not in _signatures:
        _signatures[key] = resolve()
    return _signatures[key]


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """Numba makes one of these for each function that is not in its cache."""

    def compile_extra(self, function: Any) -> Any:
        with collector_paused(), ExitStack() as undo:
            context = self.state.typingctx  # Numba's lock keeps other threads away from it
            if "resolve_function_type" not in vars(context):
                context.resolve_function_type = partial(_resolve_once, context)
                undo.callback(delattr, context, "resolve_function_type")
            return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        _announce()
        pipelines = super().define_pipelines()
        state, (pipeline,) = self.state, pipelines
        kind = _RoutineLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline.passes = [p for p in pipeline.passes if p[0].__name__ not in _UNUSED_PASSES]
        pipeline.finalize()
        return pipelines
