"""Applying a review: the cleaned layer, the removed records, and the list of changes."""

from __future__ import annotations

from typing import Any

from ..language import tr
from .base import Algorithm, Context, Feedback, Parameters, Results, preparing, processing
from .compat import ANY_GEOMETRY_SOURCE, TABLE_SOURCE
from .lazy import apply, run, setup
from .parameters import add, choice, for_tables, label_field, points, sink


def policies() -> dict[tuple[str, ...], str]:
    """What may become of outliers without a decision."""
    return {
        ("keep",): tr("Keep"),
        ("move", "remove"): tr("Move where there is a fix, remove the rest"),
        ("remove",): tr("Remove"),
        ("move", "blank"): tr("Move where there is a fix, blank the rest"),
    }


class ApplyDecisions(Algorithm):
    short_id = "applydecisions"
    question = "which-points-are-wrong"

    def displayName(self) -> str:
        return tr("Apply review decisions")

    def tags(self) -> list[str]:
        return tr("outlier,review,clean,remove,move,fix,decision").split(",")

    def shortDescription(self) -> str:
        return tr("Keeps, moves, blanks and removes records as you decided.")

    def explanation(self) -> str:
        return tr(
            "Takes the result of “Find misplaced records”, or of local or global outliers, and does what its DECISION "
            "field says: keep, move, blank or remove. A record is moved to its FIX_X and FIX_Y, which you may fill in "
            "yourself. You may also drag it, or correct its coordinate columns. A blanked record stays, without "
            "coordinates.\n"
            "The cleaned layer has your data's own columns, and OLD_X and OLD_Y for a record's former place. "
            "The reviewed layer is not changed."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        reviewed = tr("A result of “Find misplaced records”, or of local or global outliers.")
        undecided = tr("What becomes of an outlier whose DECISION is empty. Other records without one are kept.")
        removed = tr("The other records, each with its REASON.")
        changes = tr("Each move, blank, removal and corrected label, with its row and comment: for the data's owner.")
        add(
            self,
            points("INPUT", tr("Reviewed layer or table"), reviewed),
            choice("UNDECIDED", tr("Outliers without a decision"), undecided, policies(), default=("keep",)),
            *for_tables(),
            label_field(),
            sink("OUTPUT", tr("Cleaned"), tr("The records that were kept, moved or blanked."), ANY_GEOMETRY_SOURCE),
            sink("OUTPUT_REMOVED", tr("Removed"), removed, ANY_GEOMETRY_SOURCE, optional=True),
            sink("OUTPUT_CHANGES", tr("Changes"), changes, TABLE_SOURCE, optional=True),
            KEPT_COUNT=tr("Number of records kept in place"),
            MOVED_COUNT=tr("Number of records moved"),
            BLANKED_COUNT=tr("Number of records whose coordinates were cleared"),
            REMOVED_COUNT=tr("Number of records removed"),
            UNDECIDED_COUNT=tr("Number of outliers that had no decision"),
        )

    @preparing
    def prepareAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> None:
        given = setup.Setup(self, parameters, context)
        self.policy = given.choice("UNDECIDED", policies())
        self.review = given.review(given.points("INPUT"))
        self.review.require_verdicts()
        self.whole_count = given.whole_count("INPUT")
        self.outputs = given.outputs()

    @processing
    def processAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> Results:
        outputs = self.outputs
        with run.phase(feedback, tr("Reading points"), 0.15):
            records = self.review.points.read()
        with run.phase(feedback, tr("Reading the review"), 0.3):
            outcome = apply.Outcome(self.review, records, self.policy, self.whole_count)
        with run.phase(feedback, tr("Writing the layer"), 0.7):
            outputs.add_layer("OUTPUT", outcome.cleaned(outputs["OUTPUT"].format))
        if "OUTPUT_REMOVED" in outputs:
            outputs.add_layer("OUTPUT_REMOVED", outcome.removed(outputs["OUTPUT_REMOVED"].format))
        if "OUTPUT_CHANGES" in outputs:
            outputs.add_layer("OUTPUT_CHANGES", outcome.changes())
        for remark in self.review.points.remarks:
            feedback.pushInfo(remark)
        for caution in outcome.cautions():
            feedback.pushWarning(caution)
        feedback.pushInfo(outcome.headline())
        return outcome.numbers
