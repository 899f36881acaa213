"""Choosing k and the threshold of local outliers from the data: the recommended search, and the published one.

docs/method.md has both as tables.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log, sqrt
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp

from .. import progress
from .models import Model
from .thresholds import Basis, Cutoff, Fixed, Percent, percent_for_count, quartiles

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


@dataclass(frozen=True)
class Search(ABC):
    """A rule that tries several values of k, and chooses one."""

    ks_to_try: tuple[int, ...]
    given: Fixed | Percent | None  # the user's threshold or percent; its k is ignored

    name: ClassVar[str]
    smallest_k: ClassVar[int]
    largest_k: ClassVar[int]
    points_per_neighbor: ClassVar[int]  # k is at most the number of points divided by this
    large_input_ks: ClassVar[tuple[int, ...]]

    @classmethod
    def candidate_ks(cls, total: int) -> tuple[int, ...]:
        """The values of k to try for this many points. A small input gets the three largest that suit it."""
        if total > LARGE_INPUT:
            return cls.large_input_ks
        largest = max(total // cls.points_per_neighbor, min(total // 2, 7))
        usable = [k for k in LADDER if k <= min(largest, cls.largest_k)]
        return tuple(k for k in usable if k >= cls.smallest_k or k in usable[-3:])

    @property
    def ks(self) -> tuple[int, ...]:
        return self.ks_to_try

    @abstractmethod
    def choose(self, models: Mapping[int, Model], scores: Mapping[int, np.ndarray]) -> Cutoff:
        """The best k and threshold. `scores` has those of each model, one for each point or location that counts."""

    def find_cutoff(self, models: Mapping[int, Model]) -> Cutoff:
        scores = {k: model.index.counted(model.scores) for k, model in models.items()}
        cutoff = self.choose(models, scores)
        if self.given:
            # What was given has no say in k, so that a larger percent keeps all the flags of a smaller one.
            cutoff = replace(self.given, k=cutoff.k).find_cutoff(models)
        elif cutoff.threshold > BLATANT:
            # The threshold is the score of the mildest outlier. If even that is huge, new outliers would pass.
            cutoff = replace(cutoff, for_new_points=Cutoff(cutoff.k, BLATANT, Basis.CAPPED))
        return cutoff

    def table(self, models: Mapping[int, Model]) -> SearchTable:
        return SearchTable(self.name, {k: models[k].index.counted(models[k].scores) for k in self.ks_to_try})


@dataclass(frozen=True, eq=False)
class SearchTable:
    """Which search ran, and how the scores fall off at each k that it tried."""

    name: str
    _scores: Mapping[int, np.ndarray]  # for each k

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(self._scores)

    @cached_property
    def counts(self) -> np.ndarray:
        """The numbers of outliers that `t` has a column for."""
        return counts_to_try(len(self._scores[self.ks[0]]))

    @cached_property
    def t(self) -> np.ndarray:
        """The T statistic, with a row for each k and a column for each count."""
        return contrast_table(self._scores.values(), self.counts).t()


class Vote(NamedTuple):
    """How the vote went at one k."""

    k: int
    threshold: float
    total: float  # of all the votes that were cast


class RecommendedSearch(Search):
    """A vote on k and the threshold, in which a few rows more or less change little.

    At each k, a threshold gets votes for the points that lie clearly above it, and loses them for those that lie
    near it. The mean of the thresholds, weighted by their votes, is used. The k with the most votes wins.
    """

    name = "recommended"
    smallest_k = 5  # strays beside a road show only at a small k
    largest_k = 28  # a larger one takes whole regions for outliers, such as every hospital on an island
    points_per_neighbor = 12
    large_input_ks = (7, 14, 28)

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(sorted({*self.ks_to_try, *map(_half, self.ks_to_try)}))

    def choose(self, models: Mapping[int, Model], scores: Mapping[int, np.ndarray]) -> Cutoff:
        smallest, *larger = self.ks_to_try
        # Where stacks count in full, k can exceed the locations. Every neighbourhood then spans the whole data.
        larger = [k for k in larger if k < len(models[k].index)]
        votes_by_k = progress.parallel(lambda k: _vote(k, scores[k], scores[_half(k)]), [smallest, *larger])
        is_blatant = scores[smallest] > BLATANT
        fair = [vote for vote in votes_by_k if not _hides(vote, scores[vote.k], is_blatant)]
        # Scores are steadier at a larger k, so it wins a close vote.
        k, threshold, votes = max(fair, key=lambda vote: vote.total * sqrt(vote.k))

        if votes - DEFAULT_VOTES >= min(int(np.count_nonzero(scores[k] > threshold)), GAP_VOTES):
            return _cutoff_above(threshold, models[k])
        by_feature = models[k].index.by_feature(models[k].scores)
        position = len(by_feature) - len(by_feature) * PERCENT_WITHOUT_GAP // 100 - 1
        highest_spared = float(np.partition(by_feature, position)[position])
        threshold = max(threshold, highest_spared)
        cutoff = _cutoff_above(min(threshold, BLATANT) if len(by_feature) <= FEW_FEATURES else threshold, models[k])
        return replace(cutoff, lacks_gap=cutoff.basis is not Basis.NOTHING_STOOD_OUT)


def _cutoff_above(threshold: float, model: Model) -> Cutoff:
    """The cutoff that flags the scores above a threshold: as a percent of the features, where one can say it."""
    fixed = Cutoff(model.k, threshold, Basis.NOTHING_STOOD_OUT)
    locations = model.index.locations
    total = len(locations.of_point)
    count = int(locations.counts[fixed.flags(model.scores, model.slack(model.scores))].sum())
    if count == 0:
        return fixed
    if 2 * count > total:  # a percent can be at most 50
        return replace(fixed, basis=Basis.MAJORITY)
    return Percent(model.k, percent_for_count(total, count)).find_cutoff({model.k: model})


def _vote(k: int, scores: np.ndarray, scores_at_half: np.ndarray) -> Vote:
    """The threshold at this k, which is never above a blatant score, and all the votes that were cast."""
    of_points = np.log(np.sort(scores))
    first, third = quartiles(of_points)
    default = max(third + TUKEY_FENCE * (third - first), CHANCE_PEAK / sqrt(k))
    lowest = max(third + VOTING_FENCE * (third - first), CHANCE_GAP / k)
    if of_points[-1] <= lowest * MARGIN:  # no level would get a vote, as in most small groups
        return Vote(k, min(exp(default), BLATANT), DEFAULT_VOTES)

    levels = np.arange(lowest, HIGHEST_LEVEL, LEVEL_STEP)
    # A point is clearly above a level only if it is so at half the k too. A small cluster beside a large one is not.
    confirmed = np.log(np.sort(np.minimum(scores, scores_at_half)))
    clear = _count_above(confirmed, levels * MARGIN)
    clear_or_near = _count_above(of_points, levels / MARGIN)
    share = clear / np.maximum(clear_or_near, 1)
    votes = clear**COUNT_POWER * share**SHARE_POWER

    all_votes = float(votes.sum()) + DEFAULT_VOTES
    mean = (float(votes @ levels) + DEFAULT_VOTES * default) / all_votes
    return Vote(k, min(exp(mean), BLATANT), all_votes)


def _hides(vote: Vote, scores: np.ndarray, is_blatant: np.ndarray) -> bool:
    """Whether a few huge scores have pulled the threshold up, past points that are blatant at the smallest k."""
    if vote.threshold <= HIGH_THRESHOLD or not is_blatant.any():
        return False
    is_flagged = scores > vote.threshold
    return bool(is_blatant[is_flagged].all() and not is_flagged[is_blatant].all())


def _count_above(ascending: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return len(ascending) - ascending.searchsorted(limits, side="right")


def _half(k: int) -> int:
    return max(2, k // 2)


class PublishedSearch(Search):
    """The choice of k and the count as published by Xu, Kakde and Chaudhuri (2019)."""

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
        slack = models[k].slack(scores[k])
        highest = Percent(k, percent_for_count(total, int(counts[column]))).cutoff_for(scores[k], slack)
        return _cutoff_above(float(scores[k][~highest.flags(scores[k], slack)].max()), models[k])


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


@dataclass(frozen=True)
class Contrast:
    """The T statistic: how far the m highest values of log LOF lie above the next m. The last axis is for m."""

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
