"""The distance from shapes to their k-th nearest shape, edge to edge.

All the runs of edges go down a tree of boxes together. Each box on the way offers one of its vertices, which shows how
near the neighbours are at most. A box that is farther than that is left, and the edges that remain are measured.
"""

from __future__ import annotations

import numpy as np

from .. import progress
from ..space.geodesy import Ellipsoid
from ..space.shapes import Shapes
from .boxes import BoxTree, in_pairs, squared_lengths, tree_order
from .containment import Polygons
from .edges import Edges
from .shortlist import Shortlist
from .tree import Tree

RUNS_PER_BLOCK = 4096  # when k is 1
MOST_PIECES = 64  # that an average edge is cut into
MIXED = -1


class ShapeSearch:
    """Searches among shapes, which are in the coordinates of a metric. Every row must have one."""

    def __init__(self, shapes: Shapes, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> None:
        self._ellipsoid = ellipsoid
        self._weights = weights
        self._shapes = shapes.unwrapped() if ellipsoid else shapes
        self._polygons = Polygons(self._shapes, in_degrees=bool(ellipsoid))
        self._longest_edge = _longest_edge(self._shapes)
        self.edges = Edges(self._shapes, ellipsoid, self._longest_edge)
        self.run_starts = Tree(self.edges.run_starts.T)
        progress.allow_cancel()

        # The boxes of the tree's lowest level are the runs, in this order.
        self.runs = tree_order(self.edges.run_boxes)
        self.tree = BoxTree(self.edges.run_boxes.take(self.runs))
        self.owners = [self.edges.run_rows[self.runs]]  # by level, the shape that has all of a box's runs, or MIXED
        while len(below := self.owners[-1]) > 1:
            lowest = in_pairs(np.minimum, below)
            self.owners.append(np.where(lowest == in_pairs(np.maximum, below), lowest, MIXED))

    def among_themselves(self, k: int) -> np.ndarray:
        """The straight distance from each shape to its k-th neighbour. Its equals come first, at 0."""
        shortlist = Shortlist(k + 1 - self._weights.astype(np.intp), self._weights)
        for inner, outer in self._polygons.around(self._shapes, are_own=True):
            shortlist.offer(np.append(inner, outer), np.append(outer, inner), np.zeros(2 * len(inner)))
        return self._by_edges(self.edges, shortlist, k)

    def from_others(self, others: Shapes, k: int) -> np.ndarray:
        """The straight distance from each of the others to the k-th nearest of these shapes."""
        others = others.unwrapped() if self._ellipsoid else others
        shortlist = Shortlist(np.full(len(others), k), self._weights)
        for other, own in self._polygons.around(others):
            shortlist.offer(other, own, np.zeros(len(own)))
        for own, other in Polygons(others, in_degrees=bool(self._ellipsoid)).around(self._shapes):
            shortlist.offer(other, own, np.zeros(len(own)))
        longest = max(self._longest_edge, others.edge_lengths.mean() / MOST_PIECES)
        return self._by_edges(Edges(others, self._ellipsoid, longest), shortlist, k)

    def _by_edges(self, queries: Edges, shortlist: Shortlist, k: int) -> np.ndarray:
        def measure(rows: slice) -> np.ndarray:
            return _Descent(self, queries, rows, shortlist.part(rows)).squared_distances(k)

        # All the runs of a shape are in one block.
        firsts = np.unique(queries.run_rows[:: max(1, 4 * RUNS_PER_BLOCK // (k + 3))]).tolist()
        blocks = list(map(slice, firsts, [*firsts[1:], len(shortlist.bounds)]))
        return np.sqrt(np.concatenate(progress.parallel(measure, blocks)))


class _Descent:
    """The search for one block of query shapes."""

    def __init__(self, search: ShapeSearch, queries: Edges, rows: slice, shortlist: Shortlist) -> None:
        self._search = search
        self._queries = queries
        self._rows = rows
        self._shortlist = shortlist
        self._are_own = queries is search.edges

    def squared_distances(self, k: int) -> np.ndarray:
        runs = np.arange(*self._queries.run_rows.searchsorted([self._rows.start, self._rows.stop]))
        # Where shapes are long, a few of their runs go first. Often those touch a neighbour, and the rest need not go.
        are_long = len(runs) > 8 * len(self._shortlist.bounds)
        goes_first = runs % (32 if are_long else 1) == 0
        self._offer_nearest_starts(runs[goes_first], k)
        self._descend(runs[goes_first])
        self._descend(runs[~goes_first])
        return self._shortlist.bounds

    def _descend(self, query_runs: np.ndarray) -> None:
        for runs, boxes in self._search.tree.descend(query_runs, self._sieve):
            # The nearest box of each query is measured first, which rules out most of the others.
            numbers = self._numbers(runs)
            gaps = self._gaps(0, runs, boxes)
            least = np.full(len(self._shortlist.bounds), np.inf)
            np.minimum.at(least, numbers, gaps)
            is_nearest = gaps == least[numbers]
            for chosen in (is_nearest, ~is_nearest):
                self._measure(runs[chosen], boxes[chosen], gaps[chosen])

    def _sieve(self, level: int, runs: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Which of these boxes may hold an edge that is nearer to the run than any known. They offer a vertex."""
        search = self._search
        numbers = self._numbers(runs)
        owners = search.owners[level].take(boxes)
        gaps = self._gaps(level, runs, boxes)
        passes = (gaps < self._shortlist.to_beat(numbers, owners)) & self._is_other(numbers, owners)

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

    def _gaps(self, level: int, runs: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self._queries.run_boxes.take(runs).squared_gaps(self._search.tree.levels[level].take(boxes))

    def _numbers(self, runs: np.ndarray) -> np.ndarray:
        """The shapes of these runs, as the shortlist numbers them."""
        return self._queries.run_rows.take(runs) - self._rows.start

    def _is_other(self, numbers: np.ndarray, shapes: np.ndarray) -> np.ndarray | bool:
        """A shape is never its own neighbour."""
        return numbers + self._rows.start != shapes if self._are_own else True


def _longest_edge(shapes: Shapes) -> float:
    """How long an edge may be before its box takes in too many others. It affects only the speed."""
    sample = shapes.vertices[:: 1 + len(shapes.vertices) // 10_000]
    low, high = np.quantile(sample, [0.1, 0.9], axis=0)
    width = np.hypot(*(high - low))
    lengths = shapes.edge_lengths
    # As they would be if they were spread evenly. Long lines that cross lie much closer together than their vertices.
    between_vertices = width / np.sqrt(len(lengths))
    between_lines = width**2 / (lengths.sum() or 1)
    return max(min(4 * between_vertices, 16 * between_lines), lengths.mean() / MOST_PIECES) or np.inf
