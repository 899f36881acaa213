"""The scores of a layer, and the verdicts that another threshold would give under the settings in its metadata."""

from __future__ import annotations

from array import array
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from math import isfinite, isnan, nan
from sys import intern
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateTransformContext, QgsFeatureRequest

from ..algorithms.attributes import as_text
from ..algorithms.compat import QgsProcessingException
from ..algorithms.read.crs import Transformer
from ..algorithms.read.names import description
from ..algorithms.tables.numbers import number_in
from ..core import OutlierError, progress
from ..core.detection import Counts
from ..core.neighbors.index import build_index
from ..core.neighbors.locations import locations_of
from ..core.outliers.models import MOST_SLACK
from ..core.outliers.thresholds import Basis, Cutoff, percent_cutoff
from ..core.placement import DISTANCES, Placement, place_groups
from ..core.records import Records, label_text
from ..core.sorting import rows_by_label
from ..language import tr
from .result_layer import Result, newest_score

FILE_ROUNDING = 1e-9  # as a share of a number; some formats keep fewer digits than the run had


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    values: list[Any]  # in the group fields
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Verdicts:
    is_outlier: np.ndarray
    threshold: float | None  # None where each group has its own
    is_inclusive: bool = False
    percent: float | None = None  # that gave them


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array has an entry for every feature that was judged."""

    is_local: bool
    ids: np.ndarray
    values: np.ndarray
    ranks: np.ndarray
    slack: np.ndarray
    names: list[str]
    descriptions: list[str]
    coordinates: np.ndarray  # x and y, or NaN
    distances: InlierDistances | None  # for a local result, if OUT_DIST can be worked out again
    stored: Verdicts
    groups: list[Group]
    group_of_row: np.ndarray
    group_fields: list[str]
    by_rank: np.ndarray  # all the rows; among groups, the higher score comes first
    skipped_ids: np.ndarray
    obstacle: str  # why no other threshold can be tried, if so

    def counts(self, verdicts: Verdicts) -> Counts:
        outliers = int(np.count_nonzero(verdicts.is_outlier))
        return Counts(outliers, len(self.ids) - outliers, len(self.skipped_ids))

    def above(self, threshold: float) -> Verdicts:
        """As a run with this THRESHOLD gives them."""
        return Verdicts(Cutoff(threshold, Basis.FIXED).flags(self.values, self.slack), threshold)

    def highest(self, percent: float) -> Verdicts:
        """As a run with this PERCENT gives them."""
        is_outlier = np.zeros(len(self.ids), bool)
        for group in progress.steps(self.groups):
            values, slack = self.values[group.rows], self.slack[group.rows]
            cutoff = percent_cutoff(percent, values, slack)
            if self.group_fields:
                cutoff = cutoff.in_group_of(len(values))
            is_outlier[group.rows] = cutoff.flags(values, slack)
        threshold = cutoff.threshold if len(self.groups) == 1 else None
        return Verdicts(is_outlier, threshold, cutoff.inclusive, percent)

    def percent_to_repeat(self, verdicts: Verdicts) -> float | None:
        """The least percent that gives these verdicts, if one is known to."""
        outliers = self.counts(verdicts).outliers
        if verdicts.percent or self.group_fields or verdicts.threshold is None or self.obstacle:
            return verdicts.percent
        return 100 * outliers / len(self.ids) if 0 < 2 * outliers <= len(self.ids) else None

    def threshold_to_repeat(self, verdicts: Verdicts) -> float | None:
        """A fixed threshold of few digits that gives these verdicts, if there is one."""
        if verdicts.threshold is None:
            return None
        threshold = verdicts.threshold
        if verdicts.is_inclusive:
            threshold = (threshold + self.values.max(initial=0, where=~verdicts.is_outlier)) / 2
        is_round = threshold == float(f"{threshold:.7g}")  # as a typed one is
        roundings = (float(f"{threshold:.{digits}g}") for digits in range(7 if is_round else 4, 15))
        return next((each for each in roundings if (self.above(each).is_outlier == verdicts.is_outlier).all()), None)


@dataclass(frozen=True, eq=False)
class InlierDistances:
    """OUT_DIST: from each local outlier to the nearest inlier of its group, measured as the run measured it."""

    placements: list[Placement]
    stored: np.ndarray

    def to_inliers(self, is_outlier: np.ndarray) -> np.ndarray:
        """NaN for the inliers."""
        distances = np.full(len(is_outlier), np.nan)
        for placement in self.placements:
            ellipsoid = placement.metric.ellipsoid
            for rows in progress.steps(list(placement.records.rows_by_group(placement.groups).values())):
                flagged = is_outlier[rows]
                if flagged.any():
                    locations = locations_of(placement.records.coordinates[rows], ellipsoid)
                    is_inlier = np.ones(len(locations), bool)
                    is_inlier[locations.of_point[flagged]] = False
                    queries = locations.coordinates[locations.of_point[flagged]]
                    index = build_index(locations, locations.counts, ellipsoid)
                    distances[rows[flagged]] = index.distances_to(is_inlier, queries)
        return distances


def is_same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.isclose(first, second, rtol=FILE_ROUNDING, atol=0, equal_nan=True)


def read_scores(result: Result) -> Scores:
    score_name = newest_score(result.fields) or ""
    is_local = score_name == "LOF"
    rows = _read_rows(result, score_name)
    values, verdicts, ranks, stored_distances = np.frombuffer(rows.numbers).reshape(-1, 4).T.copy()
    is_outlier = verdicts == 1
    all_ids, places = result.places
    positions = places[all_ids.searchsorted(rows.ids)]
    group_of_row = np.array(rows.groups, np.int32)

    # Scores within their slack of each other tie. For a LOF it is a share of the score, and for a distance it is fixed.
    scales = values if is_local else np.ones(len(values))
    slack = np.zeros(len(values))
    groups = []
    for number, members in progress.steps(list(rows_by_label(group_of_row).items())):
        slack[members] = scales[members] * _widest_tie(values[members], ranks[members], scales[members])
        cells = rows.group_values[number]
        groups.append(Group(label_text(tuple(map(as_text, cells))), cells, members))

    obstacle = _obstacle(result, is_local, len(values), do_ranks_fit=not np.isnan(slack).any())
    distances = None
    if is_local and not obstacle:
        distances = _inlier_distances(result, positions, group_of_row, is_outlier, stored_distances)
    return Scores(
        is_local=is_local,
        ids=np.array(rows.ids, np.int64),
        values=values,
        ranks=ranks,
        slack=slack,
        names=rows.names,
        descriptions=rows.descriptions,
        coordinates=positions[:, :2],
        distances=distances,
        stored=_stored(result, values, is_outlier),
        groups=groups,
        group_of_row=group_of_row,
        group_fields=[result.layer_fields.at(index).name() for index in result.group_fields],
        by_rank=np.lexsort((-values, ranks)),
        skipped_ids=np.array(rows.skipped_ids, np.int64),
        obstacle=obstacle,
    )


@dataclass
class _Rows:
    """The features that were judged. Flat arrays take a tenth of the memory of lists."""

    ids: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)  # numbered as they are met
    numbers: array[float] = field(default_factory=lambda: array("d"))  # score, OUTLIER, OUT_RANK and OUT_DIST
    group_values: dict[int, list[Any]] = field(default_factory=dict)
    skipped_ids: list[int] = field(default_factory=list)


def _read_rows(result: Result, score_name: str) -> _Rows:
    ours = [result.fields.index(name) for name in (score_name, "OUTLIER", "OUT_RANK", "OUT_DIST")]
    wanted = {*ours, *result.group_fields, *result.describing_fields, result.name_field}
    request = QgsFeatureRequest().setSubsetOfAttributes([index for index in wanted if index is not None])
    rows = _Rows()
    group_numbers: dict[Hashable, int] = {}
    for feature in result.features(request):
        numbers = [nan if index is None else number_in(feature[index]) for index in ours]
        if not isfinite(numbers[0] + numbers[1]):
            rows.skipped_ids.append(feature.id())
            continue
        values = [feature[index] for index in result.group_fields]
        group = group_numbers.setdefault(tuple(map(as_text, values)), len(group_numbers))
        rows.ids.append(feature.id())
        rows.names.append(result.name(feature))
        rows.descriptions.append(intern(description(feature[index] for index in result.describing_fields)))
        rows.groups.append(group)
        rows.numbers.extend(numbers)
        rows.group_values.setdefault(group, values)
    return rows


def _stored(result: Result, values: np.ndarray, is_outlier: np.ndarray) -> Verdicts:
    """With the threshold that the settings give if it suits the verdicts, or else with one that does."""
    given = number_in(result.settings.get("PERCENT"))
    percent = given if given > 0 else None
    lowest_outlier = float(values.min(initial=np.inf, where=is_outlier))
    highest_inlier = float(values.max(initial=0, where=~is_outlier))
    if highest_inlier >= lowest_outlier:
        return Verdicts(is_outlier, None, percent=percent)
    used = number_in(result.settings.get("THRESHOLD_USED"))
    if not isnan(used) and highest_inlier * (1 - MOST_SLACK) <= used <= lowest_outlier * (1 + MOST_SLACK):
        return Verdicts(is_outlier, used, used >= lowest_outlier, percent)
    if is_outlier.any():
        return Verdicts(is_outlier, lowest_outlier, True, percent)
    return Verdicts(is_outlier, highest_inlier, percent=percent)


def _widest_tie(scores: np.ndarray, ranks: np.ndarray, scales: np.ndarray) -> float:
    """The largest gap between scores of one rank, divided by their scale. NaN if the ranks do not fit the scores."""
    order = np.lexsort((-scores, ranks))
    scores, ranks, scales = scores[order], ranks[order], scales[order]
    gaps = scores[ranks.searchsorted(ranks)] - scores
    allowed = MOST_SLACK * (1 + scores)
    if not (ranks >= 1).all() or (gaps > allowed).any() or (np.diff(scores) > allowed[1:]).any():
        return nan
    return float(np.divide(gaps, scales, out=np.zeros(len(scores)), where=scales > 0).max(initial=0))


def _inlier_distances(
    result: Result, positions: np.ndarray, groups: np.ndarray, is_outlier: np.ndarray, stored: np.ndarray
) -> InlierDistances | None:
    """None if the inliers are those of a reference layer, or if the layer's coordinates do not give its OUT_DIST."""
    if "REFERENCE" in result.settings or not result.column_name("OUT_DIST") or not np.isfinite(positions).all():
        return None
    measure = DISTANCES[int(result.settings["DISTANCES"])]
    transform = Transformer(QgsCoordinateTransformContext(), planar=measure == "planar")
    try:
        crs = transform.describe(result.crs)
        crs = replace(crs, z_unit=1.0 if crs.is_geographic else crs.unit)
        records = Records.of(positions, groups=groups, labels=tuple(range(groups.max() + 1)), crs=crs)
        distances = InlierDistances(place_groups(records, None, measure, transform), stored)
    except (OutlierError, QgsProcessingException):  # the layer has been given another CRS
        return None
    is_reproduced = is_same(distances.to_inliers(is_outlier), stored) | np.isnan(stored)
    return distances if is_reproduced.all() else None


def _obstacle(result: Result, is_local: bool, judged: int, do_ranks_fit: bool) -> str:
    settings = result.settings
    if not settings.get("ALGORITHM", "").endswith("localoutliers" if is_local else "globaloutliers"):
        return tr("This layer lacks the settings of its run. To try another threshold, run again.")
    if settings.get("OUTLIERS_ONLY") == "true":
        return tr("This layer holds only the outliers. To try another threshold, run again with all the features.")
    if number_in(settings.get("MIN_DISTANCE")) > 0:
        return tr("This run had a minimum distance. To try another threshold, run again.")
    if result.is_filtered:
        return tr("This layer is filtered. To try another threshold, clear the filter or run again.")
    judged_by_run = number_in(settings.get("OUTLIER_COUNT")) + number_in(settings.get("INLIER_COUNT"))
    if judged != judged_by_run or not do_ranks_fit:
        return tr("This layer has changed since its run. To try another threshold, run again.")
    return ""
