"""Lines and polygons of every kind, and their distances by brute force."""

import numpy as np
import shapely
from pyproj import Geod
from shapely import LineString, MultiLineString, MultiPolygon, Point, box


def assorted(count, seed=0, side=1000):
    """Points, discs, rings with a hole, winding lines and shapes in several parts, some inside others."""
    random = np.random.default_rng(seed)
    shapes = []
    for number in range(count):
        centre = random.uniform(0, side, 2)
        size = random.lognormal(2, 1)
        point = Point(centre)
        kinds = [
            point,
            point.buffer(size, quad_segs=5),
            point.buffer(4 * size).difference(point.buffer(3.5 * size)),
            LineString(centre + random.normal(0, size, (random.integers(2, 20), 2))),
            MultiPolygon([box(*centre, *(centre + size)), box(*(centre + 5 * size), *(centre + 6 * size))]),
            MultiLineString([[centre, centre + size], [centre - size, centre + random.normal(0, 20 * size, 2)]]),
        ]
        shapes.append(kinds[number % len(kinds)])
    return np.array(shapes)


def squares(corners, side=10):
    x, y = np.array(corners, float).T
    return shapely.box(x, y, x + side, y + side)


def parcels(across=20, side=30):
    """Squares that fill a larger one."""
    return squares(side * np.indices((across, across)).reshape(2, -1).T, side)


def kth_distances(shapes, k, reference=None):
    """By GEOS, over every pair."""
    distances = shapely.distance(shapes[:, None], (shapes if reference is None else reference)[None])
    if reference is None:
        np.fill_diagonal(distances, np.inf)
    return np.sort(distances, axis=1)[:, k - 1]


def geodesic_distance(first, second):
    """Between two shapes in degrees that do not meet, by pyproj: over points along them, ever closer together."""
    geod = Geod(ellps="WGS84")
    least = np.inf
    for one, other in ((first, second), (second, first)):
        vertices = shapely.get_coordinates(one)[:, None, None]
        for part in shapely.get_parts(other.boundary if other.area else other):
            corners = shapely.get_coordinates(part)
            starts = corners[:-1, None] if len(corners) > 1 else corners[:, None]
            steps = corners[-len(starts) :, None] - starts
            best = np.full((len(vertices), len(starts), 1), 0.5)
            for reach in 0.5 / 5.0 ** np.arange(10):
                shares = np.clip(best + np.linspace(-reach, reach, 11), 0, 1)
                here, there = np.broadcast_arrays(vertices, starts + shares[..., None] * steps)
                distances = geod.inv(*here.reshape(-1, 2).T, *there.reshape(-1, 2).T)[2].reshape(shares.shape)
                best = np.take_along_axis(shares, distances.argmin(axis=2)[..., None], axis=2)
            least = min(least, distances.min())
    return least
