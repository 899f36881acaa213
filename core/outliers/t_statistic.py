"""The T statistic: how far the m highest values of log LOF lie above the next m."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .. import progress

# Far below any real variance. It only keeps T finite where the scores tie.
LEAST_VARIANCE = 1e-14


@dataclass(frozen=True)
class Contrast:
    """The means and variances that T is made of, for several counts m along the last axis."""

    counts: np.ndarray
    difference: np.ndarray  # mean of the top minus mean of the next
    variance: np.ndarray  # sample variance of the top plus that of the next

    def t(self) -> np.ndarray:
        return self.difference / np.sqrt((self.variance + LEAST_VARIANCE) / self.counts)


def counts_to_try(total: int) -> np.ndarray:
    """Every count from 2 to 200, then steps of 1 %, up to a quarter of the points."""
    most = max(2, total // 4)
    last_single = min(most, 200)
    steps = int(np.log(most / last_single) / np.log(1.01)) + 2
    in_steps = np.geomspace(last_single, most, steps).round().astype(int)
    return np.union1d(np.arange(2, last_single + 1), in_steps)


def contrast(scores: np.ndarray, counts: np.ndarray) -> Contrast:
    """Compare the top m with the next m for every m in `counts` at once, from cumulative sums."""
    descending = np.sort(scores)[::-1]
    logs = np.log(descending[: 2 * counts.max()])
    # Centring on the smallest, and summing from there, keeps a few huge scores from swamping the variances.
    centred = logs - logs[-1]
    sums = _sums_to_end(centred)
    squares = _sums_to_end(centred**2)

    top = sums[0] - sums[counts]
    following = sums[counts] - sums[2 * counts]
    deviations = squares[0] - squares[2 * counts] - (top**2 + following**2) / counts
    variance = np.maximum(deviations, 0) / (counts - 1)
    return Contrast(counts, (top - following) / counts, variance)


def contrast_table(scores_per_k: Iterable[np.ndarray], counts: np.ndarray) -> Contrast:
    """The contrasts at several values of k, with a row for each."""
    rows = progress.parallel(lambda scores: contrast(scores, counts), list(scores_per_k))
    differences = np.array([row.difference for row in rows])
    variances = np.array([row.variance for row in rows])
    return Contrast(counts, differences, variances)


def _sums_to_end(values: np.ndarray) -> np.ndarray:
    """Element i is the sum of values[i:]."""
    return np.append(values[::-1].cumsum()[::-1], 0)
