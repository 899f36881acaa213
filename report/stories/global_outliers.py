"""The words for global outliers, and the chart of their sensitivities."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from ...core import GlobalDetector
from ...core.outliers.cutoff import Origin
from ...core.outliers.fit import Fit
from ...core.outliers.thresholds import Fence
from ...core.space.distance import Metric
from ...core.wording import distance_text, distance_unit
from ...language import number, tr
from .. import terms
from ..markup import Element, figure, image, section, table
from .scores import ScoreStory


class GlobalStory(ScoreStory):
    def title(self) -> str:
        return tr("Global outliers in “{layer}”").format(layer=self.detection.records.name)

    def verdict(self, outliers: int) -> str:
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
            "The score is the distance from a point to its k-th nearest neighbour, where k is the number of "
            "neighbours. One threshold serves dense and sparse areas alike, so sparse areas hold most outliers. "
            "A huddle of more than k remote points is not flagged."
        )

    def origins(self, result: Fit) -> dict[Origin, str]:
        level = terms.sensitivities()[cast(GlobalDetector, self.detection.detector).sensitivity]
        return {**super().origins(result), Origin.SENSITIVITY: tr("sensitivity: {level}").format(level=level)}

    def comparable_scores(self) -> tuple[np.ndarray, float, str, str]:
        detection = self.detection
        if not detection.records.grouped_by:
            return super().comparable_scores()
        # One group's ordinary distance may be another's extreme.
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = detection.scores / detection.thresholds[detection.records.groups]
        return relative, 1.0, tr("Distance divided by its group's threshold"), ""

    def own_sections(self, result: Fit) -> Iterator[Element]:
        from ..charts import box_plot

        detection, k = self.detection, result.neighbors
        if np.isnan(result.counted_scores).any():  # a reference of just k points has no scores of its own
            return
        at = {
            name: replace(result, cutoff=Fence(k, level).decide({k: result.model}))
            for level, name in terms.sensitivities().items()
        }
        description = tr("Box plot of the distances, with the threshold of each sensitivity.")
        caption = tr(
            "The box holds the middle half of the distances that set the threshold. Dots lie beyond the lowest line."
        )
        if detection.reference:
            caption += " " + tr("The chart shows the reference points; the table counts the input points.")
        chart = box_plot(result.counted_scores, [(name, at[name].threshold) for name in at], self.score_label())
        scores, metric = detection.scores[detection.records.usable], detection.groups[0].metric
        yield section(
            tr("What each sensitivity would flag"),
            figure(image(chart, description), caption),
            table(
                [tr("Detection sensitivity"), tr("Threshold"), tr("Outliers")],
                (
                    [name, self.score_text(at[name].threshold, metric), number(at[name].flags(scores).sum())]
                    for name in at
                ),
            ),
        )
