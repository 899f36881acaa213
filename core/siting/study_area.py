"""The area that new sites may lie in: its outline, and the cells over which it is averaged and searched."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, fsum, log2, sqrt
from typing import Callable, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from .. import progress
from ..records import Records
from ..space.area import Area, Polygon
from ..space.boxes import by_axis, dots
from ..space.geodesy import Ellipsoid
from ..space.metric import Metric, Transform

WHOLE_GLOBE = np.array([(-180.0, -90), (180, -90), (180, 90), (-180, 90)])
# A great circle is a curve in longitude and latitude, so this many vertices are added to the hull's corners.
HULL_VERTICES = 4000

# Only an edge that spans more than this share of the map's width can be a tear.
LEAST_TEAR = 300 / 360

# From a cell's centre to those of its quarters.
QUARTERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])

# The outline is at most this many cells long, unless more were asked for. A sliver would otherwise have countless.
OUTLINE_CELLS = 1_000_000

# A thorough search misses no point whose value is better by this share.
TOLERANCE = 5e-4

# Takes an array with a row for each point, and gives one with an entry for each.
PointFunction = Callable[[np.ndarray], np.ndarray]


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

    closed = np.vstack([corners, corners[0]])
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    stops = np.union1d(along, np.linspace(0, along[-1], HULL_VERTICES))
    x, y, z = (np.interp(stops, along, axis) for axis in closed.T)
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


def mended(area: Area, sites: Records, transform: Transform) -> Area:
    """Let an edge from 179° to -179° take the short way round, if the existing sites show that this was meant.

    Reprojecting tears a polygon that lies across the antimeridian. It is mended if it then holds some of the sites,
    and no fewer than it holds as it is drawn.
    """
    width = area.world_width(transform)
    if not width:
        return area
    sites_xy = transform(sites.coordinates[sites.usable, :2], sites.crs, area.crs)

    def sites_in(polygon: Polygon) -> int:
        return int(Area([polygon], area.crs).covers(sites_xy, transform).sum())

    polygons = list(area.polygons)
    for number, drawn in enumerate(area.polygons):
        if not _widest_edge(drawn) > LEAST_TEAR * width:
            continue
        short_way = [np.column_stack([ring[:, 0] % width, ring[:, 1]]) for ring in drawn]
        is_whole = 0 < _widest_edge(short_way) < width / 2
        if is_whole and sites_in(short_way) >= max(sites_in(drawn), 1):
            polygons[number] = short_way
    return Area(polygons, area.crs, area.name)


def _widest_edge(polygon: Polygon) -> float:
    """The greatest step in x along the outer ring."""
    return float(np.abs(np.diff(polygon[0][:, 0])).max(initial=0))


@dataclass(frozen=True)
class QuadCells:
    """One level of a quadtree: equal rectangles in the area's CRS, each with some of the area in it."""

    area: Area
    half_size: np.ndarray  # half of the width and of the height
    centres: np.ndarray
    inside: np.ndarray  # for each cell, whether its centre is in the area
    # These two run in step, with an entry for each time that an edge of the area passes through a cell.
    crossed_cells: np.ndarray
    crossing_edges: np.ndarray

    def only(self, wanted: np.ndarray) -> QuadCells:
        """The cells that `wanted` has a true flag for."""
        kept = wanted[self.crossed_cells]
        renumbered = np.flatnonzero(wanted).searchsorted(self.crossed_cells[kept])
        centres = self.centres.compress(wanted, axis=0)
        return QuadCells(self.area, self.half_size, centres, self.inside[wanted], renumbered, self.crossing_edges[kept])

    def quartered(self) -> tuple[QuadCells, np.ndarray]:
        """The quarters that have some of the area in them, and the number of the cell that each came from."""
        half_size = self.half_size / 2
        centres = (self.centres[:, None] + QUARTERS * half_size).reshape(-1, 2)
        inside = self.inside.repeat(4)  # which is right wherever no edge crosses the cell
        doubtful = np.flatnonzero(np.bincount(self.crossed_cells).repeat(4))
        inside[doubtful] = self.area.contains(centres.take(doubtful, axis=0))

        parents = self.centres.take(self.crossed_cells, axis=0)
        starts = self.area.starts.take(self.crossing_edges, axis=0) - parents
        ends = self.area.ends.take(self.crossing_edges, axis=0) - parents
        entries, corners = np.nonzero(_crosses_quarters(starts, ends, half_size).T)
        cells = 4 * self.crossed_cells[entries] + corners
        quarters = QuadCells(self.area, half_size, centres, inside, cells, self.crossing_edges[entries])
        has_area = inside.copy()
        has_area[quarters.crossed_cells] = True
        return quarters.only(has_area), np.flatnonzero(has_area) // 4


def _crosses_quarters(starts: np.ndarray, ends: np.ndarray, half_size: np.ndarray) -> np.ndarray:
    """A row for each quarter of a cell around 0: which edges meet it. They overlap along x, y, and across the edge."""
    half_x, half_y = by_axis(ends - starts) / 2
    middle_x, middle_y = by_axis(ends + starts) / 2
    half_width, half_height = half_size
    x = middle_x - half_width * QUARTERS[:, :1]
    y = middle_y - half_height * QUARTERS[:, 1:]
    overlap_along_axes = (np.abs(x) <= np.abs(half_x) + half_width) & (np.abs(y) <= np.abs(half_y) + half_height)
    reach_across = np.abs(half_x) * half_height + np.abs(half_y) * half_width
    return overlap_along_axes & (np.abs(x * half_y - y * half_x) <= reach_across)


class Maximum(NamedTuple):
    value: float
    xy: np.ndarray


class Mesh:
    """About `count` cells over an area. `to_positions` takes x and y in the area's CRS, and may give NaN."""

    def __init__(self, area: Area, count: int, to_positions: PointFunction) -> None:
        cells = _cut(area, count)
        positions = to_positions(cells.centres)
        # From each centre to the cell's right edge and its top edge. Half the step is measured, to stay well inside.
        step_right, step_up = np.diag(cells.half_size / 2)
        right = 2 * (to_positions(cells.centres + step_right) - positions)
        up = 2 * (to_positions(cells.centres + step_up) - positions)

        # On the ground, a cell is close to a parallelogram.
        skew = dots(right.T, up.T)
        on_earth = ~np.isnan(skew)
        skew = skew[on_earth]
        right_squared = dots(right.T, right.T)[on_earth]
        up_squared = dots(up.T, up.T)[on_earth]
        to_far_corner = np.sqrt(right_squared + up_squared + 2 * np.abs(skew))

        self.crs = area.crs
        self.cells = cells.only(on_earth)
        self.positions = positions[on_earth]
        self.sizes = 4 * np.sqrt(np.maximum(right_squared * up_squared - skew**2, 0))
        self.radii = 1.05 * to_far_corner  # the scale varies a little within a cell
        self._to_positions = to_positions

    def maximum(self, value_at: PointFunction, values: np.ndarray, rough: bool = False) -> Maximum:
        """Find where in the area a function of position is greatest. `values` are those at `self.positions`.

        The function may change by at most 1 per unit of distance. So no point of a cell exceeds the value at its
        centre plus its radius, and only the cells that could still beat the best are quartered.
        A rough search follows just a few of those.
        """
        rounds = 10 if rough else 20
        followed = 12 if rough else 200
        cells = self.cells
        radii = self.radii
        best = Maximum(-np.inf, np.full(2, np.nan))
        for _ in range(rounds):
            better = np.flatnonzero(cells.inside & (values > best.value))
            if len(better):
                winner = better[values[better].argmax()]
                best = Maximum(float(values[winner]), cells.centres[winner])

            hopeful = values + radii > best.value
            within_tolerance = radii[hopeful].max(initial=0) < TOLERANCE * abs(best.value)
            if rough or within_tolerance:
                rows = np.flatnonzero(hopeful)
                best_first = rows[np.argsort(-values[rows], kind="stable")]
                hopeful[best_first[followed:]] = False
            if not hopeful.any():
                break

            cells, parents = cells.only(hopeful).quartered()
            radii = radii[hopeful][parents] / 2
            values = self._values_of(cells, value_at)
        return best

    def _values_of(self, cells: QuadCells, value_at: PointFunction) -> np.ndarray:
        positions = self._to_positions(cells.centres)
        on_earth = ~np.isnan(positions[:, 0])
        values = np.full(len(positions), -np.inf)
        values[on_earth] = value_at(positions[on_earth])
        return values


def _cut(area: Area, count: int) -> QuadCells:
    """About `count` cells that are nearly square in the area's CRS."""
    perimeter = fsum(np.hypot(*(area.ends - area.starts).T))
    least_side = perimeter / max(count, OUTLINE_CELLS)
    side = max(sqrt(area.size / count), least_side)
    extent = np.ptp(area.starts, axis=0)
    columns_and_rows = np.ceil(extent / side)

    # Start from one cell that is so large that quartering it this often gives cells of the right size.
    levels = ceil(log2(columns_and_rows.max()))
    half_size = extent / columns_and_rows * 2.0 ** (levels - 1)
    centre = area.starts.min(axis=0) + half_size
    edges = np.arange(len(area.starts))  # which all cross it
    cells = QuadCells(area, half_size, centre[None], np.zeros(1, bool), np.zeros_like(edges), edges)
    for _ in progress.steps(range(levels), costs=2.0 ** np.arange(levels)):
        cells, _parents = cells.quartered()
    return cells
