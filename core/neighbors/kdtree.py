"""The nearest locations to query points: from SciPy's KD-tree, or in half the time from tiles.

A tile is some query points that lie close together. One wide query at its centre gives candidates for all of them.
For each point the candidates are ranked roughly, in 32 bits, and the first few are measured exactly. Where that does
not prove that they are the nearest, the point is looked up in the tree after all. So both give the same neighbours.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .. import progress
from ..space.boxes import by_axis, tree_order

# Few enough for Cancel to be heard inside a ring of locations, where all are about as near and the tree is of no help.
QUERIES_PER_TASK = 4000
SQUARE_SIDE = 4  # of a tile of raster cells
LOCATIONS_PER_TILE = 31  # not 32: columns that lie a power of two apart in memory crowd each other out of the cache
# Below these, the tree alone is as fast.
FEWEST_QUERIES = 4000
LEAST_WIDTH = 16
# An older numpy sorts without vector instructions, and then ranking many candidates costs more than tiles save.
SORTS_WITH_SIMD = np.lib.NumpyVersion(np.__version__).major >= 2
# Tiles are used only if they prove this share of the answers for a sample. They fall short where ties are many,
# where the points fill a volume, and where the query points come in no order.
LEAST_PROVEN = 0.4
# Candidates are ranked by keys: squared distances as whole numbers, scaled so that the tile's radius gives this one.
# No distance exceeds twice the radius, so every key fits 32 bits.
KEY_UNIT = 2**28
KEY_ERROR = 2**11  # four times what rounding to 32 bits can add to a key


class Tree:
    """SciPy's KD-tree, with the settings that build it fastest."""

    def __init__(self, coordinates: np.ndarray, leaf_size: int = 24) -> None:
        progress.allow_cancel()
        self.coordinates = coordinates
        # Compact nodes leave the empty space uncut, which makes a query from far away hundreds of times slower.
        self._tree = cKDTree(coordinates, leaf_size, balanced_tree=False, compact_nodes=False)
        self.leaf_order: np.ndarray = self._tree.indices  # any stretch of these covers a compact area

    def nearest(self, queries: np.ndarray, width: int, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Straight-line distances and indices of the `width` nearest, in order, with a row for each query point."""
        chords, indices = self._tree.query(queries, width, **options)
        return chords.reshape(-1, width), indices.reshape(-1, width)

    def on_all_cores(self, queries: np.ndarray, width: int, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Like `nearest`, and it can be cancelled."""
        blocks = np.array_split(queries, 1 + len(queries) // QUERIES_PER_TASK)
        chords, indices = zip(*progress.parallel(partial(self.nearest, width=width, **options), blocks))
        return np.concatenate(chords), np.concatenate(indices)

    def closest(self, queries: np.ndarray, most: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """The distance and the index of the nearest one; infinite and -1 if none is within `most`."""
        chords, indices = self.on_all_cores(queries, 1, distance_upper_bound=most)
        return chords[:, 0], np.where(np.isfinite(chords), indices, -1)[:, 0]


@dataclass(frozen=True)
class Tiling:
    """How query points are cut into tiles."""

    tree: Tree
    size: int  # consecutive query points in a tile
    candidates: int  # locations fetched for each tile

    @classmethod
    def of_cells(cls, tree: Tree, queries: np.ndarray, width: int) -> Tiling | None:
        """A tiling for new points in the order given, or None if it would not save time.

        Raster cells tend to lie closer together than the locations, so few candidates are enough.
        """
        if len(queries) < FEWEST_QUERIES:
            return None
        tiling = cls(tree, SQUARE_SIDE**2, 2 * width + 4)
        sample = np.linspace(0, len(queries) // tiling.size - 1, 32).astype(np.intp)
        trial = (tiling.size * sample[:, None] + np.arange(tiling.size)).ravel()
        return tiling if tiling._pays(queries[trial], width) else None

    @classmethod
    def of_locations(cls, tree: Tree, width: int) -> Tiling | None:
        """A tiling for the tree's own locations, in the order from `arrange`, or None if it would not save time."""
        if len(tree.coordinates) < FEWEST_QUERIES or width < LEAST_WIDTH or not SORTS_WITH_SIMD:
            return None
        tiling = cls(tree, LOCATIONS_PER_TILE, 64 + 11 * width // 4)
        starts = np.linspace(0, len(tree.coordinates) - 8 * tiling.size, 12).astype(np.intp)
        stretches = (tree.leaf_order[start:][: 8 * tiling.size] for start in starts)
        trial = np.concatenate([tiling.arrange(stretch)[: tiling.size] for stretch in stretches])
        return tiling if tiling._pays(tree.coordinates[trial], width) else None

    def arrange(self, rows: np.ndarray) -> np.ndarray:
        """Order these locations tile by tile."""
        return rows.take(tree_order(by_axis(self.tree.coordinates.take(rows, axis=0)), self.size))

    def nearest(self, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Straight-line distances and indices of the `width` nearest, in order, with a column for each query point.

        The last row only shows where a tie ends: every location that the other rows leave out is at least that far.
        """
        chords, nearest, proven = self._attempt(queries, width)
        rest = np.flatnonzero(~proven)
        chords_of_rest, nearest_of_rest = self.tree.nearest(queries.take(rest, axis=0), width)
        chords[:, rest] = chords_of_rest.T
        nearest[:, rest] = nearest_of_rest.T
        return chords, nearest

    def _pays(self, trial: np.ndarray, width: int) -> bool:
        if width >= len(self.tree.coordinates):
            return False
        _, _, proven = self._attempt(trial, width)
        return proven.mean() >= LEAST_PROVEN

    def _attempt(self, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Distances and indices as from `nearest`, and for each query point whether they are proven right."""
        count = min(self.candidates, len(self.tree.coordinates))
        padding = -len(queries) % self.size  # the last tile is filled up with its last point
        tiles = queries.take(np.arange(len(queries) + padding), axis=0, mode="clip")
        tiles = tiles.reshape(-1, self.size, queries.shape[1])
        centres = np.einsum("tij->tj", tiles)[:, None] / self.size  # several times as fast as `mean`
        tiles -= centres
        from_centre, candidates = self.tree.nearest(centres[:, 0], count)
        numbers, to_other_candidates = _rank(tiles, self.tree.coordinates.take(candidates, axis=0) - centres, width)
        to_other_locations = from_centre[:, -1:] * (1 - 1e-9) - np.sqrt(np.einsum("tij,tij->ti", tiles, tiles))
        to_others = np.minimum(to_other_candidates, to_other_locations).ravel()[: len(queries)]

        first_of_tile = np.arange(len(queries)) // self.size * count
        nearest = candidates.take(np.add(numbers.reshape(-1, width)[: len(queries)].T, first_of_tile, order="C"))
        chords = chords_between(queries, self.tree.coordinates.take(nearest, axis=0))
        is_in_order = (chords[:-1] <= chords[1:]).all(axis=0)
        np.minimum(chords[-1], to_others, out=chords[-1])
        return chords, nearest, is_in_order & (chords[-2] < chords[-1])


def cells_by_tile(rows: int, columns: int) -> np.ndarray:
    """The numbers of a raster's cells, square by small square: the order in which they can share a query."""
    side = SQUARE_SIDE
    cells = np.arange(rows * columns).reshape(rows, columns)
    padded = np.pad(cells, ((0, -rows % side), (0, -columns % side)), constant_values=-1)
    squares = padded.reshape(len(padded) // side, side, -1, side).swapaxes(1, 2).reshape(-1, side**2)
    # Incomplete squares go last, or they would shift the whole ones out of step.
    ordered = squares[(squares[:, -1] < 0).argsort(kind="stable")].ravel()
    return ordered[ordered >= 0]


def chords_between(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The straight distance from each query point to each point in its column of `others`. Overwrites `others`."""
    others -= queries
    others *= others
    squares = others[..., 0] + others[..., 1]
    for axis in range(2, others.shape[-1]):
        squares += others[..., axis]
    return np.sqrt(squares, out=squares)


def _rank(points: np.ndarray, candidates: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point of each tile, the numbers of roughly the nearest candidates, and a least distance to the rest.

    Coordinates are from the tile's centre, so that 32 bits hold them well.
    """
    p_squared = np.einsum("tij,tij->ti", points, points)[..., None]
    c_squared = np.einsum("tij,tij->ti", candidates, candidates)[..., None]
    per_key = np.maximum(p_squared.max(axis=1), c_squared.max(axis=1))[..., None] / KEY_UNIT
    scale = np.sqrt(per_key)
    # |p|² - 2 p·c + |c|² for all pairs, as one product of matrices.
    left = [-2 / scale * points, p_squared / per_key, np.ones_like(p_squared)]
    right = [candidates / scale, np.ones_like(c_squared), c_squared / per_key]
    rows = np.concatenate(left, axis=2, dtype=np.float32)
    columns = np.concatenate(right, axis=2, dtype=np.float32)
    keys = (rows @ np.ascontiguousarray(columns.swapaxes(1, 2))).astype(np.int32)

    # With its candidate's number in the lowest bits of each key, a plain sort serves: far faster than argsort.
    low_bits = 2 ** keys.shape[2].bit_length() - 1
    keys &= ~low_bits
    keys |= np.arange(keys.shape[2], dtype=np.int32)
    keys.sort()
    least_other_key = np.maximum(keys[..., width] - low_bits - KEY_ERROR, 0)
    return keys[..., :width] & low_bits, np.sqrt(least_other_key * per_key[:, 0])
