"""The distinct locations of points or shapes, so that a stack of coincident records costs what one record costs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from math import isqrt

import numpy as np

from .. import progress
from ..space.geodesy import Ellipsoid, cartesian
from ..space.geometry import Geometries, Shapes

# The rounding error of a coordinate, as a share of the largest one.
ROUNDING = 32 * float(np.finfo(float).eps)
# If most coordinates are below this share of the largest one, that is taken for a no-data value.
FAR_SMALLER = 1e-6


@dataclass(frozen=True)
class Locations:
    """The distinct locations, in an order that does not depend on the order of the input."""

    coordinates: np.ndarray  # for a shape, those of a vertex
    counts: np.ndarray  # points on each location
    of_point: np.ndarray  # for each input point, the index of its location
    tolerance: float  # lengths that differ by no more than this are equal
    shapes: Shapes | None = None  # unless they are points

    def __len__(self) -> int:
        return len(self.coordinates)


def distinct_locations(points: np.ndarray) -> Locations:
    """Merge the points whose coordinates differ by rounding at most."""
    tolerance = _rounding_of(points)
    order, is_first = _sort_into_stacks(points, tolerance)
    coordinates = points.take(order, axis=0)
    bounds = is_first.nonzero()[0]
    starts = bounds[:-1]
    counts = (bounds[1:] - starts).astype(np.int32)
    if len(starts) < len(points):
        coordinates = np.minimum.reduceat(coordinates, starts)

    # Strips along x, each sorted by y, keep neighbours close in memory. That halves a query's time.
    strips = progress.slices(len(starts), 8 * isqrt(len(starts)))
    nearby = np.concatenate([strip.start + coordinates[strip, 1].argsort() for strip in strips])
    progress.allow_cancel()
    position = np.empty(len(starts), np.int32)
    position[nearby] = np.arange(len(starts))
    of_point = np.empty(len(points), np.int32)
    of_point[order] = position.repeat(counts) if len(starts) < len(points) else position
    return Locations(coordinates.take(nearby, axis=0), counts.take(nearby), of_point, tolerance)


def _rounding_of(points: np.ndarray) -> float:
    """How far rounding can have moved these coordinates. A no-data value such as 1e38 must not merge all the others."""
    sizes = reduce(np.maximum, np.abs(points).T)
    largest = float(sizes.max())
    ordinary = (sizes > 0) & (sizes < FAR_SMALLER * largest)
    if 2 * np.count_nonzero(ordinary) > np.count_nonzero(sizes):
        return _rounding_of(points[ordinary])
    return ROUNDING * largest


def _sort_into_stacks(points: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Sort by x, then only the runs of equal x by y, and so on: far cheaper than sorting rows.

    Gives the order, and a flag for the first point of each stack and for the end.
    """
    order = points[:, 0].argsort()
    x = points[:, 0].take(order)
    is_first = np.ones(len(points) + 1, bool)
    is_first[1:-1] = x[1:] - x[:-1] > tolerance
    for axis in range(1, points.shape[1]):
        progress.allow_cancel()
        if np.count_nonzero(is_first) == len(is_first):
            break
        tied = np.flatnonzero(~(is_first[:-1] & is_first[1:]))
        rows = order[tied]
        values = points[rows, axis]
        # One whole number that sorts by the run first, and then by the value.
        run_then_value = is_first[tied].cumsum(dtype=np.int64) * len(tied)
        run_then_value[values.argsort()] += np.arange(len(tied))
        progress.allow_cancel()
        within_runs = run_then_value.argsort()
        order[tied] = rows[within_runs]
        is_first[tied[1:]] |= np.diff(values[within_runs]) > tolerance
    return order, is_first


def nearby_order(points: np.ndarray) -> np.ndarray:
    """An order that keeps neighbours close in memory."""
    return distinct_locations(points).of_point.argsort(kind="stable")


def locations_of(geometries: Geometries, ellipsoid: Ellipsoid | None) -> Locations:
    """The distinct points, or the distinct shapes."""
    if not isinstance(geometries, Shapes):
        return distinct_locations(cartesian(geometries, ellipsoid))
    keys = geometries.fingerprints()
    _, examples, of_row, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    order = nearby_order(geometries.first_vertices[examples])
    distinct = geometries.take(examples[order])
    vertices = cartesian(distinct.first_vertices, ellipsoid)
    tolerance = _rounding_of(vertices if ellipsoid else np.concatenate(distinct.path_boxes()))
    return Locations(vertices, counts[order], order.argsort()[of_row], tolerance, distinct)
