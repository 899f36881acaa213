"""The distance from shapes to their k-th nearest shape, edge to edge, by branch and bound.

Runs of consecutive edges go down a tree of boxes together. One vertex of each box on the way gives an upper bound on
the distance. A box that lies beyond the bound is dropped, and the edges that remain are measured.

The boxes of long slanting edges overlap however far apart the edges are, so a slab along the edges is tried too.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from .. import progress
from ..space.area import Polygons
from ..space.boxes import BoxTree, Capsules, Slabs, in_pairs, squared_lengths, tree_order
from ..space.geodesy import Ellipsoid
from ..space.geometry import Shapes
from .edges import Edges
from .kdtree import Tree
from .locations import nearby_order

RUNS_PER_BLOCK = 4096  # when k is 1
MIXED = -1


class ShapeSearch:
    """Searches among shapes, which are in the coordinates of a metric. Every row must have one."""

    def __init__(self, shapes: Shapes, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> None:
        self._ellipsoid = ellipsoid
        self._weights = weights
        self._shapes = shapes.unwrapped() if ellipsoid else shapes
        self._polygons = _PolygonsAmong(self._shapes, in_degrees=bool(ellipsoid))
        self._longest_edge = _longest_edge(self._shapes)
        self.edges = Edges(self._shapes, ellipsoid, self._longest_edge)
        self.run_starts = Tree(self.edges.run_starts.T)
        progress.allow_cancel()

        # The boxes of the tree's lowest level are the runs, in this order.
        self.runs = tree_order(self.edges.run_boxes.centres)
        self.tree = BoxTree(self.edges.run_boxes.take(self.runs))
        progress.allow_cancel()
        self.slabs = _slabs_by_level(self.tree, self.edges.run_capsules.take(self.runs))
        self.owners = [self.edges.run_rows[self.runs]]  # by level, the shape that has all of a box's runs, or MIXED
        while len(below := self.owners[-1]) > 1:
            lowest = in_pairs(np.minimum, below)
            self.owners.append(np.where(lowest == in_pairs(np.maximum, below), lowest, MIXED))

    def among_themselves(self, k: int) -> np.ndarray:
        """The straight distance from each shape to its k-th neighbour. Its equals come first, at 0."""
        shortlist = Shortlist(k + 1 - self._weights.astype(np.intp), self._weights)
        for inner, outer in self._polygons.around(self._shapes, shortlist, shortlist):
            is_other = inner != outer
            inner = inner[is_other]
            outer = outer[is_other]
            shortlist.offer(np.append(inner, outer), np.append(outer, inner), np.zeros(2 * len(inner)))
        self._by_edges(self.edges, shortlist, k)
        return np.sqrt(shortlist.bounds)

    def from_others(self, others: Shapes, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The straight distance from each of the others to its k-th nearest shape, and if k is 1, that shape."""
        if not len(others):
            return np.empty(0), np.empty(0, np.intp)
        order = nearby_order(others.first_vertices)
        others = others.take(order)
        others = others.unwrapped() if self._ellipsoid else others
        shortlist = Shortlist(np.full(len(others), k), self._weights)
        for other, own in self._polygons.around(others, for_inner=shortlist):
            shortlist.offer(other, own, np.zeros(len(own)))
        other_polygons = _PolygonsAmong(others, in_degrees=bool(self._ellipsoid))
        for own, other in other_polygons.around(self._shapes, for_outer=shortlist):
            shortlist.offer(other, own, np.zeros(len(own)))
        self._by_edges(Edges(others, self._ellipsoid, self._longest_edge), shortlist, k)
        as_given = order.argsort()
        return np.sqrt(shortlist.bounds[as_given]), shortlist.nearest[as_given]

    def _by_edges(self, queries: Edges, shortlist: Shortlist, k: int) -> None:
        def measure(rows: slice) -> None:
            _Descent(self, queries, rows, shortlist.part(rows)).search(k)

        # All the runs of a shape are in one block.
        firsts = np.unique(queries.run_rows[:: max(1, 4 * RUNS_PER_BLOCK // (k + 3))]).tolist()
        blocks = list(map(slice, firsts, [*firsts[1:], len(shortlist.bounds)]))
        progress.parallel(measure, blocks)


class _Descent:
    """The search for one block of query shapes."""

    def __init__(self, search: ShapeSearch, queries: Edges, rows: slice, shortlist: Shortlist) -> None:
        self._search = search
        self._queries = queries
        self._rows = rows
        self._shortlist = shortlist
        self._are_own = queries is search.edges

    def search(self, k: int) -> None:
        runs = np.arange(*self._queries.run_rows.searchsorted([self._rows.start, self._rows.stop]))
        runs = runs[self._shortlist.bounds.take(self._numbers(runs)) > 0]
        # Where shapes are long, a few of their runs go first. Often those touch a neighbour, and the rest need not go.
        are_long = len(runs) > 8 * len(self._shortlist.bounds)
        goes_first = runs % (32 if are_long else 1) == 0
        self._offer_nearest_starts(runs[goes_first], k)
        self._descend(runs[goes_first])
        self._descend(runs[~goes_first])

    def _descend(self, query_runs: np.ndarray) -> None:
        for runs, boxes in self._search.tree.descend(query_runs, self._may_be_nearer):
            # The nearest box of each query is measured first, which rules out most of the others.
            numbers = self._numbers(runs)
            gaps = self._gaps(0, runs, boxes, self._shortlist.bounds.take(numbers))
            least = np.full(len(self._shortlist.bounds), np.inf)
            np.minimum.at(least, numbers, gaps)
            is_nearest = gaps == least[numbers]
            for chosen in (is_nearest, ~is_nearest):
                self._measure(runs[chosen], boxes[chosen], gaps[chosen])

    def _may_be_nearer(self, level: int, runs: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Which boxes may hold an edge nearer to the run than any so far. A vertex of each tightens the bound."""
        search = self._search
        numbers = self._numbers(runs)
        owners = search.owners[level].take(boxes)
        to_beat = np.where(self._is_other(numbers, owners), self._shortlist.to_beat(numbers, owners), 0)
        passes = self._gaps(level, runs, boxes, to_beat) < to_beat

        # The first run of an even box is that of the box above it, which has offered it already.
        is_top = level == len(search.owners) - 1
        offering = np.flatnonzero(passes if is_top else passes & (boxes & 1).astype(bool))
        self._offer_starts(runs.take(offering), search.runs.take(boxes.take(offering) << level))
        return passes

    def _offer_nearest_starts(self, runs: np.ndarray, k: int) -> None:
        """A first guess, which is mostly so good that the descent has little to correct."""
        runs = runs[:: 1 + len(runs) * k // (8 * RUNS_PER_BLOCK)]  # one shape may have a million
        width = min(k + self._are_own, len(self._search.runs))
        _, nearest = self._search.run_starts.nearest(self._queries.run_starts[:, runs].T, width)
        self._offer_starts(runs.repeat(width), nearest.ravel())

    def _offer_starts(self, runs: np.ndarray, other_runs: np.ndarray) -> None:
        """Offer the distances between the first vertices of these pairs of runs."""
        others = self._search.edges
        numbers = self._numbers(runs)
        shapes = others.run_rows.take(other_runs)
        squares = squared_lengths(
            others.run_starts.take(other_runs, axis=1) - self._queries.run_starts.take(runs, axis=1)
        )
        self._shortlist.offer(numbers, shapes, np.where(self._is_other(numbers, shapes), squares, np.inf))

    def _measure(self, runs: np.ndarray, boxes: np.ndarray, gaps: np.ndarray) -> None:
        """Offer the distances between the edges of these runs and those in these boxes, where they may matter."""
        queries = self._queries
        others = self._search.edges
        numbers = self._numbers(runs)
        other_runs = self._search.runs.take(boxes)
        shapes = others.run_rows.take(other_runs)
        to_beat = self._shortlist.to_beat(numbers, shapes)
        pairs = np.flatnonzero(gaps < to_beat)

        # The edges of the run that are near enough to the other run.
        positions, edges = queries.of_runs(runs[pairs])
        pairs = pairs[positions]
        gaps = queries.boxes.take(edges).squared_gaps(others.run_boxes.take(other_runs[pairs]))
        near = np.flatnonzero(gaps < to_beat[pairs])

        # The edges of the other run that are near enough to those.
        positions, other_edges = others.of_runs(other_runs[pairs[near]])
        pairs = pairs[near][positions]
        edges = edges[near][positions]
        gaps = queries.boxes.take(edges).squared_gaps(others.boxes.take(other_edges))
        near = np.flatnonzero(gaps < to_beat[pairs])

        squares = queries.squared_distances(edges[near], others, other_edges[near])
        firsts = np.flatnonzero(np.diff(pairs[near], prepend=-1))
        measured = pairs[near[firsts]]
        self._shortlist.offer(numbers[measured], shapes[measured], np.minimum.reduceat(squares, firsts))

    def _gaps(self, level: int, runs: np.ndarray, boxes: np.ndarray, to_beat: np.ndarray) -> np.ndarray:
        """A least squared distance from each run to what is in the box."""
        queries = self._queries
        others = self._search.tree.levels[level].take(boxes)
        gaps = queries.run_boxes.take(runs).squared_gaps(others)
        if level < len(self._search.slabs):
            slabs = self._search.slabs[level]
            near = np.flatnonzero((gaps < to_beat) & slabs.is_thin.take(boxes))
            gaps[near] = np.maximum(gaps[near], slabs.squared_gaps(boxes[near], queries.run_capsules.take(runs[near])))
        near = np.flatnonzero((gaps < to_beat) & queries.run_slabs.is_thin.take(runs))
        gaps[near] = np.maximum(gaps[near], queries.run_slabs.squared_gaps(runs[near], others.take(near)))
        return gaps

    def _numbers(self, runs: np.ndarray) -> np.ndarray:
        """The shapes of these runs, as the shortlist numbers them."""
        return self._queries.run_rows.take(runs) - self._rows.start

    def _is_other(self, numbers: np.ndarray, shapes: np.ndarray) -> np.ndarray | bool:
        """A shape is never its own neighbour."""
        return numbers + self._rows.start != shapes if self._are_own else True


class _PolygonsAmong:
    """The polygons among some shapes. With `in_degrees`, the shapes are in longitude and latitude, and unwrapped."""

    def __init__(self, shapes: Shapes, in_degrees: bool) -> None:
        rings = shapes.only_paths(np.flatnonzero(shapes.is_ring))
        rings = _closed_at_poles(rings) if in_degrees else rings
        first_rings = np.flatnonzero(np.diff(rings.polygons, prepend=-1))
        sizes = np.add.reduceat(rings.sizes, first_rings)
        self._rows = rings.rows[first_rings]
        self._index = Polygons(rings.vertices, rings.edge_ends, sizes, in_degrees) if len(sizes) else None

    def around(
        self, shapes: Shapes, for_inner: Shortlist | None = None, for_outer: Shortlist | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of pairs: the row of one of these shapes, and the row of a polygon that it reaches into.

        Only pairs that can still change a list are sure to come: that of the shapes, or that of the polygons.
        One vertex of each path is tried. A path that is only partly inside crosses a ring, and is found by its edges.
        """
        if not self._index:
            return
        wanted_paths = _can_improve(for_inner, shapes.rows)
        wanted_polygons = _can_improve(for_outer, self._rows)
        for paths, polygons in self._index.containing(shapes.vertices[shapes.firsts], wanted_paths, wanted_polygons):
            yield shapes.rows[paths], self._rows[polygons]
            wanted_paths[paths] = _can_improve(for_inner, shapes.rows[paths])
            wanted_polygons[polygons] = _can_improve(for_outer, self._rows[polygons])


def _can_improve(shortlist: Shortlist | None, queries: np.ndarray) -> np.ndarray:
    return shortlist.bounds[queries] > 0 if shortlist else np.zeros(len(queries), bool)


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


def _slabs_by_level(tree: BoxTree, capsules: Capsules) -> list[Slabs]:
    """From the lowest level up, as long as any slab is thin."""
    levels = (Slabs.within(boxes, capsules, 2**level) for level, boxes in enumerate(tree.levels))
    return list(takewhile(lambda slabs: slabs.is_thin.any(), levels))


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


class Shortlist:
    """The k nearest shapes that each query has met so far. Queries and shapes are numbers; distances are squared.

    `bounds` has the distance of each query's k-th neighbour so far. Once the search has ended, that is the answer.
    """

    def __init__(self, needed: np.ndarray, weights: np.ndarray) -> None:
        """`needed` is each query's k, and `weights` the number of neighbours that each shape counts as."""
        self.bounds = np.where(needed > 0, np.inf, 0)
        self.nearest = np.zeros(len(needed), np.intp)  # if k is 1, the shape at that distance
        self._needed = needed
        self._weights = weights
        self._needs_only_nearest = needed.max(initial=0) <= 1
        self._pairs = np.empty(0, np.int64)  # a query and a shape as one number, in ascending order
        self._distances = np.empty(0)

    def part(self, queries: slice) -> Shortlist:
        """A list for some of the queries, which it numbers from 0. What it finds shows in this one too."""
        part = Shortlist(self._needed[queries], self._weights)
        part.bounds = self.bounds[queries]
        part.nearest = self.nearest[queries]
        first_pair, end_pair = self._pairs_of(np.array([queries.start, queries.stop]), 0)
        entries = slice(*self._pairs.searchsorted([first_pair, end_pair]))
        part._pairs = self._pairs[entries] - first_pair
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
        """Only a distance below this, from each query to that shape, can change the list. A shape of -1 is any."""
        bounds = self.bounds.take(queries)
        if len(self._pairs):
            known = np.flatnonzero(shapes >= 0)
            pairs = self._pairs_of(queries[known], shapes[known])
            entries = np.minimum(self._pairs.searchsorted(pairs), len(self._pairs) - 1)
            is_listed = self._pairs[entries] == pairs
            bounds[known[is_listed]] = self._distances[entries[is_listed]]
        return bounds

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
