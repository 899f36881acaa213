"""Polygons as QGIS draws them: with edges that are straight in their own CRS, and filled by the even-odd rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from .. import progress
from .geometry import Kind, Shapes
from .metric import Crs, Transform, world_width

Polygon = Sequence[np.ndarray]  # its rings, each as rows of x and y

# An area is measured in this many strips of equal height, which are cut again at up to as many of its vertices.
STRIPS = 500
# Its samples are this many along the boundary, and a grid of this many a side.
BOUNDARY_SAMPLES = 2000
GRID_SAMPLES = 101
# Four slanting directions, of which one leads from a point on the boundary into the area.
NUDGES = np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])


class _Crossings(NamedTuple):
    """An entry for each time that an edge crosses one of some horizontal lines."""

    lines: np.ndarray
    polygons: np.ndarray
    x: np.ndarray


class Area:
    """The union of some polygons, which may overlap.

    A point is in a polygon if a ray from it crosses the polygon's rings an odd number of times. So both loops of a
    ring that crosses itself count, and it does not matter which way a ring runs or which ring is the outer one.
    """

    def __init__(self, polygons: Sequence[Polygon], crs: Crs, name: str = "") -> None:
        self.polygons = polygons
        self.crs = crs
        self.name = name

        rings = [np.empty((0, 2))]
        polygon_of_ring = [0]
        for number, polygon in enumerate(polygons):
            for ring in polygon:
                if len(ring) > 2 and np.isfinite(ring).all():
                    rings.append(ring)
                    polygon_of_ring.append(number)
        # Each vertex starts one edge.
        self.starts = np.concatenate(rings)
        self.ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
        self._polygon_of_edge = np.repeat(polygon_of_ring, [len(ring) for ring in rings])

        # Edges are followed upwards, so that two polygons which share one agree on it to the last bit.
        rises = self.starts[:, 1] < self.ends[:, 1]
        self._bottom_x, self._bottom_y = np.where(rises, self.starts.T, self.ends.T)
        top_x, self._top_y = np.where(rises, self.ends.T, self.starts.T)
        heights = self._top_y - self._bottom_y
        self._x_per_y = np.divide(top_x - self._bottom_x, heights, out=np.zeros(len(heights)), where=heights > 0)

    @cached_property
    def size(self) -> float:
        """Its size in square units of its CRS, closely enough to choose a size for cells."""
        if not len(self.starts):
            return 0.0
        vertex_y = np.unique(self.starts[:, 1])
        even_y = np.linspace(vertex_y[0], vertex_y[-1], STRIPS + 1)
        cuts = np.union1d(even_y, vertex_y[:: ceil(len(vertex_y) / STRIPS)])
        middles = (cuts[:-1] + cuts[1:]) / 2
        return float(self._widths_at(middles) @ np.diff(cuts))

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """Which points are inside. One on the boundary may fall either way."""
        inside = np.zeros(len(xy), bool)
        bottom_up = xy[:, 1].argsort()
        for block in progress.slices(len(xy), 4096):
            rows = bottom_up[block]
            x, y = xy[rows].T
            crossings = self._crossings(y)
            to_the_right = crossings.x > x[crossings.lines]
            polygon_and_point = crossings.polygons * len(rows) + crossings.lines
            pairs, counts = np.unique(polygon_and_point[to_the_right], return_counts=True)
            odd_pairs = pairs[counts % 2 == 1]
            inside[rows[odd_pairs % len(rows)]] = True
            progress.allow_cancel()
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

    def _widths_at(self, y: np.ndarray) -> np.ndarray:
        """How much of the horizontal line at each ascending y is inside."""
        lines, polygons, x = self._crossings(y)
        # Along a line, the crossings of one polygon enter it and leave it by turns.
        entering = np.empty(len(x), int)
        entering[np.lexsort((x, polygons, lines))] = np.resize([1, -1], len(x))
        left_to_right = np.lexsort((x, lines))
        in_any_polygon = entering[left_to_right].cumsum()[:-1] > 0
        stretches = np.diff(x[left_to_right]) * in_any_polygon
        return np.bincount(lines[left_to_right][:-1], stretches, minlength=len(y))

    def _crossings(self, y: np.ndarray) -> _Crossings:
        """Where the edges cross the horizontal line at each ascending y. An edge includes its bottom, not its top."""
        edges = np.flatnonzero((self._top_y > y[0]) & (self._bottom_y <= y[-1]))
        first_lines = y.searchsorted(self._bottom_y[edges])
        counts = y.searchsorted(self._top_y[edges]) - first_lines
        first_entries = counts.cumsum() - counts
        lines = np.arange(counts.sum()) + (first_lines - first_entries).repeat(counts)
        edges = edges.repeat(counts)
        x = self._bottom_x[edges] + (y[lines] - self._bottom_y[edges]) * self._x_per_y[edges]
        return _Crossings(lines, self._polygon_of_edge[edges], x)


def polygons_of(shapes: Shapes) -> list[Polygon]:
    """Every polygon among the shapes. Points and lines are passed over."""
    polygons: list[list[np.ndarray]] = []
    for path, kind in zip(np.split(shapes.vertices, shapes.firsts[1:]), shapes.kinds.tolist()):
        if kind == Kind.SHELL:
            polygons.append([path])
        elif kind == Kind.HOLE and polygons:
            polygons[-1].append(path)
    return list(polygons)
