"""The convex hull of some points, which is the area when the user gives none."""

from __future__ import annotations

import numpy as np
from scipy.spatial import ConvexHull

from ..space.area import Area
from ..space.distance import Metric
from ..space.geodesy import Ellipsoid

WHOLE_GLOBE = np.array([(-180.0, -90), (180, -90), (180, 90), (-180, 90)])
# A great circle is a curve in longitude and latitude, so each edge is traced with this many vertices.
VERTICES_PER_EDGE = 200


def convex_hull(coordinates: np.ndarray, metric: Metric) -> Area:
    """On the ellipsoid its edges are great circles. It is empty if the points lie on one line."""
    crs = metric.coordinate_crs
    try:
        ring = _ring_on_globe(coordinates) if metric.on_ellipsoid else coordinates[_corner_rows(coordinates)]
    except RuntimeError:  # Qhull's error for points on one line
        return Area([], crs)
    return Area([[ring / crs.unit]], crs)


def _corner_rows(points: np.ndarray) -> np.ndarray:
    return ConvexHull(points - points[0]).vertices


def _ring_on_globe(lon_lat: np.ndarray) -> np.ndarray:
    directions = Ellipsoid(1, 1).geocentric(lon_lat)
    middle = _middle_of_hemisphere(directions)
    if middle is None:
        return WHOLE_GLOBE

    # The gnomonic projection makes great circles straight, so the hull in its plane has the right corners.
    _, _, axes = np.linalg.svd(middle[None])  # the first is along `middle`, and the other two are across it
    projected = directions @ axes[1:].T / (directions @ middle)[:, None]
    corners = directions[_corner_rows(projected)]

    next_corners = np.roll(corners, -1, axis=0)
    x, y, z = np.linspace(corners, next_corners, VERTICES_PER_EDGE, axis=1).reshape(-1, 3).T
    longitudes = np.degrees(np.unwrap(np.arctan2(y, x)))
    latitudes = np.degrees(np.arctan2(z, np.hypot(x, y)))
    ring = np.column_stack([longitudes, latitudes])

    goes_round_a_pole = abs(longitudes[-1] - longitudes[0]) > 180
    if goes_round_a_pole:
        pole = np.copysign(90, middle[2])
        ring = np.vstack([ring, (longitudes[-1], pole), (longitudes[0], pole)])
    middle_longitude = (longitudes.min() + longitudes.max()) / 2
    ring[:, 0] -= 360 * round(middle_longitude / 360)
    return ring


def _middle_of_hemisphere(directions: np.ndarray) -> np.ndarray | None:
    """A direction that is less than 90° from all of these, if there is one."""
    middle = directions.mean(axis=0)
    for step in range(2, 200):
        closeness = directions @ middle
        if closeness.min() > 1e-6:
            return middle
        farthest = directions[closeness.argmin()]
        middle += (farthest - middle) / step
    return None
