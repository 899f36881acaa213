"""The T statistic: how far the m highest values of log LOF lie above the next m."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Contrast:
    """The means and variances that T is made of, for several counts m along the last axis."""

    counts: np.ndarray
    difference: np.ndarray  # mean of the top minus mean of the next
    variance: np.ndarray  # sample variance of the top plus that of the next

    def t(self, added_variance: float) -> np.ndarray:
        """T, kept finite by `added_variance` where the scores tie or m is 1."""
        return self.difference / np.sqrt((self.variance + added_variance) / self.counts)


def contrast(descending: np.ndarray, counts: np.ndarray) -> Contrast:
    """Compare the top m with the next m for every m in `counts` at once, from cumulative sums."""
    logs = np.log(descending[: 2 * counts.max()])
    # Centring on the smallest, and summing from there, keeps a few huge scores from swamping the variances.
    centred = logs - logs[-1]
    sums = _sums_to_end(centred)
    squares = _sums_to_end(centred**2)

    top = sums[0] - sums[counts]
    following = sums[counts] - sums[2 * counts]
    deviations = squares[0] - squares[2 * counts] - (top**2 + following**2) / counts
    variance = np.where(counts > 1, np.maximum(deviations, 0) / np.maximum(counts - 1, 1), 0)
    return Contrast(counts, (top - following) / counts, variance)


def contrast_table(descending_per_k: Iterable[np.ndarray], counts: np.ndarray) -> Contrast:
    """The contrasts at several values of k, with a row for each."""
    rows = [contrast(descending, counts) for descending in descending_per_k]
    differences = np.array([row.difference for row in rows])
    variances = np.array([row.variance for row in rows])
    return Contrast(counts, differences, variances)


def _sums_to_end(values: np.ndarray) -> np.ndarray:
    """Element i is the sum of values[i:]."""
    return np.append(values[::-1].cumsum()[::-1], 0)
