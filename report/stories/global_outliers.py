"""The words for global outliers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np

from ...core import GlobalDetector
from ...core.outliers.fitting import Fit
from ...core.outliers.thresholds import Origin
from ...core.space.metric import Metric, distance_text, distance_unit
from ...language import tr
from .. import terms
from .scores import ComparableScores, ScoreStory


class GlobalStory(ScoreStory):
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

    def origin_texts(self, fit: Fit) -> dict[Origin, str]:
        level = terms.sensitivities()[cast(GlobalDetector, self.detection.detector).sensitivity]
        touching = tr("sensitivity: {level}; most features are at 0, so it comes from the gaps and the shapes' size")
        return {
            **super().origin_texts(fit),
            Origin.SENSITIVITY: tr("sensitivity: {level}").format(level=level),
            Origin.TOUCHING: touching.format(level=level),
        }

    def comparable_scores(self) -> ComparableScores:
        detection = self.detection
        if not detection.records.grouped_by:
            return super().comparable_scores()
        # One group's ordinary distance may be another's extreme.
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = detection.scores / detection.thresholds[detection.records.groups]
        return ComparableScores(relative, 1.0, tr("Distance divided by its group's threshold"))
