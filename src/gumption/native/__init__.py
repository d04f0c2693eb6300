"""Machine code for tapes, through LLVM."""

from gumption.native.kernels import BatchKernel, ScalarKernel

__all__ = ["BatchKernel", "ScalarKernel"]
