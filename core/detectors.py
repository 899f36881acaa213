"""The settings of each kind of detection, checked once, and what each measures and decides by."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from . import progress
from .checks import check_choice, check_ellipsoid, check_neighbors, check_threshold
from .neighbors.geodesy import Ellipsoid
from .neighbors.index import NeighborIndex
from .rules.decision import Rule
from .rules.published import PublishedSearch
from .rules.recommended import RecommendedSearch
from .rules.search import FEWEST_POINTS, candidate_ks
from .rules.thresholds import FENCE_FACTORS, Fence, given_rule
from .scores.kdistance import KDistanceModel
from .scores.lof import fit_lof
from .scores.model import Model

COINCIDENT_RULES = ("features", "locations")
SEARCHES = {search.name: search for search in (RecommendedSearch, PublishedSearch)}


class Detector(Protocol):
    @property
    def coincident(self) -> str: ...

    @property
    def ellipsoid(self) -> Ellipsoid | None: ...

    @property
    def fewest_points(self) -> int: ...

    def rule(self, total: int) -> Rule:
        """The rule for this many points."""

    def fit(self, indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> Sequence[Mapping[int, Model]]:
        """For each index, a model for each k."""


@dataclass(frozen=True)
class LocalDetector:
    """The settings of `local_outliers`."""

    neighbors: int | None = None
    percent: float | None = None
    threshold: float | None = None
    search: str = "recommended"
    coincident: str = "features"
    ellipsoid: Ellipsoid | None = None

    def __post_init__(self) -> None:
        if self.neighbors is not None:
            check_neighbors(self.neighbors, least=2)
        check_threshold(self.percent, self.threshold)
        check_choice("search", self.search, SEARCHES)
        check_choice("coincident", self.coincident, COINCIDENT_RULES)
        check_ellipsoid(self.ellipsoid)

    @property
    def fewest_points(self) -> int:
        k = int(self.neighbors or 0)
        return k + 1 if k and given_rule(k, self.percent, self.threshold) else max(k + 1, FEWEST_POINTS)

    def rule(self, total: int) -> Rule:
        ks = (int(self.neighbors),) if self.neighbors else candidate_ks(max(total, FEWEST_POINTS))
        given = given_rule(ks[0], self.percent, self.threshold)
        return given if given and len(ks) == 1 else SEARCHES[self.search](ks, given)

    def fit(self, indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> Sequence[Mapping[int, Model]]:
        return fit_lof(indexes, ks)


@dataclass(frozen=True)
class GlobalDetector:
    """The settings of `global_outliers`."""

    neighbors: int = 1
    percent: float | None = None
    threshold: float | None = None
    sensitivity: str = "medium"
    coincident: str = "locations"
    ellipsoid: Ellipsoid | None = None

    def __post_init__(self) -> None:
        check_neighbors(self.neighbors, least=1)
        check_threshold(self.percent, self.threshold)
        check_choice("sensitivity", self.sensitivity, FENCE_FACTORS)
        check_choice("coincident", self.coincident, COINCIDENT_RULES)
        check_ellipsoid(self.ellipsoid)

    @property
    def fewest_points(self) -> int:
        return int(self.neighbors) + 1

    def rule(self, total: int) -> Rule:
        k = int(self.neighbors)
        return given_rule(k, self.percent, self.threshold) or Fence(k, self.sensitivity)

    def fit(self, indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> Sequence[Mapping[int, Model]]:
        return [{k: KDistanceModel(index, k) for k in ks} for index in progress.steps(indexes)]
