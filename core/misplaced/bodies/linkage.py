"""Single linkage within each group, on a grid that keeps it cheap at any size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ... import progress
from ...sorting import distinct_keys, quantile
from ..arrays import groups_by_size, lengths
from ..spots import Spots

# Cells across a group's median radius. Farther out, they double in size whenever the distance does.
CELLS = 8
BATCH_ENTRIES = 40_000


@dataclass(frozen=True, eq=False)
class Linkage:
    """Spots in the order in which Prim's algorithm reaches them. In that order, every cluster is one unbroken run."""

    members: np.ndarray  # the spots, repeated as `Spots.counted` does
    groups: np.ndarray
    links: np.ndarray  # the step that reached each; 0 for the first of a group, and within a cell
    radii: np.ndarray  # from the median of the group

    @classmethod
    def of(cls, spots: Spots, is_chosen: np.ndarray) -> Linkage:
        members = spots.counted(is_chosen)
        groups = spots.groups[members]
        radii, keys = _grid(spots.positions.take(members, axis=0), groups)
        progress.advance(0.3)
        cells, cell_of = distinct_keys(keys)
        with progress.share(0.7):
            turns, steps = spanning_trees(spots.positions[members[cells]], groups[cells])
        order = turns[cell_of].argsort()
        cell_of = cell_of[order]
        is_first_of_cell = np.diff(cell_of, prepend=-1) != 0
        return cls(members[order], groups, np.where(is_first_of_cell, steps[cell_of], 0), radii[order])


def gaps(links: np.ndarray, size: int) -> np.ndarray:
    """The distance at which each spot joins a cluster of this size, given a row of links for each group.

    That is the least, over the runs of this size that hold the spot, of the longest link within the run.
    """
    if size == 1:
        return np.zeros_like(links)
    longest = maximum_filter1d(links, size - 1, mode="constant", cval=np.inf, origin=(size - 2) // 2)
    longest[:, : size - 1] = np.inf  # no whole run ends here
    return minimum_filter1d(longest, size, mode="constant", cval=np.inf, origin=-(size // 2))


def spanning_trees(positions: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The turn at which Prim's algorithm reaches each position within its group, and the length of that step."""
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    turns = np.empty(len(groups), np.intp)
    steps = np.empty(len(groups))

    def span(batch: np.ndarray) -> None:
        columns = np.arange(sizes[batch].max())
        is_real = columns < sizes[batch, None]
        slots = starts[batch, None] + columns * is_real
        padded = np.where(is_real, positions[slots].transpose(2, 0, 1), np.inf)
        order, squares = _prim(padded.copy())
        reached = (starts[batch, None] + order)[is_real]
        turns[reached] = slots[is_real]
        steps[reached] = np.sqrt(squares[is_real])

    progress.parallel(span, _batches(sizes))
    return turns, steps


def _batches(sizes: np.ndarray) -> list[np.ndarray]:
    """Groups of nearly one size, which Prim's algorithm can work through side by side."""
    size_classes = np.ceil(4 * np.log2(np.maximum(sizes, 1)))
    batches = []
    for size_class in np.unique(size_classes[sizes > 0]):
        alike = np.flatnonzero((size_classes == size_class) & (sizes > 0))
        per_batch = 1 + BATCH_ENTRIES // int(sizes[alike].max())
        batches += [alike[part] for part in progress.slices(len(alike), per_batch)]
    return batches


def _grid(positions: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each position, its distance from the median of its group, and a key for its cell. It overwrites them."""
    offsets = positions
    median_radii = np.empty(len(groups))
    for axis in offsets.T:
        for rows in groups_by_size(groups):
            block = axis[rows]
            axis[rows] = block - quantile(block, 0.5)[:, None]
        progress.allow_cancel()
    radii = lengths(offsets)
    for rows in groups_by_size(groups):
        median_radii[rows] = quantile(radii[rows], 0.5)[:, None]
    # Where most records share a spot, the cells go by the distance from it alone.
    median_radii = np.maximum(median_radii, 1e-9)
    doublings = np.floor(np.log2(np.maximum(radii / median_radii, 1)))
    widths = median_radii * 2**doublings / CELLS
    keys = groups.astype(np.int64) * 1024 + doublings.astype(np.int64)
    for axis in offsets.T:
        progress.allow_cancel()
        keys = keys * (4 * CELLS + 2) + np.floor(axis / widths).astype(np.int64)
    return radii, keys


def _prim(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order in which each group's points are reached, and the squared steps.

    `axes` is indexed by axis, group and point. Padding lies at infinity, and so does a point once it is reached.
    """
    _, count, size = axes.shape
    each = np.arange(count)
    order = np.zeros((count, size), np.intp)
    squares = np.zeros((count, size))
    nearest = np.full((count, size), np.inf)
    offsets = np.empty_like(axes)
    for turn in range(1, size):
        last = order[:, turn - 1]
        origins = np.minimum(axes[:, each, last, None], 1e150)  # finite, also for a group that is done
        axes[0, each, last] = np.inf
        nearest[each, last] = np.inf
        np.subtract(axes, origins, out=offsets)
        np.minimum(nearest, np.einsum("ijk,ijk->jk", offsets, offsets), out=nearest)
        order[:, turn] = nearest.argmin(axis=1)
        squares[:, turn] = nearest[each, order[:, turn]]
    return order, squares
