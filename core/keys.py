"""Numbering the distinct values of a long array of integers."""

from __future__ import annotations

import numpy as np

from . import progress


def distinct_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first holder of each distinct key, and the number of every key among them. Faster than `np.unique`."""
    order = keys.argsort()
    progress.allow_cancel()
    sorted_keys = keys[order]
    is_first = np.diff(sorted_keys, prepend=sorted_keys[:1] - 1) != 0
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = is_first.cumsum() - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_first)), numbers
