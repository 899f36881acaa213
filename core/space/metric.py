"""Coordinate reference systems, and distance in the plane of one or on its ellipsoid.

The core does no projecting of its own: the caller supplies a `Transform`, from QGIS or from pyproj.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import isclose
from typing import Callable

import numpy as np

from ...language import number, tr
from .geodesy import WGS84, Ellipsoid, cartesian, is_on_globe

DEGREES = "EPSG:4326"  # longitude and latitude, as GPS gives them
# What a GeoPackage calls the CRS of a layer that was saved without one.
UNDEFINED = ("undefined geographic srs", "undefined cartesian srs", "undefined srs")

# The plane serves where its scale is true to within this share.
MOST_SCALE_ERROR = 0.005
METRES_PER_DEGREE = 111_000


@dataclass(frozen=True)
class Crs:
    """A coordinate reference system. `Crs()` is an unknown one."""

    name: str = ""
    wkt: str = ""
    unit: float = 1.0  # in degrees if it is geographic, else in metres
    unit_name: str = ""
    z_unit: float = 1.0
    ellipsoid: Ellipsoid | None = None  # none in a local grid that is not tied to the Earth
    base: Crs | None = None  # the longitude and latitude that a projected one is made from

    @property
    def is_known(self) -> bool:
        return bool(self.wkt)

    @property
    def is_geographic(self) -> bool:
        return self.ellipsoid is not None and self.base is None

    @property
    def is_on_earth(self) -> bool:
        """False for a local grid, and for another planet."""
        return self.ellipsoid is not None and isclose(self.ellipsoid.semi_major, WGS84.semi_major, rel_tol=0.01)


# Moves rows of x and y from one CRS to another. Rows that cannot be moved come back as NaN.
Transform = Callable[[np.ndarray, Crs, Crs], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """Measures in the plane of a CRS, or on its ellipsoid."""

    crs: Crs
    on_ellipsoid: bool

    @property
    def ellipsoid(self) -> Ellipsoid | None:
        return self.crs.ellipsoid if self.on_ellipsoid else None

    @property
    def coordinate_crs(self) -> Crs:
        """The CRS that `convert` transforms to, before it scales the coordinates to metres or degrees."""
        return self.crs.base if self.on_ellipsoid and self.crs.base else self.crs

    def convert(self, coordinates: np.ndarray, source: Crs, transform: Transform) -> np.ndarray:
        """To the metric's coordinates: metres on the plane, or degrees on the ellipsoid. NaN where that fails."""
        xy = transform(coordinates[:, :2], source, self.coordinate_crs) * self.coordinate_crs.unit
        if self.on_ellipsoid:
            xy[~is_on_globe(xy)] = np.nan
        if coordinates.shape[1] == 2:
            return xy
        return np.column_stack([xy, coordinates[:, 2] * source.z_unit])


def is_true_to_scale(
    crs: Crs, ellipsoid: Ellipsoid, lows: np.ndarray, highs: np.ndarray, transform: Transform
) -> np.ndarray:
    """For each box in a projected CRS, whether a map metre is a ground metre all over it, in every direction.

    `lows` and `highs` hold the opposite corners of the boxes, in metres.
    """
    step = 10.0
    lattice = np.indices((5, 5)).reshape(2, -1).T / 4
    samples = lows[:, None] + lattice * (highs - lows)[:, None]
    # At each sample, a step to the east and a step to the north.
    triangles = samples[:, :, None] + np.array([[0, 0], [step, 0], [0, step]])
    lon_lat = Metric(crs, on_ellipsoid=True).convert(triangles.reshape(-1, 2) / crs.unit, crs, transform)
    in_space = ellipsoid.geocentric(lon_lat).reshape(len(lows), len(lattice), 3, 3)
    ground_steps = np.nan_to_num(in_space[:, :, 1:] - in_space[:, :, :1]) / step
    # The singular values are the ground lengths of a map metre in its longest and shortest direction.
    stretch = np.linalg.svd(ground_steps, compute_uv=False)
    scale_is_true = (np.abs(stretch - 1) <= MOST_SCALE_ERROR * stretch).all(axis=(1, 2))
    # UTM is true to scale all the way round the Earth, but past halfway the other way round is shorter.
    within_half_the_earth = np.linalg.norm(highs - lows, axis=1) < np.pi * ellipsoid.semi_minor
    return np.asarray(scale_is_true & within_half_the_earth)


def world_width(crs: Crs, x: float, y: float, transform: Transform) -> float | None:
    """How far along x the map repeats itself near this point, as degrees and Mercator do; else None."""
    if crs.base is None:
        return 360 / crs.unit if crs.is_geographic else None

    def degrees_east_of_point(shift: float) -> np.ndarray:
        probes = np.array([[x + shift, y], [x + shift, y + step]])
        return Metric(crs, on_ellipsoid=True).convert(probes, crs, transform)

    step = 100_000 / crs.unit
    here = degrees_east_of_point(0)
    degrees_per_step = float(degrees_east_of_point(step)[0, 0] - here[0, 0]) % 360
    if not degrees_per_step > 0:
        return None
    width = 360 * step / degrees_per_step
    return width if np.allclose(here, degrees_east_of_point(width), rtol=0, atol=1e-6) else None


def distance_text(distance: float, metric: Metric, digits: int = 3) -> str:
    unit = distance_unit(metric)
    if unit == "m" and distance >= 1000:
        return f"{number(distance / 1000, digits)} km"
    return f"{number(distance, digits)} {unit}"


def distance_unit(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("layer units")
    return tr("degrees") if metric.crs.is_geographic and not metric.on_ellipsoid else "m"


def is_expressible(xy: np.ndarray, source: Crs, target: Crs, transform: Transform, metres: float) -> np.ndarray:
    """Which points, once projected to the target CRS and back, are within this many metres of where they were.

    A projection can fail in silence: far from its zone, UTM gives numbers that stand for another place.
    """
    if target.base is None or not source.is_known or source.wkt == target.wkt:
        return np.ones(len(xy), bool)
    globe = Metric(target, on_ellipsoid=True)
    lon_lat = globe.convert(xy, source, transform)
    projected = transform(lon_lat / target.base.unit, target.base, target)
    returned = globe.convert(projected, target, transform)
    errors = cartesian(returned, globe.ellipsoid) - cartesian(lon_lat, globe.ellipsoid)
    return np.linalg.norm(errors, axis=1) <= metres


def compact_range(x: np.ndarray, period: float | None) -> tuple[float, float]:
    """The range that holds every x, on an axis that repeats every `period`.

    It runs across the seam where that makes it much shorter, and leaves most values where they are.
    """
    low = float(x.min())
    high = float(x.max())
    if period is None or not period / 2 < high - low <= period:
        return low, high
    ascending = np.sort(x)
    west = int(np.diff(ascending).argmax()) + 1  # how many lie west of the widest gap
    west_end, east_start = ascending[west - 1 : west + 1].tolist()
    if west_end + period - east_start > 2 / 3 * (high - low):
        return low, high
    return (east_start - period, west_end) if 2 * west > len(x) else (east_start, west_end + period)
