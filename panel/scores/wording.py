"""The scores and the verdicts of a layer, in words."""

from __future__ import annotations

from ...core import WGS84
from ...core.space.metric import Crs, Metric, distance_text, distance_unit
from ...language import number, tr
from ...report import terms
from ..result import Result
from .scores import Scores, Verdicts


class Wording:
    def __init__(self, result: Result, scores: Scores) -> None:
        self._scores = scores
        # Only the unit matters here. A table has no CRS of its own, but the run had one.
        is_known = result.crs.isValid() or not result.is_spatial
        crs = Crs(wkt="known" if is_known else "", ellipsoid=WGS84 if result.crs.isGeographic() else None)
        is_planar = result.settings.get("DISTANCES") == str(list(terms.distances()).index("planar"))
        self._metric = Metric(crs, on_ellipsoid=not is_planar)

    def axis(self) -> str:
        if self._scores.is_local:
            return tr("Local outlier factor")
        return tr("Neighbour distance ({unit})").format(unit=distance_unit(self._metric))

    def score(self, value: float) -> str:
        return number(value) if self._scores.is_local else distance_text(value, self._metric, 4)

    def legend(self, verdicts: Verdicts) -> str:
        if verdicts.threshold is None:
            return tr("Outlier: above its group's threshold") if self._scores.group_fields else tr("Outlier")
        threshold = self.score(verdicts.threshold)
        template = tr("Outlier: {threshold} or more") if verdicts.is_inclusive else tr("Outlier: above {threshold}")
        return template.format(threshold=f"LOF {threshold}" if self._scores.is_local else threshold)

    def headline(self, verdicts: Verdicts) -> str:
        counts = self._scores.counts(verdicts)
        share = tr("Outliers: {outliers} of {judged} ({percent} %)")
        return share.format(
            outliers=number(counts.outliers), judged=number(counts.judged), percent=number(counts.percent, 2)
        )
