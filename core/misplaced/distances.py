"""Is a record far from its kind? A kind is the whole layer, a group, or the records that name one place.

A record's gap is the longest step on the easiest path from it to a large cluster of its kind: single linkage.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from .. import progress
from ..neighbors.kdtree import Tree
from ..sorting import distinct_keys, quantile
from . import settings
from .ground import FARTHEST, LocationIndex, by_kind, distinct_pairs, lengths, nearest_in

# Cells across a kind's median radius. Farther out, they double in size whenever the distance does.
CELLS = 8
# With more locations than this, the cells are twice as wide, and distances are measured to one location of each.
MOST_EXACT = 100_000
BATCH_ENTRIES = 40_000  # Cancel is heard between batches


class Linkage:
    """Each kind's locations in the order in which Prim's algorithm reaches them. There a cluster is one run."""

    def __init__(self, row_kinds: np.ndarray, is_sound: np.ndarray, locations: LocationIndex) -> None:
        """`row_kinds` is -1 for a row of no kind. Only the sound rows have a say in where a kind lies."""
        self.row_kinds = row_kinds
        self.locations = locations
        rows = np.flatnonzero((row_kinds >= 0) & is_sound)
        first, pair_of = distinct_pairs(row_kinds[rows], locations.of_row[rows])
        kinds, at = row_kinds[rows[first]], locations.of_row[rows[first]]
        # Arrays by kind end in a spare entry, for the kind -1.
        self.location_counts = np.bincount(kinds, minlength=row_kinds.max() + 2)
        # A location counts once; but once for every record where its kind has too few to show a pattern.
        repeats = np.where((self.location_counts < settings.FEWEST)[kinds], np.bincount(pair_of), 1)
        pairs = np.arange(len(first)).repeat(repeats)
        self.kinds = kinds[pairs].astype(np.int32)
        progress.allow_cancel()
        radii, keys = _grid(locations.positions.take(at[pairs], axis=0), self.kinds)
        cells, cell_of = distinct_keys(keys)
        turns, steps = spanning_trees(locations.positions.take(at[pairs[cells]], axis=0), self.kinds[cells])
        order = turns[cell_of].argsort()
        progress.allow_cancel()
        cell_of, pairs = cell_of[order], pairs[order]
        self.rows = rows[first[pairs]].astype(np.int32)  # one for each entry
        self.repeats = repeats[pairs].astype(np.int32)
        self.radii = radii[order]  # from the median of the kind
        self.starts_cell = np.diff(cell_of, prepend=-1) != 0
        self.links = np.where(self.starts_cell, steps[cell_of], 0)
        entry_of_pair = np.empty(len(first), np.int32)
        entry_of_pair[pairs] = np.arange(len(order))
        self.entry_of_row = np.full(len(row_kinds), -1, np.int32)
        self.entry_of_row[rows] = entry_of_pair[pair_of]


class MainClusters:
    """The main cluster of each kind, and how far every row lies from its own.

    A place lies in one piece, where most of its records are. A layer or a group may have several large parts, and a
    countryside around them.
    """

    def __init__(self, linkage: Linkage, is_place: bool, least_limit: float = 0) -> None:
        self.linkage = linkage
        self.kinds = linkage.row_kinds
        self.counts = np.bincount(linkage.kinds, minlength=len(linkage.location_counts))
        # A limit is the widest gap that a right record has. A size is the same, without the countryside.
        self.limits, self.sizes, core_gaps = np.full((3, len(self.counts)), np.nan)
        entry_gaps = np.empty(len(linkage.kinds))
        share = 0.5 if is_place else settings.LARGE_SHARE
        for entries in kinds_by_size(linkage.kinds):
            kinds = linkage.kinds[entries[:, 0]]
            size = entries.shape[1]
            found = gaps(linkage.links[entries], min(max(int(share * size) + 1, 2), size))
            entry_gaps[entries] = np.maximum(found, linkage.radii[entries] / settings.LONGEST_CHAIN)
            core_gaps[kinds] = quantile(entry_gaps[entries], 1 - share)
            self.limits[kinds], self.sizes[kinds] = _grow(found, linkage, entries, share, is_place)
        progress.allow_cancel()
        self._widen_small_kinds(least_limit)
        near = settings.NEAR * np.maximum(self.limits, self.sizes)
        is_inside = entry_gaps <= np.maximum(core_gaps, near)[linkage.kinds]
        self._inside = linkage.rows[is_inside & (linkage.starts_cell | (len(is_inside) <= MOST_EXACT))]
        self.is_inside = np.append(is_inside, False)[linkage.entry_of_row]
        self.gaps = np.append(entry_gaps, np.nan)[linkage.entry_of_row]
        unsound = np.flatnonzero((linkage.entry_of_row < 0) & (self.kinds >= 0) & (linkage.locations.of_row >= 0))
        self.gaps[unsound] = self.distances(unsound)

    def _widen_small_kinds(self, least_limit: float) -> None:
        """A few records, or a stack, say little of how large their ground is."""
        can_tell = self.counts >= settings.QUORUM
        usual = np.median(self.limits[can_tell]) if can_tell.any() else 0
        borrowed = usual * np.minimum(settings.SPARSE / np.maximum(self.linkage.location_counts, 1), 1)
        # One that was sampled in a corner of its ground borrows too, but only so far.
        self.limits = np.clip(usual, self.limits, settings.LIMIT_GAPS * self.limits)
        for values in (self.limits, self.sizes):
            values[:] = np.maximum(np.where(can_tell, values, 0), np.maximum(borrowed, least_limit))
            values[values == 0] = self.linkage.locations.ground.kilometre
            values[self.counts == 0] = np.nan

    @property
    def ratios(self) -> np.ndarray:
        """Each row's gap in limits; NaN if it has no kind."""
        return self.gaps / self.limits[self.kinds]

    @property
    def location_counts(self) -> np.ndarray:
        """For each row, how many locations its kind has."""
        return self.linkage.location_counts[self.kinds]

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """From each row to the nearest one inside its cluster; or its gap, if it lies inside itself."""
        chords = np.where(self.counts[self.kinds[rows]] > 0, self.gaps[rows], np.nan)
        outside = np.flatnonzero(~self.is_inside[rows] & (self.counts[self.kinds[rows]] > 0))
        chords[outside], _ = self.nearest(rows[outside], self.linkage.locations.of(rows[outside]))
        return chords

    def nearest(self, rows: np.ndarray, positions: np.ndarray, most: float = FARTHEST) -> tuple[np.ndarray, np.ndarray]:
        """If these rows lay at these positions: the chord to the nearest row inside their cluster, and that row."""
        if not len(rows):
            return np.empty(0), np.empty(0, np.intp)
        chords, found = nearest_in(self._tree, by_kind(positions, self.kinds[rows]), most)
        return chords, np.append(self._inside, -1)[found]

    def chords_within(self, rows: np.ndarray, positions: np.ndarray, most: np.ndarray) -> np.ndarray:
        """The same chords, but infinite where they exceed `most`. That is far quicker."""
        chords, _ = self.nearest(rows, positions, np.nanmax(most, initial=0))
        return np.where(chords <= most, chords, np.inf)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(by_kind(self.linkage.locations.of(self._inside), self.kinds[self._inside]))


def kinds_by_size(kinds: np.ndarray) -> Iterator[np.ndarray]:
    """Indices into the sorted `kinds`: matrices with a row for each kind, so that many kinds cost what one does."""
    sizes = np.bincount(kinds)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        alike = starts[sizes == size]
        for batch in progress.slices(len(alike), 1 + BATCH_ENTRIES // size):
            progress.allow_cancel()
            yield alike[batch, None] + np.arange(size)


def _grow(
    found: np.ndarray, linkage: Linkage, entries: np.ndarray, share: float, is_place: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The limit and the size of some kinds. `entries`, and the gaps `found` for them, have a row for each kind.

    A cluster starts as the best-attached records, takes in what is within reach, and is measured again until it stops
    growing. So real outskirts widen the limit, while remote errors never get a say in it.
    """
    each = np.arange(len(entries))
    links = linkage.links[entries]
    radii = linkage.radii[entries]
    is_few = linkage.location_counts[linkage.kinds[entries[:, 0]]] < settings.FEWEST
    sorted_gaps = np.sort(found, axis=1)
    # All the locations of an island share one gap, but it takes several islands to make that gap ordinary.
    widest_ordinary = np.sort(links, axis=1)[:, -min(settings.FEWEST, 1 + links.shape[1] // settings.SPARSE)]
    reach = quantile(sorted_gaps, 1 - share, is_sorted=True)
    while True:
        progress.allow_cancel()
        is_inside = found <= reach[:, None]
        last = is_inside.sum(axis=1) - 1
        inside_radii = np.sort(np.where(is_inside, radii, np.inf), axis=1)
        radius = inside_radii[each, np.ceil(settings.RADIUS_SHARE * last).astype(np.intp)]
        gap = np.minimum(sorted_gaps[each, (settings.NEARLY_ALL * last).astype(np.intp)], widest_ordinary)
        gap = np.maximum(gap, radius * is_few)  # stacks have no gaps
        sizes = np.maximum(radius, settings.LIMIT_GAPS * gap)
        limits = sizes if is_place else np.maximum(sizes, _countryside(found, links, radii, radius))
        reach = np.maximum(reach, settings.NEAR * limits if is_place else limits)
        if np.count_nonzero(found <= reach[:, None]) == np.count_nonzero(is_inside):
            least = np.maximum(radius, settings.PLACE_GAPS * gap) if is_place else limits
            return np.maximum(least, reach), sizes


def _countryside(found: np.ndarray, links: np.ndarray, radii: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The limit that recurring wide gaps ask for. Scattered errors come singly, so it takes towns to ask for much."""
    recurring = np.sort(links, axis=1)[:, -min(settings.FEWEST, links.shape[1])]
    gap = np.minimum(quantile(found, 1 - settings.COUNTRYSIDE_SHARE), recurring)
    is_wide = links > radius[:, None]
    # Within a cell the link is 0 however large the cell, but the radii still tell its locations apart.
    next_steps = np.maximum(links[:, 1:], np.abs(np.diff(radii, axis=1)))
    towns = (is_wide[:, :-1] & (next_steps <= radius[:, None])).sum(axis=1)
    has_towns = towns >= np.maximum(settings.FEWEST, is_wide.sum(axis=1) / settings.QUORUM)
    return settings.LIMIT_GAPS * np.where(has_towns, gap, np.minimum(gap, radius))


def _grid(offsets: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some positions, which it overwrites: the distance from the median of their kind, and a key for their cell."""
    radii, median_radii = np.empty((2, len(kinds)))
    for entries in kinds_by_size(kinds):
        for axis in offsets.T:
            progress.allow_cancel()
            block = axis[entries]
            axis[entries] = block - quantile(block, 0.5)[:, None]
        radii[entries] = lengths(offsets.take(entries, axis=0))
        # Where most records share a location, the cells go by the distance from it alone.
        median_radii[entries] = np.maximum(quantile(radii[entries], 0.5), 1e-9)[:, None]
    doublings = np.floor(np.log2(np.maximum(radii / median_radii, 1)))
    widths = median_radii * 2 ** (doublings + (len(kinds) > MOST_EXACT)) / CELLS
    keys = kinds.astype(np.int64) * 1024 + doublings.astype(np.int64)
    for axis in offsets.T:
        progress.allow_cancel()
        keys = keys * (4 * CELLS + 2) + np.floor(axis / widths).astype(np.int64)
    return radii, keys


def gaps(links: np.ndarray, size: int) -> np.ndarray:
    """The distance at which each location joins a cluster of this size, given a row of links for each kind.

    That is the least, over the runs of this size that hold the location, of the longest link within the run.
    """
    if size == 1:
        return np.zeros_like(links)
    longest = maximum_filter1d(links, size - 1, mode="constant", cval=np.inf, origin=(size - 2) // 2)
    longest[:, : size - 1] = np.inf  # no whole run ends here
    return minimum_filter1d(longest, size, mode="constant", cval=np.inf, origin=-(size // 2))


def spanning_trees(positions: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The turn at which Prim's algorithm reaches each position within its kind, and the length of that step."""
    turns = np.empty(len(kinds), np.intp)
    steps = np.empty(len(kinds))
    for entries in kinds_by_size(kinds):
        axes = positions[entries].transpose(2, 0, 1).copy()  # by axis, kind and position
        each = np.arange(len(entries))
        order = np.zeros_like(entries)
        squares = np.zeros(entries.shape)
        nearest = np.full(entries.shape, np.inf)
        for turn in range(1, entries.shape[1]):
            last = order[:, turn - 1]
            origins = axes[:, each, last, None]
            axes[0, each, last] = nearest[each, last] = np.inf  # so that it is not reached again
            offsets = axes - origins
            np.minimum(nearest, np.einsum("ijk,ijk->jk", offsets, offsets), out=nearest)
            order[:, turn] = nearest.argmin(axis=1)
            squares[:, turn] = nearest[each, order[:, turn]]
        reached = np.take_along_axis(entries, order, axis=1)
        turns[reached] = entries
        steps[reached] = np.sqrt(squares)
    return turns, steps
