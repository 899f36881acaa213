"""The edges of shapes, in short runs, and the distance between two edges.

An edge is straight on the map, which on an ellipsoid is in longitude and latitude. There, distances are chords.
"""

from __future__ import annotations

import numpy as np

from .. import progress
from ..space.boxes import Boxes, Capsules, Slabs, by_axis, dots, squared_lengths
from ..space.geodesy import Ellipsoid
from ..space.geometry import Kind, Shapes, expand_ranges

EDGES_PER_RUN = 8
# On an ellipsoid an edge is a curve in space. A piece of 1° is nearly straight, and one of 1/32° is so within a metre.
PIECE_DEGREES = (1 / 32, 1)
CURVE_PIECES = 100_000  # within those limits, a layer is cut into about this many
# The nearest point of a piece is found step by step, until a step is this short.
LAST_STEP = 1e-8  # metres
MOST_STEPS = 8


class Edges:
    """The edges of some shapes. A run is a few consecutive edges, which share a box in the search."""

    def __init__(self, shapes: Shapes, ellipsoid: Ellipsoid | None, longest: float) -> None:
        """No run of several edges is much longer on the map than `longest`: its box would be mostly empty."""
        self.ellipsoid = ellipsoid
        # An unusually long edge would swell every box that it is in.
        shapes = shapes.cut_to(max(longest, 2 * shapes.edge_lengths.mean()))
        if ellipsoid:
            degrees = np.clip(shapes.edge_lengths.sum() / CURVE_PIECES, *PIECE_DEGREES)
            shapes = shapes.cut(shapes.edge_lengths / degrees)

        # The last vertex of a ring is its first one again.
        counts = shapes.sizes - ((shapes.kinds >= Kind.SHELL) & (shapes.sizes > 1))
        paths, vertices = expand_ranges(shapes.firsts, counts)
        self.map_starts = by_axis(shapes.vertices.take(vertices, axis=0))
        self.map_ends = by_axis(shapes.edge_ends.take(vertices, axis=0))
        self.starts = self._in_space(self.map_starts)
        self.ends = self._in_space(self.map_ends)
        map_lengths = shapes.edge_lengths.take(vertices)
        angles = np.radians(map_lengths) if ellipsoid else 0
        # More than an edge can bulge away from the straight line between its ends.
        bulges = np.sqrt(squared_lengths(self.ends - self.starts)) * angles / 2
        lows, highs = Boxes.between(self.starts, self.ends)
        self.boxes = Boxes(lows - bulges, highs + bulges)
        progress.allow_cancel()

        starts_run = (vertices - shapes.firsts.take(paths)) % EDGES_PER_RUN == 0
        along = map_lengths.cumsum() - map_lengths
        along_path = along - along[counts.cumsum() - counts].repeat(counts)
        starts_run[1:] |= np.diff(np.floor(along_path / (4 * longest))) != 0
        starts_run |= map_lengths > 0.75 * longest
        self.run_firsts = np.flatnonzero(starts_run)
        self.run_sizes = np.diff(self.run_firsts, append=len(paths))
        self.run_rows = shapes.rows[paths[self.run_firsts]]
        self.run_starts = self.starts.take(self.run_firsts, axis=1)
        self.run_boxes = self.boxes.merged(self.run_firsts)
        self.run_capsules = self._capsules(bulges)
        self.run_slabs = Slabs.within(self.run_boxes, self.run_capsules)

    def _capsules(self, bulges: np.ndarray) -> Capsules:
        """Around the line from the first vertex of each run to its last."""
        halves = (self.ends.take(self.run_firsts + self.run_sizes - 1, axis=1) - self.run_starts) / 2
        centres = self.run_starts + halves
        lines = 2 * halves.repeat(self.run_sizes, axis=1)
        _, to_line = _nearest_on_lines(self.starts - self.run_starts.repeat(self.run_sizes, axis=1), lines)
        radii = np.sqrt(np.maximum.reduceat(squared_lengths(to_line), self.run_firsts))
        return Capsules(centres, halves, radii + np.maximum.reduceat(bulges, self.run_firsts))

    def squares_to(self, runs: np.ndarray, others: Edges, other_runs: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """The squared distance within each pair of runs. One that is not below the pair's limit may come out longer."""
        # The edges of the run that are near enough to the other run.
        pairs, edges = expand_ranges(self.run_firsts.take(runs), self.run_sizes.take(runs))
        near = self.boxes.take(edges).squared_gaps(others.run_boxes.take(other_runs[pairs])) < limits[pairs]
        pairs, edges = pairs[near], edges[near]

        # The edges of the other run that are near enough to those.
        copies, other_edges = expand_ranges(others.run_firsts[other_runs[pairs]], others.run_sizes[other_runs[pairs]])
        gaps = self.boxes.take(edges[copies]).squared_gaps(others.boxes.take(other_edges))
        near = np.flatnonzero(gaps < limits[pairs][copies])
        pairs, edges, other_edges = pairs[copies[near]], edges[copies[near]], other_edges[near]

        # Unless two shapes cross, they are nearest at a vertex, and every vertex starts an edge.
        squares = others._squares_from(self.starts.take(edges, axis=1), other_edges)
        np.minimum(squares, self._squares_from(others.starts.take(other_edges, axis=1), edges), out=squares)
        overlapping = np.flatnonzero(gaps[near] == 0)
        squares[overlapping[self._meet(edges[overlapping], others, other_edges[overlapping])]] = 0
        least = np.full(len(runs), np.inf)
        np.minimum.at(least, pairs, squares)
        return least

    def _squares_from(self, points: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The squared distance from each point in space to the edge of the same number."""
        starts = self.starts.take(edges, axis=1)
        chords = self.ends.take(edges, axis=1) - starts
        shares, offsets = _nearest_on_lines(points - starts, chords)
        if not self.ellipsoid:
            return squared_lengths(offsets)

        # The offsets are right already where an end of the edge is nearest.
        chord_squares = squared_lengths(chords)
        moving = np.flatnonzero((shares > 0) & (shares < 1))
        for _ in range(MOST_STEPS):
            offsets[:, moving] = points[:, moving] - self._along(edges[moving], shares[moving])
            steps = dots(offsets[:, moving], chords[:, moving]) / chord_squares[moving]
            shares[moving] = np.clip(shares[moving] + steps, 0, 1)
            # A step along the edge hardly changes a distance that is far longer than itself.
            matters = np.maximum(LAST_STEP**2, 1e-12 * squared_lengths(offsets[:, moving]))
            moving = moving[steps**2 * chord_squares[moving] > matters]
            if not len(moving):
                break
        return squared_lengths(offsets)

    def _along(self, edges: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The points in space that lie these shares of the way along the edges."""
        starts = self.map_starts.take(edges, axis=1)
        return self._in_space(starts + shares * (self.map_ends.take(edges, axis=1) - starts))

    def _meet(self, edges: np.ndarray, others: Edges, other_edges: np.ndarray) -> np.ndarray:
        """Whether each pair of edges cross or touch on the map."""
        own = self.map_starts[:, edges], self.map_ends[:, edges]
        other = others.map_starts[:, other_edges], others.map_ends[:, other_edges]
        if self.ellipsoid:
            whole_turns = 360 * np.round((own[0][0] - other[0][0]) / 360)
            for end in other:
                end[0] += whole_turns
        boxes_meet = Boxes.between(*own).squared_gaps(Boxes.between(*other)) == 0
        return boxes_meet & _straddle(own, other) & _straddle(other, own)

    def _in_space(self, on_map: np.ndarray) -> np.ndarray:
        return by_axis(self.ellipsoid.geocentric(on_map.T)) if self.ellipsoid else on_map


def _nearest_on_lines(points: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along its line each point is nearest to it, as a share, and the offset from there. Lines start at 0."""
    shares = np.clip(dots(points, lines) / np.maximum(squared_lengths(lines), np.finfo(float).tiny), 0, 1)
    return shares, points - shares * lines


def _straddle(edges: tuple[np.ndarray, np.ndarray], lines: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Whether each edge reaches the endless line through the other, or passes it."""
    line_x, line_y = lines[1] - lines[0]
    x, y = (np.array(edges) - lines[0]).swapaxes(0, 1)  # each has a row for the starts, and one for the ends
    return np.sign(line_x * y - line_y * x).prod(axis=0) <= 0
