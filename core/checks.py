"""Checks on what callers pass in."""

from __future__ import annotations

from collections.abc import Collection
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .errors import InvalidArgumentError, SettingError, TwoThresholdsError
from .limits import MAX_COORDINATE, MAX_NEIGHBORS
from .space.geodesy import Ellipsoid, is_on_globe

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def as_array(points: ArrayLike) -> np.ndarray:
    """Whatever is masked or missing becomes NaN."""
    try:
        if hasattr(points, "iloc"):  # numpy cannot convert the NA of pandas
            points = cast(Any, points).astype("Float64").to_numpy(float, na_value=np.nan)
        array = np.asarray(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(
            f"Points must be a GeoDataFrame, a GeoSeries, or two or three columns of numbers: {error}"
        ) from error
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InvalidArgumentError(f"Points must have the shape (n, 2) or (n, 3), not {array.shape}.")
    return np.ascontiguousarray(
        np.where(points.mask, np.nan, array) if isinstance(points, np.ma.MaskedArray) else array
    )


def as_coordinates(points: ArrayLike, ellipsoid: Ellipsoid | None) -> np.ndarray:
    """Refuses rows without a place."""
    array = as_array(points)
    usable = np.abs(array) < MAX_COORDINATE
    if not usable.all():
        raise InvalidArgumentError(
            f"Row {usable.all(axis=1).argmin()} has a NaN, infinite or absurdly large coordinate. Remove such rows."
        )
    if ellipsoid and not (on_globe := is_on_globe(array)).all():
        raise InvalidArgumentError(
            f"Row {on_globe.argmin()} is not a longitude and a latitude in degrees. "
            "Check the order of the columns, or leave out the ellipsoid for projected coordinates."
        )
    return array


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most or float(value) % 1:
        raise SettingError(name, value, f"a whole number from {least} to {most}")


def check_neighbors(neighbors: object, least: int) -> None:
    check_whole("neighbors", neighbors, least, MAX_NEIGHBORS)


def check_threshold(percent: float | None, threshold: float | None) -> None:
    if percent is not None and threshold is not None:
        raise TwoThresholdsError
    if percent is not None and not (isinstance(percent, Real) and 0 < percent <= 50):
        raise SettingError("percent", percent, "above 0 and at most 50")
    if threshold is not None:
        check_not_negative("threshold", threshold)


def check_not_negative(name: str, value: float) -> None:
    if not (isinstance(value, Real) and 0 <= value < inf):
        raise SettingError(name, value, "a finite number of at least 0")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise SettingError(name, value, f"one of {', '.join(map(repr, choices))}")


def check_ellipsoid(ellipsoid: object) -> None:
    if ellipsoid is not None and not isinstance(ellipsoid, Ellipsoid):
        raise SettingError("ellipsoid", ellipsoid, "WGS84 or another Ellipsoid object")
