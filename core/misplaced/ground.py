"""Where the records lie: their distinct locations, as positions between which a straight line measures distance."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .. import progress
from ..neighbors.locations import distinct_locations
from ..space.geodesy import cartesian, on_ground
from ..space.metric import METRES_PER_DEGREE, Metric, Transform

# An extra coordinate holds the kinds farther apart than any two usable points can be.
KIND_OFFSET = 1e130
FARTHEST = KIND_OFFSET / 2
# Larger numbers, such as 1e38, stand for "no data".
LARGEST_COORDINATE = 1e15


@dataclass(frozen=True)
class Ground:
    """A chord is the straight line between two positions. On an ellipsoid it runs through the Earth."""

    metric: Metric
    transform: Transform

    @property
    def kilometre(self) -> float:
        """As a chord. In a layer without a CRS it is 1,000 of its units."""
        is_in_degrees = self.metric.crs.is_geographic and not self.metric.on_ellipsoid
        return 1000 / METRES_PER_DEGREE if is_in_degrees else 1000.0

    @property
    def unit(self) -> float:
        """The layer's unit as a chord, roughly: a degree is counted as on the equator."""
        crs = self.metric.crs
        return crs.unit * (METRES_PER_DEGREE if crs.is_geographic and self.metric.on_ellipsoid else 1)

    @property
    def has_ellipsoid(self) -> bool:
        """False for a local grid, and for a layer without a CRS."""
        return self.metric.crs.ellipsoid is not None

    def measured(self, xy: np.ndarray) -> np.ndarray:
        """The layer's coordinates as those of the metric; NaN off the globe."""
        return self.metric.convert(xy, self.metric.crs, self.transform) if len(xy) else xy

    def positions(self, xy: np.ndarray) -> np.ndarray:
        """The layer's coordinates as positions; NaN off the globe."""
        return cartesian(self.measured(xy), self.metric.ellipsoid)

    def chords(self, xy: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Between pairs of the layer's coordinates; infinite where one is off the globe."""
        chords = lengths(self.positions(xy) - self.positions(others))
        return np.where(np.isnan(chords), np.inf, chords)

    def distances(self, chords: np.ndarray) -> np.ndarray:
        """The distances over the ground; NaN where a chord is not finite."""
        is_finite = np.isfinite(chords)
        distances = np.full(len(chords), np.nan)
        distances[is_finite] = on_ground(chords[is_finite], self.metric.ellipsoid)
        return distances


class LocationIndex:
    """The distinct locations of a layer, in an order that the rows do not affect."""

    def __init__(self, xy: np.ndarray, measured: np.ndarray, is_usable: np.ndarray, ground: Ground) -> None:
        """`measured` holds the coordinates of the metric."""
        self.ground = ground
        self.xy = xy  # of each row
        self.of_row = np.full(len(xy), -1, np.int32)
        self.is_placed = is_usable & ~np.isnan(measured[:, 0])  # false for a row off the globe
        # Wild values are numbered apart, or their rounding could blur the real locations.
        is_tame = self.is_placed & (lengths(xy) < LARGEST_COORDINATE)
        is_wild = is_usable & ~is_tame
        if is_tame.any():
            self.of_row[is_tame] = distinct_locations(xy[is_tame]).of_point
        wild_numbers = np.unique(xy[is_wild], axis=0, return_inverse=True)[1].ravel()
        self.of_row[is_wild] = self.of_row.max() + 1 + wild_numbers
        self.sizes = np.bincount(self.of_row[is_usable])
        self.rows = np.empty(len(self), np.int32)  # one on each location
        self.rows[self.of_row[is_usable]] = np.flatnonzero(is_usable)
        self.positions = cartesian(measured[self.rows], ground.metric.ellipsoid)
        self._placed = np.flatnonzero(self.is_placed[self.rows]).astype(np.int32)
        self._tree: cKDTree | None = None

    def __len__(self) -> int:
        return len(self.sizes)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The positions of these rows."""
        return self.positions.take(self.of_row[rows], axis=0)

    def around(self, positions: np.ndarray, count: int, slack: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """The chords to the nearest locations, and their numbers: a row for each position, the nearest first.

        They may lie farther than the very nearest by the share `slack`, which is far quicker in empty space.
        """
        self._tree = self._tree or _tree(self.positions[self._placed])
        chords, found = _query(self._tree, positions, min(count, len(self._placed)), eps=slack)
        return chords, self._placed[found]


class KindTree:
    """Finds the nearest of some positions that is of a given kind."""

    def __init__(self, positions: np.ndarray, kinds: np.ndarray | int = 0) -> None:
        self._tree = _tree(self._apart(positions, kinds))

    def nearest(
        self, positions: np.ndarray, kinds: np.ndarray | int = 0, most: float = FARTHEST
    ) -> tuple[np.ndarray, np.ndarray]:
        """The chord to it and its index; infinite and -1 off the globe, and if there is none within `most`."""
        apart = np.nan_to_num(self._apart(positions, kinds), nan=KIND_OFFSET)
        chords, found = _query(self._tree, apart, 1, distance_upper_bound=most)
        return chords[:, 0], np.where(np.isfinite(chords), found, -1)[:, 0]

    @staticmethod
    def _apart(positions: np.ndarray, kinds: np.ndarray | int) -> np.ndarray:
        return np.column_stack([positions, np.full(len(positions), KIND_OFFSET) * kinds])


def _tree(positions: np.ndarray) -> cKDTree:
    progress.allow_cancel()
    # Compact nodes leave the empty space uncut, which makes a query from far away hundreds of times slower.
    return cKDTree(positions, leafsize=32, balanced_tree=False, compact_nodes=False)


def _query(tree: cKDTree, positions: np.ndarray, count: int, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    chords = np.empty((len(positions), count))
    indices = np.empty((len(positions), count), np.int32)

    def look(block: slice) -> None:
        chords[block], indices[block] = tree.query(positions[block], np.arange(1, count + 1), **options)

    with progress.share(0):
        progress.parallel(look, progress.slices(len(positions), 2000))
    return chords, indices


def chains(positions: np.ndarray, kinds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Number the chains of positions of one kind, each within about its `step` of the next."""
    if not len(positions):
        return np.empty(0, np.intp)
    # Snapped to cells of a third of a step, so that a crowd has few pairs.
    cells = np.floor(np.clip(3 * positions / steps[:, None], -1e9, 1e9))
    distinct = distinct_locations(np.column_stack([cells, 4.0 * kinds]))
    pairs = cKDTree(distinct.coordinates).query_pairs(3.5, output_type="ndarray")
    graph = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(distinct), len(distinct)))
    return connected_components(graph, directed=False)[1][distinct.of_point]


def chains_far_away(positions: np.ndarray, kinds: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Number those of one kind that lie far nearer to each other than their `distances` from where they belong."""
    scales = np.floor(np.log2(np.maximum(distances, 1e-9)))
    return chains(positions, kinds * 256.0 + scales, 2**scales / 8)


def kinds_by_size(kinds: np.ndarray) -> Iterator[np.ndarray]:
    """Indices into the sorted `kinds`: a matrix for each size of kind, so that many kinds cost what one does."""
    sizes = np.bincount(kinds)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        progress.allow_cancel()
        yield starts[sizes == size, None] + np.arange(size)


def share_of_kind(flags: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each entry, the share of its kind that is flagged. The kind -1 counts like any other."""
    numbers = kinds + np.intp(1)
    return (np.bincount(numbers, flags) / np.maximum(np.bincount(numbers), 1))[numbers]


def spread(items: np.ndarray, most: int) -> np.ndarray:
    """A sample of at most so many items, evenly spaced."""
    return items[:: 1 + len(items) // most]


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
