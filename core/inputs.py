"""Arrays, data frames and GeoSeries as `Points`. Frames are known by their members, so pandas is never imported."""

from __future__ import annotations

from typing import Any

import numpy as np

from .checks import as_array, check_ellipsoid
from .crs import Crs
from .errors import InvalidArgumentError
from .neighbors.geodesy import Ellipsoid
from .points import Points, Reason
from .pyproj_crs import degrees_on, describe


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


def read_points(data: Any, name: str, crs: Crs, use_z: bool = False) -> Points:
    if has_geometry(data):
        coordinates, reasons = _from_geometries(np.asarray(data.geometry), name, use_z)
    else:
        coordinates = as_array(data)
        reasons = (np.isnan(coordinates[:, 0]) | np.isnan(coordinates[:, 1])) * Reason.UNREADABLE
        if use_z and coordinates.shape[1] == 2:
            raise InvalidArgumentError(f"“{name}” has no third column for the heights. Leave out use_z.")
    return Points.of(coordinates, reasons=reasons.astype(np.uint8), crs=crs, name=name)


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


def columns_of(data: Any, names: list[Any], name: str) -> Any:
    """One column as a series, or several as a frame."""
    present = list(getattr(data, "columns", ()))
    if missing := [each for each in names if each not in present]:
        known = f"Its columns are {', '.join(map(repr, present))}." if present else "Give the values themselves."
        raise InvalidArgumentError(f"“{name}” has no column {missing[0]!r}. {known}")
    return data[names if names[1:] else names[0]]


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
