"""The distance to the k-th nearest neighbour: the score of global outliers."""

from __future__ import annotations

import numpy as np

from ..neighbors.index import NeighborIndex
from ..space.shapes import Places


class KDistanceModel:
    """Scores a point or a shape by the distance to its k-th nearest neighbour."""

    def __init__(self, index: NeighborIndex, k: int) -> None:
        self.index = index
        self.k = k
        if index.total > k:
            self.scores = index.own_k_distances(k)
        else:  # a reference of just k points can score new points, but its own have no k-th neighbour
            self.scores = np.full(len(index), np.nan)
        self.k_distances = self.scores

    def score(self, places: Places) -> np.ndarray:
        distances = self.index.new_k_distances(places, self.k)
        distances[distances <= self.index.tolerance] = 0
        return distances

    def slack(self, scores: np.ndarray | float) -> float:
        return self.index.tolerance
