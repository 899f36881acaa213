"""The distance to the k-th nearest neighbour: the score of global outliers."""

from __future__ import annotations

import numpy as np

from ..neighbors.index import NeighborIndex


class KDistanceModel:
    """Scores a point by the distance to its k-th nearest neighbour."""

    def __init__(self, index: NeighborIndex, k: int) -> None:
        self.index = index
        self.k = k
        if index.total > k:
            self.scores = index.k_distances(index.coordinates, k, fitted=True)
        else:  # a reference of just k points can score new points, but its own have no k-th neighbour
            self.scores = np.full(len(index), np.nan)
        self.k_distances = self.scores

    def score(self, queries: np.ndarray) -> np.ndarray:
        distances = self.index.k_distances(queries, self.k, fitted=False)
        distances[distances <= self.index.tolerance] = 0
        return distances

    def slack(self, scores: np.ndarray | float) -> float:
        return self.index.tolerance
