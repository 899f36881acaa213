"""The choice of k and the count as published by Xu, Kakde and Chaudhuri (2019)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp

from .cutoff import Cutoff
from .model import Model
from .search import Search
from .t_statistic import Contrast, contrast_table, counts_to_try
from .thresholds import Percent, percent_for_count


class PublishedSearch(Search):
    name = "published"
    smallest_k = 10
    largest_k = 80
    points_per_neighbor = 8
    large_input_ks = (14, 28, 56)

    def choose(self, models: Mapping[int, Model], scores: Mapping[int, np.ndarray]) -> Cutoff:
        total = len(scores[self.ks[0]])
        counts = counts_to_try(total)
        table = contrast_table((scores[k] for k in self.ks), counts)
        t = table.t()
        averaged = Contrast(counts, table.difference.mean(axis=0), table.variance.mean(axis=0))
        # The paper takes the largest P(Z < T), which rounds to 1. The smallest log P(Z > T) is the same choice.
        column = log_upper_tail(t.max(axis=0), df=2.0 * counts - 2, ncp=averaged.t()).argmin()
        k = self.ks[t[:, column].argmax()]
        return Percent(k, percent_for_count(total, int(counts[column]))).find_cutoff(models)


def log_upper_tail(t: np.ndarray, df: np.ndarray, ncp: np.ndarray) -> np.ndarray:
    """log P(Z > t) for a noncentral t with `df` degrees of freedom and noncentrality `ncp`, where t >= 0.

    SciPy's own function underflows on large inputs.
    P is the mean of Phi(ncp - t u), with df u² chi-squared. It is integrated over log u in
    logarithms, on nodes that crowd around the peak of the integrand.
    """
    t = t[:, None]
    df = df[:, None]
    ncp = ncp[:, None]
    peak = np.minimum(1, (t * ncp + np.sqrt((t * ncp) ** 2 + 4 * df * (df + t**2))) / (2 * (df + t**2)))
    width = 1 / np.sqrt(2 * df + (t * peak) ** 2)
    step = np.arcsinh(20 / width) / 100
    nodes = step * np.arange(-100, 101)
    log_u = np.log(peak) + width * np.sinh(nodes)
    log_density = np.log(2) + df / 2 * np.log(df / 2) - gammaln(df / 2) + df * (log_u - np.exp(2 * log_u) / 2)
    terms = log_ndtr(ncp - t * np.exp(log_u)) + log_density + np.log(step * width * np.cosh(nodes))
    return np.asarray(logsumexp(terms, axis=1))
