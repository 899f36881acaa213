"""Distinct locations with weights, so that a stack of points costs what one point costs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from math import isqrt

import numpy as np

from .. import progress

ROUNDING = 32 * float(np.finfo(float).eps)


@dataclass(frozen=True)
class Locations:
    """The distinct locations, in an order that does not depend on the order of the input."""

    coordinates: np.ndarray
    counts: np.ndarray  # points on each location
    of_point: np.ndarray  # for each input point, the index of its location
    tolerance: float  # lengths that differ by no more than this are equal

    def __len__(self) -> int:
        return len(self.coordinates)


def distinct_locations(points: np.ndarray) -> Locations:
    """Merge the points whose coordinates differ by rounding at most."""
    tolerance = ROUNDING * _magnitude(points)
    order, is_first = _sort_into_stacks(points, tolerance)
    coordinates = points.take(order, axis=0)
    bounds = is_first.nonzero()[0]
    starts, counts = bounds[:-1], bounds[1:] - bounds[:-1]
    if len(starts) < len(points):
        coordinates = np.minimum.reduceat(coordinates, starts)
    progress.advance(0.3)

    nearby = _nearby_order(coordinates)
    progress.advance(0.3)
    position = np.empty(len(starts), np.int32)
    position[nearby] = np.arange(len(starts))
    of_point = np.empty(len(points), np.int32)
    of_point[order] = position.repeat(counts) if len(starts) < len(points) else position
    progress.advance(0.5)
    return Locations(coordinates.take(nearby, axis=0), counts.take(nearby), of_point, tolerance)


def _magnitude(points: np.ndarray) -> float:
    """The largest coordinate, but for no-data values such as 1e38, which would blur all others into one."""
    sizes = reduce(np.maximum, np.abs(points).T)
    largest = float(sizes.max())
    ordinary = sizes < largest * 1e-6
    if not np.count_nonzero(ordinary):
        return largest
    ordinary &= sizes > 0
    return _magnitude(points[ordinary]) if 2 * np.count_nonzero(ordinary) > np.count_nonzero(sizes) else largest


def _sort_into_stacks(points: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Sort by x, then only the runs of equal x by y, and so on: far cheaper than sorting rows.

    Gives the order, and a flag for the first point of each stack and for the end.
    """
    order = points[:, 0].argsort()
    x = points[:, 0].take(order)
    is_first = np.ones(len(points) + 1, bool)
    is_first[1:-1] = x[1:] - x[:-1] > tolerance
    for axis in range(1, points.shape[1]):
        progress.advance(0.3)
        if np.count_nonzero(is_first) == len(is_first):
            break
        tied = np.flatnonzero(~(is_first[:-1] & is_first[1:]))
        rows = order[tied]
        values = points[rows, axis]
        run_then_value = is_first[tied].cumsum(dtype=np.int64) * len(tied)
        run_then_value[values.argsort()] += np.arange(len(tied))
        progress.advance(0.3)
        within_runs = run_then_value.argsort()
        order[tied] = rows[within_runs]
        is_first[tied[1:]] |= np.diff(values[within_runs]) > tolerance
    return order, is_first


def _nearby_order(sorted_by_x: np.ndarray) -> np.ndarray:
    """Sort strips by y. With neighbours close in memory, the tree answers twice as fast."""
    strips = progress.slices(len(sorted_by_x), 8 * isqrt(len(sorted_by_x)))
    if len(strips) == 1:
        return sorted_by_x[:, 1].argsort()
    return np.concatenate([strip.start + sorted_by_x[strip, 1].argsort() for strip in strips])
