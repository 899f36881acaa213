"""Choosing k and the threshold of local outliers from the data: the recommended search, and the published one.

docs/method.md has both as tables.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import exp, log, sqrt

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp

from .. import progress
from .models import Model
from .thresholds import Basis, Cutoff, percent_cutoff, percent_for_count, quartiles

# The values of k to choose from. From 5 on, every second one is twice as large.
LADDER = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
# With more points than this, fewer values of k are tried.
LARGE_INPUT = 100_000
# A point this many times sparser than its neighbours is blatant.
BLATANT = 5.0

# No search is made among fewer points.
FEWEST_POINTS = 4

# The recommended search votes on levels, which are thresholds for log LOF.
VOTING_FENCE = 2.5  # the lowest is this many interquartile ranges above the third quartile
HIGHEST_LEVEL = log(6)
LEVEL_STEP = 0.04
# No level is below CHANCE_GAP / k. Lower gaps are common among random points, and along the rim of a regular grid.
CHANCE_GAP = 4.5
# A point is near a level if its log LOF is within this factor of the level.
MARGIN = 4 / 3
# votes = clear ** COUNT_POWER * (clear / (clear + near)) ** SHARE_POWER, where `clear` points are well above the level.
COUNT_POWER = 2
SHARE_POWER = 8

# The default level gets the votes that one clear outlier would give. It is never below Tukey's fence.
DEFAULT_VOTES = 1.0
TUKEY_FENCE = 1.5
# Nor is it below CHANCE_PEAK / sqrt(k), which random points do not reach: an LOF of 1.85 at k = 28.
CHANCE_PEAK = 3.25

# The scores show a gap if it gets a vote for each point above it, or else this many.
GAP_VOTES = 10
# Where they show none, no more of the features are flagged than this.
PERCENT_WITHOUT_GAP = 2
# Among so few features that is only a handful, so there the blatant ones are flagged regardless.
FEW_FEATURES = 500

# A threshold above this LOF may have been pulled up by huge scores.
HIGH_THRESHOLD = 2.2

# Far below any real variance. It only keeps T finite where the scores tie.
LEAST_VARIANCE = 1e-14


class Search(ABC):
    """A way to choose among the values `ks`. `t` shows how the scores fall off at each."""

    name: str
    smallest_k: int
    largest_k: int
    points_per_neighbor: int  # k is at most the number of points divided by this
    large_input_ks: tuple[int, ...]

    def __init__(self, ks: tuple[int, ...], models: Mapping[int, Model]) -> None:
        self.ks = ks
        self.scores = {k: models[k].index.counted(models[k].scores) for k in ks}

    @classmethod
    def candidate_ks(cls, total: int) -> tuple[int, ...]:
        """The values of k to try for this many points. A small input gets the three largest that suit it."""
        if total > LARGE_INPUT:
            return cls.large_input_ks
        largest = max(total // cls.points_per_neighbor, min(total // 2, 7), LADDER[0])
        usable = [k for k in LADDER if k <= min(largest, cls.largest_k)]
        return tuple(k for k in usable if k >= cls.smallest_k or k in usable[-3:])

    @abstractmethod
    def choose(self, models: Mapping[int, Model]) -> tuple[Model, Cutoff]:
        """The model at the best k, and the cutoff for its scores."""

    @cached_property
    def counts(self) -> np.ndarray:
        """The numbers of outliers that `t` has a column for: 2 to 200, then steps of 1 %, up to a quarter of all."""
        most = max(2, len(self.scores[self.ks[0]]) // 4)
        last_single = min(most, 200)
        steps = int(np.log(most / last_single) / np.log(1.01)) + 2
        in_steps = np.geomspace(last_single, most, steps).round().astype(int)
        return np.union1d(np.arange(2, last_single + 1), in_steps)

    @cached_property
    def contrasts(self) -> np.ndarray:
        return np.array(progress.parallel(lambda k: contrast(self.scores[k], self.counts), self.ks))

    @property
    def t(self) -> np.ndarray:
        """The T statistic, with a row for each k and a column for each count."""
        return np.array([t_statistic(at_k, self.counts) for at_k in self.contrasts])


class RecommendedSearch(Search):
    """A vote on k and the threshold, in which a few rows more or less change little. It needs each `half` of k too.

    At each k, a threshold gets votes for the points that lie clearly above it, and loses them for those that lie
    near it. The mean of the thresholds, weighted by their votes, is used. The k with the most votes wins.
    """

    name = "recommended"
    smallest_k = 5  # strays beside a road show only at a small k
    largest_k = 28  # a larger one takes whole regions for outliers, such as every hospital on an island
    points_per_neighbor = 12
    large_input_ks = (7, 14, 28)

    def choose(self, models: Mapping[int, Model]) -> tuple[Model, Cutoff]:
        scores = self.scores
        smallest, *larger = self.ks
        # Where stacks count in full, k can exceed the locations. Every neighbourhood then spans the whole data.
        ks = [smallest, *(k for k in larger if k < len(models[k].index))]
        outcomes = progress.parallel(lambda k: _vote(k, scores[k], models[half(k)]), ks)
        thresholds, votes = (dict(zip(ks, column)) for column in zip(*outcomes))
        is_blatant = scores[smallest] > BLATANT
        fair = [k for k in ks if not _hides(thresholds[k], scores[k], is_blatant)]
        # Scores are steadier at a larger k, so it wins a close vote.
        k = max(fair, key=lambda k: votes[k] * sqrt(k))

        model, threshold = models[k], thresholds[k]
        if votes[k] - DEFAULT_VOTES >= min(int(np.count_nonzero(scores[k] > threshold)), GAP_VOTES):
            return model, _cutoff_above(threshold, model)
        by_feature = model.index.by_feature(model.scores)
        position = len(by_feature) - len(by_feature) * PERCENT_WITHOUT_GAP // 100 - 1
        highest_spared = float(np.partition(by_feature, position)[position])
        threshold = max(threshold, highest_spared)
        cutoff = _cutoff_above(min(threshold, BLATANT) if len(by_feature) <= FEW_FEATURES else threshold, model)
        return model, replace(cutoff, lacks_gap=cutoff.basis is not Basis.NOTHING_STOOD_OUT)


class PublishedSearch(Search):
    """The choice of k and the count by Xu, Kakde and Chaudhuri (2019)."""

    name = "published"
    smallest_k = 10
    largest_k = 80
    points_per_neighbor = 8
    large_input_ks = (14, 28, 56)

    def choose(self, models: Mapping[int, Model]) -> tuple[Model, Cutoff]:
        t = self.t
        noncentrality = t_statistic(self.contrasts.mean(axis=0), self.counts)
        # The paper takes the largest P(Z < T), which rounds to 1. The smallest log P(Z > T) is the same choice.
        column = log_upper_tail(t.max(axis=0), df=2.0 * self.counts - 2, ncp=noncentrality).argmin()
        model = models[self.ks[t[:, column].argmax()]]
        scores = self.scores[model.k]
        slack = model.slack(scores)
        highest = percent_cutoff(percent_for_count(len(scores), int(self.counts[column])), scores, slack)
        return model, _cutoff_above(float(scores[~highest.flags(scores, slack)].max()), model)


SEARCHES: dict[str, type[Search]] = {"recommended": RecommendedSearch, "published": PublishedSearch}


def _cutoff_above(threshold: float, model: Model) -> Cutoff:
    """The cutoff that flags the scores above a threshold: as a percent of the features, where one can say it."""
    scores = model.index.by_feature(model.scores)
    slack = model.slack(scores)
    fixed = Cutoff(threshold, Basis.NOTHING_STOOD_OUT)
    count = int(np.count_nonzero(fixed.flags(scores, slack)))
    if count == 0:
        return fixed
    if 2 * count > len(scores):  # a percent can be at most 50
        return replace(fixed, basis=Basis.MAJORITY)
    return percent_cutoff(percent_for_count(len(scores), count), scores, slack)


def _vote(k: int, scores: np.ndarray, at_half: Model) -> tuple[float, float]:
    """The threshold at this k, which is never above a blatant score, and all the votes that were cast."""
    of_points = np.log(np.sort(scores))
    first, third = quartiles(of_points)
    default = max(third + TUKEY_FENCE * (third - first), CHANCE_PEAK / sqrt(k))
    lowest = max(third + VOTING_FENCE * (third - first), CHANCE_GAP / k)
    if of_points[-1] <= lowest * MARGIN:  # no level would get a vote, as in most small groups
        return min(exp(default), BLATANT), DEFAULT_VOTES

    levels = np.arange(lowest, HIGHEST_LEVEL, LEVEL_STEP)
    # A point is clearly above a level only if it is so at half the k too. A small cluster beside a large one is not.
    confirmed = np.log(np.sort(np.minimum(scores, at_half.index.counted(at_half.scores))))
    clear = len(scores) - confirmed.searchsorted(levels * MARGIN, side="right")
    clear_or_near = len(scores) - of_points.searchsorted(levels / MARGIN, side="right")
    share = clear / np.maximum(clear_or_near, 1)
    votes = clear**COUNT_POWER * share**SHARE_POWER

    all_votes = float(votes.sum()) + DEFAULT_VOTES
    mean = (float(votes @ levels) + DEFAULT_VOTES * default) / all_votes
    return min(exp(mean), BLATANT), all_votes


def _hides(threshold: float, scores: np.ndarray, is_blatant: np.ndarray) -> bool:
    """Whether a few huge scores have pulled the threshold up, past points that are blatant at the smallest k."""
    if threshold <= HIGH_THRESHOLD or not is_blatant.any():
        return False
    is_flagged = scores > threshold
    return bool(is_blatant[is_flagged].all() and not is_flagged[is_blatant].all())


def half(k: int) -> int:
    return max(2, k // 2)


def log_upper_tail(t: np.ndarray, df: np.ndarray, ncp: np.ndarray) -> np.ndarray:
    """log P(Z > t) for a noncentral t with `df` degrees of freedom and noncentrality `ncp`, where t >= 0.

    SciPy's own function underflows on large inputs.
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


def t_statistic(contrast: np.ndarray, counts: np.ndarray) -> np.ndarray:
    difference, variance = contrast
    return difference / np.sqrt((variance + LEAST_VARIANCE) / counts)


def contrast(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Compare the m highest values of log LOF with the next m, for every m in `counts` at once.

    Gives two rows: the difference of their means, and the sum of their sample variances.
    """
    descending = np.sort(scores)[::-1]
    logs = np.log(descending[: 2 * counts.max()])
    # Centring on the smallest, and summing from there, keeps a few huge scores from swamping the variances.
    centred = logs - logs[-1]
    # Element i is the sum from the i-th highest on.
    sums, squares = (np.append(values[::-1].cumsum()[::-1], 0) for values in (centred, centred**2))

    top = sums[0] - sums[counts]
    following = sums[counts] - sums[2 * counts]
    deviations = squares[0] - squares[2 * counts] - (top**2 + following**2) / counts
    variance = np.maximum(deviations, 0) / (counts - 1)
    return np.array([(top - following) / counts, variance])
