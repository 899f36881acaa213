"""Global outliers: points that are far from everything."""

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


class GlobalOutliers(Algorithm):
    def name(self) -> str:
        return "globaloutliers"

    def displayName(self) -> str:
        return tr("Find global outliers")

    def tags(self) -> list[str]:
        return tr("spatial,outlier,anomaly,isolated,remote,nearest neighbour,neighbor,knn,distance").split(",")

    def shortDescription(self) -> str:
        return tr("Finds points that are far from all others.")

    def explanation(self) -> str:
        return tr(
            "Finds points that are far from all others: the most isolated stations, the most remote donors.\n"
            "Each point gets the distance to its nearest neighbour, in metres on the ground. Points whose "
            "distance is unusually long are outliers.\n"
            "Two remote points side by side hide each other, because each has a close neighbour. To find such "
            "pairs, set the number of neighbours to 2; for threes, to 3.\n"
            "The result is a copy of your layer with the fields NTHDIST (the distance), OUTLIER (1 or 0), "
            "OUT_RANK (1 is the most isolated) and OUT_NOTE (why a feature could not be judged). Outliers are orange."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        definitions.add_scoring(
            self,
            tr("Global outliers"),
            definitions.neighbors(
                tr("Number of neighbours"),
                tr(
                    "Which neighbour the distance is measured to: 1 is the nearest. "
                    "A huddle of remote points is found only if this is at least its size."
                ),
                least=1,
                default=1,
            ),
            definitions.sensitivity(
                tr(
                    "Higher sensitivity flags more points. The threshold lies 2 (low), 1.5 (medium) or 1 (high) "
                    "interquartile ranges above the third quartile of the distances."
                )
            ),
            definitions.advanced(
                definitions.percent(
                    tr("Percent of points to flag"),
                    tr("Flags this share, the most remote, instead of using the sensitivity. Above 0 and at most 50."),
                )
            ),
            definitions.threshold(
                tr("Fixed distance threshold (metres)"),
                tr("Flags every point whose distance is above this. Use it instead of the sensitivity or a percent."),
            ),
            definitions.coincident(),
        )

    def plan(self, arguments: Arguments) -> Run:
        from ..core import GlobalDetector
        from ..report.global_outliers import GlobalFindings
        from .scoring import Scoring

        neighbors = arguments.whole_number("NEIGHBORS")
        detector = GlobalDetector(
            1 if neighbors is None else neighbors,
            arguments.number("PERCENT"),
            arguments.number("THRESHOLD"),
            arguments.choice("SENSITIVITY", terms.sensitivities()),
            arguments.choice("COINCIDENT", terms.coincident_rules()),
        )
        job = Scoring(arguments, detector)

        def run(transaction: Transaction, feedback: QgsProcessingFeedback) -> dict[str, Any]:
            job.expect_flagged(transaction)
            analysis = job.read_and_analyse(feedback)
            findings = GlobalFindings(analysis, job.remarks)
            job.write_raster(transaction, findings)
            job.write_report(transaction, findings)
            job.write_scores(transaction, findings)
            return job.conclude(findings)

        return run
