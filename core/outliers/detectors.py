"""The two detectors. Each holds its settings, and says what to score and how to set the threshold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Optional, Union

from .. import progress
from ..errors import TooFewError, check_choice, check_neighbors, check_not_negative, check_threshold
from ..neighbors.index import NeighborIndex
from ..space.geodesy import Ellipsoid, check_ellipsoid
from .models import FEWEST_LOCATIONS, KDistanceModel, Model, fit_lof
from .search import BLATANT, FEWEST_POINTS, SEARCHES, SearchTable
from .thresholds import FENCE_FACTORS, Basis, Cutoff, fence, given_cutoff

COINCIDENT_RULES = ("features", "locations")

# The model at the k to use, the cutoff for its scores, and the search that found them, if any.
Choice = tuple[Model, Cutoff, Optional[SearchTable]]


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
        check_ellipsoid(self.ellipsoid)
        check_not_negative("min_distance", self.min_distance)

    def counting(self, points: int, locations: int, as_reference: bool) -> str:
        """Whether to count "features" or "locations" in a group of this size. Raises TooFewError if neither works."""
        k = int(self.neighbors or 0)
        fewest = 3 if k and self._is_cutoff_given else FEWEST_POINTS
        if points < max(k + 1, fewest):
            most_neighbors = points - 1 if points >= fewest and locations > 1 else 0
            raise TooFewError(points, max(k + 1, fewest), locations=False, most_neighbors=most_neighbors)
        if locations < 2:
            raise TooFewError(locations, 2, locations=True)
        return "features" if locations < min(points, max(k + 1, FEWEST_LOCATIONS)) else self.coincident

    def ks_to_try(self, total: int) -> tuple[int, ...]:
        """The values of k to choose among, for this many points."""
        if self.neighbors:
            return (int(self.neighbors),)
        return SEARCHES[self.search].candidate_ks(max(total, FEWEST_POINTS))

    def fit(self, indexes: Sequence[NeighborIndex], ks: tuple[int, ...]) -> list[Choice]:
        """Score the locations of each index, and choose among `ks`."""
        needs_search = len(ks) > 1 or not self._is_cutoff_given
        with progress.share(0.95):
            fitted = fit_lof(indexes, SEARCHES[self.search].ks_to_fit(ks) if needs_search else ks)
        return [self._choose(models, ks) for models in fitted]

    def _choose(self, models: Mapping[int, Model], ks: tuple[int, ...]) -> Choice:
        if len(ks) == 1 and (given := given_cutoff(models[ks[0]], self.percent, self.threshold)):
            return models[ks[0]], given, None
        table = SearchTable(self.search, {k: models[k].index.counted(models[k].scores) for k in ks})
        model, cutoff = SEARCHES[self.search].choose(table, models)
        if cutoff.threshold > BLATANT:
            # The threshold is the score of the mildest outlier. If even that is huge, new outliers would pass.
            cutoff = replace(cutoff, for_new_points=Cutoff(BLATANT, Basis.CAPPED))
        # What was given has no say in k, so that a larger percent keeps all the flags of a smaller one.
        return model, given_cutoff(model, self.percent, self.threshold) or cutoff, table

    @property
    def _is_cutoff_given(self) -> bool:
        return self.percent is not None or self.threshold is not None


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
        check_ellipsoid(self.ellipsoid)

    def counting(self, points: int, locations: int, as_reference: bool) -> str:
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
        return self.coincident

    def ks_to_try(self, total: int) -> tuple[int, ...]:
        return (int(self.neighbors),)

    def fit(self, indexes: Sequence[NeighborIndex], ks: tuple[int, ...]) -> list[Choice]:
        models = [KDistanceModel(index, ks[0]) for index in progress.steps(indexes)]
        return [(model, self.cutoff_for(model), None) for model in models]

    def cutoff_for(self, model: Model) -> Cutoff:
        index = model.index
        given = given_cutoff(model, self.percent, self.threshold)
        return given or fence(self.sensitivity, index.counted(model.scores), index.shapes, index.ellipsoid)


Detector = Union[LocalDetector, GlobalDetector]
