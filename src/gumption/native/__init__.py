"""Machine code for tapes, through LLVM."""

from gumption.native.kernels import BatchKernel, SingleKernel

__all__ = ["BatchKernel", "SingleKernel"]
