"""The T statistic that both searches rest on: the top m log LOFs against the next m."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Contrast:
    """The moments behind T, for several counts m along the last axis."""

    counts: np.ndarray
    difference: np.ndarray  # mean of the top minus mean of the next
    variance: np.ndarray  # sample variance of the top plus that of the next

    def t(self, added_variance: float) -> np.ndarray:
        """T, kept finite by `added_variance` where the scores tie or m is 1."""
        return self.difference / np.sqrt((self.variance + added_variance) / self.counts)


def contrast(descending: np.ndarray, counts: np.ndarray) -> Contrast:
    """Compare the top m with the next m for every m in `counts` at once, from cumulative sums."""
    logs = np.log(descending[: 2 * counts.max()])
    # Summing from the smallest, centred on it, keeps a few huge scores from swamping the variances.
    rising = logs[::-1] - logs[-1]
    sums, squares = (np.append(values.cumsum()[::-1], 0) for values in (rising, rising**2))

    top, following = sums[0] - sums[counts], sums[counts] - sums[2 * counts]
    deviations = squares[0] - squares[2 * counts] - (top**2 + following**2) / counts
    variance = np.where(counts > 1, np.maximum(deviations, 0) / np.maximum(counts - 1, 1), 0)
    return Contrast(counts, (top - following) / counts, variance)


def contrast_table(descending_per_k: Iterable[np.ndarray], counts: np.ndarray) -> Contrast:
    """A row for each k."""
    rows = [contrast(descending, counts) for descending in descending_per_k]
    return Contrast(counts, np.array([row.difference for row in rows]), np.array([row.variance for row in rows]))
