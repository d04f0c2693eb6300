"""What the native code of terrain and navigation is made with.

Numba compiles the loops and branches (`jit`). What lies between them is mostly traced (`simd`),
which compiles sooner and can work on vectors. A plain function among kernels is for traced ones to
call. Only this package uses Numba's internals, which is why `pyproject.toml` caps its version.
"""
