"""Tie-inclusive neighbourhoods among weighted locations, one block of query points at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..progress import slices
from .geodesy import Ellipsoid
from .tree import RUN, Tree

# Query points times neighbours in one block: small enough for the CPU's cache.
BLOCK_ENTRIES = 150_000


@dataclass(frozen=True)
class Neighborhoods:
    """The neighbourhoods of some query points, for one or more values of k.

    Each column of `nearest` lists the locations around one query point, nearest first. The first
    `sizes[k]` of them are its neighbourhood at k. Distances are not kept: they would triple the
    memory, and measuring them again is cheap.
    """

    rows: np.ndarray  # which of the query points the columns are
    nearest: np.ndarray
    sizes: dict[int, np.ndarray]
    fitted: bool  # the query points are the locations themselves, each first in its own column


class NeighborIndex:
    """Answers which locations are around a query point, and how far away they are."""

    def __init__(
        self, coordinates: np.ndarray, weights: np.ndarray, tolerance: float, ellipsoid: Ellipsoid | None
    ) -> None:
        self.coordinates = coordinates
        self.weights = weights
        self.tolerance = tolerance
        self.ellipsoid = ellipsoid
        self._tree = Tree(coordinates)
        self.total = int(weights.sum())  # points or locations, as they are counted
        self._has_stacks = self.total > len(weights)

    def __len__(self) -> int:
        return len(self.coordinates)

    def counted(self, per_location: np.ndarray) -> np.ndarray:
        """The values over which quartiles, percents and ranks are taken: each as often as its location counts."""
        return per_location.repeat(self.weights.astype(np.intp)) if self._has_stacks else per_location

    def k_distances(self, queries: np.ndarray, k: int, *, fitted: bool) -> np.ndarray:
        """The distance to the k-th neighbour, which no tie can change."""
        chords, nearest = self._nearest(queries, min(k + fitted, len(self)), fitted)
        return self._ground(self._k_chords(chords, nearest, [k], fitted)[k])

    def neighborhoods(
        self, queries: np.ndarray, block: slice, ks: Sequence[int], *, fitted: bool
    ) -> Iterator[tuple[Neighborhoods, dict[int, np.ndarray]]]:
        """Yield the neighbourhoods of `queries[block]`, each batch with its k-distances.

        On a stack of more than k the k-distance is 0, which would make densities infinite. The
        distance to the nearest other location stands in for it.
        """
        # One location more than needed reveals whether a tie runs on.
        pending = [(np.arange(block.start, block.stop), max(ks) + fitted + 1)]
        while pending:
            rows, width = pending.pop()
            width = min(width, len(self))
            chords, nearest = self._nearest(queries.take(rows, axis=0), width, fitted)
            k_chords = self._k_chords(chords, nearest, ks, fitted)

            tie_runs_on = chords[-1] <= k_chords[max(ks)] + self._tolerance_at(rows)
            if width < len(self) and tie_runs_on.any():
                tied, wider = rows[tie_runs_on], width + 4 + width // 4
                pending += [(tied[piece], wider) for piece in blocks(len(tied), wider)]
                done = np.flatnonzero(~tie_runs_on)
                if not len(done):
                    continue
                rows, chords, nearest = rows[done], chords.take(done, axis=1), nearest.take(done, axis=1)
                k_chords = {k: chord[done] for k, chord in k_chords.items()}

            tolerance = self._tolerance_at(rows)
            sizes = {k: _count(chords <= chord + tolerance) for k, chord in k_chords.items()}
            k_distances = {k: self._ground(np.maximum(chord, chords[1])) for k, chord in k_chords.items()}
            yield Neighborhoods(rows, nearest, sizes, fitted), k_distances

    def distances(self, queries: np.ndarray, around: Neighborhoods) -> np.ndarray:
        """The distance from each query point to each of its `nearest`."""
        offsets = self.coordinates.take(around.nearest, axis=0)
        offsets -= queries.take(around.rows, axis=0)
        offsets *= offsets
        squares = offsets[..., 0] + offsets[..., 1]
        for axis in range(2, offsets.shape[-1]):
            squares += offsets[..., axis]
        return self._ground(np.sqrt(squares, out=squares))

    def distances_to(self, targets: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """From each query point to the nearest location that `targets` has a true flag for; NaN if there is none."""
        if not targets.any():
            return np.full(len(queries), np.nan)
        return self._ground(Tree(self.coordinates.compress(targets, axis=0)).nearest(queries, 1)[0][:, 0])

    def weights_of(self, nearest: np.ndarray, fitted: bool) -> np.ndarray:
        """How many neighbours each location stands for. A point is never its own neighbour."""
        weights = self.weights.take(nearest)
        weights[0] -= fitted
        return weights

    def others(self, rows: np.ndarray) -> np.ndarray:
        """How many other locations each of these could have as neighbours."""
        return np.full(len(rows), len(self) - 1)

    def _tolerance_at(self, rows: np.ndarray) -> np.ndarray | float:
        return self.tolerance

    def _nearest(self, queries: np.ndarray, width: int, fitted: bool) -> tuple[np.ndarray, np.ndarray]:
        """A column per query point, so that the first k neighbours of all of them lie together in memory."""
        chords, nearest = (self._tree.nearest if fitted else self._tree.nearest_in_runs)(queries, width)
        return np.ascontiguousarray(chords.T), nearest.T.astype(np.int32, order="C")

    def _k_chords(
        self, chords: np.ndarray, nearest: np.ndarray, ks: Sequence[int], fitted: bool
    ) -> dict[int, np.ndarray]:
        if not self._has_stacks:
            return {k: chords[k - 1 + fitted] for k in ks}
        reached = self.weights_of(nearest, fitted).cumsum(axis=0)
        columns = np.arange(chords.shape[1])
        return {k: chords[_count(reached[: k + 1] < k), columns] for k in ks}

    def _ground(self, chords: np.ndarray) -> np.ndarray:
        return self.ellipsoid.ground_distance(chords) if self.ellipsoid else chords


class JoinedIndex(NeighborIndex):
    """Several small indexes as one, so that thousands of groups do not each pay numpy's overhead.

    An extra coordinate holds them so far apart that no neighbourhood reaches from one into another.
    """

    def __init__(self, indexes: Sequence[NeighborIndex]) -> None:
        lengths = [len(index) for index in indexes]
        coordinates = np.concatenate([index.coordinates for index in indexes])
        apart = 8 * np.abs(coordinates).max() * np.arange(len(indexes)).repeat(lengths)
        weights = np.concatenate([index.weights for index in indexes])
        self._tolerances = np.repeat([index.tolerance for index in indexes], lengths)
        self._others = np.repeat(lengths, lengths) - 1
        super().__init__(np.column_stack([coordinates, apart]), weights, self._tolerances.max(), indexes[0].ellipsoid)

    def others(self, rows: np.ndarray) -> np.ndarray:
        return self._others[rows]

    def _tolerance_at(self, rows: np.ndarray) -> np.ndarray:
        return self._tolerances[rows]


def blocks(count: int, neighbors: int) -> list[slice]:
    """Cut the query points into blocks of a size that suits this many neighbours."""
    return slices(count, RUN * max(1, BLOCK_ENTRIES // (neighbors + 2) // RUN))


def _count(mask: np.ndarray) -> np.ndarray:
    """Count down each column, in the smallest type that fits: several times faster than the default."""
    return mask.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(mask)))
