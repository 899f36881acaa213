"""Which polygons a point lies in: those whose rings a ray from it to the north crosses an odd number of times.

This tells many polygons apart. To ask only whether points lie in any of them, use `space.area.Area`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import progress
from ..space.boxes import Boxes, BoxTree, by_axis, tree_order
from ..space.geometry import Shapes

POINTS_PER_BLOCK = 8192


class Polygons:
    """The polygons among some shapes. With `in_degrees`, they are in longitude and latitude, and unwrapped."""

    def __init__(self, shapes: Shapes, in_degrees: bool) -> None:
        rings = shapes.only_paths(np.flatnonzero(shapes.is_ring))
        self._in_degrees = in_degrees
        self._rings = _closed_at_poles(rings) if in_degrees else rings
        if not len(rings.rows):
            return
        self._polygon_of_ring = rings.polygons
        self._vertices = by_axis(self._rings.vertices)
        self._edges = BoxTree(Boxes.between(self._vertices, by_axis(self._rings.edge_ends)))
        ring_boxes = self._edges.levels[0].merged(self._rings.firsts)
        self._ring_order = tree_order(ring_boxes)
        self._ring_tree = BoxTree(ring_boxes.take(self._ring_order))

    def around(self, shapes: Shapes, are_own: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs: the row of one of these shapes, and the row of a polygon that it reaches into.

        One vertex of each path is tried. A path that is only partly inside crosses a ring, and is found by its edges.
        """
        if not len(self._rings.rows):
            return
        for block in progress.slices(len(shapes.rows), POINTS_PER_BLOCK):
            progress.allow_cancel()
            rows = shapes.rows[block]
            numbers, rings = self._rings_around(by_axis(shapes.vertices[shapes.firsts[block]]), rows, are_own)
            # A point in a hole is in two rings of one polygon.
            pairs = self._polygon_of_ring[rings].astype(np.int64) * len(rows) + numbers
            _, examples, counts = np.unique(pairs, return_index=True, return_counts=True)
            inside = examples[counts % 2 == 1]
            yield rows[numbers[inside]], self._rings.rows[rings[inside]]

    def _rings_around(self, points: np.ndarray, rows: np.ndarray, are_own: bool) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of the number of a point and a ring that it lies in."""
        found = [np.empty((2, 0), np.intp)]
        for shifted in self._ways_to_write(points):
            for numbers, rings in self._boxes_around(shifted):
                pairs = np.stack([numbers, rings])
                if are_own:
                    pairs = pairs[:, rows[numbers] != self._rings.rows[rings]]
                found.append(pairs[:, self._is_inside(shifted.take(pairs[0], axis=1), pairs[1])])
        numbers, rings = np.concatenate(found, axis=1)
        return numbers, rings

    def _ways_to_write(self, points: np.ndarray) -> list[np.ndarray]:
        """The points, with each longitude written in every way that the rings may have it."""
        if not self._in_degrees:
            return [points]
        everything = self._ring_tree.levels[-1]
        x, y = points
        least = np.floor((everything.lows[0, 0] - x.max()) / 360)
        most = np.ceil((everything.highs[0, 0] - x.min()) / 360)
        return [np.stack([x + 360 * turns, y]) for turns in np.arange(least, most + 1)]

    def _boxes_around(self, points: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        def holds(level: int, numbers: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            return self._ring_tree.levels[level].take(boxes).hold(points.take(numbers, axis=1))

        for numbers, boxes in self._ring_tree.descend(np.arange(points.shape[1]), holds):
            yield numbers, self._ring_order[boxes]

    def _is_inside(self, points: np.ndarray, rings: np.ndarray) -> np.ndarray:
        """Whether each point lies in the ring of the same number.

        For a point outside its box, a stretch of the ring is as good as a straight edge between its ends. So only the
        stretches near the point are halved down to their edges, and a million vertices take about twenty steps.
        """
        crossings = np.zeros(len(rings), np.intp)
        numbers = np.arange(len(rings))
        firsts = self._rings.firsts[rings]
        lasts = firsts + self._rings.sizes[rings] - 1
        top = int((firsts ^ lasts).max(initial=0)).bit_length()  # the lowest level on which each is in one box
        for level in range(top, -1, -1):
            at = points.take(numbers, axis=1)
            is_halved = self._edges.levels[level].take(firsts >> level).hold(at) & (level > 0)
            whole = np.flatnonzero(~is_halved)
            is_crossed = self._ray_crosses(at.take(whole, axis=1), firsts[whole], lasts[whole])
            crossings += np.bincount(numbers[whole[is_crossed]], minlength=len(rings))

            firsts = firsts[is_halved]
            lasts = lasts[is_halved]
            middles = np.clip((firsts >> level << level) + 2**level // 2, firsts, lasts)
            firsts = np.concatenate([firsts, middles])
            lasts = np.concatenate([middles, lasts])
            has_edges = firsts < lasts
            numbers = np.tile(numbers[is_halved], 2)[has_edges]
            firsts = firsts[has_edges]
            lasts = lasts[has_edges]
        return crossings % 2 == 1

    def _ray_crosses(self, points: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Whether the straight line between two vertices passes to the north of each point."""
        starts = self._vertices.take(firsts, axis=1)
        ends = self._vertices.take(lasts, axis=1)
        runs_east = ends[0] > points[0]
        spans_point = (starts[0] > points[0]) != runs_east
        return spans_point & ((sides(starts, ends, points) < 0) == runs_east)


def sides(starts: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """1 for each point that lies to the left of the line from a start to an end, -1 to the right, and 0 on it."""
    line_x, line_y = ends - starts
    point_x, point_y = points - starts
    return np.sign(line_x * point_y - line_y * point_x)


def _closed_at_poles(rings: Shapes) -> Shapes:
    """A ring around a pole ends a whole turn from where it began. Lead it back by way of the nearer pole."""
    starts = rings.vertices[rings.firsts]
    ends = rings.vertices[rings.lasts]
    is_open = np.abs(ends[:, 0] - starts[:, 0]) > 180
    if not is_open.any():
        return rings
    poles = np.copysign(90, np.add.reduceat(rings.vertices[:, 1], rings.firsts))
    way_back = np.column_stack([ends[:, 0], poles, starts[:, 0], poles, starts])[is_open].reshape(-1, 2)
    vertices = np.insert(rings.vertices, (rings.lasts[is_open] + 1).repeat(3), way_back, axis=0)
    return replace(rings, vertices=vertices, sizes=rings.sizes + 3 * is_open)
