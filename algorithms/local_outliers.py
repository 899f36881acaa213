"""Local outliers: points that are isolated for their surroundings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingFeedback

from ..language import tr
from ..report import terms
from .base import Algorithm, Run
from .parameters import definitions

if TYPE_CHECKING:
    from .output.transaction import Transaction
    from .parameters.arguments import Arguments


class LocalOutliers(Algorithm):
    def name(self) -> str:
        return "localoutliers"

    def displayName(self) -> str:
        return tr("Find local outliers")

    def tags(self) -> list[str]:
        return tr("spatial,outlier,anomaly,isolated,stray,lof,local outlier factor,density,noise,cleaning").split(",")

    def shortDescription(self) -> str:
        return tr("Finds points that are isolated for their surroundings.")

    def explanation(self) -> str:
        return tr(
            "Finds points that are isolated for their surroundings: a house 500 m outside a town stands out, while "
            "farms 5 km apart do not.\n"
            "Each point gets a local outlier factor (LOF). About 1 is ordinary; 3 means that its neighbours "
            "lie about three times as close together as it lies to them.\n"
            "Leave the number of neighbours and the percent empty to have them chosen for you. The log says "
            "what was chosen, and “no outliers” is a possible answer.\n"
            "The result is a copy of your layer with the fields LOF, OUTLIER (1 or 0), OUT_RANK (1 is the most "
            "isolated), OUT_NOTE (why a feature could not be judged) and OUT_DIST (from an outlier to the nearest "
            "inlier, in metres). Outliers are orange."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        definitions.add_scoring(
            self,
            tr("Local outliers"),
            definitions.neighbors(
                tr("Number of neighbours"),
                tr(
                    "How many nearby points each point is compared with. It should exceed the size of the largest "
                    "huddle of strays, and stay below that of the smallest real cluster. Empty chooses it for you."
                ),
                least=2,
                default=None,
            ),
            definitions.percent(
                tr("Percent of points to flag"),
                tr("Flags this share of the points, those with the highest LOF: at most 50. Empty chooses it for you."),
            ),
            definitions.min_distance(
                tr("A point that is nearer than this to an inlier is not flagged, however high its LOF.")
            ),
            definitions.threshold(
                tr("Fixed LOF threshold"),
                tr("Flags every point whose LOF is above this value, such as 2. Use it instead of a percent."),
            ),
            definitions.advanced(
                definitions.choice(
                    "SEARCH",
                    tr("Automatic search"),
                    tr(
                        "How empty settings are chosen. The published search (Xu, Kakde and Chaudhuri, 2019) is "
                        "for work that must cite it; it always flags something, even among random points."
                    ),
                    terms.searches(),
                    default="recommended",
                )
            ),
            definitions.coincident(),
        )

    def plan(self, arguments: Arguments) -> Run:
        from ..core import LocalDetector
        from ..report.local_outliers import LocalFindings
        from .scoring import Scoring

        detector = LocalDetector(
            arguments.whole_number("NEIGHBORS"),
            arguments.number("PERCENT"),
            arguments.number("THRESHOLD"),
            arguments.choice("SEARCH", terms.searches()),
            arguments.choice("COINCIDENT", terms.coincident_rules()),
            min_distance=arguments.number("MIN_DISTANCE") or 0.0,
        )
        job = Scoring(arguments, detector)

        def run(transaction: Transaction, feedback: QgsProcessingFeedback) -> dict[str, Any]:
            job.expect_flagged(transaction)
            analysis = job.read_and_analyse(feedback)
            findings = LocalFindings(analysis, job.remarks)
            job.write_raster(transaction, findings)
            job.write_report(transaction, findings)
            job.write_scores(transaction, findings)
            return job.conclude(findings)

        return run
