"""From a detector's settings and the coordinates of one group, or of thousands, to the scores and their threshold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, Union

import numpy as np
from numpy.typing import ArrayLike

from ...language import number, tr
from .. import progress
from ..errors import TooFewError, TooLargeError, check_choice, check_neighbors, check_not_negative, check_threshold
from ..neighbors.index import NeighborIndex
from ..neighbors.locations import Locations, distinct_locations, locations_of
from ..records import Records
from ..sorting import rows_by_label
from ..space.geodesy import Ellipsoid, cartesian
from .models import FEWEST_LOCATIONS, Model, fit_k_distances, fit_lof
from .search import BLATANT, FEWEST_POINTS, SEARCHES, Search, half
from .thresholds import FENCE_FACTORS, Basis, Cutoff, fence, given_cutoff

COINCIDENT_RULES = ("features", "locations")
MAX_POINTS_TIMES_NEIGHBORS = 1_500_000_000
# Points times neighbours. A larger group gets all cores; smaller ones go to one core in batches of this size.
BATCH_ENTRIES = 300_000
# What a group costs however small it is, in the same measure.
GROUP_OVERHEAD = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The scores of one group, and the settings that it is judged by."""

    detector: Detector
    model: Model
    cutoff: Cutoff
    search: Search | None = None

    def __repr__(self) -> str:
        return f"Fit(neighbors={self.neighbors}, threshold={self.threshold}, percent={self.percent})"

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
    def coincident(self) -> str:
        """As used: "features" also where the locations were too few to be counted."""
        return "features" if self.model.index.has_stacks else self.detector.coincident

    @property
    def locations(self) -> Locations:
        return self.model.index.locations

    @property
    def scores(self) -> np.ndarray:
        """Of the fitted points, in their order."""
        return self.model.scores.take(self.locations.of_point)

    @property
    def is_outlier(self) -> np.ndarray:
        """Of the fitted points, without regard to `min_distance`."""
        return self.flags(self.scores)

    def flags(self, scores: ArrayLike) -> np.ndarray:
        """Which of these scores are those of outliers, without regard to `min_distance`."""
        values = np.asarray(scores, float)
        return self.cutoff.flags(values, self.model.slack(values))

    def inlier_distances(self, points: np.ndarray) -> np.ndarray:
        """From each point, in the metric's coordinates, to the nearest fitted one that did not score as an outlier."""
        index = self.model.index
        return index.distances_to(~self.flags(self.model.scores), index.queries(points))

    def as_reference(self) -> Fit:
        """This fit, with a threshold that suits new points.

        A searched threshold is the score of the mildest outlier. If even that is huge, new outliers would pass.
        """
        if self.search and not _sets_cutoff(self.detector) and self.threshold > BLATANT:
            return replace(self, cutoff=Cutoff(BLATANT, Basis.CAPPED))
        return self


@dataclass(frozen=True)
class LocalDetector:
    """The settings of `local_outliers`."""

    neighbors: int | None = None
    percent: float | None = None
    threshold: float | None = None
    search: str = "recommended"
    coincident: str = "locations"
    ellipsoid: Ellipsoid | None = None
    min_distance: float = 0.0

    def __post_init__(self) -> None:
        if self.neighbors is not None:
            check_neighbors(self.neighbors, least=2)
        check_threshold(self.percent, self.threshold)
        check_choice("search", self.search, SEARCHES)
        check_choice("coincident", self.coincident, COINCIDENT_RULES)
        check_not_negative("min_distance", self.min_distance)

    def counts_features(self, points: int, locations: int, as_reference: bool) -> bool:
        """Whether a group of this size counts its features, not its locations. Raises TooFewError if neither works."""
        k = int(self.neighbors or 0)
        fewest = 3 if k and _sets_cutoff(self) else FEWEST_POINTS
        if points < max(k + 1, fewest):
            most_neighbors = points - 1 if points >= fewest and locations > 1 else 0
            raise TooFewError(points, max(k + 1, fewest), locations=False, most_neighbors=most_neighbors)
        if locations < 2:
            raise TooFewError(locations, 2, locations=True)
        return self.coincident == "features" or locations < max(k + 1, FEWEST_LOCATIONS)

    def ks_to_try(self, total: int) -> tuple[int, ...]:
        """The values of k to choose among, for this many points."""
        return (int(self.neighbors),) if self.neighbors else SEARCHES[self.search].candidate_ks(total)

    def fit(self, indexes: Sequence[NeighborIndex], ks: tuple[int, ...]) -> list[Fit]:
        """Score the locations of each index, and choose among `ks`."""
        needs_search = len(ks) > 1 or not _sets_cutoff(self)
        halves = map(half, ks) if needs_search and self.search == "recommended" else ()
        with progress.share(0.95):
            fitted = fit_lof(indexes, sorted({*ks, *halves}))
        return [self._choose(ks, models) for models in fitted]

    def _choose(self, ks: tuple[int, ...], models: Mapping[int, Model]) -> Fit:
        if len(ks) == 1 and (given := given_cutoff(models[ks[0]], self.percent, self.threshold)):
            return Fit(self, models[ks[0]], given)
        search = SEARCHES[self.search](ks, models)
        # What was given has no say in k, so that a larger percent keeps all the flags of a smaller one.
        model, cutoff = search.choose(models)
        return Fit(self, model, given_cutoff(model, self.percent, self.threshold) or cutoff, search)


@dataclass(frozen=True)
class GlobalDetector:
    """The settings of `global_outliers`. Its methods do what those of LocalDetector do."""

    neighbors: int = 1
    percent: float | None = None
    threshold: float | None = None
    sensitivity: str = "medium"
    coincident: str = "locations"
    ellipsoid: Ellipsoid | None = None
    min_distance: ClassVar[float] = 0.0  # only local outliers are cleared by a nearby inlier

    def __post_init__(self) -> None:
        check_neighbors(self.neighbors, least=1)
        check_threshold(self.percent, self.threshold)
        check_choice("sensitivity", self.sensitivity, FENCE_FACTORS)
        check_choice("coincident", self.coincident, COINCIDENT_RULES)

    def counts_features(self, points: int, locations: int, as_reference: bool) -> bool:
        # A point is not its own neighbour, so it takes one more than k. A reference can do without scores of its own.
        own = 0 if as_reference else 1
        needed = int(self.neighbors) + own
        counted = locations if self.coincident == "locations" else points
        most_neighbors = counted - own if locations > own else 0
        if points < needed:
            raise TooFewError(points, needed, locations=False, most_neighbors=most_neighbors)
        if counted < needed or locations <= own:
            needed = needed if self.coincident == "locations" else 2
            raise TooFewError(locations, needed, locations=True, most_neighbors=most_neighbors)
        return self.coincident == "features"

    def ks_to_try(self, total: int) -> tuple[int, ...]:
        return (int(self.neighbors),)

    def fit(self, indexes: Sequence[NeighborIndex], ks: tuple[int, ...]) -> list[Fit]:
        return [self.fit_to(model) for model in fit_k_distances(indexes, ks[0])]

    def fit_to(self, model: Model) -> Fit:
        index = model.index
        given = given_cutoff(model, self.percent, self.threshold)
        cutoff = given or fence(self.sensitivity, index.counted(model.scores), index.shapes, index.ellipsoid)
        return Fit(self, model, cutoff)


Detector = Union[LocalDetector, GlobalDetector]


def _sets_cutoff(detector: Detector) -> bool:
    return detector.percent is not None or detector.threshold is not None


def fit_groups(
    detector: Detector, records: Records, groups: dict[int, np.ndarray], ellipsoid: Ellipsoid | None, as_reference: bool
) -> dict[int, Fit | TooFewError]:
    """Fit the rows of each group on their own. A group that is too small gives its error in place of a fit."""
    ks_for = cache(detector.ks_to_try)  # many groups have the same size
    outcomes: dict[int, Fit | TooFewError] = {}

    def fit(batch: list[int]) -> None:
        with progress.share(0.06):
            located = _locate(records, [groups[group] for group in batch], ellipsoid)
        # Groups that try the same values of k are scored together, which is far faster than one by one.
        indexes_by_ks: dict[tuple[int, ...], dict[int, NeighborIndex]] = defaultdict(dict)
        for group, locations in zip(batch, located):
            try:
                counts_features = detector.counts_features(len(locations.of_point), len(locations), as_reference)
            except TooFewError as error:
                outcomes[group] = error.with_traceback(None)
                continue
            weights = locations.counts.astype(float) if counts_features else np.ones(len(locations), np.uint8)
            index = NeighborIndex(locations, weights, ellipsoid)
            indexes_by_ks[ks_for(index.total)][group] = index
        for ks, indexes in indexes_by_ks.items():
            outcomes.update(zip(indexes, detector.fit(list(indexes.values()), ks)))

    costs = {group: _cost(len(rows), max(ks_for(len(rows)))) for group, rows in groups.items()}
    # A few shapes may have millions of vertices.
    large = {group: cost for group, cost in costs.items() if records.shapes or cost >= BATCH_ENTRIES}
    with progress.share(sum(large.values()) / (sum(costs.values()) or 1)):
        for group in progress.steps(list(large), large.values()):
            fit([group])
    # Groups of similar size share a batch, because they tend to try the same values of k.
    small = sorted((group for group in costs if group not in large), key=costs.__getitem__)
    batch_numbers = np.cumsum([costs[group] for group in small]) // BATCH_ENTRIES
    progress.parallel(fit, [np.take(small, batch).tolist() for batch in rows_by_label(batch_numbers).values()])
    return outcomes


def _locate(records: Records, groups: list[np.ndarray], ellipsoid: Ellipsoid | None) -> list[Locations]:
    """The distinct locations of each group of rows."""
    if records.shapes:
        return [locations_of(records.geometries(rows), ellipsoid) for rows in groups]
    points = cartesian(records.coordinates.take(np.concatenate(groups), axis=0), ellipsoid)
    return [distinct_locations(each) for each in np.split(points, np.cumsum([len(rows) for rows in groups[:-1]]))]


def _cost(points: int, k: int) -> int:
    """Refuses a job that is too large."""
    if points * k > MAX_POINTS_TIMES_NEIGHBORS:
        text = tr(
            "{points} points with {neighbors} neighbours each is too much: points times neighbours may be at most "
            "{limit}. Set fewer neighbours, or split the layer."
        )
        limit = number(MAX_POINTS_TIMES_NEIGHBORS)
        raise TooLargeError(text.format(points=number(points), neighbors=number(k), limit=limit))
    return points * (k + 2) + GROUP_OVERHEAD
