"""Arrays, GeoSeries and GeoDataFrames as records and areas."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..checks import as_array, check_ellipsoid
from ..errors import InvalidArgumentError
from ..records import Reason, Records, located
from ..space.area import Area, polygons_of
from ..space.crs import Crs
from ..space.geodesy import Ellipsoid
from ..space.shapes import Shapes
from ..space.wkb import read_wkb
from .pyproj_crs import degrees_on, describe


def crs_for(data: Any, ellipsoid: Ellipsoid | None, distances: str) -> Crs:
    """The CRS of the main input, which also holds for any array that comes with it."""
    check_ellipsoid(ellipsoid)
    if not has_geometry(data) or data.crs is None:
        return degrees_on(ellipsoid) if ellipsoid else Crs()
    if ellipsoid:
        raise InvalidArgumentError("These points have a CRS, which decides how to measure. Leave out the ellipsoid.")
    return describe(data.crs, distances == "planar")


def read_crs(data: Any, main: Crs, distances: str) -> Crs:
    """The CRS of a further input, such as the reference."""
    return crs_for(data, None, distances) if has_geometry(data) else main


def read_points(data: Any, name: str, crs: Crs, use_z: bool = False) -> Records:
    if has_geometry(data):
        coordinates, reasons = _from_geometries(np.asarray(data.geometry), name, use_z)
    else:
        coordinates = as_array(data)
        reasons = (np.isnan(coordinates[:, 0]) | np.isnan(coordinates[:, 1])) * Reason.UNREADABLE
        if use_z and coordinates.shape[1] == 2:
            raise InvalidArgumentError(f"“{name}” has no third column for the heights. Leave out use_z.")
    return Records.of(coordinates, reasons=reasons.astype(np.uint8), crs=crs, name=name)


def read_shapes(data: Any, name: str, crs: Crs, use_z: bool = False) -> Records:
    """Like `read_points`, but lines and polygons are welcome too."""
    if not has_geometry(data):
        return read_points(data, name, crs, use_z)
    import shapely

    geometries = np.asarray(data.geometry)
    if not ((shapely.get_dimensions(geometries) > 0) & ~shapely.is_empty(geometries)).any():
        return read_points(data, name, crs, use_z)
    if use_z:
        raise InvalidArgumentError(f"“{name}” holds lines or polygons, which are measured on the map. Leave out use_z.")
    shapes = from_shapely(geometries)
    coordinates, reasons = located(shapes, crs)
    return Records.of(coordinates, reasons=reasons, crs=crs, name=name, shapes=shapes)


def read_area(data: Any, crs: Crs) -> Area:
    """An area from polygons, or from the corners of one."""
    if not hasattr(data, "geom_type"):
        return Area([[as_array(data)[:, :2]]], crs, "area")
    geometries = np.atleast_1d(data.geometry if has_geometry(data) else data)
    return Area(polygons_of(from_shapely(geometries)), crs, "area")


def from_shapely(geometries: np.ndarray) -> Shapes:
    import shapely

    return read_wkb(shapely.to_wkb(geometries, output_dimension=2).tolist())


def has_geometry(data: Any) -> bool:
    return hasattr(data, "geom_type") and hasattr(data, "crs") and hasattr(data, "geometry")


def _from_geometries(geometries: np.ndarray, name: str, use_z: bool) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates of each geometry, and why it has none. A collection of one point counts as that point."""
    import shapely

    counts = shapely.get_num_coordinates(geometries)
    is_extended = shapely.get_dimensions(geometries) > 0
    is_plain = shapely.get_type_id(geometries) == shapely.GeometryType.POINT  # an empty one has invalid coordinates
    reasons = np.select(
        [is_plain, counts == 0, is_extended, counts > 1],
        [Reason.NONE, Reason.NO_GEOMETRY, Reason.NOT_A_POINT, Reason.SEVERAL_PARTS],
    )
    is_point = (counts == 1) & ~is_extended
    if not is_point.any() and Reason.NOT_A_POINT in reasons:
        raise InvalidArgumentError(f"“{name}” holds lines or polygons, not points. Use global_outliers() for those.")
    coordinates = np.full((len(geometries), 3 if use_z else 2), np.nan)
    coordinates[is_point] = shapely.get_coordinates(geometries[is_point], include_z=use_z)
    if use_z and is_point.any() and np.isnan(coordinates[:, 2]).all():
        raise InvalidArgumentError(f"“{name}” has no Z values. Leave out use_z.")
    return coordinates, reasons
