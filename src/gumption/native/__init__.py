"""Machine code for tapes, through LLVM."""

from gumption.native.batch import BatchKernel
from gumption.native.single import SingleKernel

__all__ = ["BatchKernel", "SingleKernel"]
