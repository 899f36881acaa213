"""The nearest locations to given query points, from SciPy's KD-tree."""

from __future__ import annotations

from threading import Lock

import numpy as np
from scipy.spatial import cKDTree

# How many consecutive query points may share one query: a square of raster cells.
RUN_SIDE = 4
RUN = RUN_SIDE**2


class Tree:
    """Answers hold straight-line distances and indices, nearest first, with a row for each query point."""

    def __init__(self, coordinates: np.ndarray) -> None:
        self._coordinates = coordinates
        self._tree: cKDTree | None = None
        self._building = Lock()

    def __reduce__(self) -> tuple[type[Tree], tuple[np.ndarray]]:
        return Tree, (self._coordinates,)  # a lock does not pickle

    def nearest(self, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        with self._building:  # on first use: a group that is fitted in a JoinedIndex may never need its own
            if self._tree is None:
                self._tree = cKDTree(self._coordinates, leafsize=24, balanced_tree=False, compact_nodes=False)
        chords, indices = self._tree.query(queries, width)
        return np.reshape(chords, (-1, width)), np.reshape(indices, (-1, width))

    def nearest_in_runs(self, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The same answer, about twice as fast where consecutive query points lie close together.

        One wider query at the centre of a run gives candidates for all its points. Any other
        location is farther from the centre than they are, which proves most answers complete.
        """
        runs = queries[: len(queries) // RUN * RUN].reshape(-1, RUN, queries.shape[1])
        centres = runs.mean(axis=1)
        from_centre, candidates = self.nearest(centres, min(2 * width + 4, len(self._coordinates)))
        safe_radius = from_centre[:, -1:] * (1 - 1e-9) - np.linalg.norm(runs - centres[:, None], axis=2)
        hopeful = np.flatnonzero(safe_radius.mean(axis=1) > from_centre[:, width - 1])

        chords, indices = np.empty((len(queries), width)), np.empty((len(queries), width), np.intp)
        rows = (hopeful[:, None] * RUN + np.arange(RUN)).ravel()
        chords[rows], indices[rows] = self._nearest_among(runs[hopeful], candidates[hopeful], width)
        unproven = np.ones(len(queries), bool)
        unproven[rows] = chords[rows, -1] >= safe_radius[hopeful].ravel()
        chords[unproven], indices[unproven] = self.nearest(queries[unproven], width)
        return chords, indices

    def _nearest_among(self, runs: np.ndarray, candidates: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        count = candidates.shape[1]
        squares = np.zeros((len(runs), RUN, count))
        for axis in range(runs.shape[2]):
            offsets = runs[:, :, None, axis] - self._coordinates[candidates, axis][:, None]
            squares += np.square(offsets, out=offsets)
        order = squares.reshape(-1, count).argsort(axis=1)[:, :width]
        query = np.arange(len(order))[:, None]
        return np.sqrt(squares.take(order + query * count)), candidates.take(order + query // RUN * count)
