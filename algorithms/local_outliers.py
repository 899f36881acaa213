"""Local outliers: points that are isolated for their surroundings."""

from __future__ import annotations

from typing import Any

from ..language import tr
from ..report import terms
from .base import detector_tags
from .lazy import outliers, setup
from .parameters import add_scoring, advanced, choice, coincident, min_distance, number, points, whole_number
from .scoring import ScoringAlgorithm


class LocalOutliers(ScoringAlgorithm):
    short_id = "localoutliers"
    question = "which-points-do-not-fit-their-surroundings"
    only_points = True

    def displayName(self) -> str:
        return tr("Find local outliers")

    def tags(self) -> list[str]:
        words = tr("spatial,outlier,anomaly,isolated,stray,lof,local outlier factor,density,noise,cleaning")
        return detector_tags(words)

    def shortDescription(self) -> str:
        return tr("Finds points that are isolated for their surroundings.")

    def explanation(self) -> str:
        return tr(
            "Finds points that are isolated for their surroundings: a house 500 m outside a town stands out, while "
            "farms 5 km apart do not.\n"
            "Each point gets a local outlier factor (LOF). About 1 is ordinary; 3 means that its neighbours lie about "
            "three times as close together as it lies to them.\n"
            "Leave the number of neighbours and the percent empty to have them chosen for you. The log says what was "
            "chosen, and “no outliers” is a possible answer. Without a gap in the scores, at most 2 % are flagged.\n"
            "The result is a copy of your layer with the fields LOF, OUTLIER (1 or 0), OUT_RANK (1 is the most "
            "isolated), OUT_NOTE (why a feature could not be judged) and OUT_DIST (from an outlier to the nearest "
            "inlier, in metres). Outliers are orange. In the panel that opens, you can try another threshold."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        neighbors_help = tr(
            "How many nearby points each point is compared with. It should exceed the size of the largest "
            "huddle of strays, and stay below that of the smallest real cluster. Empty chooses it for you."
        )
        percent_help = tr("Flags this share, those with the highest LOF: at most 50. Empty chooses it for you.")
        threshold_help = tr("Flags every point whose LOF is above this value, such as 2. Use it instead of a percent.")
        search_help = tr(
            "How empty settings are chosen. The published search (Xu, Kakde and Chaudhuri, 2019) is "
            "for work that must cite it; it always flags something, even among random points."
        )
        reference_help = tr(
            "Trusted points, such as last year's records. Each input point is compared with them alone. They also set "
            "the threshold, unless you give one or a percent."
        )
        add_scoring(
            self,
            tr("Local outliers"),
            whole_number("NEIGHBORS", tr("Number of neighbours"), neighbors_help, least=2, default=None),
            number("PERCENT", tr("Percent of points to flag"), percent_help),
            min_distance(tr("A point that is nearer than this to an inlier is not flagged, however high its LOF.")),
            advanced(number("THRESHOLD", tr("Fixed LOF threshold"), threshold_help)),
            advanced(choice("SEARCH", tr("Automatic search"), search_help, terms.searches(), default="recommended")),
            coincident(),
            advanced(points("REFERENCE", tr("Reference points"), reference_help, optional=True)),
            only_points=self.only_points,
        )

    def detector_for(self, given: setup.Setup) -> outliers.Detector:
        return outliers.LocalDetector(
            neighbors=given.whole_number("NEIGHBORS"),
            percent=given.number("PERCENT"),
            threshold=given.number("THRESHOLD"),
            search=given.choice("SEARCH", terms.searches()),
            coincident=given.choice("COINCIDENT", terms.coincident_rules()),
            min_distance=given.number("MIN_DISTANCE") or 0.0,
        )
