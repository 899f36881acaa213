"""The nearest shapes that a search has met so far. All distances here are squared."""

from __future__ import annotations

import numpy as np


class Shortlist:
    """For each query, how near its k nearest shapes are at most. Queries and shapes are known by their numbers.

    `bounds` has the distance of each query's k-th neighbour so far. Once the search has ended, that is the answer.
    """

    def __init__(self, needed: np.ndarray, weights: np.ndarray) -> None:
        """`needed` is each query's k, and `weights` the number of neighbours that each shape counts as."""
        self.bounds = np.where(needed > 0, np.inf, 0)
        self._needed = needed
        self._weights = weights
        self._needs_only_nearest = needed.max(initial=0) <= 1  # then it does not matter which shape that is
        self._pairs = np.empty(0, np.int64)  # a query and a shape as one number, in ascending order
        self._distances = np.empty(0)

    def part(self, queries: slice) -> Shortlist:
        """A list of its own for some of the queries, which it numbers from 0."""
        part = Shortlist(self._needed[queries], self._weights)
        part.bounds = self.bounds[queries].copy()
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
