"""The summaries of global and local outliers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ..core import GlobalDetector
from ..core.detection import Group
from ..core.outliers import Outliers
from ..core.outliers.fitting import Fit
from ..core.outliers.models import FEWEST_LOCATIONS
from ..core.outliers.search import BLATANT, PERCENT_WITHOUT_GAP
from ..core.outliers.thresholds import Basis
from ..core.records import label_text
from ..core.space.metric import Metric, Transform, distance_text, distance_unit
from ..core.town_list import nearest_towns
from ..language import number, shortened, tr
from . import terms
from .basemap import View
from .summary import MOST_LISTED, DetectionSummary, Names, left_out

GROUPS_IN_LOG = 10
MANY_OUTLIERS = 30  # on one map


class ComparableScores(NamedTuple):
    """Scores that mean the same in every group."""

    values: np.ndarray
    threshold: float
    label: str
    remark: str = ""


class OutlierSummary(DetectionSummary[Outliers]):
    @abstractmethod
    def score_label(self) -> str: ...

    @abstractmethod
    def score_text(self, value: float, metric: Metric, digits: int = 4) -> str:
        """A score with its unit."""

    @abstractmethod
    def meaning(self) -> str:
        """How to read a score."""

    def comparable_scores(self) -> ComparableScores:
        detection = self.detection
        median = float(np.nanmedian(detection.thresholds)) if detection.counts.judged else np.nan
        remark = tr("Each group has its own threshold; this is their median.") if detection.records.grouped_by else ""
        return ComparableScores(detection.scores, median, self.score_label(), remark)

    def near_towns(self, transform: Transform) -> list[str | None]:
        records = self.detection.records
        return list(nearest_towns(records.coordinates[self.listed_rows()], records.crs, transform))

    def listed_rows(self) -> np.ndarray:
        """The outliers, the highest score first. If there are none, the inliers that came nearest."""
        if not self.detection.counts.outliers:
            return self.detection.near_misses
        outliers = np.flatnonzero(self.detection.is_outlier)
        scores = self.comparable_scores().values[outliers]
        return outliers[np.argsort(-scores, kind="stable")[:MOST_LISTED]]

    def views(self) -> list[View]:
        found = self.detection
        if not found.counts.judged:
            return []
        shown = [found.map_placement.records.vertices(found.records.usable)[0]]
        if found.reference:
            shown.append(found.reference.vertices()[0])
        whole = View.around(np.concatenate(shown), found.metric)
        # A few far places, such as a country's islands, must not shrink many outliers into one blot.
        points = shown[0][:: 1 + len(shown[0]) // 10_000]
        xy = whole.placed(points)
        low, high = np.quantile(xy, [0.01, 0.99], axis=0)
        is_central = ((low <= xy) & (xy <= high)).all(axis=1)
        if found.counts.outliers < MANY_OUTLIERS or not is_central.any():
            return [whole]
        close = View.around(points[is_central], found.metric)
        crowded = close.shows(found.map_placement.records.coordinates[found.is_outlier]).sum()
        return [close, whole] if crowded >= MANY_OUTLIERS and 2 * close.width < whole.width else [whole]

    def near_misses(self, names: Names) -> str:
        """For a run without outliers."""
        detection = self.detection
        entries = [
            f"{shortened(names.by_row[row])} ({self.score_text(detection.scores[row], detection.metric)})"
            for row in detection.near_misses.tolist()
        ]
        return tr("Nearest to being outliers, by “{heading}”: {names}.").format(
            heading=names.heading, names="; ".join(entries)
        )

    def no_gap(self) -> Iterator[str]:
        """Says so where the search found no natural cut."""
        detection = self.detection
        lacking = [fit for fit in detection.fits.values() if fit.cutoff.lacks_gap]
        if not lacking:
            return
        if detection.records.grouped_by:
            start = tr("Groups whose scores have no natural cut: {count}.").format(count=number(len(lacking)))
        elif detection.reference:
            start = tr("The scores of the reference layer have no natural cut.")
        else:
            start = tr("The scores have no natural cut.")
        rule = tr("Only the features that stand out most are flagged, and at most {percent} %.")
        if any(100 * fit.is_outlier.sum() > PERCENT_WITHOUT_GAP * len(fit.scores) for fit in lacking):
            rule = tr(
                "Only the features that stand out most are flagged: those above LOF {blatant}, or the top {percent} %."
            )
        rule = rule.format(percent=PERCENT_WITHOUT_GAP, blatant=number(BLATANT))
        yield start if detection.reference else f"{start} {rule}"

    def edge(self) -> Iterator[str]:
        """How many outliers lie on the edge of the data. A reference has no such edge."""
        detection = self.detection
        if not detection.counts.outliers or detection.reference or not detection.fits:
            return
        sentence = tr("Outliers on the edge of the data, where neighbours may be missing: {count} of {outliers}.")
        count = int(detection.is_on_edge.sum())
        yield sentence.format(count=number(count), outliers=number(detection.counts.outliers))

    def numbers(self) -> dict[str, Any]:
        numbers = super().numbers()
        if fit := self.detection.fit:
            numbers["NEIGHBORS_USED"] = fit.neighbors
            numbers["THRESHOLD_USED"] = fit.threshold
            numbers["OUTLIER_PERCENT"] = self.detection.counts.percent
        return numbers

    def legend(self) -> str:
        """What an outlier is, for the legend of the layer."""
        thresholds = {(fit.threshold, fit.cutoff.inclusive) for fit in self.detection.fits.values()}
        if len(thresholds) != 1:
            return tr("Outlier: above its group's threshold")
        ((threshold, inclusive),) = thresholds
        template = tr("Outlier: {threshold} or more") if inclusive else tr("Outlier: above {threshold}")
        return template.format(threshold=self.score_text(threshold, self.detection.metric))

    def reference(self) -> Iterator[str]:
        reference = self.detection.reference
        if not reference or not self.detection.fits:
            return
        if any(fit.cutoff.from_input for fit in self.detection.fits.values()):
            sentence = tr("Neighbours come from the reference layer “{layer}”, and the threshold from the input.")
        else:
            sentence = tr("Neighbours and threshold come from the reference layer “{layer}”.")
        yield sentence.format(layer=reference.name)

    def method(self) -> Iterator[str]:
        detection = self.detection
        yield from super().method()
        if detection.counts.judged and not detection.fits:  # the scores were read back from a layer
            return
        yield from self.reference()
        yield tr("Features that share a location: {count}. Rule: {rule}.").format(
            count=number(detection.stacked), rule=terms.coincident_rules()[detection.detector.coincident]
        )
        recounted = sum(fit.coincident != detection.detector.coincident for fit in detection.fits.values())
        if recounted:
            sentence = (
                tr("The distinct locations are too few, so every feature was counted.")
                if detection.fit
                else tr("Groups with so few distinct locations that every feature was counted: {count}.")
            )
            yield sentence.format(count=number(recounted))
        if least := detection.detector.min_distance:
            spared = np.count_nonzero(np.isfinite(detection.inlier_distances) & ~detection.is_outlier)
            yield tr("Not flagged because an inlier is nearer than {distance}: {count}.").format(
                distance=distance_text(least, detection.metric), count=number(int(spared))
            )
        if detection.fit:
            yield from self._threshold_chosen(detection.fit, detection.groups[0].metric)
        yield from self.no_gap()

    def details(self) -> Iterator[str]:
        for group in by_outlier_count(self.detection.groups)[:GROUPS_IN_LOG]:
            if not group.reason and self.detection.records.grouped_by:
                yield tr("“{group}”: {outliers} of {judged} flagged; k = {k}; threshold {threshold}.").format(
                    group=label_text(group.label),
                    outliers=number(group.counts.outliers),
                    judged=number(group.counts.judged),
                    k=self.detection.fits[group.number].neighbors,
                    threshold=self.score_text(group.threshold, group.metric, 5),
                )
        if len(self.detection.groups) > GROUPS_IN_LOG:
            yield tr("These are the groups with the most outliers. The summary table lists all of them.")
        yield from super().details()

    def cautions(self) -> Iterator[str]:
        detection = self.detection
        yield from super().cautions()
        if detection.reference:
            yield from left_out(detection.reference, tr("Left out of the reference layer “{layer}”: {reasons}."))
        yield from self._stack_caution()
        yield from self._percent_caution()
        if detection.fit and not detection.fit.cutoff.can_flag:
            yield tr(
                "With fewer than four locations, no sensitivity can flag one of them. Set a fixed threshold instead."
            )

    def fixed_settings(self) -> dict[str, float]:
        fit = self.detection.fit
        if not fit or not fit.search:
            return {}
        threshold = {"THRESHOLD": fit.threshold} if fit.percent is None else {"PERCENT": fit.percent}
        return {"NEIGHBORS": fit.neighbors, **threshold}

    def basis_texts(self, fit: Fit) -> dict[Basis, str]:
        """Where a threshold can come from, in words."""
        return {
            Basis.FIXED: tr("fixed"),
            Basis.PERCENT: tr("the highest {percent} %").format(percent=number(fit.percent or 0, 10)),
            Basis.REFERENCE: tr("searched in the reference layer"),
            Basis.CAPPED: tr("the highest that a search sets for new points"),
            Basis.MAJORITY: tr("searched; over half of the features stand out"),
            Basis.NOTHING_STOOD_OUT: tr("above every fitted point"),
        }

    def _stack_caution(self) -> Iterator[str]:
        detection = self.detection
        if detection.detector.coincident != "features" or detection.reference:
            return
        hidden = []
        for fit in detection.fits.values():
            largest_stack = int(fit.locations.counts.max())
            can_count_locations = len(fit.locations) >= max(fit.neighbors + 1, FEWEST_LOCATIONS)
            if largest_stack > fit.neighbors and can_count_locations:
                hidden.append(largest_stack)
        if hidden:
            yield tr(
                "Up to {count} features stand on one spot. A stack of more than k features is never an outlier, "
                "however remote. To judge such spots too, choose “Count each location once”."
            ).format(count=number(max(hidden)))

    def _percent_caution(self) -> Iterator[str]:
        detection = self.detection
        asked = detection.detector.percent
        if not asked or not detection.records.grouped_by:
            return
        if unflagged := sum(not group.reason and not group.counts.outliers for group in detection.groups):
            yield tr(
                "Groups in which {asked} % comes to no feature: {count}. To flag what stands out in them, clear the "
                "percent."
            ).format(asked=number(asked), count=number(unflagged))

    def _threshold_chosen(self, fit: Fit, metric: Metric) -> Iterator[str]:
        if fit.search:
            search = tr("Published search") if fit.search.name == "published" else tr("Recommended search")
            yield tr("{search}: tried k = {ks}.").format(search=search, ks=", ".join(map(str, fit.search.ks)))
            settings = " ".join(f"{key}={value}" for key, value in self.fixed_settings().items())
            yield tr("To repeat this result without searching, use {settings}").format(settings=settings)
        yield tr("Number of neighbours (k): {k}. Threshold: {threshold} ({origin}).").format(
            k=fit.neighbors,
            threshold=self.score_text(fit.threshold, metric, 5),
            origin=self.basis_texts(fit)[fit.cutoff.basis],
        )
        counted = fit.counted_scores
        if len(counted) < len(fit.locations.of_point) and not self.detection.reference:
            flagged = int(fit.flags(counted).sum())
            yield tr("Distinct locations flagged: {flagged} of {total} ({percent} %).").format(
                flagged=number(flagged), total=number(len(counted)), percent=number(100 * flagged / len(counted), 3)
            )


def by_outlier_count(groups: Sequence[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-group.counts.outliers, -group.counts.judged))


def summary_of(found: Outliers, remarks: Sequence[str] = (), scope: str = "") -> OutlierSummary:
    kind = GlobalSummary if isinstance(found.detector, GlobalDetector) else LocalSummary
    return kind(found, remarks, scope)


class GlobalSummary(OutlierSummary):
    def title(self) -> str:
        return tr("Global outliers in “{layer}”").format(layer=self.detection.records.name)

    def method(self) -> Iterator[str]:
        yield from super().method()
        if self.detection.records.shapes or (self.detection.reference and self.detection.reference.shapes):
            yield tr("Lines and polygons are measured from edge to edge. Those that touch or overlap are at 0.")

    def headline_template(self, outliers: int) -> str:
        if self.detection.reference:
            return tr("Far from the reference layer: {outliers} of the {judged} features in “{layer}” ({percent} %).")
        if self.detection.records.shapes:
            return tr("Far from their neighbours: {outliers} of the {judged} shapes in “{layer}” ({percent} %).")
        if outliers == 1:
            return tr("1 of {judged} points in “{layer}” ({percent} %) is a global outlier: far from its neighbours.")
        return tr(
            "{outliers} of {judged} points in “{layer}” ({percent} %) are global outliers: far from their neighbours."
        )

    def score_label(self) -> str:
        return tr("Neighbour distance ({unit})").format(unit=distance_unit(self.detection.metric))

    def score_text(self, value: float, metric: Metric, digits: int = 4) -> str:
        return distance_text(value, metric, digits)

    def meaning(self) -> str:
        return tr(
            "The score is the distance from a feature to its k-th nearest neighbour, where k is the number of "
            "neighbours. One threshold serves dense and sparse areas alike, so sparse areas hold most outliers. "
            "A huddle of more than k remote features is not flagged."
        )

    def basis_texts(self, fit: Fit) -> dict[Basis, str]:
        level = terms.sensitivities()[cast(GlobalDetector, self.detection.detector).sensitivity]
        touching = tr("sensitivity: {level}; most features are at 0, so it comes from the gaps and the shapes' size")
        return {
            **super().basis_texts(fit),
            Basis.SENSITIVITY: tr("sensitivity: {level}").format(level=level),
            Basis.TOUCHING: touching.format(level=level),
        }

    def comparable_scores(self) -> ComparableScores:
        detection = self.detection
        if not detection.records.grouped_by:
            return super().comparable_scores()
        # One group's ordinary distance may be another's extreme.
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = detection.scores / detection.thresholds[detection.records.groups]
        return ComparableScores(relative, 1.0, tr("Distance divided by its group's threshold"))


class LocalSummary(OutlierSummary):
    def title(self) -> str:
        return tr("Local outliers in “{layer}”").format(layer=self.detection.records.name)

    def headline_template(self, outliers: int) -> str:
        if outliers == 1:
            return tr(
                "1 of {judged} points in “{layer}” ({percent} %) is a local outlier: isolated for its surroundings."
            )
        return tr(
            "{outliers} of {judged} points in “{layer}” ({percent} %) are local outliers: "
            "isolated for their surroundings."
        )

    def score_label(self) -> str:
        return tr("Local outlier factor")

    def score_text(self, value: float, metric: Metric, digits: int = 4) -> str:
        return f"LOF {number(value, digits)}"

    def meaning(self) -> str:
        return tr(
            "The local outlier factor (LOF) compares the space around a point with the space around its "
            "neighbours. About 1 is ordinary; at 3, its neighbours lie about three times as close together as "
            "it lies to them. Factors from different layers, groups or numbers of neighbours are not comparable."
        )
