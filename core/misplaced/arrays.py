"""Helpers for arrays. Most work on many groups at once, so that thousands of groups cost what one does."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..sorting import quantile


def groups_by_size(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Indices into the sorted `groups`: a matrix for each size of group, with a row for each group of that size."""
    starts, sizes = _runs(groups)
    for size in np.unique(sizes[sizes > 0]):
        yield starts[sizes == size, None] + np.arange(size)


def quantiles(values: np.ndarray, groups: np.ndarray, group_count: int, share: float) -> np.ndarray:
    """The quantile of each of the sorted `groups`, the higher of two values; NaN for a group without rows."""
    found = np.full(group_count, np.nan)
    for rows in groups_by_size(groups):
        found[groups[rows[:, 0]]] = quantile(values.take(rows), share, "higher")
    return found


def bounds(values: np.ndarray, groups: np.ndarray, group_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of each column for each of the sorted `groups`; NaN for a group without rows."""
    starts, sizes = _runs(groups)
    starts = starts[sizes > 0]
    lows, highs = np.full((2, group_count, values.shape[1]), np.nan)
    lows[groups[starts]] = np.minimum.reduceat(values, starts)
    highs[groups[starts]] = np.maximum.reduceat(values, starts)
    return lows, highs


def spread(items: np.ndarray, most: int = 3000) -> np.ndarray:
    """A sample of at most so many items, evenly spaced."""
    return items[:: 1 + len(items) // most]


def thinned(groups: np.ndarray, most: int) -> np.ndarray:
    """Flags about `most` evenly spaced rows of each of the sorted `groups`, or all of a smaller group."""
    starts, sizes = _runs(groups)
    steps = 1 + sizes // most
    counts = -(-sizes // steps)
    turns = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    is_kept = np.zeros(len(groups), bool)
    is_kept[starts.repeat(counts) + turns * steps.repeat(counts)] = True
    return is_kept


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def _runs(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the size of each of the sorted `groups`."""
    count = int(groups[-1]) + 1 if len(groups) else 0
    edges = groups.searchsorted(np.arange(count + 1, dtype=groups.dtype))
    return edges[:-1], np.diff(edges)
