"""A fit: the scores of one group's points, and the threshold chosen for them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..neighbors.locations import Locations
from ..ranks import rank
from ..space.shapes import Places
from .cutoff import Cutoff
from .model import Model
from .search_table import SearchTable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class NewPoints(NamedTuple):
    """What a fit says of other points than its own."""

    scores: np.ndarray
    is_outlier: np.ndarray
    ranks: np.ndarray
    inlier_distances: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Scores and verdicts in the order of the input points, and the fitted model behind them."""

    locations: Locations
    model: Model
    cutoff: Cutoff
    dimensions: int
    coincident: str  # as used: "features" also where the locations were too few to be counted
    min_distance: float | None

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
        return self.cutoff.k

    @property
    def threshold(self) -> float:
        return self.cutoff.threshold

    @property
    def percent(self) -> float | None:
        """As given or as searched; None where the threshold came another way."""
        return self.cutoff.percent

    @property
    def search(self) -> SearchTable | None:
        return self.cutoff.search

    @property
    def counted_scores(self) -> np.ndarray:
        """The scores of the fitted points as they count: one for each point, or one for each location."""
        return self.model.index.counted(self.model.scores)

    def score_new(self, places: Places) -> np.ndarray:
        """Score usable points or shapes, in the metric's coordinates, against the fitted ones."""
        return self.model.score(places)

    def judge_new(self, places: Places, scores: np.ndarray) -> NewPoints:
        """The verdicts and ranks of new points, given their scores from `score_new`."""
        distances = np.full(len(scores), np.nan)
        if self.min_distance is not None:
            distances = self._inlier_distances(self.model.index.queries(places), scores)
        is_outlier = self.flags(scores) & ~self._is_too_near(distances)
        return NewPoints(scores, is_outlier, self.rank(scores), distances)

    def as_reference(self) -> Fit:
        """This fit, with a threshold that suits new points."""
        for_new = self.cutoff.for_new_points
        return replace(self, cutoff=replace(for_new, search=self.search)) if for_new else self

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
        if self.min_distance is not None and flagged.any():
            is_inlier = ~self.flags(self.model.scores)
            distances[flagged] = self.model.index.distances_to(is_inlier, queries[flagged])
        return distances

    def _is_too_near(self, distances: np.ndarray) -> np.ndarray:
        return distances + self.model.index.tolerance < (self.min_distance or 0)
