"""The scores of a layer, and what follows from them under the settings in its metadata."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan

import numpy as np

from ..algorithms.compat import QgsProcessingException
from ..algorithms.tables.numbers import number_in
from ..core import OutlierError, progress
from ..core.detection import Counts
from ..core.neighbors.index import NeighborIndex
from ..core.neighbors.locations import locations_of
from ..core.outliers.models import MOST_SLACK
from ..core.outliers.thresholds import Basis, Cutoff, percent_cutoff
from ..core.placement import DISTANCES, Placement, place_groups
from ..core.sorting import rows_by_label
from ..core.space.geometry import as_shapes
from ..language import tr
from .result_layer import Result, newest_score

FILE_ROUNDING = 1e-9  # as a share of a number; some formats keep fewer digits than the run had
K_IF_UNKNOWN = 5  # the search gives each group a k of its own


@dataclass(frozen=True, eq=False)
class Verdicts:
    is_outlier: np.ndarray
    threshold: float | None  # None where each group has its own
    is_inclusive: bool = False
    percent: float | None = None  # that gave them

    def line_in(self, scores: np.ndarray, group: np.ndarray | slice = slice(None)) -> float:
        """The threshold. Where each group has its own, the score of its mildest outlier, or else its highest."""
        if self.threshold is not None:
            return self.threshold
        return float(scores[group].min(initial=scores[group].max(), where=self.is_outlier[group]))


class Scores:
    """Making it reads the layer. Each array has an entry for every feature that was judged."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.field = newest_score(result.fields) or ""
        self.is_local = self.field == "LOF"
        self.measure = DISTANCES[int(result.settings.get("DISTANCES", 0))]
        self.k = int(float(result.settings.get("NEIGHBORS_USED") or result.settings.get("NEIGHBORS") or K_IF_UNKNOWN))
        numbers = result.numbers(self.field, "OUTLIER", "OUT_RANK", "OUT_DIST")
        self.rows = np.flatnonzero(np.isfinite(numbers[:2]).all(axis=0))  # among the result's records
        self.values, flags, self.ranks, self.distances = numbers[:, self.rows]
        self.ids = result.ids[self.rows]
        self.names = result.texts([] if result.name_field is None else [result.name_field])[self.rows]
        self.descriptions = result.texts(result.describing_fields)[self.rows]
        self.groups = rows_by_label(result.records.groups[self.rows])  # the entries of each, by its number
        self.by_rank = np.lexsort((-self.values, self.ranks))  # among groups, the higher score comes first
        self.stored = self._stored(flags == 1)

        # Scores within their slack of each other tie. For a LOF it is a share of the score; for a distance it is fixed.
        self._slack = self.values.copy() if self.is_local else np.ones(len(self.values))
        for members in progress.steps(list(self.groups.values())):
            self._slack[members] *= _widest_tie(self.values[members], self.ranks[members], self._slack[members])
        self.obstacle = self._obstacle()  # why no other threshold can be tried, if so
        try:
            self._placements = self.place()
        except (OutlierError, QgsProcessingException):  # the layer has lost its coordinates, or has another CRS
            self._placements = []
        self.has_distances = self.is_local and bool(result.column_name("OUT_DIST"))
        self.can_be_kept = not self.obstacle and (not self.has_distances or self._gives_its_distances())

    def place(self) -> list[Placement]:
        """The records and the reference, if the project has it, as the run measured them."""
        result = self.result
        reference = result.reference.records if result.reference else None
        return place_groups(result.records, reference, self.measure, result.transform)

    def counts(self, verdicts: Verdicts) -> Counts:
        outliers = int(np.count_nonzero(verdicts.is_outlier))
        return Counts(outliers, len(self.ids) - outliers, len(self.result.ids) - len(self.ids))

    def above(self, threshold: float) -> Verdicts:
        """As a run with this THRESHOLD gives them."""
        return Verdicts(Cutoff(threshold, Basis.FIXED).flags(self.values, self._slack), threshold)

    def highest(self, percent: float) -> Verdicts:
        """As a run with this PERCENT gives them."""
        is_outlier = np.zeros(len(self.ids), bool)
        for members in progress.steps(list(self.groups.values())):
            values, slack = self.values[members], self._slack[members]
            cutoff = percent_cutoff(percent, values, slack)
            if self.result.group_fields:
                cutoff = cutoff.in_group_of(len(values))
            is_outlier[members] = cutoff.flags(values, slack)
        threshold = cutoff.threshold if len(self.groups) == 1 else None
        return Verdicts(is_outlier, threshold, cutoff.inclusive, percent)

    def percent_to_repeat(self, verdicts: Verdicts) -> float | None:
        """The least percent that gives these verdicts, if one is known to."""
        if verdicts.percent or self.result.group_fields or verdicts.threshold is None or self.obstacle:
            return verdicts.percent
        counts = self.counts(verdicts)
        return counts.percent if 0 < counts.outliers <= counts.inliers else None

    def threshold_to_repeat(self, verdicts: Verdicts) -> float | None:
        """A fixed threshold of few digits that gives these verdicts, if there is one."""
        threshold = verdicts.threshold
        if threshold is None:
            return None
        if verdicts.is_inclusive:
            threshold = (threshold + self.values.max(initial=0, where=~verdicts.is_outlier)) / 2
        is_round = threshold == float(f"{threshold:.7g}")  # as a typed one is
        roundings = (float(f"{threshold:.{digits}g}") for digits in range(7 if is_round else 4, 15))
        return next((each for each in roundings if (self.above(each).is_outlier == verdicts.is_outlier).all()), None)

    def distances_to_inliers(self, verdicts: Verdicts) -> np.ndarray:
        """OUT_DIST: from each local outlier to the nearest inlier of its group. NaN for the inliers."""
        distances = np.full(len(self.ids), nan)
        for group, members in progress.steps(list(self.groups.items())):
            flagged = verdicts.is_outlier[members]
            if flagged.any():
                placement = self._placement_of(group)
                locations = locations_of(placement.records.coordinates[self.rows[members]], placement.metric.ellipsoid)
                of_outliers = locations.of_point[flagged]
                is_inlier = np.ones(len(locations), bool)
                is_inlier[of_outliers] = False
                index = NeighborIndex(locations, locations.counts, placement.metric.ellipsoid)
                distances[members[flagged]] = index.distances_to(is_inlier, locations.coordinates[of_outliers])
        return distances

    def neighbours(self, row: int, count: int) -> list[int]:
        """The nearest rows of its group, one for each location: those of the reference, if the project has it."""
        if not (self._placements and self._placements[0].records.usable[row]):
            return []
        group = self.result.records.groups[row]
        placement = self._placement_of(group)
        fitted = placement.fitted
        is_candidate = fitted.usable & (fitted.groups == group)
        if not placement.reference:
            is_candidate &= (fitted.coordinates != fitted.coordinates[row]).any(axis=1)
        rows = np.flatnonzero(is_candidate)
        if not len(rows):
            return []
        own = placement.records.geometries(np.array([row]))
        location = locations_of(as_shapes(own) if fitted.shapes else own, placement.metric.ellipsoid)
        index = NeighborIndex(location, location.counts, placement.metric.ellipsoid)
        by_location: dict[bytes, int] = {}
        for each in rows[index.k_distances(1, fitted.geometries(rows)).argsort()]:
            by_location.setdefault(fitted.coordinates[each].tobytes(), each)
            if len(by_location) == count:
                break
        return list(by_location.values())

    def _placement_of(self, group: int) -> Placement:
        return next(each for each in self._placements if each.groups[group])

    def _gives_its_distances(self) -> bool:
        """Whether the layer's own coordinates give the OUT_DIST that it has."""
        is_placed = self._placements and self._placements[0].records.usable[self.rows].all()
        if "REFERENCE" in self.result.settings or not is_placed:
            return False
        return bool((is_same(self.distances_to_inliers(self.stored), self.distances) | np.isnan(self.distances)).all())

    def _stored(self, is_outlier: np.ndarray) -> Verdicts:
        """With the threshold that the settings give if it suits the verdicts, or else with one that does."""
        percent = float(self.result.settings.get("PERCENT") or 0) or None
        lowest_outlier = float(self.values.min(initial=np.inf, where=is_outlier))
        highest_inlier = float(self.values.max(initial=0, where=~is_outlier))
        if highest_inlier >= lowest_outlier:
            return Verdicts(is_outlier, None, percent=percent)
        threshold = number_in(self.result.settings.get("THRESHOLD_USED"))
        if not highest_inlier * (1 - MOST_SLACK) <= threshold <= lowest_outlier * (1 + MOST_SLACK):
            threshold = lowest_outlier if is_outlier.any() else highest_inlier
        return Verdicts(is_outlier, threshold, threshold >= lowest_outlier, percent)

    def _obstacle(self) -> str:
        settings = self.result.settings
        if not settings.get("ALGORITHM", "").endswith("localoutliers" if self.is_local else "globaloutliers"):
            return tr("This layer lacks the settings of its run. To try another threshold, run again.")
        if settings.get("OUTLIERS_ONLY") == "true":
            return tr("This layer holds only the outliers. To try another threshold, run again with all the features.")
        if number_in(settings.get("MIN_DISTANCE")) > 0:
            return tr("This run had a minimum distance. To try another threshold, run again.")
        if self.result.is_filtered:
            return tr("This layer is filtered. To try another threshold, clear the filter or run again.")
        judged_by_run = number_in(settings.get("OUTLIER_COUNT")) + number_in(settings.get("INLIER_COUNT"))
        if len(self.ids) != judged_by_run or np.isnan(self._slack).any():
            return tr("This layer has changed since its run. To try another threshold, run again.")
        return ""


def is_same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.isclose(first, second, rtol=FILE_ROUNDING, atol=0, equal_nan=True)


def _widest_tie(scores: np.ndarray, ranks: np.ndarray, scales: np.ndarray) -> float:
    """The largest gap between scores of one rank, divided by their scale. NaN if the ranks do not fit the scores."""
    order = np.lexsort((-scores, ranks))
    scores, ranks, scales = scores[order], ranks[order], scales[order]
    gaps = scores[ranks.searchsorted(ranks)] - scores
    allowed = MOST_SLACK * (1 + scores)
    if not (ranks >= 1).all() or (gaps > allowed).any() or (np.diff(scores) > allowed[1:]).any():
        return nan
    return float(np.divide(gaps, scales, out=np.zeros(len(scores)), where=scales > 0).max(initial=0))
