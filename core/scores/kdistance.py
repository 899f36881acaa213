"""The distance to the k-th nearest neighbour: the score of global outliers."""

from __future__ import annotations

import numpy as np

from .. import progress
from ..neighbors.index import NeighborIndex, blocks


class KDistanceModel:
    def __init__(self, index: NeighborIndex, k: int) -> None:
        self.index = index
        self.k = k
        # A reference of just k points scores new ones, but has no k-th neighbour for its own.
        is_enough = index.total > k
        self.scores = self._k_distances(index.coordinates, fitted=True) if is_enough else np.full(len(index), np.nan)

    def score(self, queries: np.ndarray) -> np.ndarray:
        distances = self._k_distances(queries, fitted=False)
        distances[distances <= self.index.tolerance] = 0
        return distances

    def slack(self, scores: np.ndarray) -> float:
        return self.index.tolerance

    def _k_distances(self, queries: np.ndarray, *, fitted: bool) -> np.ndarray:
        distances = np.empty(len(queries))

        def measure(block: slice) -> None:
            distances[block] = self.index.k_distances(queries[block], self.k, fitted=fitted)

        progress.parallel(measure, blocks(len(queries), self.k))
        return distances
