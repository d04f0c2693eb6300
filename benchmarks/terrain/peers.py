"""Embree for rays, and GDAL's C library for viewsheds."""

import ctypes
import ctypes.util
from ctypes import c_char_p, c_double, c_int, c_void_p

import numpy as np


def mesh(land):
    """The surface as float32 vertices and int32 triangles."""
    (rows, cols), (dx, dy) = land.heights.shape, land.cell_size
    row, col = np.indices((rows, cols))
    vertices = np.stack([col * dx, row * dy, land.heights], axis=-1).reshape(-1, 3)
    corners = (row * cols + col)[:-1, :-1].reshape(-1, 1, 1)
    triangles = corners + np.array([[0, 1, cols + 1], [0, cols + 1, cols]])
    return vertices.astype(np.float32), triangles.reshape(-1, 3).astype(np.int32)


class Embree:
    def __init__(self, vertices, triangles):
        from embreex.mesh_construction import TriangleMesh
        from embreex.rtcore_scene import EmbreeScene

        self._scene = EmbreeScene()
        TriangleMesh(self._scene, vertices, triangles)
        self.visible(*self.rays(np.zeros((1, 3)), np.ones((1, 3))))  # the first query builds it

    @staticmethod
    def rays(a, b):
        """Origins, directions and lengths. Making these is not charged to Embree."""
        lengths = np.linalg.norm(b - a, axis=1)
        return [each.astype(np.float32) for each in (a, (b - a) / lengths[:, None], lengths)]

    def visible(self, origins, directions, lengths):
        return self._scene.run(origins, directions, dists=lengths, query="OCCLUDED") == -1

    def distances(self, origins, directions, lengths):
        """To the first hit, or the whole length. Embree writes them over its argument."""
        return self._scene.run(origins, directions, dists=lengths.copy(), query="DISTANCE")


class Gdal:
    """`GDALViewshedGenerate` from memory to memory, with a flat Earth."""

    _FLOAT32, _BYTE, _READ, _WRITE, _EDGE_MODE, _NORMAL_OUTPUT = 6, 1, 0, 1, 2, 1

    def __init__(self, land):
        self._library = ctypes.CDLL(ctypes.util.find_library("gdal"))
        self._shape = rows, cols = land.heights.shape
        self._call("GDALAllRegister", None)
        driver = self._call("GDALGetDriverByName", c_void_p, b"MEM")
        data = self._call("GDALCreate", c_void_p, driver, b"", cols, rows, 1, self._FLOAT32, None)
        dx, dy = land.cell_size
        self._call(
            "GDALSetGeoTransform", c_int, data, (c_double * 6)(-dx / 2, dx, 0, -dy / 2, 0, dy)
        )
        self._band = self._call("GDALGetRasterBand", c_void_p, data, 1)
        self._transfer(self._band, self._WRITE, land.heights.astype(np.float32), self._FLOAT32)
        self.version = self._call("GDALVersionInfo", c_char_p, b"RELEASE_NAME").decode()

    @staticmethod
    def available():
        return ctypes.util.find_library("gdal") is not None

    def viewshed(self, x, y, eye_height, target_height):
        # Then the values for seen, hidden, out of range and no data, and the curvature.
        numbers = map(c_double, (x, y, eye_height, target_height, 1, 0, 0, -1, 0))
        rest = self._EDGE_MODE, c_double(0), None, None, self._NORMAL_OUTPUT, None
        data = self._call(
            "GDALViewshedGenerate", c_void_p, self._band, b"MEM", b"", None, *numbers, *rest
        )
        seen = np.empty(self._shape, np.bool_)
        self._transfer(
            self._call("GDALGetRasterBand", c_void_p, data, 1), self._READ, seen, self._BYTE
        )
        self._call("GDALClose", None, data)
        return seen

    def _transfer(self, band, direction, array, kind):
        size, pointer = self._shape[::-1], c_void_p(array.ctypes.data)
        if self._call(
            "GDALRasterIO", c_int, band, direction, 0, 0, *size, pointer, *size, kind, 0, 0
        ):
            raise RuntimeError("GDAL could not copy the raster")

    def _call(self, name, result, *arguments):
        function = getattr(self._library, name)
        function.restype = result
        value = function(*arguments)
        return c_void_p(value) if result is c_void_p else value
