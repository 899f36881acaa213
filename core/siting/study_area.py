"""Where new sites may lie: the outline of the area, and the cells over which it is averaged and searched."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, fsum, log2, sqrt
from typing import Any, Callable

import numpy as np
from scipy.spatial import ConvexHull

from .. import progress
from ..records import Records
from ..space.area import Area, Polygon
from ..space.boxes import by_axis, dots, squared_lengths
from ..space.geodesy import Ellipsoid, cartesian
from ..space.metric import Crs, Metric, Transform

WHOLE_GLOBE = np.array([(-180.0, -90), (180, -90), (180, 90), (-180, 90)])
# A great circle is a curve in longitude and latitude, so this many vertices are added to the hull's corners.
HULL_VERTICES = 4000

# Only an edge that spans more than this share of the map's width can be a tear.
LEAST_TEAR = 300 / 360

# From a cell's centre to those of its quarters.
QUARTERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])

# The area is cut into cells in its own CRS. Averages are taken over their centres, by their size on the ground.
CELLS_PER_SITE = 10
FEWEST_CELLS = 50_000
MOST_CELLS = 2_000_000
# The outline is at most this many cells long, unless more were asked for. A sliver would otherwise have countless.
OUTLINE_CELLS = 1_000_000

# A thorough search misses no point whose value is better by this share.
TOLERANCE = 5e-4


@dataclass(frozen=True)
class Points:
    """The distinct locations of a layer, or the centres of cells. A new site is one of either."""

    crs: Crs  # of the layer or the area
    xy: np.ndarray  # in that CRS
    coordinates: np.ndarray  # the metric's
    positions: np.ndarray  # what `cartesian` makes of those
    weights: np.ndarray
    rows: np.ndarray  # the record or the cell that each stands for

    @classmethod
    def at(cls, xy: np.ndarray, crs: Crs, metric: Metric, transform: Transform) -> Points:
        """Points without weight. Those that are off the globe have NaN for a position."""
        with progress.share(0):
            coordinates = metric.convert(xy, crs, transform)
            positions = cartesian(coordinates, metric.ellipsoid)
        return cls(crs, xy, coordinates, positions, np.zeros(len(xy)), np.arange(len(xy)))

    def __len__(self) -> int:
        return len(self.xy)

    def only(self, chosen: Any) -> Points:
        arrays = self.xy, self.coordinates, self.positions, self.weights, self.rows
        return Points(self.crs, *(array.take(chosen, axis=0) for array in arrays))


def convex_hull(coordinates: np.ndarray, metric: Metric) -> Area:
    """On the ellipsoid its edges are great circles. It is empty if the points lie on one line."""
    crs = metric.coordinate_crs
    try:
        ring = _ring_on_globe(coordinates) if metric.on_ellipsoid else coordinates[_corners(coordinates)]
    except RuntimeError:  # Qhull's error for points on one line
        return Area([], crs)
    return Area([[ring / crs.unit]], crs)


def _corners(points: np.ndarray) -> np.ndarray:
    return ConvexHull(points - points[0]).vertices


def _ring_on_globe(lon_lat: np.ndarray) -> np.ndarray:
    directions = Ellipsoid(1, 1).geocentric(lon_lat)
    middle = _middle_of_hemisphere(directions)
    if middle is None:
        return WHOLE_GLOBE

    # The gnomonic projection makes great circles straight, so the hull in its plane has the right corners.
    _, _, axes = np.linalg.svd(middle[None])  # the first is along `middle`, and the other two are across it
    projected = directions @ axes[1:].T / (directions @ middle)[:, None]
    corners = directions[_corners(projected)]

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
    sites_xy = sites.coordinates[sites.usable, :2]

    def sites_in(polygon: Polygon) -> int:
        return int(Area([polygon], area.crs).covers(sites_xy, sites.crs, transform, with_boundary=True).sum())

    def as_meant(drawn: Polygon) -> Polygon:
        if not _widest_edge(drawn) > LEAST_TEAR * width:
            return drawn
        short_way = [np.column_stack([ring[:, 0] % width, ring[:, 1]]) for ring in drawn]
        is_whole = 0 < _widest_edge(short_way) < width / 2
        return short_way if is_whole and sites_in(short_way) >= max(sites_in(drawn), 1) else drawn

    return Area([as_meant(polygon) for polygon in area.polygons], area.crs, area.name)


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

    def only(self, cells: np.ndarray) -> QuadCells:
        """The cells of these numbers, which are in ascending order."""
        numbers = np.full(len(self.inside), -1)
        numbers[cells] = np.arange(len(cells))
        crossed = numbers[self.crossed_cells]
        kept = crossed >= 0
        centres = self.centres.take(cells, axis=0)
        inside = self.inside[cells]
        return QuadCells(self.area, self.half_size, centres, inside, crossed[kept], self.crossing_edges[kept])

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
        with_area = np.flatnonzero(inside | (np.bincount(cells, minlength=len(inside)) > 0))
        return quarters.only(with_area), with_area // 4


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


class Mesh:
    """Cells over an area that is not empty. The more existing sites, the finer they are."""

    def __init__(self, area: Area, site_count: int, metric: Metric, transform: Transform) -> None:
        self._points_at = partial(Points.at, crs=area.crs, metric=metric, transform=transform)
        cells = _cut(area, min(max(CELLS_PER_SITE * site_count, FEWEST_CELLS), MOST_CELLS))
        centres = self._points_at(cells.centres)
        # From each centre to the cell's right edge and its top edge. Half the step is measured, to stay well inside.
        steps = np.diag(cells.half_size / 2)
        right, up = (2 * (self._points_at(cells.centres + step).positions - centres.positions).T for step in steps)

        # On the ground, a cell is close to a parallelogram.
        skew = dots(right, up)
        sizes = 4 * np.sqrt(np.maximum(squared_lengths(right) * squared_lengths(up) - skew**2, 0))
        to_far_corner = np.sqrt(squared_lengths(right) + squared_lengths(up) + 2 * np.abs(skew))
        on_earth = np.flatnonzero(~np.isnan(skew))
        self.cells = cells.only(on_earth)
        # A cell whose centre is outside the area has no weight. It is kept because the largest gap may lie in it.
        self.centres = replace(centres, weights=sizes * cells.inside).only(on_earth)
        self.radii = 1.05 * to_far_corner[on_earth]  # the scale varies a little within a cell

    def __bool__(self) -> bool:
        """False if the area is so thin that it holds no centre."""
        return bool(self.cells.inside.any())

    def maximum(
        self, value_at: Callable[[np.ndarray], np.ndarray], values: np.ndarray, rough: bool = False
    ) -> tuple[float, Points]:
        """The greatest value of a function of positions in the area, and its place. `values` are those of the centres.

        The function may change by at most 1 per unit of distance. So no point of a cell exceeds the value at its
        centre plus its radius, and only the cells that could still beat the best are quartered.
        A rough search follows just a few of those.
        """
        rounds, followed = (10, 12) if rough else (20, 200)
        cells = self.cells
        centres = self.centres
        radii = self.radii
        best = -np.inf
        place = centres.only([])
        for _ in range(rounds):
            better = np.flatnonzero(cells.inside & (values > best))
            if len(better):
                winner = better[values[better].argmax()]
                best = values[winner]
                place = centres.only([winner])

            hopeful = np.flatnonzero(values + radii > best)
            if not len(hopeful):
                break
            if rough or radii[hopeful].max() < TOLERANCE * abs(best):
                hopeful = np.sort(hopeful[highest(values[hopeful], followed)])

            cells, parents = cells.only(hopeful).quartered()
            radii = radii[hopeful][parents] / 2
            centres = self._points_at(cells.centres)
            on_earth = ~np.isnan(centres.positions[:, 0])
            values = np.full(len(centres), -np.inf)
            values[on_earth] = value_at(centres.positions[on_earth])
        return best, place


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` highest values, highest first."""
    return np.argsort(-values, kind="stable")[:count]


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
