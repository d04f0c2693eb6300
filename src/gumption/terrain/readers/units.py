"""Bringing a map's cells and heights into one unit, without which its slopes are wrong."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from gumption.terrain.readers.raster import Options, Placement, Raster, degrees_to_metres

_METRES = {
    r"(us.?)(survey.?)?(ft|f[oe]{2}t)|(ft|f[oe]{2}t).?us|survey.f[oe]{2}t": 1200 / 3937,
    r"(international.)?(ft|f[oe]{2}t)": 0.3048,
    r"m|met(er|re)s?": 1.0,
    r"mm|millimet(er|re)s?": 0.001,
    r"cm|centimet(er|re)s?": 0.01,
    r"dm|decimet(er|re)s?": 0.1,
    r"km|kilomet(er|re)s?": 1000.0,
    r"yd|yards?": 0.9144,
    r"fathoms?": 1.8288,
}


def in_one_unit(raster: Raster, options: Options) -> Raster:
    """Sets the cell size. If the file's two units differ, both become metres."""
    if raster.placement is None:
        if raster.needs_size and options.cell_size is None:
            raise ValueError(f"{raster.needs_size}; give cell_size")
        return raster
    size, cell_unit, unit, is_depth = _by_coordinate_system(raster, raster.placement, options)
    if cell_unit is None and options.cell_size is None:
        size, cell_unit = _without_coordinate_system(raster, raster.placement)
    named = (m for words, m in _METRES.items() if re.match(rf"(?i)({words})\b", raster.unit))
    unit = next(named, unit)
    scale = raster.scale
    raster = replace(raster, cell_size=size)
    if scale is not None and options.scale is None and is_depth:
        raster = replace(raster, scale=-scale, offset=-raster.offset)
    if unit is None or cell_unit is None:
        if options.scale is None and options.cell_size is None and scale is not None:
            _check_metres(raster, unit, cell_unit)
        return raster
    ratio = unit / cell_unit
    is_converted = (
        math.isclose(ratio, 1, rel_tol=1e-4)  # the various feet differ by less
        or _is_about(options.scale, (scale or 1) * ratio)
        or _is_about(options.cell_size, np.divide(size, ratio))
    )
    if is_converted:
        return raster
    raster = replace(raster, cell_size=(size[0] * cell_unit, size[1] * cell_unit))
    if raster.scale is None or options.scale is not None:
        return raster
    return replace(raster, scale=raster.scale * unit, offset=raster.offset * unit)


def _by_coordinate_system(
    raster: Raster, place: Placement, options: Options
) -> tuple[tuple[float, float], float | None, float | None, bool]:
    """The cell size, the metres in its unit and in the heights', and whether those are depths."""
    if raster.crs:
        from gumption.terrain.readers import gdal

        try:
            size, unit = gdal.cell_size(raster.crs, place) or (place.cell_size, None)
            return size, unit, *gdal.vertical_axis(raster.crs)
        except Exception as error:  # PROJ's errors have no public class
            if options.cell_size is None:
                cause = f"its coordinate system does not fit it ({error})"
                raise ValueError(f"{cause}; give cell_size") from None
    return place.cell_size, None, None, False


def _without_coordinate_system(
    raster: Raster, place: Placement
) -> tuple[tuple[float, float], float | None]:
    """Degrees can then be told only by the size of the cells and by where they lie."""
    (across, along), (rows, cols) = place.cell_size, raster.values.shape
    x, y = map(float, place.middle)
    west, south, north = x - across * cols / 2, y - along * rows / 2, y + along * rows / 2
    is_global = round(across * cols) == 360 and round(along * rows) <= 181 and max(west, south) < 0
    is_on_globe = abs(x) <= 360 and abs(y) < 90 and max(-south, north) <= 90 + along
    if not (is_on_globe and (0 < along < 1 or is_global)):
        return place.cell_size, None
    seconds = along * 3600
    step = 1 if seconds < 30.1 else 30  # arc-seconds, or half minutes
    error = abs(seconds - max(round(seconds / step), 1) * step)
    is_angle = error < min(2e-3 * seconds, 0.06) and round(along, 4) != along
    # A map that is nowhere on Earth has a corner at 0, 0, or half a cell from there.
    is_local = abs(west) < across and min(abs(south), abs(north)) < along
    metres = degrees_to_metres(across, along, y)
    if is_angle and along < 0.2 and not is_local:
        return metres, 1.0
    # Ground that is kilometres wide in each cell would rise by much more than its degrees.
    middle_row = raster.values[rows // 2].astype(np.float64) * (raster.scale or 1)
    with np.errstate(all="ignore"):
        is_gentle = along >= 0.05 and 0 < np.median(np.abs(np.diff(middle_row))) <= across
    if not is_angle and not is_global and (is_local or is_gentle):
        return place.cell_size, None
    raise ValueError(
        f"its cells of {along:g} have no unit and may be in degrees; give cell_size: "
        f"({metres[0]:.6g}, {metres[1]:.6g}) in metres if so, or else {along:g}"
    )


def _check_metres(raster: Raster, unit: float | None, cell_unit: float | None) -> None:
    """With one unit unknown, only metres can be taken for both: maps in feet often mix the two."""
    if unit is None and raster.unit:
        raise ValueError(f"its heights are in '{raster.unit}', an unknown unit; give scale")
    known, scale = unit or cell_unit or 1.0, raster.scale or 1.0
    if not math.isclose(known, 1, rel_tol=1e-4):
        stated, other = ("heights", "cells") if unit else ("cells", "heights")
        raise ValueError(
            f"its {stated} are in units of {known:.4g} m, and its {other} have no unit; give "
            f"scale: {scale:g} if that is the same, or {scale * (unit or 1 / known):.6g} if metres"
        )


def _is_about(option: Any, value: Any) -> bool:
    """Whether the caller's option has done the conversion already."""
    return option is not None and bool(np.allclose(option, value, rtol=0.01, atol=0))
