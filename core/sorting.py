"""Ranks, quantiles and distinct values: what comes of sorting an array."""

from __future__ import annotations

from math import floor
from typing import Any

import numpy as np

from . import progress


def rank(scores: np.ndarray, slack: np.ndarray | float = 0.0) -> np.ndarray:
    """One more than the number of higher scores, so that ties share a rank. A score within `slack` is a tie."""
    order = scores.argsort()
    progress.allow_cancel()
    not_higher = scores[order].searchsorted((scores + slack)[order], side="right")
    ranks = np.empty(len(scores), np.int32)
    ranks[order] = 1 + len(scores) - not_higher
    progress.allow_cancel()
    return ranks


def quantile(values: np.ndarray, share: float, is_sorted: bool = False) -> np.ndarray:
    """The quantile of some values, or of each row of them. Between two values, it is the lower.

    np.quantile takes longer than the scoring of a small group, and numpy 1.20 has another name for its `method`.
    """
    position = floor(share * (values.shape[-1] - 1))
    ordered = values if is_sorted else np.partition(values, position)
    return ordered.T[position]


def distinct_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first holder of each distinct key, and the number of every key among them. Faster than `np.unique`."""
    order = keys.argsort()
    progress.allow_cancel()
    sorted_keys = keys[order]
    is_first = np.diff(sorted_keys, prepend=sorted_keys[:1] - 1) != 0
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = is_first.cumsum() - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_first)), numbers


def rows_by_label(labels: np.ndarray) -> dict[Any, np.ndarray]:
    """The rows that carry each label, in their original order."""
    order = labels.argsort(kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:])))
