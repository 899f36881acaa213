"""The run that global and local outliers share: score every feature, and flag those above a threshold."""

from __future__ import annotations

from ..language import tr
from .base import Algorithm, Context, Feedback, Parameters, Results, preparing, processing
from .lazy import outlier_summary, outliers, result_tables, run, setup


class ScoringAlgorithm(Algorithm):
    has_panel = True
    only_points = False  # it takes no lines or polygons

    def detector_for(self, given: setup.Setup) -> outliers.Detector:
        raise NotImplementedError

    @preparing
    def prepareAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> None:
        given = setup.Setup(self, parameters, context, self.only_points)
        self.detector = self.detector_for(given)
        self.distances = given.distances
        self.transform = given.transform
        self.input = given.points("INPUT")
        self.reference = given.optional_points("REFERENCE")
        self.review = given.review(self.input)
        self.outliers_only = given.flag("OUTLIERS_ONLY")
        self.raster = given.raster(self.input)
        self.report = given.report()
        self.outputs = given.outputs()

    @processing
    def processAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> Results:
        with run.phase(feedback, tr("Reading points"), 0.2):
            reference = run.read_optional(self.reference, with_shapes=True)
            records = self.input.read(with_shapes=True)
        with run.phase(feedback, tr("Finding outliers"), 0.3):
            placements = outliers.place_groups(records, reference, self.distances, self.transform)
            if self.raster:
                self.raster.plan(records, reference, placements[0])
            found = outliers.find_outliers(self.detector, records, placements)
        remarks = run.remarks(self.input, self.reference) + (self.raster.remarks if self.raster else [])
        summary = outlier_summary.OutlierSummary(found, remarks, self.input.locator.scope)
        if self.raster:
            self.raster.write(self.outputs, feedback, summary)
        if self.report:
            with run.phase(feedback, tr("Making the report"), 0.06):
                names = run.read_names(self.input, summary, self.reference)
                self.report.save(self.outputs.staged_file("OUTPUT_REPORT"), summary, names, self.raster, None)
        with run.phase(feedback, tr("Writing the layer"), 1):
            result_tables.write_summary(self.outputs, self.input, found)
            result_tables.write_scores(self.outputs, self.review, summary, self.reference, self.outliers_only)
        run.conclude(self.outputs, feedback, summary)
        if found.counts.inliers and not found.counts.outliers:
            feedback.pushInfo(summary.near_misses(run.read_names(self.input, summary)))
        return summary.numbers()
