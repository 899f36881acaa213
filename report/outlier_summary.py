"""The summary of global and local outliers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core import GlobalDetector
from ..core.detection import Group
from ..core.outliers import Outliers
from ..core.outliers.fitting import Fit
from ..core.outliers.models import FEWEST_LOCATIONS
from ..core.outliers.search import BLATANT, PERCENT_WITHOUT_GAP
from ..core.outliers.thresholds import Basis
from ..core.space.metric import Metric, Transform, distance_text, distance_unit
from ..core.town_list import nearest_towns
from ..language import number, shortened, tr
from . import terms
from .basemap import View
from .summary import MOST_LISTED, DetectionSummary, Names, group_name, left_out

GROUPS_IN_LOG = 10
MANY_OUTLIERS = 30  # on one map


def score_label(is_local: bool, metric: Metric) -> str:
    template = tr("Local outlier factor") if is_local else tr("Neighbour distance ({unit})")
    return template.format(unit=distance_unit(metric))


def threshold_legend(threshold: str, is_inclusive: bool) -> str:
    template = tr("Outlier: {threshold} or more") if is_inclusive else tr("Outlier: above {threshold}")
    return template.format(threshold=threshold)


class OutlierSummary(DetectionSummary[Outliers]):
    @property
    def is_local(self) -> bool:
        return not isinstance(self.detection.detector, GlobalDetector)

    @property
    def is_relative(self) -> bool:
        """Whether scores must be divided by their thresholds: one group's usual distance may be another's extreme."""
        return bool(self.detection.records.grouped_by) and not self.is_local

    def title(self) -> str:
        template = tr("Local outliers in “{layer}”") if self.is_local else tr("Global outliers in “{layer}”")
        return template.format(layer=self.detection.records.name)

    def headline_template(self, outliers: int) -> str:
        if self.is_local and outliers == 1:
            return tr(
                "1 of {judged} points in “{layer}” ({percent} %) is a local outlier: isolated for its surroundings."
            )
        if self.is_local:
            return tr(
                "{outliers} of {judged} points in “{layer}” ({percent} %) are local outliers: "
                "isolated for their surroundings."
            )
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
        return score_label(self.is_local, self.detection.metric)

    def score_text(self, value: float, metric: Metric, digits: int = 4) -> str:
        """A score with its unit."""
        return f"LOF {number(value, digits)}" if self.is_local else distance_text(value, metric, digits)

    def comparable_scores(self) -> tuple[np.ndarray, float, str]:
        """Scores that mean the same in every group, with their threshold and their label."""
        found = self.detection
        if self.is_relative:
            with np.errstate(divide="ignore", invalid="ignore"):
                relative = found.scores / found.thresholds[found.records.groups]
            return relative, 1.0, tr("Distance divided by its group's threshold")
        median = float(np.nanmedian(found.thresholds)) if found.counts.judged else np.nan
        return found.scores, median, self.score_label()

    def groups_by_outlier_count(self) -> list[Group]:
        return sorted(self.detection.groups, key=lambda group: (-group.counts.outliers, -group.counts.judged))

    def near_towns(self, transform: Transform) -> list[str | None]:
        records = self.detection.records
        return list(nearest_towns(records.coordinates[self.listed_rows()], records.crs, transform))

    def listed_rows(self) -> np.ndarray:
        """The outliers, the highest score first. If there are none, the inliers that came nearest."""
        if not self.detection.counts.outliers:
            return self.detection.near_misses
        outliers = np.flatnonzero(self.detection.is_outlier)
        scores, _, _ = self.comparable_scores()
        return outliers[np.argsort(-scores[outliers], kind="stable")[:MOST_LISTED]]

    def views(self) -> list[View]:
        found = self.detection
        if not found.counts.judged:
            return []
        shown = [found.map_placement.records.vertices(found.records.usable)[0]]
        if found.reference:
            shown.append(found.reference.vertices()[0])
        whole = View(np.concatenate(shown), found.metric)
        # A few far places, such as a country's islands, must not shrink many outliers into one blot.
        points = shown[0][:: 1 + len(shown[0]) // 10_000]
        xy = whole.placed(points)
        low, high = np.quantile(xy, [0.01, 0.99], axis=0)
        is_central = ((low <= xy) & (xy <= high)).all(axis=1)
        if found.counts.outliers < MANY_OUTLIERS or not is_central.any():
            return [whole]
        close = View(points[is_central], found.metric)
        crowded = close.shows(found.map_placement.records.coordinates[found.is_outlier]).sum()
        return [close, whole] if crowded >= MANY_OUTLIERS and 2 * close.width < whole.width else [whole]

    def near_misses(self, names: Names) -> str:
        """For a run without outliers."""
        found = self.detection
        scores = {row: self.score_text(found.scores[row], found.metric) for row in found.near_misses.tolist()}
        entries = [f"{shortened(names.by_row[row])} ({score})" for row, score in scores.items()]
        sentence = tr("Nearest to being outliers, by “{heading}”: {names}.")
        return sentence.format(heading=names.heading, names="; ".join(entries))

    def no_gap(self) -> Iterator[str]:
        """Says so where the search found no natural cut."""
        found = self.detection
        lacking = [fit for fit in found.fits.values() if fit.cutoff.lacks_gap]
        if not lacking:
            return
        if found.records.grouped_by:
            start = tr("Groups whose scores have no natural cut: {count}.").format(count=number(len(lacking)))
        elif found.reference:
            start = tr("The scores of the reference layer have no natural cut.")
        else:
            start = tr("The scores have no natural cut.")
        rule = tr("Only the features that stand out most are flagged, and at most {percent} %.")
        if any(100 * fit.is_outlier.sum() > PERCENT_WITHOUT_GAP * len(fit.scores) for fit in lacking):
            rule = tr("Only the features above LOF {blatant}, or the top {percent} %, are flagged.")
        rule = rule.format(percent=PERCENT_WITHOUT_GAP, blatant=number(BLATANT))
        yield start if found.reference else f"{start} {rule}"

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
        return threshold_legend(self.score_text(threshold, self.detection.metric), inclusive)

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
        found = self.detection
        yield from super().method()
        if found.fits or not found.counts.judged:  # or else the scores were read back from a layer
            yield from self.reference()
            yield from self._rules()
        if found.fit:
            yield from self._threshold_chosen(found.fit)
        yield from self.no_gap()
        if not self.is_local and (found.records.shapes or (found.reference and found.reference.shapes)):
            yield tr("Lines and polygons are measured from edge to edge. Those that touch or overlap are at 0.")

    def _rules(self) -> Iterator[str]:
        """What the rule for shared locations did, and the minimum distance."""
        found = self.detection
        sentence = tr("Features that share a location: {count}. Rule: {rule}.")
        yield sentence.format(count=number(found.stacked), rule=terms.coincident_rules()[found.detector.coincident])
        recounted = sum(fit.coincident != found.detector.coincident for fit in found.fits.values())
        if recounted and found.fit:
            yield tr("The distinct locations are too few, so every feature was counted.")
        elif recounted:
            sentence = tr("Groups with so few distinct locations that every feature was counted: {count}.")
            yield sentence.format(count=number(recounted))
        if least := found.detector.min_distance:
            spared = np.sum(np.isfinite(found.inlier_distances) & ~found.is_outlier)
            sentence = tr("Not flagged because an inlier is nearer than {distance}: {count}.")
            yield sentence.format(distance=distance_text(least, found.metric), count=number(int(spared)))

    def _threshold_chosen(self, fit: Fit) -> Iterator[str]:
        found = self.detection
        if fit.search:
            search = tr("Published search") if fit.search.name == "published" else tr("Recommended search")
            yield tr("{search}: tried k = {ks}.").format(search=search, ks=", ".join(map(str, fit.search.ks)))
            settings = " ".join(f"{key}={value}" for key, value in self.fixed_settings().items())
            yield tr("To repeat this result without searching, use {settings}").format(settings=settings)
        level = terms.sensitivities()[found.detector.sensitivity] if isinstance(found.detector, GlobalDetector) else ""
        touching = tr("sensitivity: {level}; most features are at 0, so it comes from the gaps and the shapes' size")
        origins = {
            Basis.FIXED: tr("fixed"),
            Basis.PERCENT: tr("the highest {percent} %").format(percent=number(fit.percent or 0, 10)),
            Basis.REFERENCE: tr("searched in the reference layer"),
            Basis.CAPPED: tr("the highest that a search sets for new points"),
            Basis.MAJORITY: tr("searched; over half of the features stand out"),
            Basis.NOTHING_STOOD_OUT: tr("above every fitted point"),
            Basis.SENSITIVITY: tr("sensitivity: {level}").format(level=level),
            Basis.TOUCHING: touching.format(level=level),
        }
        threshold = self.score_text(fit.threshold, found.groups[0].metric, 5)
        sentence = tr("Number of neighbours (k): {k}. Threshold: {threshold} ({origin}).")
        yield sentence.format(k=fit.neighbors, threshold=threshold, origin=origins[fit.cutoff.basis])
        counted = fit.model.index.counted(fit.model.scores)
        if len(counted) < len(fit.locations.of_point) and not found.reference:
            flagged = int(fit.flags(counted).sum())
            figures = {"flagged": number(flagged), "percent": number(100 * flagged / len(counted), 3)}
            sentence = tr("Distinct locations flagged: {flagged} of {total} ({percent} %).")
            yield sentence.format(total=number(len(counted)), **figures)

    def details(self) -> Iterator[str]:
        line = tr("“{group}”: {outliers} of {judged} flagged; k = {k}; threshold {threshold}.")
        for group in self.groups_by_outlier_count()[:GROUPS_IN_LOG]:
            if not group.reason and self.detection.records.grouped_by:
                counts = {"outliers": number(group.counts.outliers), "judged": number(group.counts.judged)}
                k = self.detection.fits[group.number].neighbors
                threshold = self.score_text(group.threshold, group.metric, 5)
                yield line.format(group=group_name(group.label), k=k, threshold=threshold, **counts)
        if len(self.detection.groups) > GROUPS_IN_LOG:
            yield tr("These are the groups with the most outliers. The summary table lists all of them.")
        yield self.counts()

    def cautions(self) -> Iterator[str]:
        found = self.detection
        yield from super().cautions()
        if found.reference:
            yield from left_out(found.reference, tr("Left out of the reference layer “{layer}”: {reasons}."))
        elif found.detector.coincident == "features":
            # The advice holds only where the locations are enough to be counted once each.
            fits = [fit for fit in found.fits.values() if len(fit.locations) > fit.neighbors]
            fits = [fit for fit in fits if len(fit.locations) >= FEWEST_LOCATIONS]
            if stacks := [fit.locations.counts.max() for fit in fits if fit.locations.counts.max() > fit.neighbors]:
                yield tr(
                    "Up to {count} features stand on one spot. A stack of more than k features is never an outlier, "
                    "however remote. To judge such spots too, choose “Count each location once”."
                ).format(count=number(max(stacks)))
        unflagged = sum(not group.reason and not group.counts.outliers for group in found.groups)
        if unflagged and found.detector.percent and found.records.grouped_by:
            sentence = tr("Groups in which {asked} % comes to no feature: {count}. To judge them, clear the percent.")
            yield sentence.format(asked=number(found.detector.percent), count=number(unflagged))
        if found.fit and not found.fit.cutoff.can_flag:
            yield tr("With fewer than four locations, no sensitivity can flag one. Set a fixed threshold.")

    def fixed_settings(self) -> dict[str, float]:
        """The parameters that repeat the result with nothing left to search."""
        fit = self.detection.fit
        if not fit or not fit.search:
            return {}
        threshold = {"THRESHOLD": fit.threshold} if fit.percent is None else {"PERCENT": fit.percent}
        return {"NEIGHBORS": fit.neighbors, **threshold}
