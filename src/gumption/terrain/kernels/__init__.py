"""The native code of the terrain, compiled by Numba.

Kernels work with z up. `heights` is the map row after row in one dimension, `tiles` its pyramid
of bounds, and `frame` the record that `grid.FRAME` describes.

Numba compiles the loops and branches (`jit`). What lies between them is mostly traced (`simd`),
which compiles sooner and can work on vectors. A plain function here is for traced ones to call.
"""
