"""The distance from shapes to their k-th nearest shape, edge to edge, by branch and bound.

Runs of consecutive edges go down a tree of boxes together. One vertex of each box on the way gives an upper bound on
the distance. A box that lies beyond the bound is dropped, and the edges that remain are measured.

The boxes of long slanting edges overlap however far apart the edges are, so a slab along the edges is tried too.
An edge is straight on the map, which on an ellipsoid is in longitude and latitude. There, distances are chords.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from .. import progress
from ..space.area import Polygons
from ..space.boxes import Boxes, BoxTree, Capsules, Slabs, by_axis, dots, squared_lengths
from ..space.geodesy import Ellipsoid
from ..space.geometry import Shapes, batches_of_ranges, expand_ranges
from .kdtree import Tree
from .locations import nearby_order

RUNS_PER_BLOCK = 4096  # when k is 1
ANY_SHAPE = -1
EDGES_PER_RUN = 8
# On an ellipsoid an edge is a curve in space. A piece of 1° is nearly straight, and one of 1/32° is so within a metre.
PIECE_DEGREES = (1 / 32, 1)
CURVE_PIECES = 100_000  # within those limits, a layer is cut into about this many
# The nearest point of a piece is found step by step, until a step is this short.
LAST_STEP = 1e-8  # metres
MOST_STEPS = 8


class ShapeSearch:
    """Searches among shapes, which are in the coordinates of a metric. Every row must have one."""

    def __init__(self, shapes: Shapes, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> None:
        self._ellipsoid = ellipsoid
        self._weights = weights
        self._shapes = shapes.unwrapped() if ellipsoid else shapes
        self._longest_edge = _longest_edge(self._shapes)
        self._edges = Edges(self._shapes, ellipsoid, self._longest_edge)
        self._run_starts = Tree(self._edges.run_starts.T)
        progress.allow_cancel()
        self._tree = BoxTree(self._edges.run_boxes)
        progress.allow_cancel()

        # The tree's slabs, from the lowest level up as long as any is thin.
        capsules = self._edges.run_capsules.take(self._tree.order)
        slabs = (Slabs.within(boxes, capsules, 2**level) for level, boxes in enumerate(self._tree.levels))
        self._slabs = list(takewhile(lambda of_level: of_level.is_thin.any(), slabs))
        # By level, the shape that has all the runs in a box, if one does.
        lowest, highest = (self._tree.by_level(pick, self._edges.run_rows) for pick in (np.minimum, np.maximum))
        self._owners = [np.where(low == high, low, ANY_SHAPE) for low, high in zip(lowest, highest)]

    def among_themselves(self, k: int) -> np.ndarray:
        """The straight distance from each shape to its k-th neighbour. Its equals come first, at 0."""
        shortlist = Shortlist(k + 1 - self._weights.astype(np.intp), self._weights, are_own=True)
        for inner, outer in self._nested(self._shapes, shortlist.bounds, self._shapes, shortlist.bounds):
            shortlist.offer(np.append(inner, outer), np.append(outer, inner), np.zeros(2 * len(inner)))
        self._search(self._edges, shortlist, k)
        return np.sqrt(shortlist.bounds)

    def from_others(self, others: Shapes, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The straight distance from each of the others to its k-th nearest shape, and if k is 1, that shape."""
        if not len(others):
            return np.empty(0), np.empty(0, np.intp)
        order = nearby_order(others.first_vertices)
        others = others.take(order).unwrapped() if self._ellipsoid else others.take(order)
        shortlist = Shortlist(np.full(len(others), k), self._weights, are_own=False)
        settled = np.zeros(len(self._shapes))
        for other, own in self._nested(others, shortlist.bounds, self._shapes, settled):
            shortlist.offer(other, own, np.zeros(len(own)))
        for own, other in self._nested(self._shapes, settled, others, shortlist.bounds):
            shortlist.offer(other, own, np.zeros(len(own)))
        self._search(Edges(others, self._ellipsoid, self._longest_edge), shortlist, k)
        as_given = order.argsort()
        return np.sqrt(shortlist.bounds[as_given]), shortlist.nearest[as_given]

    def _nested(
        self, inner: Shapes, inner_bounds: np.ndarray, outer: Shapes, outer_bounds: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs: the row of an inner shape, and that of an outer one whose polygon it reaches into.

        A pair may be left out once the bounds of both have fallen to 0.
        One vertex of each path is tried. A path that is only partly inside crosses a ring, and is found by its edges.
        """
        rings = outer.only_paths(np.flatnonzero(outer.is_ring))
        rings = _closed_at_poles(rings) if self._ellipsoid else rings
        first_rings = np.flatnonzero(np.diff(rings.polygons, prepend=-1))
        outer_rows = rings.rows[first_rings]
        sizes = np.add.reduceat(rings.sizes, first_rings)
        index = Polygons(rings.vertices, rings.edge_ends, sizes, in_degrees=bool(self._ellipsoid))
        wanted_paths = inner_bounds[inner.rows] > 0
        wanted_polygons = outer_bounds[outer_rows] > 0
        for paths, polygons in index.containing(inner.vertices[inner.firsts], wanted_paths, wanted_polygons):
            yield inner.rows[paths], outer_rows[polygons]
            wanted_paths[paths] = inner_bounds[inner.rows[paths]] > 0
            wanted_polygons[polygons] = outer_bounds[outer_rows[polygons]] > 0

    def _search(self, queries: Edges, whole_list: Shortlist, k: int) -> None:
        """Offer every distance between edges that matters, for a block of query shapes at a time."""

        def search_block(rows: slice) -> None:
            shortlist = whole_list.part(rows)
            runs = np.arange(*queries.run_rows.searchsorted([rows.start, rows.stop]))
            runs = runs[shortlist.bounds.take(queries.run_rows[runs]) > 0]

            # A first guess, which is mostly so good that the descent has little to correct.
            sample = runs[:: 1 + len(runs) * k // (8 * RUNS_PER_BLOCK)]  # one shape may have a million
            width = min(k + shortlist.are_own, len(self._tree.order))
            _, nearest = self._run_starts.nearest(queries.run_starts[:, sample].T, width)
            self._offer_starts(queries, shortlist, sample.repeat(width), nearest.ravel())

            for near_runs, boxes in self._tree.descend(runs, partial(self._may_be_nearer, queries, shortlist)):
                self._measure(queries, shortlist, near_runs, self._tree.order.take(boxes))

        blocks = batches_of_ranges(np.bincount(queries.run_rows), max(1, 4 * RUNS_PER_BLOCK // (k + 3)))
        progress.parallel(search_block, list(blocks))

    def _may_be_nearer(
        self, queries: Edges, shortlist: Shortlist, level: int, runs: np.ndarray, boxes: np.ndarray
    ) -> np.ndarray:
        """Which boxes may hold an edge nearer to the run than any so far. A vertex of each tightens the bound."""
        to_beat = shortlist.to_beat(queries.run_rows.take(runs), self._owners[level].take(boxes))
        others = self._tree.levels[level].take(boxes)
        gaps = queries.run_boxes.take(runs).squared_gaps(others)
        if level < len(self._slabs):
            near = np.flatnonzero((gaps < to_beat) & self._slabs[level].is_thin.take(boxes))
            gaps[near] = self._slabs[level].squared_gaps(boxes[near], queries.run_capsules.take(runs[near]))
        near = np.flatnonzero((gaps < to_beat) & queries.run_slabs.is_thin.take(runs))
        gaps[near] = queries.run_slabs.squared_gaps(runs[near], others.take(near))

        passes = gaps < to_beat
        # An even box has the same first run as the box above it, so it has nothing new to offer.
        odd = np.flatnonzero(passes & (boxes & 1).astype(bool))
        self._offer_starts(queries, shortlist, runs.take(odd), self._tree.order.take(boxes.take(odd) << level))
        return passes

    def _measure(self, queries: Edges, shortlist: Shortlist, runs: np.ndarray, own_runs: np.ndarray) -> None:
        """Offer the distances within these pairs of runs. Each query's nearest goes first, to rule out most others."""
        rows = queries.run_rows.take(runs)
        shapes = self._edges.run_rows.take(own_runs)
        gaps = queries.run_boxes.take(runs).squared_gaps(self._edges.run_boxes.take(own_runs))
        least = np.full(len(shortlist.bounds), np.inf)
        np.minimum.at(least, rows, gaps)
        for is_chosen in (gaps == least[rows], gaps > least[rows]):
            to_beat = shortlist.to_beat(rows, shapes)
            pairs = np.flatnonzero(is_chosen & (gaps < to_beat))
            squares = queries.squares_to(runs[pairs], self._edges, own_runs[pairs], to_beat[pairs])
            shortlist.offer(rows[pairs], shapes[pairs], squares)

    def _offer_starts(self, queries: Edges, shortlist: Shortlist, runs: np.ndarray, own_runs: np.ndarray) -> None:
        """Offer the distances between the first vertices of these pairs of runs."""
        steps = self._edges.run_starts.take(own_runs, axis=1) - queries.run_starts.take(runs, axis=1)
        shortlist.offer(queries.run_rows.take(runs), self._edges.run_rows.take(own_runs), squared_lengths(steps))


def _closed_at_poles(rings: Shapes) -> Shapes:
    """A ring around a pole ends a whole turn from where it began. Lead it back by way of the nearer pole."""
    starts = rings.vertices[rings.firsts]
    ends = rings.vertices[rings.lasts]
    is_open = np.abs(ends[:, 0] - starts[:, 0]) > 180
    poles = np.copysign(90, np.add.reduceat(rings.vertices[:, 1], rings.firsts))
    way_back = np.column_stack([ends[:, 0], poles, starts[:, 0], poles, starts])[is_open].reshape(-1, 2)
    vertices = np.insert(rings.vertices, (rings.lasts[is_open] + 1).repeat(3), way_back, axis=0)
    return replace(rings, vertices=vertices, sizes=rings.sizes + 3 * is_open)


def _longest_edge(shapes: Shapes) -> float:
    """How long an edge may be before its box takes in too many others. It affects only the speed."""
    sample = shapes.vertices[:: 1 + len(shapes.vertices) // 10_000]
    low, high = np.quantile(sample, [0.1, 0.9], axis=0)
    width = np.hypot(*(high - low))
    lengths = shapes.edge_lengths
    # As they would be if they were spread evenly. Long lines that cross lie much closer together than their vertices.
    between_vertices = width / np.sqrt(len(lengths))
    between_lines = width**2 / (lengths.sum() or 1)
    return min(4 * between_vertices, 16 * between_lines) or np.inf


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
        counts = shapes.sizes - (shapes.is_ring & (shapes.sizes > 1))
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
        starts_run[1:] |= np.diff(map_lengths.cumsum() // (4 * longest)) != 0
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
        # Each edge of the run, with those edges of the other run that are near enough to it.
        pairs, edges = expand_ranges(self.run_firsts.take(runs), self.run_sizes.take(runs))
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


class Shortlist:
    """The k nearest shapes that each query has met so far. Queries and shapes are numbers; distances are squared.

    `bounds` has the distance of each query's k-th neighbour so far. Once the search has ended, that is the answer.
    """

    def __init__(self, needed: np.ndarray, weights: np.ndarray, are_own: bool) -> None:
        """`needed` is each query's k, and `weights` the number of neighbours that each shape counts as."""
        self.are_own = are_own  # the queries are the shapes themselves, and none is its own neighbour
        self.bounds = np.where(needed > 0, np.inf, 0)
        self.nearest = np.zeros(len(needed), np.intp)  # if k is 1, the shape at that distance
        self._needed = needed
        self._weights = weights
        self._needs_only_nearest = needed.max(initial=0) <= 1
        self._pairs = np.empty(0, np.int64)  # a query and a shape as one number, in ascending order
        self._distances = np.empty(0)

    def part(self, queries: slice) -> Shortlist:
        """A list for some of the queries, which one thread may have to itself. It shares `bounds` and `nearest`."""
        part = copy(self)
        entries = slice(*self._pairs.searchsorted(self._pairs_of(np.array([queries.start, queries.stop]), 0)))
        part._pairs = self._pairs[entries]
        part._distances = self._distances[entries]
        return part

    def offer(self, queries: np.ndarray, shapes: np.ndarray, distances: np.ndarray) -> None:
        """Note that each query is at most that far from that shape."""
        better = np.flatnonzero(distances < self.to_beat(queries, shapes))
        if self._needs_only_nearest:
            np.minimum.at(self.bounds, queries[better], distances[better])
            best = better[distances[better] == self.bounds[queries[better]]]
            self.nearest[queries[best]] = shapes[best]
        elif len(better):
            self._merge(self._pairs_of(queries[better], shapes[better]), distances[better])

    def to_beat(self, queries: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """Only a distance below this, from each query to that shape, can change the list."""
        bounds = self.bounds.take(queries)
        if len(self._pairs):
            known = np.flatnonzero(shapes != ANY_SHAPE)
            pairs = self._pairs_of(queries[known], shapes[known])
            entries = np.minimum(self._pairs.searchsorted(pairs), len(self._pairs) - 1)
            is_listed = self._pairs[entries] == pairs
            bounds[known[is_listed]] = self._distances[entries[is_listed]]
        return np.where(queries == shapes, 0, bounds) if self.are_own else bounds

    def _merge(self, pairs: np.ndarray, distances: np.ndarray) -> None:
        distances = np.concatenate([self._distances, distances])
        pairs = np.concatenate([self._pairs, pairs])
        by_pair = pairs.argsort(kind="stable")
        firsts = np.flatnonzero(np.diff(pairs[by_pair], prepend=-1))
        distances = np.minimum.reduceat(distances[by_pair], firsts)
        pairs = pairs[by_pair[firsts]]

        # Count the neighbours of each query, from the nearest on.
        queries, shapes = np.divmod(pairs, len(self._weights))
        by_distance = distances.argsort()
        nearest_first = by_distance[queries[by_distance].argsort(kind="stable")]
        weights = self._weights[shapes[nearest_first]].astype(np.intp)
        before = weights.cumsum() - weights
        before -= before[queries.searchsorted(queries)]
        is_needed = before < self._needed[queries]
        is_kth = is_needed & (before + weights >= self._needed[queries])
        self.bounds[queries[is_kth]] = distances[nearest_first[is_kth]]

        kept = np.sort(nearest_first[is_needed])
        self._pairs = pairs[kept]
        self._distances = distances[kept]

    def _pairs_of(self, queries: np.ndarray, shapes: np.ndarray | int) -> np.ndarray:
        return queries.astype(np.int64) * len(self._weights) + shapes
