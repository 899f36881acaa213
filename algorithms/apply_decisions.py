"""Applying a review: the cleaned layer, and the removed records with their reasons."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFeatureSink

from ..language import number, tr
from .base import Algorithm, Context, Feedback, Parameters, Results, preparing, processing
from .compat import POINT_SOURCE
from .lazy import contents, setup, steps
from .parameters import definitions


def policies() -> dict[str, str]:
    """By the decision that an undecided outlier gets."""
    return {"keep": tr("Keep"), "move": tr("Move where there is a fix, remove the rest"), "remove": tr("Remove")}


class ApplyDecisions(Algorithm):
    def name(self) -> str:
        return "applydecisions"

    def displayName(self) -> str:
        return tr("Apply review decisions")

    def tags(self) -> list[str]:
        return tr("outlier,review,clean,remove,move,fix,decision").split(",")

    def shortDescription(self) -> str:
        return tr("Keeps, moves and removes records as you decided.")

    def explanation(self) -> str:
        return tr(
            "Takes the result of “Find misplaced records”, or of local or global outliers, and does what its DECISION "
            "field says: keep, move or remove. A record is moved to its FIX_X and FIX_Y, which you may fill in "
            "yourself. Its coordinate columns move with it, and OLD_X and OLD_Y keep its former place.\n"
            "The results are new layers. The reviewed one is not changed."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        undecided = tr("What becomes of an outlier whose DECISION is empty. Other records without one are kept.")
        for definition in (
            definitions.points("INPUT", tr("Reviewed layer or table"), tr("A result of one of the three detectors.")),
            definitions.choice("UNDECIDED", tr("Outliers without a decision"), undecided, policies(), default="keep"),
            *definitions.for_tables(),
            definitions.explained(
                QgsProcessingParameterFeatureSink("OUTPUT", tr("Cleaned"), POINT_SOURCE),
                tr("The records that were kept or moved."),
            ),
            definitions.explained(
                QgsProcessingParameterFeatureSink("OUTPUT_REMOVED", tr("Removed"), POINT_SOURCE, optional=True),
                tr("The other records, each with its REASON."),
            ),
        ):
            self.addParameter(definition)
        definitions.add_numbers(
            self,
            KEPT_COUNT=tr("Number of records kept in place"),
            MOVED_COUNT=tr("Number of records moved"),
            REMOVED_COUNT=tr("Number of records removed"),
        )

    @preparing
    def prepareAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> None:
        given = setup.Setup(self, parameters, context)
        self.input = given.points("INPUT")
        self.review = steps.Review(self.input, given.choice("UNDECIDED", policies()))
        self.coordinate_columns = contents.coordinate_columns(self.input.source, given.coordinate_fields())
        self.outputs = given.outputs()

    @processing
    def processAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> Results:
        with steps.share(0.25):
            records = self.input.read()
        with steps.share(0.3):
            outcome = self.review.read()
        with steps.share(0.7):
            self.outputs.add_layer("OUTPUT", contents.cleaned(self.input, records, outcome, self.coordinate_columns))
        if "OUTPUT_REMOVED" in self.outputs:
            self.outputs.add_layer("OUTPUT_REMOVED", contents.removed(self.input, outcome))
        moved = int(outcome.is_moved.sum())
        removed = int(outcome.is_removed.sum())
        kept = len(records) - moved - removed
        for remark in self.input.remarks:
            feedback.pushInfo(remark)
        counts = tr("Kept: {kept}. Moved: {moved}. Removed: {removed}.")
        feedback.pushInfo(counts.format(kept=number(kept), moved=number(moved), removed=number(removed)))
        return {"KEPT_COUNT": kept, "MOVED_COUNT": moved, "REMOVED_COUNT": removed}
