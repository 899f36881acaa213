"""The tree's exact answers, in half the time: the query points of a tile lie close together and share one query.

A wide query at the centre of a tile gives candidates for all its points, which are ranked roughly, in 32 bits.
The first few are measured exactly. An answer that this does not prove right is left to the tree.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from .tree import Tree

SQUARE_SIDE = 4  # of a tile of raster cells
LOCATIONS_PER_TILE = 31  # not 32: columns that lie a power of two apart in memory crowd each other out of the cache
# Below these, the tree alone is as fast.
FEWEST_QUERIES = 4000
LEAST_WIDTH = 16
# Tiles are used if they prove this share of the answers in a trial, which they do not among many ties,
# throughout a volume, or for query points in no order.
LEAST_PROVEN = 0.4
# A key is a squared distance, of which this much is the square of the tile's radius. None exceeds four times that.
KEY_UNIT = 2**28
KEY_ERROR = 2**11  # four times what rounding to 32 bits can add to a key


@dataclass(frozen=True)
class Tiling:
    """Answers hold straight-line distances and indices, nearest first, with a column for each query point.

    The last row serves only to show where a tie ends: no location that the other rows leave out is nearer.
    """

    size: int  # consecutive query points in a tile
    candidates: int

    @classmethod
    def of_cells(cls, tree: Tree, queries: np.ndarray, width: int) -> Tiling | None:
        """For new points in the order given. Cells tend to be denser than the locations, so few candidates serve."""
        if len(queries) < FEWEST_QUERIES:
            return None
        tiling = cls(SQUARE_SIDE**2, 2 * width + 4)
        sample = np.linspace(0, len(queries) // tiling.size - 1, 32).astype(np.intp)
        trial = (tiling.size * sample[:, None] + np.arange(tiling.size)).ravel()
        return tiling if tiling._pays(tree, queries[trial], width) else None

    @classmethod
    def of_locations(cls, tree: Tree, width: int) -> Tiling | None:
        """For the tree's own locations, once they are arranged."""
        if len(tree.coordinates) < FEWEST_QUERIES or width < LEAST_WIDTH or not _sorts_with_simd():
            return None
        tiling, order = cls(LOCATIONS_PER_TILE, 64 + 11 * width // 4), tree.leaf_order()
        starts = np.linspace(0, len(order) - 8 * tiling.size, 12).astype(np.intp)
        trial = np.concatenate(
            [tiling.arrange(tree, order[start:][: 8 * tiling.size])[: tiling.size] for start in starts]
        )
        return tiling if tiling._pays(tree, tree.coordinates[trial], width) else None

    def arrange(self, tree: Tree, rows: np.ndarray) -> np.ndarray:
        """Order these locations tile by tile, by halving them again and again across their longest side."""
        axes = np.ascontiguousarray(tree.coordinates.take(rows, axis=0).T)
        parts = np.arange(len(rows))[None]
        while (length := parts.shape[1]) > self.size and length % 2 == 0:
            values, each = axes.take(parts, axis=1), np.arange(len(parts))
            halves = values[np.ptp(values, axis=2).argmax(axis=0), each].argpartition(length // 2)
            parts = parts.take(halves + length * each[:, None]).reshape(-1, length // 2)
        return rows.take(parts.ravel())

    def nearest(self, tree: Tree, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        chords, nearest, proven = self._attempt(tree, queries, width)
        rest = np.flatnonzero(~proven)
        chords[:, rest], nearest[:, rest] = (answer.T for answer in tree.nearest(queries.take(rest, axis=0), width))
        return chords, nearest

    def _pays(self, tree: Tree, trial: np.ndarray, width: int) -> bool:
        return width < len(tree.coordinates) and self._attempt(tree, trial, width)[2].mean() >= LEAST_PROVEN

    def _attempt(self, tree: Tree, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An answer for each query point, and whether it is proven."""
        count = min(self.candidates, len(tree.coordinates))
        tiles = queries.take(np.arange(len(queries) + -len(queries) % self.size), axis=0, mode="clip")
        tiles = tiles.reshape(-1, self.size, queries.shape[1])
        centres = tiles.mean(axis=1, keepdims=True)
        from_centre, candidates = tree.nearest(centres[:, 0], count)
        numbers, to_other_candidates = _rank(
            tiles - centres, tree.coordinates.take(candidates, axis=0) - centres, width
        )
        to_other_locations = from_centre[:, -1:] * (1 - 1e-9) - np.linalg.norm(tiles - centres, axis=2)
        to_others = np.minimum(to_other_candidates, to_other_locations).ravel()[: len(queries)]

        first_of_tile = np.arange(len(queries)) // self.size * count
        nearest = candidates.take(np.add(numbers.reshape(-1, width)[: len(queries)].T, first_of_tile, order="C"))
        chords = chords_between(queries, tree.coordinates.take(nearest, axis=0))
        is_in_order = (chords[:-1] <= chords[1:]).all(axis=0)
        np.minimum(chords[-1], to_others, out=chords[-1])
        return chords, nearest, is_in_order & (chords[-2] < chords[-1])


def chords_between(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each query point to each point in its column of `others`, which is overwritten."""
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
    p_squared, c_squared = (np.einsum("tij,tij->ti", each, each)[..., None] for each in (points, candidates))
    per_key = np.maximum(p_squared.max(axis=1), c_squared.max(axis=1))[..., None] / KEY_UNIT
    scale = np.sqrt(per_key)
    # |p|² - 2 p·c + |c|² for all pairs, as one product of matrices.
    left = [-2 / scale * points, p_squared / per_key, np.ones_like(p_squared)]
    right = [candidates / scale, np.ones_like(c_squared), c_squared / per_key]
    rows, columns = (np.concatenate(terms, axis=2, dtype=np.float32) for terms in (left, right))
    keys = (rows @ np.ascontiguousarray(columns.swapaxes(1, 2))).astype(np.int32)

    # With its candidate's number in the lowest bits of each key, a plain sort serves: far faster than argsort.
    low_bits = 2 ** keys.shape[2].bit_length() - 1
    keys &= ~low_bits
    keys |= np.arange(keys.shape[2], dtype=np.int32)
    keys.sort()
    least_other_key = np.maximum(keys[..., width] - low_bits - KEY_ERROR, 0)
    return keys[..., :width] & low_bits, np.sqrt(least_other_key * per_key[:, 0])


@cache
def _sorts_with_simd() -> bool:
    """Without that, sorting the candidates takes ten times as long, and more than the tiles save."""
    if np.lib.NumpyVersion(np.__version__).major < 2:
        return False
    simd = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return not {"AVX2", "X86_V3", "ASIMD"}.isdisjoint(simd.get("baseline", []) + simd.get("found", []))
