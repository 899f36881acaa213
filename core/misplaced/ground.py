"""Where the records lie: their distinct locations, as positions between which a straight line measures distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .. import progress
from ..neighbors.kdtree import Tree
from ..neighbors.locations import distinct_locations
from ..sorting import distinct_keys
from ..space.geodesy import cartesian, on_ground
from ..space.geometry import expand_ranges
from ..space.metric import METRES_PER_DEGREE, Crs, Metric, Transform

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
    def has_ellipsoid(self) -> bool:
        """False for a local grid, and for a layer without a CRS."""
        return self.metric.crs.ellipsoid is not None

    def measured(self, xy: np.ndarray, crs: Crs | None = None) -> np.ndarray:
        """Coordinates in this CRS, or else in the layer's, as those of the metric; NaN off the globe."""
        return self.metric.convert(xy, crs or self.metric.crs, self.transform) if len(xy) else xy

    def positions(self, xy: np.ndarray, crs: Crs | None = None) -> np.ndarray:
        """The same as positions."""
        with progress.share(0):
            return cartesian(self.measured(xy, crs), self.metric.ellipsoid)

    def chords(self, xy: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Between pairs of the layer's coordinates; infinite where one is off the globe."""
        chords = lengths(self.positions(xy) - self.positions(others))
        return np.where(np.isnan(chords), np.inf, chords)

    def distances(self, chords: np.ndarray) -> np.ndarray:
        """The distances over the ground; NaN where a chord is not finite."""
        distances = on_ground(np.nan_to_num(chords, posinf=0), self.metric.ellipsoid)
        return np.where(np.isfinite(chords), distances, np.nan)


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
        self._tree: Tree | None = None

    def __len__(self) -> int:
        return len(self.sizes)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The positions of these rows."""
        return self.positions.take(self.of_row[rows], axis=0)

    def around(self, positions: np.ndarray, count: int, slack: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """The chords to the nearest locations, and their numbers: a row for each position, the nearest first.

        They may lie farther than the very nearest by the share `slack`, which is far quicker in empty space.
        """
        self._tree = self._tree or Tree(self.positions[self._placed])
        with progress.share(0):
            chords, found = self._tree.on_all_cores(positions, min(count, len(self._placed)), eps=slack)
        return chords, self._placed[found]

    def count_by(self, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, how many locations have rows with its label."""
        first, _ = distinct_pairs(labels, self.of_row[rows])
        return np.bincount(labels[first])[labels]


def nearest_in(tree: Tree, positions: np.ndarray, most: float = FARTHEST) -> tuple[np.ndarray, np.ndarray]:
    """The chord to the nearest and its index; infinite and -1 off the globe, and if none is within `most`."""
    with progress.share(0):
        return tree.closest(np.nan_to_num(positions, nan=KIND_OFFSET), most)


def by_kind(positions: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Positions for a Tree in which only those of one kind find each other."""
    return np.column_stack([positions, KIND_OFFSET * kinds.astype(float)])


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


def distinct_pairs(major: np.ndarray, minor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `distinct_keys`, for pairs of whole numbers from -1 up."""
    return distinct_keys(major.astype(np.int64) * (int(minor.max(initial=0)) + 2) + minor)


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of an index into `wanted` and a value that has it for its key. The keys are sorted."""
    starts = keys.searchsorted(wanted)
    entries, found = expand_ranges(starts, keys.searchsorted(wanted, side="right") - starts)
    return entries, values[found]


def most_of_kind(flags: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each entry, whether over half of its kind is flagged. The kind -1 counts like any other."""
    numbers = kinds + np.intp(1)
    return (2 * np.bincount(numbers, flags) > np.bincount(numbers))[numbers]


def spread(items: np.ndarray, most: int) -> np.ndarray:
    """A sample of at most so many items, evenly spaced."""
    return items[:: 1 + len(items) // most]


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
