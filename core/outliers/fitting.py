"""Fitting one group or thousands: from its coordinates to its scores and their threshold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ...language import number, tr
from .. import progress
from ..errors import TooFewError, TooLargeError
from ..neighbors.index import NeighborIndex, build_index
from ..neighbors.locations import Locations, distinct_locations_of_each, locations_of
from ..sorting import rank
from ..space.geodesy import Ellipsoid, cartesian
from ..space.geometry import Geometries, Shapes
from .detectors import Detector
from .models import Model
from .search import SearchTable
from .thresholds import Cutoff

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_POINTS_TIMES_NEIGHBORS = 1_500_000_000
# Points times neighbours. A larger group gets all cores; smaller ones go to one core in batches of this size.
BATCH_ENTRIES = 300_000
# What a group costs however small it is, in the same measure.
GROUP_OVERHEAD = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Scores and verdicts in the order of the input points, and the fitted model behind them."""

    locations: Locations
    model: Model
    cutoff: Cutoff
    search: SearchTable | None
    coincident: str  # as used: "features" also where the locations were too few to be counted
    min_distance: float

    def __repr__(self) -> str:
        return f"Fit(neighbors={self.neighbors}, threshold={self.threshold}, percent={self.percent})"

    @cached_property
    def scores(self) -> np.ndarray:
        return self.model.scores.take(self.locations.of_point)

    @cached_property
    def is_outlier(self) -> np.ndarray:
        flagged = self.flags(self.scores)
        return flagged & ~self._is_too_near(self.inlier_distances) if self.min_distance else flagged

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest that did not; NaN for the others."""
        return self._inlier_distances(self.locations.coordinates, self.model.scores).take(self.locations.of_point)

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the most isolated point; ties share a rank."""
        if self.model.index.total == len(self.locations):
            return self.rank(self.model.scores).take(self.locations.of_point)
        return self.rank(self.scores)

    @property
    def k_distances(self) -> np.ndarray:
        """From each point to its k-th neighbour."""
        return self.model.k_distances.take(self.locations.of_point)

    @property
    def neighbors(self) -> int:
        return self.model.k

    @property
    def threshold(self) -> float:
        return self.cutoff.threshold

    @property
    def percent(self) -> float | None:
        """As given or as searched; None where the threshold came another way."""
        return self.cutoff.percent

    @property
    def counted_scores(self) -> np.ndarray:
        """The scores of the fitted points as they count: one for each point, or one for each location."""
        return self.model.index.counted(self.model.scores)

    def score_new(self, geometries: Geometries) -> np.ndarray:
        """Score usable points or shapes, in the metric's coordinates, against the fitted ones, which stay the same."""
        return self.model.score(geometries)

    def judge_new(self, geometries: Geometries, scores: np.ndarray) -> np.ndarray:
        """Which new points are outliers, given their scores from `score_new`."""
        flagged = self.flags(scores)
        if not self.min_distance:
            return flagged
        return flagged & ~self._is_too_near(self.new_inlier_distances(geometries, scores))

    def new_inlier_distances(self, geometries: Geometries, scores: np.ndarray) -> np.ndarray:
        return self._inlier_distances(self.model.index.queries(geometries), scores)

    def as_reference(self) -> Fit:
        """This fit, with a threshold that suits new points."""
        for_new = self.cutoff.for_new_points
        return replace(self, cutoff=for_new) if for_new else self

    def flags(self, scores: ArrayLike) -> np.ndarray:
        """Which of these scores are those of outliers, without regard to `min_distance`."""
        values = np.asarray(scores, float)
        return self.cutoff.flags(values, self.model.slack(values))

    def rank(self, scores: np.ndarray) -> np.ndarray:
        """Rank these scores among themselves."""
        return rank(scores, self.model.slack(scores))

    def _inlier_distances(self, queries: np.ndarray, scores: np.ndarray) -> np.ndarray:
        flagged = self.flags(scores)
        distances = np.full(len(scores), np.nan)
        if flagged.any():
            is_inlier = ~self.flags(self.model.scores)
            distances[flagged] = self.model.index.distances_to(is_inlier, queries[flagged])
        return distances

    def _is_too_near(self, distances: np.ndarray) -> np.ndarray:
        return distances + self.model.index.tolerance < self.min_distance


def _largest_k(detector: Detector, points: int) -> int:
    """The largest k that the detector would try. Refuses a job that is too large."""
    k = max(detector.ks_to_try(points))
    if points * k > MAX_POINTS_TIMES_NEIGHBORS:
        text = tr(
            "{points} points with {neighbors} neighbours each is too much: points times neighbours may be at most "
            "{limit}. Set fewer neighbours, or split the layer."
        )
        limit = number(MAX_POINTS_TIMES_NEIGHBORS)
        raise TooLargeError(text.format(points=number(points), neighbors=number(k), limit=limit))
    return k


def fit_groups(
    detector: Detector,
    geometries: Geometries,
    groups: Mapping[Any, np.ndarray],
    ellipsoid: Ellipsoid | None,
    as_reference: bool = False,
) -> dict[Any, Fit | TooFewError]:
    """Fit the rows of each group on their own. A group that is too small gives its error in place of a fit."""
    k_for = cache(partial(_largest_k, detector))  # many groups have the same size
    costs = {label: len(rows) * (k_for(len(rows)) + 2) + GROUP_OVERHEAD for label, rows in groups.items()}
    are_points = not isinstance(geometries, Shapes)  # a few shapes may have millions of vertices
    small = {label: cost for label, cost in costs.items() if are_points and cost < BATCH_ENTRIES}
    large = {label: cost for label, cost in costs.items() if label not in small}

    def fit(batch: list[Any]) -> dict[Any, Fit | TooFewError]:
        with progress.share(0.06):
            located = _locate([groups[label] for label in batch], geometries, ellipsoid)
        return _fit_batch(detector, dict(zip(batch, located)), ellipsoid, as_reference)

    outcomes: dict[Any, Fit | TooFewError] = {}
    with progress.share(sum(large.values()) / (sum(costs.values()) or 1)):
        for label in progress.steps(list(large), large.values()):
            outcomes |= fit([label])
    for of_batch in progress.parallel(fit, _batches(small)):
        outcomes |= of_batch
    return {label: outcomes[label] for label in groups}


def _fit_batch(
    detector: Detector, groups: dict[Any, Locations], ellipsoid: Ellipsoid | None, as_reference: bool
) -> dict[Any, Fit | TooFewError]:
    """Groups that try the same values of k are scored together, which is far faster than one by one."""
    outcomes: dict[Any, Fit | TooFewError] = {}
    coincident: dict[Any, str] = {}
    indexes_by_ks: dict[tuple[int, ...], dict[Any, NeighborIndex]] = defaultdict(dict)
    ks_for = cache(detector.ks_to_try)
    for label, locations in groups.items():
        try:
            coincident[label] = detector.counting(len(locations.of_point), len(locations), as_reference)
        except TooFewError as error:
            outcomes[label] = error.with_traceback(None)
            continue
        counts_once = coincident[label] == "locations"
        weights = np.ones(len(locations), np.uint8) if counts_once else locations.counts.astype(float)
        index = build_index(locations, weights, ellipsoid)
        indexes_by_ks[ks_for(index.total)][label] = index

    for ks, indexes in indexes_by_ks.items():
        for label, (model, cutoff, search) in zip(indexes, detector.fit(list(indexes.values()), ks)):
            fit = Fit(groups[label], model, cutoff, search, coincident[label], detector.min_distance)
            outcomes[label] = fit.as_reference() if as_reference else fit
    return outcomes


def _locate(groups: list[np.ndarray], geometries: Geometries, ellipsoid: Ellipsoid | None) -> list[Locations]:
    """The distinct locations of each group of rows."""
    if isinstance(geometries, Shapes):
        return [locations_of(geometries.take(rows), ellipsoid) for rows in groups]
    found = []
    for size, of_size in groupby(groups, len):
        rows = np.array(list(of_size))
        with progress.share(0.2):
            points = cartesian(geometries.take(rows.ravel(), axis=0), ellipsoid)
        found += distinct_locations_of_each(points.reshape(len(rows), size, points.shape[1]))
    return found


def _batches(costs: dict[Any, int]) -> list[list[Any]]:
    """Groups of similar size share a batch, because they tend to try the same values of k."""
    batches: dict[int, list[Any]] = {}
    total = 0
    for label in sorted(costs, key=costs.__getitem__):
        batches.setdefault(total // BATCH_ENTRIES, []).append(label)
        total += costs[label]
    return list(batches.values())
