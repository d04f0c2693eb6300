"""The native code of navigation, compiled by Numba when it is first needed.

Every grid has a border of blocked cells, and a cell's number is `row * width + column` with that
border counted. Points and vectors are complex numbers, x + iy.
"""
