"""Misplaced records: points that are in the wrong place, with the cause and a fix."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingFeedback

from ..language import tr
from ..report import terms
from .base import Algorithm, Run
from .fields import decision_field
from .parameters import definitions

if TYPE_CHECKING:
    from .output.transaction import Transaction
    from .parameters.arguments import Arguments


class MisplacedRecords(Algorithm):
    def name(self) -> str:
        return "misplacedrecords"

    def displayName(self) -> str:
        return tr("Find misplaced records")

    def tags(self) -> list[str]:
        return tr("spatial,outlier,error,geocoding,coordinates,swapped,cleaning,quality,csv").split(",")

    def shortDescription(self) -> str:
        return tr("Finds records whose coordinates are wrong, says why, and proposes a fix.")

    def explanation(self) -> str:
        return tr(
            "Finds records that are detached from the main body of their data, singly or in stacks and huddles. "
            "It says why, such as swapped coordinates or a wrong sign, and where just one repair puts a record "
            "back among the others, it proposes that place. An error that lands among the others is not seen.\n"
            "Nothing is moved or removed. Go through the outliers in the attribute table, choose a DECISION for "
            "each, and then run “Apply review decisions”."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        spared = tr("A record that is nearer than this to the main body of its data is not flagged.")
        definitions.add_detection(
            self,
            tr("Misplaced records"),
            definitions.sensitivity(tr("Higher sensitivity flags records that are less far from the rest.")),
            definitions.advanced(definitions.min_distance(spared)),
        )

    def plan(self, arguments: Arguments) -> Run:
        from ..core.columns import misplaced_columns
        from ..core.misplaced import MisplacedDetector, find_misplaced
        from ..core.misplaced.notes import cause_codes
        from ..report.misplaced import MisplacedFindings
        from .contents import tables
        from .job import Job
        from .styles.review import for_review

        sensitivity = arguments.choice("SENSITIVITY", terms.sensitivities())
        detector = MisplacedDetector(sensitivity, arguments.number("MIN_DISTANCE") or 0.0)
        job = Job(arguments)

        def run(transaction: Transaction, feedback: QgsProcessingFeedback) -> dict[str, Any]:
            job.expect_flagged(transaction)
            points = job.read(feedback)["INPUT"]
            with job.phase("analyse", tr("Finding outliers")):
                found = find_misplaced(detector, points, job.distances, job.transform)
            findings = MisplacedFindings(found, job.remarks)
            job.write_report(transaction, findings)

            earlier = decision_field(job.input.source.fields)
            layer = job.flagged(findings, misplaced_columns(found, with_decision=earlier is None))
            names = layer.added if earlier is None else {**layer.added, "DECISION": layer.fields.at(earlier).name()}
            style = partial(for_review, names=names, causes=set(cause_codes(found)[found.is_outlier]))
            summary = tables.summary(job.input, found.groups, {"THRESHOLD": float}, lambda group: [group.limit])
            job.write_tables(transaction, layer, style, summary)
            return job.conclude(findings)

        return run
