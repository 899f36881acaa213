"""The layer that a detector gives, and its summary table."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import progress
from ...core.detection import Counts, Detection
from ...report.stories import ScoreStory
from .. import styles
from ..contents import summary
from ..output.table import extended
from ..output.transaction import Transaction
from ..read.points import PointReader
from ..review.added_coordinates import added_coordinates, held_in_columns, lacks_places
from ..review.reader import ReviewReader


@dataclass(frozen=True)
class FlaggedLayer:
    """The features of the input, or only its outliers, with a detector's fields."""

    review: ReviewReader  # of the input
    outliers_only: bool

    @property
    def reader(self) -> PointReader:
        return self.review.points

    def announce(self, outputs: Transaction) -> None:
        """Let the output start on what needs no verdict, such as its spatial index."""
        if not self.outliers_only:
            outputs.expect("OUTPUT", extended(self.reader, []))

    def write_outliers(self, outputs: Transaction, story: ScoreStory) -> None:
        """Write global or local outliers, in their style."""
        found = story.detection
        columns = found.columns()
        places = found.records.coordinates[:, :2]
        lacks_geometry = not outputs.has_geometry("OUTPUT") and not self.reader.geometries.columns
        if lacks_geometry and lacks_places(self.review, self.review.all_pairs(places), places).any():
            columns = added_coordinates(self.review, places) + columns
        table = held_in_columns(
            extended(self.reader, columns, found.is_outlier if self.outliers_only else None), self.review
        )
        style = styles.for_outliers(table.added, self.counts(found), found.scores[found.is_outlier], story.legend())
        outputs.add_layer("OUTPUT", table, style)

    def counts(self, found: Detection) -> Counts:
        """Of the features that the layer holds."""
        return Counts(found.counts.outliers, 0, 0) if self.outliers_only else found.counts

    def write_summary(self, outputs: Transaction, found: Detection) -> None:
        if "OUTPUT_SUMMARY" in outputs:
            with progress.share(0.01):
                outputs.add_layer("OUTPUT_SUMMARY", summary(self.reader, found))
