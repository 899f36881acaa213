"""The layer that a detector gives, and its summary table."""

from __future__ import annotations

from ...core import progress
from ...core.detection import Counts, Detection
from ...core.records import Records
from ...report.outlier_summary import OutlierSummary
from .. import styles
from ..contents import summary
from ..output.table import extended
from ..output.transaction import Transaction
from ..review.added_coordinates import added_coordinates, held_in_columns, lacks_places
from ..review.reader import ReviewReader
from .reading import read_for_output


class ResultLayer:
    """The features of the input, or only its outliers, with a detector's fields. Any such layer can be reviewed."""

    def __init__(self, review: ReviewReader, outliers_only: bool) -> None:
        self._review = review  # of the input
        self._outliers_only = outliers_only

    def read_input(self, outputs: Transaction, with_shapes: bool = False) -> Records:
        points = self._review.points
        return points.read(with_shapes) if self._outliers_only else read_for_output(points, outputs, with_shapes)

    def write_summary(self, outputs: Transaction, found: Detection) -> None:
        if "OUTPUT_SUMMARY" in outputs:
            with progress.share(0.01):
                outputs.add_layer("OUTPUT_SUMMARY", summary(self._review.points, found))


class ScoreLayer(ResultLayer):
    """The layer of global or local outliers."""

    def write(self, outputs: Transaction, summary: OutlierSummary) -> None:
        review = self._review
        found = summary.detection
        columns = found.columns()
        places = found.records.coordinates[:, :2]
        loses_geometry = not outputs.format_of("OUTPUT").has_geometry and not review.points.locator.columns
        if loses_geometry and lacks_places(review, review.all_pairs(places), places).any():
            columns = added_coordinates(review, places) + columns
        wanted = found.is_outlier if self._outliers_only else None
        table = held_in_columns(extended(review.points, columns, wanted), review)

        counts = Counts(found.counts.outliers, 0, 0) if self._outliers_only else found.counts
        style = styles.for_outliers(table.added, counts, found.scores[found.is_outlier], summary.legend())
        outputs.add_layer("OUTPUT", table, style)
