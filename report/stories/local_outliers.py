"""The words for local outliers."""

from __future__ import annotations

from ...core.space.metric import Metric
from ...language import number, tr
from .scores import ScoreStory


class LocalStory(ScoreStory):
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
