"""The nearest locations to given query points, from SciPy's KD-tree."""

from __future__ import annotations

from threading import Lock

import numpy as np
from scipy.spatial import cKDTree


class Tree:
    """A KD-tree that is built on first use, and can be pickled."""

    def __init__(self, coordinates: np.ndarray) -> None:
        self.coordinates = coordinates
        self._tree: cKDTree | None = None
        self._building = Lock()

    def __reduce__(self) -> tuple[type[Tree], tuple[np.ndarray]]:
        return Tree, (self.coordinates,)  # a lock does not pickle

    def nearest(self, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Straight-line distances and indices of the `width` nearest, in order, with a row for each query point."""
        chords, indices = self._built().query(queries, width)
        return np.reshape(chords, (-1, width)), np.reshape(indices, (-1, width))

    def leaf_order(self) -> np.ndarray:
        """All the indices, in an order in which any stretch covers a compact area."""
        return self._built().indices

    def _built(self) -> cKDTree:
        with self._building:  # a group that is fitted in a JoinedIndex may never need its own tree
            if self._tree is None:
                self._tree = cKDTree(self.coordinates, leafsize=24, balanced_tree=False, compact_nodes=False)
        return self._tree
