"""Single linkage within each group, on a grid that keeps it cheap at any size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from .. import progress
from .sites import Sites, distinct_keys, equal_runs, lengths

# Cells across a group's median radius. Farther out, they double in size whenever the distance does.
CELLS = 8
BATCH_ENTRIES = 40_000


@dataclass(frozen=True, eq=False)
class Linkage:
    """Sites in the order in which Prim's algorithm reaches them: there, every cluster is one unbroken run."""

    members: np.ndarray  # as in `Sites.counted`
    groups: np.ndarray
    links: np.ndarray  # the step that reached each; 0 for the first of a group
    radii: np.ndarray  # from the median of the group

    @classmethod
    def of(cls, sites: Sites, chosen: np.ndarray) -> Linkage:
        members = sites.counted(chosen)
        groups, positions = sites.groups[members], sites.positions.take(members, axis=0)
        radii, keys = _grid(positions, groups)
        progress.advance(0.3)
        cells, cell_of = distinct_keys(keys)
        with progress.share(0.7):
            turns, steps = _spanning_trees(positions[cells], groups[cells])
        order = turns[cell_of].argsort()
        cell_of = cell_of[order]
        links = np.where(np.diff(cell_of, prepend=-1) != 0, steps[cell_of], 0)
        return cls(members[order], groups, links, radii[order])


def gaps(links: np.ndarray, size: int) -> np.ndarray:
    """The distance at which each site joins a cluster of this size, given a row of links for each group.

    That is the least, over the runs of this size that hold the site, of the longest link within the run.
    """
    if size == 1:
        return np.zeros_like(links)
    longest = maximum_filter1d(links, size - 1, mode="constant", cval=np.inf, origin=(size - 2) // 2)
    longest[:, : size - 1] = np.inf  # of the run that ends here
    return minimum_filter1d(longest, size, mode="constant", cval=np.inf, origin=-(size // 2))


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Along the second axis. It is the lower of two values, never a blend with a wild one."""
    index = int(share * (values.shape[1] - 1))
    return np.partition(values, index, axis=1)[:, index]


def _grid(positions: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each position: its distance from the median of its group, and a key for its cell."""
    offsets, radii, typical = np.empty_like(positions), np.empty(len(groups)), np.empty(len(groups))
    for rows in equal_runs(groups):
        block = positions.take(rows, axis=0)
        block -= quantile(block, 0.5)[:, None]
        offsets[rows], radii[rows] = block, lengths(block)
        typical[rows] = quantile(radii[rows], 0.5)[:, None]
    # Where most records share a spot, the cells go by the distance from it alone.
    typical = np.maximum(typical, 1e-9)
    octaves = np.floor(np.log2(np.maximum(radii / typical, 1)))
    widths = typical * 2**octaves / CELLS
    keys = groups.astype(np.int64) * 1024 + octaves.astype(np.int64)
    for axis in offsets.T:
        keys = keys * (4 * CELLS + 2) + np.floor(axis / widths).astype(np.int64)
    return radii, keys


def _spanning_trees(positions: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When Prim's algorithm reaches each position, and by how long a step. Groups of like size go in step."""
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    classes = np.ceil(4 * np.log2(np.maximum(sizes, 1)))
    batches = []
    for size_class in np.unique(classes[sizes > 0]):
        alike = np.flatnonzero((classes == size_class) & (sizes > 0))
        batches += [alike[part] for part in progress.slices(len(alike), 1 + BATCH_ENTRIES // int(sizes[alike].max()))]
    turns, steps = np.empty(len(groups), np.intp), np.empty(len(groups))

    def span(batch: np.ndarray) -> None:
        columns = np.arange(sizes[batch].max())
        is_real = columns < sizes[batch, None]
        slots = starts[batch, None] + columns * is_real
        order, squares = _prim(np.where(is_real, positions[slots].transpose(2, 0, 1), np.inf).copy())
        reached = (starts[batch, None] + order)[is_real]
        turns[reached], steps[reached] = slots[is_real], np.sqrt(squares[is_real])

    progress.parallel(span, batches)
    return turns, steps


def _prim(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`axes` is indexed by axis, group and point. Padding is at infinity, where reached points are sent too."""
    _, count, size = axes.shape
    each, order, squares = np.arange(count), np.zeros((count, size), np.intp), np.zeros((count, size))
    nearest, offsets = np.full((count, size), np.inf), np.empty_like(axes)
    for turn in range(1, size):
        last = order[:, turn - 1]
        origins = np.minimum(axes[:, each, last, None], 1e150)  # finite, for a group that is done
        axes[0, each, last] = nearest[each, last] = np.inf
        np.subtract(axes, origins, out=offsets)
        np.minimum(nearest, np.einsum("ijk,ijk->jk", offsets, offsets), out=nearest)
        order[:, turn] = nearest.argmin(axis=1)
        squares[:, turn] = nearest[each, order[:, turn]]
    return order, squares
