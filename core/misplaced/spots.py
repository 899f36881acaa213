"""The distinct locations of every group, in one array."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .. import progress
from ..neighbors.locations import distinct_locations
from ..records import Records, label_key
from ..sorting import distinct_keys
from ..space.geodesy import Ellipsoid, cartesian
from .arrays import lengths

# It takes so many records, or spots, to show a pattern.
FEWEST = 5
# An extra coordinate holds the groups farther apart than any two usable points can be.
GROUP_OFFSET = 1e130
# Larger numbers, such as 1e38, stand for "no data".
LARGEST_COORDINATE = 1e15


@dataclass(frozen=True, eq=False)
class Spots:
    """A spot is one group's records at one location. Spots are sorted by group, whatever the order of the rows."""

    xy: np.ndarray  # as the layer has them
    positions: np.ndarray  # NaN off the globe
    groups: np.ndarray
    sizes: np.ndarray  # the number of records on each
    of_row: np.ndarray  # the spot of each row; -1 for a row that is not usable
    labels: np.ndarray  # for each group, its index among the labels of the records

    @classmethod
    def of(cls, records: Records, measured: np.ndarray, ellipsoid: Ellipsoid | None) -> Spots:
        """The spots of the usable rows. `measured` holds the coordinates of the metric, for every row."""
        rows = np.flatnonzero(records.usable)
        xy = records.coordinates.take(rows, axis=0)
        # Ties are broken by group, so the numbers of the groups must not depend on the order of the rows.
        labels = np.argsort([repr(label_key(label)) for label in records.labels], kind="stable")
        groups = labels.argsort().astype(np.int32)[records.groups[rows]]
        locations = _location_numbers(xy, is_off_globe=np.isnan(measured[rows, 0]))
        progress.allow_cancel()
        first, numbers = distinct_keys(groups.astype(np.int64) * len(rows) + locations)
        if len(first) < len(xy) and (xy != xy.take(first[numbers], axis=0)).any():
            # Where rows differ by rounding, the least stands for them, not the one that came first.
            order = np.lexsort((*xy.T, numbers))
            first = order[numbers[order].searchsorted(np.arange(len(first)))]
        of_row = np.full(len(records), -1, np.int32)
        of_row[rows] = numbers
        positions = cartesian(measured.take(rows[first], axis=0), ellipsoid)
        sizes = np.bincount(numbers).astype(np.int32)
        return cls(xy.take(first, axis=0), positions, groups[first], sizes, of_row, labels)

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def group_count(self) -> int:
        return len(self.labels)

    @cached_property
    def on_globe(self) -> np.ndarray:
        return ~np.isnan(self.positions[:, 0])

    def by_row(self, values: np.ndarray, blank: float) -> np.ndarray:
        """The value of each row's spot, or `blank` for a row that has none."""
        column = values.take(self.of_row, axis=0)
        column[self.of_row < 0] = blank
        return column

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over the spots of each group."""
        return np.bincount(self.groups, values, self.group_count)

    def in_groups_of(self, chosen: np.ndarray) -> np.ndarray:
        """Flags the spots that share a group with one of these."""
        has_chosen = np.bincount(self.groups[chosen], minlength=self.group_count) > 0
        return has_chosen[self.groups]

    def counted(self, is_chosen: np.ndarray) -> np.ndarray:
        """The chosen spots, each once; but once for every record where a group has too few to show a pattern."""
        is_few = self.total(is_chosen) < FEWEST
        repeats = np.where(is_few[self.groups], self.sizes, 1)
        return np.arange(len(self)).repeat(repeats * is_chosen)


class GroupTree:
    """Finds the nearest of some positions that is in a given group."""

    def __init__(self, positions: np.ndarray, groups: np.ndarray) -> None:
        # Compact nodes leave the empty space uncut, which makes a query from far away hundreds of times slower.
        self._tree = cKDTree(_apart(positions, groups), leafsize=32, balanced_tree=False, compact_nodes=False)

    def nearest(self, positions: np.ndarray, groups: np.ndarray, rank: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The chord to the nearest position, or to the second nearest and so on, and the index of that position."""
        if not len(positions):
            return np.empty(0), np.empty(0, np.intp)
        queries = _apart(positions, groups)
        blocks = progress.slices(len(queries), 2000)
        answers = progress.parallel(lambda block: self._tree.query(queries[block], [rank]), blocks)
        chords, indices = map(np.concatenate, zip(*answers))
        return chords[:, 0], np.minimum(indices[:, 0], self._tree.n - 1)


def huddles(positions: np.ndarray, kinds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Number the huddles: the chains of positions of one kind, each within about its `step` of the next."""
    if not len(positions):
        return np.empty(0, np.intp)
    # Snapped to cells of a third of a step, so that a crowd has few pairs.
    cells = np.floor(np.clip(3 * positions / steps[:, None], -1e9, 1e9))
    distinct = distinct_locations(np.column_stack([cells, 4.0 * kinds]))
    pairs = cKDTree(distinct.coordinates).query_pairs(3.5, output_type="ndarray")
    graph = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(distinct), len(distinct)))
    _, components = connected_components(graph, directed=False)
    return components[distinct.of_point]


def _apart(positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    apart = np.column_stack([positions, GROUP_OFFSET * groups])
    progress.allow_cancel()
    return apart


def _location_numbers(xy: np.ndarray, is_off_globe: np.ndarray) -> np.ndarray:
    """A number that is the same for coordinates that differ by rounding at most."""
    progress.allow_cancel()
    numbers = np.empty(len(xy), np.int64)
    # Wild values are numbered apart, or their rounding could blur the real locations.
    is_wild = is_off_globe | (lengths(xy) > LARGEST_COORDINATE)
    numbers[is_wild] = np.unique(xy[is_wild], axis=0, return_inverse=True)[1].ravel()
    if not is_wild.all():
        numbers[~is_wild] = np.count_nonzero(is_wild) + distinct_locations(xy.compress(~is_wild, axis=0)).of_point
    return numbers
