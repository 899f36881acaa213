"""The scores of a layer, and the verdicts that another threshold would give."""

from __future__ import annotations

from array import array
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
from qgis.core import QgsExpression, QgsFeatureRequest, QgsGeometry

from ..algorithms.compat import POINT_GEOMETRY
from ..algorithms.fields import as_text
from ..algorithms.tables.numbers import number_in
from ..core import WGS84, LocalDetector, TooFewError, progress
from ..core.detection import Counts
from ..core.neighbors.locations import distinct_locations
from ..core.outliers.detectors import COINCIDENT_RULES
from ..core.outliers.models import MOST_SLACK
from ..core.outliers.thresholds import Basis, Cutoff, Percent
from ..core.records import label_text
from ..core.sorting import rows_by_label
from ..core.space.geodesy import cartesian
from ..language import tr
from .result_layer import Result, newest_score

ANY_K = 1  # a cutoff only carries the number of neighbours along
NEIGHBOURS_SHOWN = 5
BEST_RANKS = 5  # the rows with such a rank are enough to find the group field by


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    values: list[Any]  # in the group fields
    rows: np.ndarray
    counted: np.ndarray  # the rows that a percent counts: all, or one for each location


@dataclass(frozen=True, eq=False)
class Verdicts:
    is_outlier: np.ndarray
    threshold: float | None  # None where each group has its own
    is_inclusive: bool = False
    percent: float | None = None  # as typed


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array has an entry for every feature that was judged."""

    is_local: bool
    ids: np.ndarray
    values: np.ndarray
    ranks: np.ndarray
    slack: np.ndarray
    names: list[str]
    places: np.ndarray  # x and y, or NaN
    has_distance: np.ndarray  # whether OUT_DIST is filled
    stored: Verdicts
    groups: list[Group]
    group_fields: list[str]
    skipped_ids: np.ndarray
    obstacle: str  # why no other threshold can be tried, if so
    caution: str  # what a percent has to assume, if anything

    @cached_property
    def by_rank(self) -> np.ndarray:
        """All the rows. Among groups, the higher score comes first."""
        return np.lexsort((-self.values, self.ranks))

    @cached_property
    def group_of_row(self) -> np.ndarray:
        numbers = np.zeros(len(self.ids), np.int32)
        for number, group in enumerate(self.groups):
            numbers[group.rows] = number
        return numbers

    def counts(self, verdicts: Verdicts) -> Counts:
        outliers = int(np.count_nonzero(verdicts.is_outlier))
        return Counts(outliers, len(self.ids) - outliers, len(self.skipped_ids))

    def above(self, threshold: float) -> Verdicts:
        """As a run with this THRESHOLD gives them."""
        return Verdicts(Cutoff(ANY_K, threshold, Basis.FIXED).flags(self.values, self.slack), threshold)

    def highest(self, percent: float) -> Verdicts:
        """As a run with this PERCENT gives them."""
        is_outlier = np.zeros(len(self.ids), bool)
        for group in progress.steps(self.groups):
            cutoff = Percent(ANY_K, percent).cutoff_for(self.values[group.counted], self.slack[group.counted])
            is_outlier[group.rows] = cutoff.flags(self.values[group.rows], self.slack[group.rows])
        threshold = cutoff.threshold if len(self.groups) == 1 else None
        return Verdicts(is_outlier, threshold, cutoff.inclusive, percent)

    def reach(self, row: int) -> float:
        """How far around a row its nearest neighbours in its group lie, in the units of the layer."""
        others = self.places[self.groups[self.group_of_row[row]].rows]
        distances = np.abs(others - self.places[row])
        distances = np.maximum(distances[:, 0], distances[:, 1])
        distances = distances[distances > 0]
        if not len(distances):
            return 0.0
        last = min(NEIGHBOURS_SHOWN, len(distances)) - 1
        return float(np.partition(distances, last)[last])


def read_scores(result: Result) -> Scores:
    score_name = newest_score(result.fields) or ""
    is_local = score_name == "LOF"
    group_fields = _group_fields(result, score_name)
    rows = _read_rows(result, score_name, group_fields)
    values, verdicts, ranks, distances = np.frombuffer(rows.numbers).reshape(-1, 4).T.copy()
    is_outlier = verdicts == 1
    spots = np.frombuffer(rows.spots).reshape(-1, 3)

    # The slack of a local outlier factor is a share of it. That of a distance is the same for all.
    scales = values if is_local else np.ones(len(values))
    slack = np.zeros(len(values))
    is_whole = True
    has_stacks = False
    groups = []
    for label, members in progress.steps(list(rows_by_value(rows.labels).items())):
        counted = members[_counted(result, spots[members], is_local)]
        has_stacks |= len(counted) < len(members)
        tie = widest_tie(values[counted], ranks[counted], scales[counted])
        # Points on one location are 0 apart, and take a rank each, only if the run counted them all.
        if "COINCIDENT" not in result.settings and (tie is None or 0 in values[members]):
            counted = members
        if tie is None:  # with a reference too, every row takes a rank
            tie = widest_tie(values[members], ranks[members], scales[members])
        is_whole &= tie is not None
        slack[members] = scales[members] * (tie or 0)
        groups.append(Group(label_text(label), rows.group_values[label], members, counted))

    has_distance = ~np.isnan(distances)
    scores = Scores(
        is_local=is_local,
        ids=np.array(rows.ids, np.int64),
        values=values,
        ranks=ranks,
        slack=slack,
        names=rows.names,
        places=spots[:, :2],
        has_distance=has_distance,
        stored=_stored(result, values, is_outlier),
        groups=groups,
        group_fields=[result.layer_fields.at(index).name() for index in group_fields],
        skipped_ids=np.array(rows.skipped_ids, np.int64),
        obstacle=_obstacle(result, is_outlier, has_distance & is_local, is_whole),
        caution=_caution(result, spots, groups, has_stacks),
    )
    _ = scores.by_rank, scores.group_of_row  # too slow to leave for the window's thread
    return scores


@dataclass
class _Rows:
    """The features that were judged. Flat arrays take a tenth of the memory of lists."""

    ids: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    labels: list[Hashable] = field(default_factory=list)
    numbers: array[float] = field(default_factory=lambda: array("d"))  # score, OUTLIER, OUT_RANK and OUT_DIST
    spots: array[float] = field(default_factory=lambda: array("d"))  # three numbers, as `_spot` gives them
    group_values: dict[Hashable, list[Any]] = field(default_factory=dict)  # by label
    skipped_ids: list[int] = field(default_factory=list)


def _read_rows(result: Result, score_name: str, group_fields: list[int]) -> _Rows:
    ours = [result.fields.index(name) for name in (score_name, "OUTLIER", "OUT_RANK", "OUT_DIST")]
    wanted = {*ours, *group_fields, *result.coordinate_columns, result.name_field}
    request = QgsFeatureRequest().setSubsetOfAttributes([index for index in wanted if index is not None])
    use_z = result.settings.get("USE_Z") == "true"
    rows = _Rows()
    known_labels: dict[Hashable, Hashable] = {}
    for feature in result.features(request):
        numbers = [nan if index is None else number_in(feature[index]) for index in ours]
        if not isfinite(numbers[0] + numbers[1]):
            rows.skipped_ids.append(feature.id())
            continue
        values = [feature[index] for index in group_fields]
        label = tuple(map(as_text, values))
        rows.ids.append(feature.id())
        rows.names.append(result.name(feature))
        rows.labels.append(known_labels.setdefault(label, label))
        rows.numbers.extend(numbers)
        rows.spots.extend(_spot(result.geometry(feature), use_z))
        rows.group_values.setdefault(label, values)
    return rows


def _spot(geometry: QgsGeometry, use_z: bool) -> tuple[float, float, float]:
    """x, y and a third number, which are the same for features on one location: a height, or a shape's length."""
    if geometry.type() == POINT_GEOMETRY:
        point = geometry.vertexAt(0)
        return point.x(), point.y(), point.z() if use_z else 0.0
    if geometry.isEmpty():
        return nan, nan, nan
    middle = geometry.centroid().vertexAt(0)
    return middle.x(), middle.y(), geometry.length()


def _group_fields(result: Result, score_name: str) -> list[int]:
    """As the settings name them. Without settings: none or one, whichever explains the ranks with the fewest groups."""
    if "ALGORITHM" in result.settings:
        named = map(result.field_named, filter(None, result.settings.get("GROUP_FIELD", "").split(";")))
        return [index for index in named if index is not None]
    rank = QgsExpression.quotedColumnRef(result.column_name("OUT_RANK"))
    best = list(result.features(QgsFeatureRequest().setFilterExpression(f"try(to_real({rank})) <= {BEST_RANKS}")))
    scores = np.array([result.number(feature, score_name) for feature in best])
    ranks = np.array([result.number(feature, "OUT_RANK") for feature in best])
    own = [index for index in range(result.layer_fields.count()) if index not in result.fields.ours]
    group_counts = {}
    for fields in progress.steps([(), *((index,) for index in own)]):
        labels = [tuple(as_text(feature[index]) for index in fields) for feature in best]
        if could_be_groups(labels, scores, ranks):
            group_counts[fields] = len(set(labels))
    return list(min(group_counts, key=group_counts.__getitem__, default=()))


def _counted(result: Result, spots: np.ndarray, is_local: bool) -> np.ndarray:
    """Which rows of one group a percent counts."""
    everything = np.arange(len(spots))
    coincident = COINCIDENT_RULES[int(result.settings.get("COINCIDENT", COINCIDENT_RULES.index("locations")))]
    if coincident == "features" or not np.isfinite(spots).all():
        return everything
    locations = distinct_locations(cartesian(spots, WGS84 if result.crs.isGeographic() else None))
    if is_local and "REFERENCE" not in result.settings:
        neighbors = int(float(result.settings.get("NEIGHBORS", 0))) or None
        with suppress(TooFewError):
            if LocalDetector(neighbors, percent=1).counting(len(spots), len(locations), False) == "features":
                return everything
    one_for_each = np.empty(len(locations), np.intp)
    one_for_each[locations.of_point] = everything
    return one_for_each


def _stored(result: Result, values: np.ndarray, is_outlier: np.ndarray) -> Verdicts:
    """With the threshold that the settings give if it suits the verdicts, or else with one that does."""
    lowest_outlier = float(values.min(initial=np.inf, where=is_outlier))
    highest_inlier = float(values.max(initial=0, where=~is_outlier))
    if highest_inlier >= lowest_outlier:
        return Verdicts(is_outlier, None)
    used = number_in(result.settings.get("THRESHOLD_USED"))
    if not isnan(used) and highest_inlier * (1 - MOST_SLACK) <= used <= lowest_outlier * (1 + MOST_SLACK):
        return Verdicts(is_outlier, used, is_inclusive=used >= lowest_outlier)
    if is_outlier.any():
        return Verdicts(is_outlier, lowest_outlier, is_inclusive=True)
    return Verdicts(is_outlier, highest_inlier)


def _obstacle(result: Result, is_outlier: np.ndarray, has_distance: np.ndarray, is_whole: bool) -> str:
    if result.settings.get("OUTLIERS_ONLY") == "true" or is_outlier.all():
        return tr("This layer holds only the outliers. To try another threshold, run again with all the features.")
    # Only an outlier has a distance to the inliers, unless a minimum distance has spared it.
    if number_in(result.settings.get("MIN_DISTANCE")) > 0 or (has_distance & ~is_outlier).any():
        return tr("This run had a minimum distance. To try another threshold, run again.")
    if not is_whole:
        return tr(
            "The ranks do not fit the scores: the layer is filtered, has been edited, or was grouped by several "
            "fields. To try another threshold, clear the filter or run again."
        )
    return ""


def _caution(result: Result, spots: np.ndarray, groups: list[Group], has_stacks: bool) -> str:
    counts_features = result.settings.get("COINCIDENT") == str(COINCIDENT_RULES.index("features"))
    if not (counts_features or np.isfinite(spots).all()):
        return tr("The panel cannot tell which rows share a location, so the percent counts every row.")
    if "COINCIDENT" in result.settings or not has_stacks:
        return ""
    if any(len(group.counted) < len(group.rows) for group in groups):
        return tr("Some points share a location. Going by the ranks, the percent counts each location once.")
    return tr("Some points share a location. Going by the ranks, the percent counts every one of them.")


def widest_tie(scores: np.ndarray, ranks: np.ndarray, scales: np.ndarray) -> float | None:
    """The largest gap between two scores that tie, divided by their scale. As slack, it gives just the run's ties.

    None if these are not the very scores that were ranked together.
    """
    if not ((ranks >= 1) & (ranks <= len(scores))).all():
        return None
    gaps = np.sort(scores)[len(scores) - ranks.astype(np.intp)] - scores
    if _is_wide(gaps, scores).any():
        return None
    return float(np.divide(gaps, scales, out=np.zeros(len(scores)), where=scales > 0).max(initial=0))


def could_be_groups(values: Sequence[Hashable], scores: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether, among the rows with each value, the ranks start at 1 and rise as the scores fall."""
    for rows in rows_by_value(values).values():
        falling = rows[np.argsort(-scores[rows])]
        is_lower = _is_wide(np.diff(scores[falling]), scores[falling[1:]])
        if ranks[falling[0]] != 1 or (np.diff(ranks[falling])[is_lower] <= 0).any():
            return False
    return True


def rows_by_value(values: Sequence[Hashable]) -> dict[Hashable, np.ndarray]:
    numbers: dict[Hashable, int] = {}
    labels = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
    return dict(zip(numbers, rows_by_label(labels).values()))


def _is_wide(gaps: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Too wide for a tie, or for the rounding of a file."""
    return np.abs(gaps) > MOST_SLACK * (1 + scores)
