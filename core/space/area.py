"""Point in polygon, and the area that some polygons cover together.

Polygons are as QGIS draws them: their edges are straight in their own CRS, and they are filled by the even-odd rule.
A point is inside if a ray from it crosses the polygon's rings an odd number of times. So both loops of a ring that
crosses itself count, and it does not matter which way a ring runs or which ring is the outer one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil

import numpy as np

from .. import progress
from .boxes import Boxes, BoxTree, by_axis, tree_order
from .geometry import Kind, Shapes, expand_ranges
from .metric import Crs, Transform, world_width

Polygon = Sequence[np.ndarray]  # its rings, each as rows of x and y

# So many points are tried at a time. They lie in a horizontal band, which few of the edges reach.
POINTS_PER_BLOCK = 8192
# An area is measured in this many strips of equal height, which are cut again at up to as many of its vertices.
STRIPS = 500
# Its samples are this many along the boundary, and a grid of this many a side.
BOUNDARY_SAMPLES = 2000
GRID_SAMPLES = 101
# Four slanting directions, of which one leads from a point on the boundary into the area.
NUDGES = np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])


class Polygons:
    """Tells which polygons each point lies in. One on a boundary may fall either way."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, sizes: np.ndarray, polygon_of_ring: np.ndarray) -> None:
        """The edges run from `starts` to `ends`, ring after ring. `sizes` has the number of edges of each ring."""
        self._polygon_of_ring = polygon_of_ring
        self._ring_of_edge = np.arange(len(sizes)).repeat(sizes)
        boxes = Boxes(by_axis(starts), by_axis(starts)).merged(sizes.cumsum() - sizes)
        self._ring_of_box = tree_order(boxes)
        self._tree = BoxTree(boxes.take(self._ring_of_box))

        # Edges are followed upwards, so that two polygons which share one agree on it to the last bit.
        rises = starts[:, 1] < ends[:, 1]
        self._bottom_x, self._bottom_y = np.where(rises, by_axis(starts), by_axis(ends))
        top_x, self._top_y = np.where(rises, by_axis(ends), by_axis(starts))
        heights = self._top_y - self._bottom_y
        self._x_per_y = np.divide(top_x - self._bottom_x, heights, out=np.zeros(len(heights)), where=heights > 0)

    def containing(self, xy: np.ndarray, in_degrees: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs: the row of a point, and a polygon that it lies in.

        With `in_degrees`, each longitude is tried in every way that the rings may write it, such as -170 and 190.
        """
        bottom_up = xy[:, 1].argsort()
        for block in progress.slices(len(xy), POINTS_PER_BLOCK):
            progress.allow_cancel()
            rows = bottom_up[block]
            x, y = by_axis(xy.take(rows, axis=0))
            found = [np.empty(0, np.int64)]  # each pair of a polygon and a point, as one number
            for shift in self._whole_turns(x) if in_degrees else [0]:
                for points, rings in self._rings_around(np.stack([x + shift, y])):
                    found.append(self._polygon_of_ring[rings].astype(np.int64) * len(rows) + points)
            # A point in a hole is in two rings of one polygon.
            pairs, counts = np.unique(np.concatenate(found), return_counts=True)
            polygons, points = np.divmod(pairs[counts % 2 == 1], len(rows))
            yield rows[points], polygons

    def widths_at(self, y: np.ndarray) -> np.ndarray:
        """How much of the horizontal line at each ascending y lies in any of the polygons."""
        first_lines = y.searchsorted(self._bottom_y)
        edges, lines = expand_ranges(first_lines, y.searchsorted(self._top_y) - first_lines)
        x = self._x_at(edges, y[lines])
        # Along a line, the crossings of one polygon enter it and leave it by turns.
        polygons = self._polygon_of_ring[self._ring_of_edge[edges]]
        entering = np.empty(len(x), int)
        entering[np.lexsort((x, polygons, lines))] = np.resize([1, -1], len(x))
        left_to_right = np.lexsort((x, lines))
        in_any_polygon = entering[left_to_right].cumsum()[:-1] > 0
        stretches = np.diff(x[left_to_right]) * in_any_polygon
        return np.bincount(lines[left_to_right][:-1], stretches, minlength=len(y))

    def _whole_turns(self, longitudes: np.ndarray) -> np.ndarray:
        """The multiples of 360° that could bring one of these longitudes among the rings."""
        everything = self._tree.levels[-1]
        least = np.floor((everything.lows[0, 0] - longitudes.max()) / 360)
        most = np.ceil((everything.highs[0, 0] - longitudes.min()) / 360)
        return 360 * np.arange(least, most + 1)

    def _rings_around(self, axes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs of a point and a ring that it lies in. `axes` has x, and y in ascending order."""

        def box_holds(level: int, points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            return self._tree.levels[level].take(boxes).hold(axes.take(points, axis=1))

        x, y = axes
        for points, boxes in self._tree.descend(np.arange(len(y)), box_holds):
            # Once the pairs are sorted by ring and then by y, those that are level with an edge lie together.
            pairs = np.sort(self._ring_of_box[boxes].astype(np.int64) * len(y) + points)
            rings, points = np.divmod(pairs, len(y))
            is_tried = np.bincount(rings, minlength=len(self._ring_of_box)) > 0
            edges = np.flatnonzero((self._top_y > y[points.min()]) & (self._bottom_y <= y[points.max()]))
            edges = edges[is_tried[self._ring_of_edge[edges]]]
            offsets = self._ring_of_edge[edges].astype(np.int64) * len(y)
            firsts = pairs.searchsorted(offsets + y.searchsorted(self._bottom_y[edges]))
            stops = pairs.searchsorted(offsets + y.searchsorted(self._top_y[edges]))  # an edge excludes its top
            positions, level_pairs = expand_ranges(firsts, stops - firsts)

            is_to_the_right = self._x_at(edges[positions], y[points][level_pairs]) > x[points][level_pairs]
            is_inside = np.bincount(level_pairs[is_to_the_right], minlength=len(pairs)) % 2 == 1
            yield points[is_inside], rings[is_inside]

    def _x_at(self, edges: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._bottom_x[edges] + (y - self._bottom_y[edges]) * self._x_per_y[edges]


class Area:
    """The union of some polygons, which may overlap."""

    def __init__(self, polygons: Sequence[Polygon], crs: Crs, name: str = "") -> None:
        self.polygons = polygons
        self.crs = crs
        self.name = name

        rings = []
        polygon_of_ring = []
        for number, polygon in enumerate(polygons):
            for ring in polygon:
                if len(ring) > 2 and np.isfinite(ring).all():
                    rings.append(ring)
                    polygon_of_ring.append(number)
        # Each vertex starts one edge.
        self.starts = np.concatenate([np.empty((0, 2)), *rings])
        self.ends = np.concatenate([np.empty((0, 2)), *(np.roll(ring, -1, axis=0) for ring in rings)])
        sizes = np.array([len(ring) for ring in rings])
        self._index = Polygons(self.starts, self.ends, sizes, np.array(polygon_of_ring)) if rings else None

    @cached_property
    def size(self) -> float:
        """Its size in square units of its CRS, closely enough to choose a size for cells."""
        if not self._index:
            return 0.0
        vertex_y = np.unique(self.starts[:, 1])
        even_y = np.linspace(vertex_y[0], vertex_y[-1], STRIPS + 1)
        cuts = np.union1d(even_y, vertex_y[:: ceil(len(vertex_y) / STRIPS)])
        middles = (cuts[:-1] + cuts[1:]) / 2
        return float(self._index.widths_at(middles) @ np.diff(cuts))

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """Which points are inside. One on the boundary may fall either way."""
        inside = np.zeros(len(xy), bool)
        if self._index:
            for rows, _polygons in self._index.containing(xy):
                inside[rows] = True
        return inside

    def covers(self, xy: np.ndarray, transform: Transform) -> np.ndarray:
        """Like `contains`, but the boundary counts, and so does any way of writing a longitude."""
        covered = np.zeros(len(xy), bool)
        hair = 1e-11 * np.abs(self.starts).max()
        for shift in self.world_shifts(transform):
            for nudge in NUDGES * hair:
                moved = xy + (nudge + shift)
                rows = np.flatnonzero(~covered & self.box_contains(moved))
                covered[rows] = self.contains(moved[rows])
        return covered

    def box_contains(self, xy: np.ndarray) -> np.ndarray:
        """Which points are in the box around the area."""
        low, high = self._box
        x, y = xy.T
        return (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1])

    def world_width(self, transform: Transform) -> float | None:
        """How far along x the map repeats itself, if it does."""
        x, y = self.starts.min(axis=0)
        return world_width(self.crs, x, y, transform)

    def world_shifts(self, transform: Transform) -> np.ndarray:
        """The steps in x and y that lead to the same place on the Earth, as from longitude -170 to 190."""
        width = self.world_width(transform)
        return np.array([(0, 0), (-width, 0), (width, 0)] if width else [(0, 0)])

    def samples(self) -> np.ndarray:
        """Points all over the area. In another CRS its edges are curves, so its vertices do not show where it lies."""
        lengths = np.hypot(*(self.ends - self.starts).T)
        distances_along = np.concatenate([[0], lengths.cumsum()])
        even_distances = np.linspace(0, distances_along[-1], BOUNDARY_SAMPLES, endpoint=False)
        shares, edges = np.modf(np.interp(even_distances, distances_along, np.arange(len(distances_along))))
        edges = np.minimum(edges.astype(int), len(lengths) - 1)
        boundary = self.starts[edges] + shares[:, None] * (self.ends[edges] - self.starts[edges])

        low, high = self._box
        x, y = np.linspace(low, high, GRID_SAMPLES).T
        grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        return np.concatenate([self.starts, boundary, grid[self.contains(grid)]])

    @cached_property
    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        return self.starts.min(axis=0, initial=np.inf), self.starts.max(axis=0, initial=-np.inf)


def polygons_of(shapes: Shapes) -> list[Polygon]:
    """Every polygon among the shapes. Points and lines are passed over."""
    polygons: list[list[np.ndarray]] = []
    for path, kind in zip(np.split(shapes.vertices, shapes.firsts[1:]), shapes.kinds.tolist()):
        if kind == Kind.SHELL:
            polygons.append([path])
        elif kind == Kind.HOLE and polygons:
            polygons[-1].append(path)
    return list(polygons)
