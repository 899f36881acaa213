"""The layer that a detector gives, and its summary table."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import progress
from ...core.columns import Column
from ...core.detection import Counts, Detection
from ...report.stories import ScoreStory
from .. import styles
from ..contents import summary
from ..output.table import Table, extended
from ..output.transaction import Transaction
from ..read.points import PointReader


@dataclass(frozen=True)
class FlaggedLayer:
    """The features of the input, or only its outliers, with a detector's fields."""

    reader: PointReader
    outliers_only: bool

    def announce(self, outputs: Transaction) -> None:
        """Let the output start on what needs no verdict, such as its spatial index."""
        if not self.outliers_only:
            outputs.expect("OUTPUT", extended(self.reader, []))

    def table(self, found: Detection, columns: list[Column]) -> Table:
        return extended(self.reader, columns, found.is_outlier if self.outliers_only else None)

    def write_outliers(self, outputs: Transaction, story: ScoreStory) -> None:
        """Write global or local outliers, in their style."""
        found = story.detection
        table = self.table(found, found.columns())
        style = styles.for_outliers(table.added, self.counts(found), found.scores[found.is_outlier], story.legend())
        outputs.add_layer("OUTPUT", table, style)

    def counts(self, found: Detection) -> Counts:
        """Of the features that the layer holds."""
        return Counts(found.counts.outliers, 0, 0) if self.outliers_only else found.counts

    def write_summary(self, outputs: Transaction, found: Detection) -> None:
        if "OUTPUT_SUMMARY" in outputs:
            with progress.share(0.01):
                outputs.add_layer("OUTPUT_SUMMARY", summary(self.reader, found))
