"""The two detectors. Each holds its settings, and says what to score and which rule sets the threshold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Union

from .. import progress
from ..errors import TooFewError, check_choice, check_neighbors, check_not_negative, check_threshold
from ..neighbors.index import NeighborIndex
from ..space.geodesy import Ellipsoid, check_ellipsoid
from .models import FEWEST_LOCATIONS, KDistanceModel, Model, fit_lof
from .search import FEWEST_POINTS, PublishedSearch, RecommendedSearch, Search
from .thresholds import FENCE_FACTORS, Cutoff, Fence, Fixed, Percent, given_rule

COINCIDENT_RULES = ("features", "locations")
SEARCHES = {search.name: search for search in (RecommendedSearch, PublishedSearch)}
FEWEST_FOR_OWN_FENCE = 20

# A way to find a cutoff. Rules are hashable, so that groups with the same rule can be fitted together.
Rule = Union[Fixed, Percent, Fence, Search]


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
        fewest = 3 if k and given_rule(k, self.percent, self.threshold) else FEWEST_POINTS
        if points < max(k + 1, fewest):
            most_neighbors = points - 1 if points >= fewest and locations > 1 else 0
            raise TooFewError(points, max(k + 1, fewest), locations=False, most_neighbors=most_neighbors)
        if locations < 2:
            raise TooFewError(locations, 2, locations=True)
        return "features" if locations < min(points, max(k + 1, FEWEST_LOCATIONS)) else self.coincident

    def rule(self, total: int) -> Rule:
        """The rule that sets the threshold for this many points."""
        search = SEARCHES[self.search]
        ks = (int(self.neighbors),) if self.neighbors else search.candidate_ks(max(total, FEWEST_POINTS))
        given = given_rule(ks[0], self.percent, self.threshold)
        return given if given and len(ks) == 1 else search(ks, given)

    def rule_for_input(self, of_reference: Cutoff, features: int, is_alike: bool) -> Percent | None:
        """With a reference, the rule that takes the threshold from the input's scores. None: the reference's holds."""
        return None if self.percent is None else Percent(of_reference.k, self.percent)

    def fit(self, indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> Sequence[Mapping[int, Model]]:
        """For each index, a model for each k."""
        return fit_lof(indexes, ks)


@dataclass(frozen=True)
class GlobalDetector:
    """The settings of `global_outliers`. Its methods do what those of LocalDetector do."""

    neighbors: int = 1
    percent: float | None = None
    threshold: float | None = None
    sensitivity: str = "medium"
    coincident: str = "locations"
    ellipsoid: Ellipsoid | None = None
    min_distance: ClassVar[None] = None  # the distance to an inlier is measured only for local outliers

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

    def rule(self, total: int) -> Rule:
        k = int(self.neighbors)
        return given_rule(k, self.percent, self.threshold) or Fence(k, self.sensitivity)

    def rule_for_input(self, of_reference: Cutoff, features: int, is_alike: bool) -> Percent | Fence | None:
        """`is_alike`: the input and the reference are both points, both lines or both polygons."""
        if self.percent is not None:
            return Percent(of_reference.k, self.percent)
        # How far centres are from each other says little of how far donors are from centres. It serves only where
        # the input is too small to have quartiles of its own.
        holds = self.threshold is not None or (features < FEWEST_FOR_OWN_FENCE and of_reference.can_flag and is_alike)
        return None if holds else Fence(of_reference.k, self.sensitivity)

    def fit(self, indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> Sequence[Mapping[int, Model]]:
        return [{k: KDistanceModel(index, k) for k in ks} for index in progress.steps(indexes)]


Detector = Union[LocalDetector, GlobalDetector]
