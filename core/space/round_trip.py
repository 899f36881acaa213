"""Telling where a projection fails in silence. Far from its zone, UTM gives numbers that stand for another place."""

from __future__ import annotations

import numpy as np

from .crs import Crs, Transform
from .distance import Metric
from .geodesy import cartesian


def is_expressible(xy: np.ndarray, source: Crs, target: Crs, transform: Transform, metres: float) -> np.ndarray:
    """Which points, once projected to the target CRS and back, are within this many metres of where they were."""
    if target.base is None or not source.is_known or source.wkt == target.wkt:
        return np.ones(len(xy), bool)
    globe = Metric(target, on_ellipsoid=True)
    lon_lat = globe.convert(xy, source, transform)
    projected = transform(lon_lat / target.base.unit, target.base, target)
    returned = globe.convert(projected, target, transform)
    errors = cartesian(returned, globe.ellipsoid) - cartesian(lon_lat, globe.ellipsoid)
    return np.linalg.norm(errors, axis=1) <= metres


def truly_inside(
    seems_inside: np.ndarray, xy: np.ndarray, source: Crs, target: Crs, transform: Transform
) -> np.ndarray:
    """Clear the flags of points that landed in an area of the target CRS only because its projection failed."""
    inside = seems_inside.copy()
    inside[seems_inside] = is_expressible(xy[seems_inside], source, target, transform, metres=10_000)
    return inside
