"""Applying a review: the cleaned layer, and the removed records with their reasons."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingFeedback, QgsProcessingParameterFeatureSink

from ..language import number, tr
from .base import Algorithm, Run
from .compat import POINT_SOURCE
from .parameters import definitions

if TYPE_CHECKING:
    from .output.transaction import Transaction
    from .parameters.arguments import Arguments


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

    def plan(self, arguments: Arguments) -> Run:
        from ..core import progress
        from .contents import cleaning
        from .read.crs import Transformer
        from .read.points import PointReader
        from .read.review import Review

        reader = PointReader(arguments, "INPUT", Transformer(arguments.context.transformContext(), planar=True))
        review = Review(reader, arguments.choice("UNDECIDED", policies()))
        columns = cleaning.coordinate_columns(reader.source, arguments.coordinate_fields())

        def run(transaction: Transaction, feedback: QgsProcessingFeedback) -> dict[str, Any]:
            with progress.share(0.25):
                points = reader.read()
            with progress.share(0.3):
                outcome = review.read()
            with progress.share(0.7):
                transaction.add_layer("OUTPUT", cleaning.cleaned(reader, points, outcome, columns))
            if "OUTPUT_REMOVED" in transaction:
                transaction.add_layer("OUTPUT_REMOVED", cleaning.removed(reader, outcome))
            moved, removed = int(outcome.is_moved.sum()), int(outcome.is_removed.sum())
            kept = len(outcome.places) - moved - removed
            counts = tr("Kept: {kept}. Moved: {moved}. Removed: {removed}.")
            for line in (
                *reader.remarks,
                counts.format(kept=number(kept), moved=number(moved), removed=number(removed)),
            ):
                feedback.pushInfo(line)
            return {"KEPT_COUNT": kept, "MOVED_COUNT": moved, "REMOVED_COUNT": removed}

        return run
