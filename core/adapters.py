"""Arrays, data frames and GeoSeries as `Records`. Frames are known by their members, so pandas is never imported."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from .checks import as_array, check_ellipsoid
from .errors import InvalidArgumentError
from .records import Reason, Records
from .siting.area import Area
from .space.crs import Crs
from .space.geodesy import Ellipsoid
from .space.pyproj_crs import degrees_on, describe


def crs_for(data: Any, ellipsoid: Ellipsoid | None, distances: str) -> Crs:
    """That of the main input, which also holds for any array that comes with it."""
    check_ellipsoid(ellipsoid)
    if not has_geometry(data) or data.crs is None:
        return degrees_on(ellipsoid) if ellipsoid else Crs()
    if ellipsoid:
        raise InvalidArgumentError("These points have a CRS, which decides how to measure. Leave out the ellipsoid.")
    return describe(data.crs, distances == "planar")


def read_crs(data: Any, main: Crs, distances: str) -> Crs:
    """That of a further input."""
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


def read_weighted(data: Any, name: str, crs: Crs, weights: Any) -> tuple[Records, np.ndarray | None]:
    """`weights` are numbers or the name of a column. Those that are missing become NaN."""
    if isinstance(weights, str):
        data, weights = split_off(data, [weights], name)
    points = read_points(data, name, crs)
    if weights is None:
        return points, None
    values = by_row(weights, index_of(data), len(points.reasons), "weights")
    try:
        return points, np.array(list(map(plain_value, values)), float).reshape(len(values))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"weights must be one number for each point: {error}") from error


def read_area(data: Any, crs: Crs) -> Area:
    """From polygons, or from the corners of one."""
    if not hasattr(data, "geom_type"):
        return Area([[as_array(data)[:, :2]]], crs, "area")
    import shapely

    parts = np.atleast_1d(data.geometry if has_geometry(data) else data)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():  # collections can be nested
        parts = shapely.get_parts(parts)
    polygons = [list(map(shapely.get_coordinates, shapely.get_rings(part))) for part in parts]
    return Area(list(filter(None, polygons)), crs, "area")


def has_geometry(data: Any) -> bool:
    return hasattr(data, "geom_type") and hasattr(data, "crs") and hasattr(data, "geometry")


def index_of(data: Any) -> Any:
    """The index of a frame or a series; else None."""
    return data.index if hasattr(data, "iloc") else None


def by_row(values: Any, index: Any, count: int, name: str) -> list[Any]:
    """One value for each of `count` rows, or a tuple of several. A series is matched by its index, as in pandas."""
    own = index_of(values)
    if own is not None and index is not None and not own.equals(index):
        if not (own.is_unique and index.isin(own).all()):
            raise InvalidArgumentError(
                f"The index of {name} does not match that of the points. To go by position, add .to_numpy()."
            )
        values = values.reindex(index)
    array = np.ma.asarray(values, dtype=object)
    if array.ndim not in (1, 2) or len(array) != count:
        raise InvalidArgumentError(f"{name} needs a value for each of the {count} points, not the shape {array.shape}.")
    return list(map(tuple, array.tolist())) if array.ndim == 2 else array.tolist()


def plain_value(value: Any) -> Hashable:
    """Every kind of missing value is None, and 7.0 is 7."""
    if isinstance(value, tuple):
        return tuple(map(plain_value, value))
    if isinstance(value, np.generic):
        value = value.item()
    if (value == value) is not True:  # NaN, NaT, or the NA of pandas
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def split_off(data: Any, names: list[Any], name: str) -> tuple[Any, Any]:
    """What holds the points, and these columns: one as a series, or several as a frame."""
    present = list(getattr(data, "columns", ()))
    if missing := [each for each in names if each not in present]:
        known = f"Its columns are {', '.join(map(repr, present))}." if present else "Give the values themselves."
        raise InvalidArgumentError(f"“{name}” has no column {missing[0]!r}. {known}")
    return data if has_geometry(data) else data.drop(columns=names), data[names if names[1:] else names[0]]


def _from_geometries(geometries: np.ndarray, name: str, use_z: bool) -> tuple[np.ndarray, np.ndarray]:
    """Also out of a collection of one point."""
    import shapely

    counts, is_extended = shapely.get_num_coordinates(geometries), shapely.get_dimensions(geometries) > 0
    is_plain = shapely.get_type_id(geometries) == shapely.GeometryType.POINT  # an empty one has invalid coordinates
    reasons = np.select(
        [is_plain, counts == 0, is_extended, counts > 1],
        [Reason.NONE, Reason.NO_GEOMETRY, Reason.NOT_A_POINT, Reason.SEVERAL_PARTS],
    )
    is_point = (counts == 1) & ~is_extended
    if not is_point.any() and Reason.NOT_A_POINT in reasons:
        raise InvalidArgumentError(f"“{name}” holds lines or polygons, not points. Use its .centroid.")
    coordinates = np.full((len(geometries), 3 if use_z else 2), np.nan)
    coordinates[is_point] = shapely.get_coordinates(geometries[is_point], include_z=use_z)
    if use_z and is_point.any() and np.isnan(coordinates[:, 2]).all():
        raise InvalidArgumentError(f"“{name}” has no Z values. Leave out use_z.")
    return coordinates, reasons
