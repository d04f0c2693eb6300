"""The native code of the terrain, made with `gumption.kernels`.

Kernels work with z up. `heights` is the map row after row in one dimension, `tiles` its pyramid
of bounds, and `frame` the record that `grid.FRAME` describes.
"""
