"""The choice of k and the count as published by Xu, Kakde and Chaudhuri (2019)."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp

from .search import Candidate, Search, candidate_counts
from .t_statistic import Contrast, contrast, contrast_table


class PublishedSearch(Search):
    name = "published"
    smallest_k = 10
    points_per_neighbor = 8
    large_input_ks = (14, 28, 56)
    added_variance = 1e-14  # far below any real variance; it only keeps T finite among tied scores

    def choose(self, candidates: list[Candidate]) -> tuple[Candidate, int]:
        table = contrast_table((each.descending for each in candidates), candidate_counts(len(candidates[0])))
        t = table.t(self.added_variance)
        averaged = Contrast(table.counts, table.difference.mean(axis=0), table.variance.mean(axis=0))
        # The largest P(Z < T) is the smallest P(Z > T), whose logarithm does not saturate.
        column = log_upper_tail(t.max(axis=0), 2.0 * table.counts - 2, averaged.t(self.added_variance)).argmin()
        return candidates[int(t[:, column].argmax())], int(table.counts[column])

    def merit(self, candidate: Candidate, count: int) -> float:
        return float(contrast(candidate.descending, np.array([count])).t(self.added_variance)[0])


def log_upper_tail(t: np.ndarray, df: np.ndarray, ncp: np.ndarray) -> np.ndarray:
    """log P(Z > t) for a noncentral t, where t >= 0. SciPy's own underflows on large inputs.

    P is the mean of Phi(ncp - t u), with df u² chi-squared. It is integrated over log u in
    logarithms, on nodes that crowd around the peak of the integrand.
    """
    t, df, ncp = t[:, None], df[:, None], ncp[:, None]
    peak = np.minimum(1, (t * ncp + np.sqrt((t * ncp) ** 2 + 4 * df * (df + t**2))) / (2 * (df + t**2)))
    width = 1 / np.sqrt(2 * df + (t * peak) ** 2)
    step = np.arcsinh(20 / width) / 100
    nodes = step * np.arange(-100, 101)
    log_u = np.log(peak) + width * np.sinh(nodes)
    log_density = np.log(2) + df / 2 * np.log(df / 2) - gammaln(df / 2) + df * (log_u - np.exp(2 * log_u) / 2)
    terms = log_ndtr(ncp - t * np.exp(log_u)) + log_density + np.log(step * width * np.cosh(nodes))
    return np.asarray(logsumexp(terms, axis=1))
