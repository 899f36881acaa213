"""How far points lie from the edge of the data, which is taken to be its convex hull."""

from __future__ import annotations

from math import ceil

import numpy as np
from scipy.linalg import null_space
from scipy.spatial import ConvexHull

from .. import progress
from ..space.geodesy import Ellipsoid, cartesian

# A hull with more corners is thinned. Every point of a ring is a corner, and the work would be quadratic.
MOST_CORNERS = 500


def distances_to_edge(coordinates: np.ndarray, rows: np.ndarray, ellipsoid: Ellipsoid | None) -> np.ndarray:
    """From the points in these rows to the hull of all the points. Heights play no part."""
    xy = _flattened(coordinates[:, :2], ellipsoid) if ellipsoid else coordinates[:, :2]
    try:
        corners = xy[ConvexHull(xy).vertices]
    except RuntimeError:  # they lie on one line, which is all edge
        return np.zeros(len(rows))
    corners = corners[:: ceil(len(corners) / MOST_CORNERS)]
    x, y = xy[rows].T
    distances = np.full(len(rows), np.inf)
    for start, end in zip(corners, np.roll(corners, -1, axis=0)):
        progress.allow_cancel()
        dx, dy = (end - start) / np.hypot(*(end - start))
        inwards = dx * (y - start[1]) - dy * (x - start[0])  # the corners run anticlockwise
        np.minimum(distances, inwards, out=distances)
    return np.maximum(distances, 0)


def _flattened(lon_lat: np.ndarray, ellipsoid: Ellipsoid) -> np.ndarray:
    """Metres in an azimuthal equidistant map around the middle of the points, so that 180° is no edge."""
    with progress.share(0):
        points = cartesian(lon_lat, ellipsoid)
    middle = points.mean(axis=0)
    across = points @ null_space(middle[None])[:, :2]
    upwards = points @ middle / (np.linalg.norm(middle) or 1)
    from_middle = np.arctan2(np.hypot(*across.T), upwards) * np.linalg.norm(points, axis=1)
    bearing = np.arctan2(*across.T)
    return from_middle[:, None] * np.column_stack([np.sin(bearing), np.cos(bearing)])
