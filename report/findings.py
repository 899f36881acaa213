"""The outcome of a run in sentences, for the log and the page. Each detector has a subclass with its own words."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..core import Result
from ..core.analysis import Analysis, Group
from ..core.distance import Metric
from ..core.neighbors.geodesy import is_on_globe
from ..core.points import tally
from ..core.rules.decision import Origin
from ..core.rules.search import SearchTable
from ..core.scores.lof import FEWEST_LOCATIONS
from . import reasons, terms
from .language import number, tr

if TYPE_CHECKING:
    from .markup import Element

GROUPS_IN_LOG = 10


class Findings:
    def __init__(self, analysis: Analysis, remarks: Sequence[str] = ()) -> None:
        """`remarks` are lines on how the input was read."""
        self.analysis, self._remarks = analysis, remarks

    def title(self) -> str:
        """A template with {layer}."""
        raise NotImplementedError

    def verdict(self, outliers: int) -> str:
        """A template with {outliers}, {judged}, {layer} and {percent}."""
        raise NotImplementedError

    def score_label(self) -> str:
        raise NotImplementedError

    def score_text(self, value: float, metric: Metric, digits: int = 4) -> str:
        """A score with its unit."""
        raise NotImplementedError

    def meaning(self) -> str:
        """How to read a score."""
        raise NotImplementedError

    def own_sections(self, result: Result) -> Iterator[Element]:
        """What only this detector's page shows, in a run without groups."""
        raise NotImplementedError

    def comparable_scores(self) -> tuple[np.ndarray, float, str, str]:
        """Scores that can be compared between groups, their threshold, their name, and a remark on them."""
        threshold = float(np.median([result.threshold for result in self.analysis.results] or np.nan))
        remark = tr("Each group has its own threshold; this is their median.")
        return self.analysis.scores, threshold, self.score_label(), remark if self.analysis.points.grouped_by else ""

    def headline(self) -> str:
        counts = self.analysis.counts
        if not counts.judged:
            sentence = tr("None of the points in “{layer}” could be judged.")
        elif not counts.outliers:
            sentence = tr("No outliers were found among the {judged} points judged in “{layer}”.")
        else:
            sentence = self.verdict(counts.outliers)
        return sentence.format(
            outliers=number(counts.outliers),
            judged=number(counts.judged),
            layer=self.analysis.points.name,
            percent=number(counts.percent, 3),
        )

    def counts(self) -> str:
        counts = self.analysis.counts
        return tr("Outliers: {outliers}. Inliers: {inliers}. Not judged: {skipped}.").format(
            outliers=number(counts.outliers), inliers=number(counts.inliers), skipped=number(counts.skipped)
        )

    def reference(self) -> Iterator[str]:
        if reference := self.analysis.reference:
            yield tr("Neighbours and threshold come from the reference layer “{layer}”.").format(layer=reference.name)

    def method(self) -> Iterator[str]:
        """How the outliers were found."""
        analysis = self.analysis
        yield tr("Distances: {how}.").format(how="; ".join(_description(frame.metric) for frame in analysis.frames))
        yield from self._remarks
        yield from self.reference()
        yield tr("Features that share a location: {count}. Rule: {rule}.").format(
            count=number(analysis.stacks.shared), rule=terms.coincident_rules()[analysis.detector.coincident]
        )
        if recounted := sum(result.coincident != analysis.detector.coincident for result in analysis.results):
            sentence = (
                tr("The distinct locations are too few, so every feature was counted.")
                if analysis.result
                else tr("Groups with so few distinct locations that every feature was counted: {count}.")
            )
            yield sentence.format(count=number(recounted))
        if least := analysis.detector.min_distance:
            spared = np.count_nonzero(np.isfinite(analysis.inlier_distances) & ~analysis.is_outlier)
            yield tr("Not flagged because an inlier is nearer than {distance}: {count}.").format(
                distance=f"{number(least)} {distance_unit(analysis.map_frame.metric)}", count=number(spared)
            )
        if analysis.result:
            yield from self._decision(analysis.result, analysis.groups[0].metric)
        else:
            yield tr("Groups by “{field}”: {groups}. With outliers: {flagged}. Not judged: {skipped}.").format(
                field=analysis.points.grouped_by,
                groups=number(len(analysis.groups)),
                flagged=number(sum(group.counts.outliers > 0 for group in analysis.groups)),
                skipped=number(len(analysis.groups) - len(analysis.results)),
            )

    def top_groups(self) -> Iterator[str]:
        for group in by_outlier_count(self.analysis.groups)[:GROUPS_IN_LOG]:
            if group.result and self.analysis.points.grouped_by:
                yield tr("“{group}”: {outliers} of {judged} flagged; k = {k}; threshold {threshold}.").format(
                    group=group_name(group.label),
                    outliers=number(group.counts.outliers),
                    judged=number(group.counts.judged),
                    k=group.result.neighbors,
                    threshold=self.score_text(group.result.threshold, group.metric, 5),
                )
        if len(self.analysis.groups) > GROUPS_IN_LOG:
            yield tr("These are the groups with the most outliers. The summary table lists all of them.")

    def cautions(self) -> Iterator[str]:
        analysis, points, reference = self.analysis, self.analysis.points, self.analysis.reference
        metric = analysis.map_frame.metric
        if not metric.crs.is_known:
            yield tr(
                "The layer has no CRS, so distances are planar and in layer units. "
                "If it is in degrees, set its CRS and run again."
            )
        elif metric.crs.is_geographic and not metric.on_ellipsoid:
            yield tr("Planar distances in degrees are not ground distances. Choose automatic distances to get metres.")
        elif points.crs.base and is_on_globe(points.coordinates[analysis.map_frame.points.usable]).all():
            yield tr(
                "All coordinates are small enough to be degrees, but the CRS is not in degrees. "
                "If they are, use “Assign projection” and run again."
            )
        yield from self._of_stacks()
        yield from self._of_percent()
        for layer, sentence in (
            (points, tr("Not judged in “{layer}”: {reasons}.")),
            (reference, tr("Left out of the reference layer “{layer}”: {reasons}.")),
        ):
            if layer and not layer.usable.all():
                yield sentence.format(layer=layer.name, reasons=reasons.listed(tally(layer.reasons)))
        if analysis.result and not analysis.result.decision.can_flag:
            yield tr(
                "With fewer than four locations, no sensitivity can flag one of them. Set a fixed threshold instead."
            )

    def fixed_settings(self) -> dict[str, float]:
        """After a search, the parameters that flag the same features with nothing left to search."""
        result = self.analysis.result
        if not result or not result.search:
            return {}
        threshold = {"THRESHOLD": result.threshold} if result.percent is None else {"PERCENT": result.percent}
        return {"NEIGHBORS": result.neighbors, **threshold}

    def origins(self, result: Result) -> dict[Origin, str]:
        return {
            Origin.FIXED: tr("fixed"),
            Origin.PERCENT: tr("the highest {percent} %").format(percent=number(result.percent or 0, 10)),
            Origin.CAPPED: tr("the highest that a search sets for new points"),
            Origin.BLATANT: tr("an LOF that is blatant in any data"),
            Origin.NOTHING_STOOD_OUT: tr("above every fitted point"),
        }

    def _of_stacks(self) -> Iterator[str]:
        analysis = self.analysis
        # Only where there are enough locations for the remedy to work.
        hidden = [
            size
            for result in analysis.results
            if result.neighbors < (size := int(result.locations.counts.max()))
            and len(result.locations) >= max(result.neighbors + 1, FEWEST_LOCATIONS)
        ]
        if hidden and analysis.detector.coincident == "features" and not analysis.reference:
            yield tr(
                "Up to {count} features stand on one spot. A stack of more than k features is never an outlier, "
                "however remote. To judge such spots too, choose “Count each location once”."
            ).format(count=number(max(hidden)))

    def _of_percent(self) -> Iterator[str]:
        analysis, asked = self.analysis, self.analysis.detector.percent
        if asked and analysis.points.grouped_by and not analysis.reference and analysis.counts.percent > 2 * asked:
            yield tr(
                "{reached} % were flagged, not {asked} %: each group has at least one outlier, and takes in its ties. "
                "To flag only what stands out, clear the percent."
            ).format(reached=number(analysis.counts.percent, 3), asked=number(asked))

    def _decision(self, result: Result, metric: Metric) -> Iterator[str]:
        if result.search:
            yield _tried(result.search)
            settings = " ".join(f"{key}={value}" for key, value in self.fixed_settings().items())
            yield tr("To repeat this result without searching, use {settings}").format(settings=settings)
        yield tr("Number of neighbours (k): {k}. Threshold: {threshold} ({origin}).").format(
            k=result.neighbors,
            threshold=self.score_text(result.threshold, metric, 5),
            origin=self.origins(result)[result.decision.origin],
        )
        counted = result.counted_scores
        if len(counted) < len(result.locations.of_point) and not self.analysis.reference:
            flagged = int(result.flags(counted).sum())
            yield tr("Distinct locations flagged: {flagged} of {total} ({percent} %).").format(
                flagged=number(flagged), total=number(len(counted)), percent=number(100 * flagged / len(counted), 3)
            )


def group_name(label: Hashable) -> str:
    return tr("(no value)") if label is None else str(label)


def by_outlier_count(groups: Sequence[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-group.counts.outliers, -group.counts.judged))


def distance_unit(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("layer units")
    return tr("degrees") if metric.crs.is_geographic and not metric.on_ellipsoid else "m"


def _description(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("planar, in layer units")
    if metric.on_ellipsoid:
        return tr("on the ellipsoid of {crs}, in metres").format(crs=metric.crs.name)
    if metric.crs.is_geographic:
        return tr("planar in {crs}, in degrees").format(crs=metric.crs.name)
    return tr("planar in {crs}, in metres").format(crs=metric.crs.name)


def _tried(table: SearchTable) -> str:
    sentence = (
        tr("{search}: tried k = {ks}.")
        if table.rule.given
        else tr("{search}: tried k = {ks}, with up to {most} outliers ({percent} %).")
    )
    most = int(table.counts.max())
    return sentence.format(
        search={"published": tr("Published search"), "recommended": tr("Recommended search")}[table.rule.name],
        ks=", ".join(map(str, table.ks)),
        most=number(most),
        percent=number(100 * most / table.total, 3),
    )
