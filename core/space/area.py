"""Point in polygon, and the area that some polygons cover together.

Polygons are as QGIS draws them: their edges are straight in their own CRS, and they are filled by the even-odd rule.
A point is inside if a ray from it crosses the polygon's rings an odd number of times. So both loops of a ring that
crosses itself count, and it does not matter which way a ring runs or which ring is the outer one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from math import ceil

import numpy as np

from .. import progress
from .boxes import Boxes, BoxTree, by_axis
from .geometry import Kind, Shapes, batches_of_ranges, expand_ranges
from .metric import Crs, Transform, is_expressible, world_width

Polygon = Sequence[np.ndarray]  # its rings, each as rows of x and y

# So many points are tried at a time. They lie in a horizontal band, which few of the edges reach.
POINTS_PER_BLOCK = 8192
CROSSINGS_PER_BATCH = 250_000
# An area is measured in this many strips of equal height, which are cut again at up to as many of its vertices.
STRIPS = 500
# Its samples are this many along the boundary, and a grid of this many a side.
BOUNDARY_SAMPLES = 2000
GRID_SAMPLES = 101
# Four slanting directions, of which one leads from a point on the boundary into the area.
NUDGES = np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])


class Polygons:
    """Tells which polygons each point lies in. One on a boundary may fall either way."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, sizes: np.ndarray, in_degrees: bool = False) -> None:
        """The edges run from `starts` to `ends`, polygon after polygon. `sizes` has the number of edges of each.

        With `in_degrees`, a longitude is found in every way that the rings may write it, such as -170 and 190.
        """
        self.count = len(sizes)
        self._in_degrees = in_degrees
        self._polygon_of_edge = np.arange(len(sizes)).repeat(sizes)
        self._tree = BoxTree(Boxes(by_axis(starts), by_axis(starts)).merged(sizes.cumsum() - sizes))

        # Edges are followed upwards, so that two polygons which share one agree on it to the last bit.
        rises = starts[:, 1] < ends[:, 1]
        self._bottom_x, self._bottom_y = np.where(rises, by_axis(starts), by_axis(ends))
        top_x, self._top_y = np.where(rises, by_axis(ends), by_axis(starts))
        heights = self._top_y - self._bottom_y
        self._x_per_y = np.divide(top_x - self._bottom_x, heights, out=np.zeros(len(heights)), where=heights > 0)

    def containing(
        self, xy: np.ndarray, wanted_points: np.ndarray, wanted_polygons: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs: the row of a point, and a polygon that it lies in.

        A pair is looked for only while its point or its polygon is wanted. The caller clears those flags between
        batches, once it knows enough: where all polygons overlap, the pairs are too many to list.
        """
        bottom_up = xy[:, 1].argsort()
        axes = by_axis(xy.take(bottom_up, axis=0))

        def may_hold(level: int, points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            lows, highs = self._tree.levels[level].take(boxes)
            offsets = axes.take(points, axis=1) - lows
            if self._in_degrees:
                offsets[0] -= 360 * np.floor(offsets[0] / 360)
            is_wanted = wanted_points.take(bottom_up.take(points)) | wanted_boxes[level].take(boxes)
            return is_wanted & ((offsets >= 0) & (offsets <= highs - lows)).all(axis=0)

        wanted_boxes = self._tree.by_level(np.logical_or, wanted_polygons)
        for block in progress.slices(len(xy) if self.count else 0, POINTS_PER_BLOCK):
            for points, boxes in self._tree.descend(np.arange(block.start, block.stop), may_hold):
                points, polygons = self._inside(axes[:, block], points - block.start, self._tree.order[boxes])
                yield bottom_up[block][points], polygons
                wanted_boxes = self._tree.by_level(np.logical_or, wanted_polygons)

    def width_at(self, y: float) -> float:
        """How much of a horizontal line lies in any of the polygons."""
        progress.allow_cancel()
        edges = self._edges_between(y, y)
        x = self._x_at(edges, y)
        # From left to right, the line enters and leaves each polygon by turns.
        stretches = x[np.lexsort((x, self._polygon_of_edge[edges]))].reshape(-1, 2)
        entries, exits = np.sort(stretches, axis=0).T
        return np.minimum(exits - entries, np.diff(exits, prepend=-np.inf)).sum()  # an overlap counts once

    def _inside(self, axes: np.ndarray, points: np.ndarray, polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the pairs in which the polygon contains the point. `axes` has x, and y in ascending order."""
        x, y = axes
        # Once the pairs are sorted by polygon and then by y, those that are level with an edge lie together.
        pairs = np.sort(polygons.astype(np.int64) * len(y) + points)
        polygons, points = np.divmod(pairs, len(y))
        is_tried = np.bincount(polygons, minlength=self.count) > 0
        edges = self._edges_between(y[points.min()], y[points.max()])
        edges = edges[is_tried[self._polygon_of_edge[edges]]]
        offsets = self._polygon_of_edge[edges].astype(np.int64) * len(y)
        firsts = pairs.searchsorted(offsets + y.searchsorted(self._bottom_y[edges]))
        counts = pairs.searchsorted(offsets + y.searchsorted(self._top_y[edges])) - firsts

        crossings = np.zeros(len(pairs))
        for batch in batches_of_ranges(counts, CROSSINGS_PER_BATCH):
            positions, level_pairs = expand_ranges(firsts[batch], counts[batch])
            ahead = self._x_at(edges[batch][positions], y[points][level_pairs]) - x[points][level_pairs]
            # In degrees the point repeats every turn, and the ray from each repeat west of the edge crosses it.
            times = np.ceil(ahead / 360) if self._in_degrees else ahead > 0
            crossings += np.bincount(level_pairs, times, minlength=len(pairs))
        is_inside = crossings % 2 == 1
        return points[is_inside], polygons[is_inside]

    def _edges_between(self, low: float, high: float) -> np.ndarray:
        """The edges that are level with some y in this range. An edge excludes its top."""
        return np.flatnonzero((self._top_y > low) & (self._bottom_y <= high))

    def _x_at(self, edges: np.ndarray, y: np.ndarray | float) -> np.ndarray:
        return self._bottom_x[edges] + (y - self._bottom_y[edges]) * self._x_per_y[edges]


class Area:
    """The union of some polygons, which may overlap."""

    def __init__(self, polygons: Sequence[Polygon], crs: Crs, name: str = "") -> None:
        self.polygons = polygons
        self.crs = crs
        self.name = name

        drawn = [[ring for ring in polygon if len(ring) > 2 and np.isfinite(ring).all()] for polygon in polygons]
        rings = [ring for polygon in drawn for ring in polygon]
        # Each vertex starts one edge.
        self.starts = np.concatenate([np.empty((0, 2)), *rings])
        self.ends = np.concatenate([np.empty((0, 2)), *(part for ring in rings for part in (ring[1:], ring[:1]))])
        sizes = np.array([sum(map(len, polygon)) for polygon in drawn if polygon], np.intp)
        self._index = Polygons(self.starts, self.ends, sizes)
        self._low = self.starts.min(axis=0, initial=np.inf)
        self._high = self.starts.max(axis=0, initial=-np.inf)

    @cached_property
    def size(self) -> float:
        """Its size in square units of its CRS, closely enough to choose a size for cells."""
        if not self._index.count:
            return 0.0
        vertex_y = np.unique(self.starts[:, 1])
        even_y = np.linspace(vertex_y[0], vertex_y[-1], STRIPS + 1)
        cuts = np.union1d(even_y, vertex_y[:: ceil(len(vertex_y) / STRIPS)])
        return float(np.dot([self._index.width_at(y) for y in (cuts[:-1] + cuts[1:]) / 2], np.diff(cuts)))

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """Which points are inside. One on the boundary may fall either way."""
        outside = np.ones(len(xy), bool)
        for rows, _polygons in self._index.containing(xy, outside, np.zeros(self._index.count, bool)):
            outside[rows] = False
        return ~outside

    def covers(self, xy: np.ndarray, crs: Crs, transform: Transform, with_boundary: bool) -> np.ndarray:
        """Like `contains`, for points in any CRS. They are taken to the area's, since there its edges are straight."""
        own_xy = transform(xy, crs, self.crs)
        width = self.world_width(transform)
        shifts = [(0, 0), (-width, 0), (width, 0)] if width else [(0, 0)]  # as from longitude -170 to 190
        nudges = NUDGES * 1e-11 * np.abs(self.starts).max() if with_boundary else np.zeros((1, 2))
        covered = np.zeros(len(xy), bool)
        for shift, nudge in product(shifts, nudges):
            moved = own_xy + (nudge + shift)
            rows = np.flatnonzero(~covered & self.box_contains(moved))
            covered[rows] = self.contains(moved[rows])
        covered[covered] = is_expressible(xy[covered], crs, self.crs, transform, metres=10_000)
        return covered

    def box_contains(self, xy: np.ndarray) -> np.ndarray:
        """Which points are in the box around the area."""
        x, y = xy.T
        return (self._low[0] <= x) & (x <= self._high[0]) & (self._low[1] <= y) & (y <= self._high[1])

    def world_width(self, transform: Transform) -> float | None:
        """How far along x the map repeats itself, if it does."""
        return world_width(self.crs, self._low[0], self._low[1], transform)

    def samples(self) -> np.ndarray:
        """Points all over the area. In another CRS its edges are curves, so its vertices do not show where it lies."""
        lengths = np.hypot(*(self.ends - self.starts).T)
        distances_along = np.concatenate([[0], lengths.cumsum()])
        even_distances = np.linspace(0, distances_along[-1], BOUNDARY_SAMPLES, endpoint=False)
        shares, edges = np.modf(np.interp(even_distances, distances_along, np.arange(len(distances_along))))
        edges = np.minimum(edges.astype(int), len(lengths) - 1)
        boundary = self.starts[edges] + shares[:, None] * (self.ends[edges] - self.starts[edges])

        x, y = np.linspace(self._low, self._high, GRID_SAMPLES).T
        grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        return np.concatenate([self.starts, boundary, grid[self.contains(grid)]])


def polygons_of(shapes: Shapes) -> list[Polygon]:
    """Every polygon among the shapes. Points and lines are passed over."""
    polygons: list[list[np.ndarray]] = []
    for path, kind in zip(np.split(shapes.vertices, shapes.firsts[1:]), shapes.kinds.tolist()):
        if kind == Kind.SHELL:
            polygons.append([path])
        elif kind == Kind.HOLE and polygons:
            polygons[-1].append(path)
    return list(polygons)
