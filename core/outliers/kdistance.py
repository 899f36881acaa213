"""The distance to the k-th nearest neighbour: the score of global outliers."""

from __future__ import annotations

import numpy as np

from ..neighbors.index import NeighborIndex


class KDistanceModel:
    def __init__(self, index: NeighborIndex, k: int) -> None:
        self.index = index
        self.k = k
        # A reference of just k points scores new ones, but has no k-th neighbour for its own.
        is_enough = index.total > k
        self.scores = index.k_distances(index.coordinates, k, fitted=True) if is_enough else np.full(len(index), np.nan)

    def score(self, queries: np.ndarray) -> np.ndarray:
        distances = self.index.k_distances(queries, self.k, fitted=False)
        distances[distances <= self.index.tolerance] = 0
        return distances

    def slack(self, scores: np.ndarray | float) -> float:
        return self.index.tolerance
