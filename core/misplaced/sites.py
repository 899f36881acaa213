"""The distinct locations of every group in one array, so that thousands of groups cost what one does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .. import progress
from ..labels import label_key
from ..neighbors.locations import distinct_locations
from ..records import Records
from ..space.geodesy import Ellipsoid, cartesian

FEWEST = 5
# An extra coordinate holds the groups farther apart than any two usable points can be.
GROUP_OFFSET = 1e130


@dataclass(frozen=True, eq=False)
class Sites:
    """A site is one group's records at one location. They are sorted by group, whatever the order of the rows."""

    xy: np.ndarray  # as the layer has them
    positions: np.ndarray  # Cartesian; NaN off the globe
    groups: np.ndarray
    records: np.ndarray
    labels: np.ndarray  # for each group, its index among the labels of the points

    @classmethod
    def of(cls, points: Records, measured: np.ndarray, ellipsoid: Ellipsoid | None) -> tuple[Sites, np.ndarray]:
        """Also gives the site of each usable row. `measured` holds the points in the coordinates of the metric."""
        rows = np.flatnonzero(points.usable)
        # Ties are broken by group, and the caller may have numbered those in the order of the rows.
        labels = np.argsort([repr(label_key(label)) for label in points.labels], kind="stable")
        groups = labels.argsort()[points.groups[rows]]
        keys = groups.astype(np.int64) * len(rows)
        xy = points.coordinates.take(rows, axis=0)
        # Apart, or the rounding of no-data values such as 1e38 could blur the real locations.
        is_wild = np.isnan(measured[rows, 0]) | (lengths(xy) > 1e15)
        keys[is_wild] += np.unique(xy[is_wild], axis=0, return_inverse=True)[1].ravel()
        if not is_wild.all():
            keys[~is_wild] += np.count_nonzero(is_wild) + distinct_locations(xy.compress(~is_wild, axis=0)).of_point
        first, of_row = distinct_keys(keys)
        if len(first) < len(xy) and (xy != xy.take(first[of_row], axis=0)).any():
            # Where rows differ by rounding, the least stands for them, not the one that came first.
            order = np.lexsort((*xy.T, of_row))
            first = order[of_row[order].searchsorted(np.arange(len(first)))]
        xy, measured = xy.take(first, axis=0), measured.take(rows[first], axis=0)
        return cls(xy, cartesian(measured, ellipsoid), groups[first], np.bincount(of_row), labels), of_row

    @cached_property
    def on_globe(self) -> np.ndarray:
        return ~np.isnan(self.positions[:, 0])

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over the sites of each group."""
        return np.bincount(self.groups, values, len(self.labels))

    def in_groups_of(self, chosen: np.ndarray) -> np.ndarray:
        """Flags the sites that share a group with one of these."""
        return (np.bincount(self.groups[chosen], minlength=len(self.labels)) > 0)[self.groups]

    def counted(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen sites, each once; but once for every record where a group has too few to show a pattern."""
        is_few = self.total(chosen) < FEWEST
        return np.arange(len(chosen)).repeat(np.where(is_few[self.groups], self.records, 1) * chosen)

    def huddles(self, chosen: np.ndarray, kinds: np.ndarray, links: np.ndarray) -> np.ndarray:
        """Number the chains of chosen sites of one kind whose steps are within about their group's link."""
        if not len(chosen):
            return chosen
        # Snapped to a grid, so that a crowd has few pairs.
        cells = np.floor(np.clip(3 * self.positions[chosen] / links[self.groups[chosen], None], -1e9, 1e9))
        distinct = distinct_locations(np.column_stack([cells, 4.0 * kinds]))
        pairs = cKDTree(distinct.coordinates).query_pairs(3.5, output_type="ndarray")
        graph = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(distinct),) * 2)
        return connected_components(graph, directed=False)[1][distinct.of_point]


class GroupTree:
    """Finds the nearest of some sites that is in a given group."""

    def __init__(self, sites: Sites, members: np.ndarray) -> None:
        self._members = members
        coordinates = self._apart(sites.positions.take(members, axis=0), sites.groups[members])
        # Compact nodes leave the empty space uncut, which makes a query from far away hundreds of times slower.
        self._tree = cKDTree(coordinates, leafsize=32, balanced_tree=False, compact_nodes=False)

    def nearest(self, positions: np.ndarray, groups: np.ndarray, rank: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The straight-line distance to the nearest site, or the second nearest and so on, and that site."""
        if not len(positions):
            return np.empty(0), np.empty(0, np.intp)
        queries = self._apart(positions, groups)
        answers = progress.parallel(
            lambda block: self._tree.query(queries[block], [rank]), progress.slices(len(queries), 2000)
        )
        chords, indices = map(np.concatenate, zip(*answers))
        return chords[:, 0], self._members.take(indices[:, 0], mode="clip")

    @staticmethod
    def _apart(positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.column_stack([positions, GROUP_OFFSET * groups])


def distinct_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first holder of each distinct key, and the number of every key among them; `np.unique` sorts more slowly."""
    order = keys.argsort()
    is_first = np.diff(keys[order], prepend=keys[order[0]] - 1) != 0
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = is_first.cumsum() - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_first)), numbers


def equal_runs(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Indices into the sorted `groups`: a matrix for each size of group, with a row for each group."""
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        yield starts[sizes == size, None] + np.arange(size)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
