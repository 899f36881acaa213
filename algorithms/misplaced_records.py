"""Misplaced records: points that are in the wrong place, with the cause and a fix."""

from __future__ import annotations

from typing import Any

from ..language import tr
from ..report import terms
from .base import Algorithm, Context, Feedback, Parameters, Results, detector_tags, preparing, processing
from .lazy import misplaced, misplaced_summary, new_review, progress, result_tables, run, setup
from .parameters import add_detection, advanced, for_places, min_distance, points, sensitivity


class MisplacedRecords(Algorithm):
    short_id = "misplacedrecords"
    question = "which-points-are-wrong"
    has_panel = True

    def displayName(self) -> str:
        return tr("Find misplaced records")

    def tags(self) -> list[str]:
        return detector_tags(tr("spatial,outlier,error,geocoding,coordinates,swapped,cleaning,quality,csv"))

    def shortDescription(self) -> str:
        return tr("Finds records whose coordinates are wrong, says why, and proposes a fix.")

    def explanation(self) -> str:
        return tr(
            "Finds records that lie far from the state, town or postcode that they name, or far from the rest of "
            "their data. It finds the columns that name places by itself. It says why a record is wrong, such as "
            "swapped coordinates or a geocoder's fallback, and where just one repair fits, it proposes that place.\n"
            "Nothing is moved or removed. In the panel that opens, decide on each finding, and then run “Apply review "
            "decisions”."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        spared = tr("A record that is nearer than this to where it should lie is not flagged.")
        carried = tr(
            "Such as last month's. Its decisions, fixes, comments and corrected labels are carried over to each record "
            "that is found again at the same coordinates, so that only new findings are left. It is not changed."
        )
        add_detection(
            self,
            tr("Misplaced records"),
            sensitivity(tr("Higher sensitivity flags records that are less far from where they should lie.")),
            points("PREVIOUS", tr("Previous review"), carried, optional=True),
            advanced(min_distance(spared)),
            *for_places(),
        )

    @preparing
    def prepareAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> None:
        given = setup.Setup(self, parameters, context)
        self.detector = misplaced.MisplacedDetector(
            sensitivity=given.choice("SENSITIVITY", terms.sensitivities()),
            min_distance=given.number("MIN_DISTANCE") or 0.0,
        )
        self.distances = given.distances
        self.transform = given.transform
        self.input = given.points("INPUT")
        review = given.review(self.input)
        self.new_review = new_review.NewReview(review, given.previous(review), given.flag("OUTLIERS_ONLY"))
        self.background = given.background(self.input)
        self.report = given.report()
        self.outputs = given.outputs()

    @processing
    def processAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> Results:
        with run.phase(feedback, tr("Reading points"), 0.3):
            with progress.share(0.5):
                records = self.input.read()
            background = self.background.read() if self.background else misplaced.Background()
        with progress.share(0.1):
            self.new_review.read_earlier_edits(self.outputs, records)
            background = self.new_review.with_corrected_labels(background)
        with run.phase(feedback, tr("Finding outliers"), 0.3):
            found = misplaced.find_misplaced(self.detector, records, self.distances, self.transform, background)
        summary = misplaced_summary.MisplacedSummary(found, self.input.remarks, self.input.locator.scope)
        if self.report:
            with run.phase(feedback, tr("Making the report"), 0.06):
                names = run.read_names(self.input, summary)
                self.report.save(self.outputs.staged_file("OUTPUT_REPORT"), summary, names, None, None)
        with run.phase(feedback, tr("Writing the layer"), 1):
            result_tables.write_summary(self.outputs, self.input, found)
            self.new_review.write(self.outputs, found)
        run.conclude(self.outputs, feedback, summary)
        for remark in self.new_review.remarks(found):
            feedback.pushInfo(remark)
        return summary.numbers()
