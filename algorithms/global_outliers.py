"""Global outliers: points, lines and polygons that are far from everything."""

from __future__ import annotations

from typing import Any, cast

from ..language import tr
from ..report import terms
from .base import detector_tags
from .lazy import outliers, setup
from .parameters import add_scoring, advanced, coincident, number, points, sensitivity, whole_number
from .scoring import ScoringAlgorithm


class GlobalOutliers(ScoringAlgorithm):
    short_id = "globaloutliers"
    question = "which-points-are-remote"

    def displayName(self) -> str:
        return tr("Find global outliers")

    def tags(self) -> list[str]:
        words = tr("spatial,outlier,anomaly,isolated,remote,nearest neighbour,neighbor,knn,distance,line,polygon")
        return detector_tags(words)

    def shortDescription(self) -> str:
        return tr("Finds points, lines or polygons that are far from all others.")

    def explanation(self) -> str:
        return tr(
            "Finds points that are far from all others: the most isolated stations, the most remote donors.\n"
            "Each point gets the distance to its nearest neighbour, in metres on the ground. Points whose distance is "
            "unusually long are outliers.\n"
            "Lines and polygons are measured from edge to edge, and are at 0 from what they touch. To find buildings "
            "far from any road, choose the roads as the reference layer.\n"
            "Two remote points side by side hide each other, because each has a close neighbour. To find such pairs, "
            "set the number of neighbours to 2; for threes, to 3.\n"
            "The result is a copy of your layer with the fields NTHDIST (the distance), OUTLIER (1 or 0), OUT_RANK (1 "
            "is the most isolated) and OUT_NOTE (why a feature could not be judged). Outliers are orange. In the "
            "panel that opens, you can try another threshold."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        neighbors_help = tr("Which neighbour to measure to: 1 is the nearest. To find remote pairs, set 2.")
        sensitivity_help = tr(
            "Higher sensitivity flags more features. The threshold lies 2 (low), 1.5 (medium) or 1 (high) "
            "interquartile ranges above the third quartile of the distances."
        )
        percent_help = tr("Flags this share, the most remote, in place of the sensitivity. At most 50.")
        threshold_help = tr("Flags every distance above this, in place of the sensitivity or a percent.")
        reference_help = tr(
            "What to measure to, such as roads or service centres. Empty measures between the input's own features. "
            "The field NEAREST names the nearest of them."
        )
        add_scoring(
            self,
            tr("Global outliers"),
            whole_number("NEIGHBORS", tr("Number of neighbours"), neighbors_help, least=1, default=1),
            sensitivity(sensitivity_help),
            number("PERCENT", tr("Percent of features to flag"), percent_help),
            advanced(number("THRESHOLD", tr("Fixed distance threshold (metres)"), threshold_help)),
            coincident(),
            points("REFERENCE", tr("Reference layer"), reference_help, optional=True),
        )

    def detector_for(self, given: setup.Setup) -> outliers.Detector:
        return outliers.GlobalDetector(
            neighbors=cast(int, given.whole_number("NEIGHBORS")),
            percent=given.number("PERCENT"),
            threshold=given.number("THRESHOLD"),
            sensitivity=given.choice("SENSITIVITY", terms.sensitivities()),
            coincident=given.choice("COINCIDENT", terms.coincident_rules()),
        )
