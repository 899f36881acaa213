"""The tables that runs write: the scored layer, the summary of its groups, and new sites. Reviews are in `review`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsField, QgsWkbTypes

from ..core import progress
from ..core.columns import Column
from ..core.detection import Counts, Detection
from ..report.outlier_summary import OutlierSummary
from . import styles
from .attributes import as_text, field
from .read.coordinate_columns import ColumnLocator
from .read.geometry_column import points_as_wkb
from .read.record_reader import RecordReader
from .review.read import Review
from .write.table import Table, as_stored, extended, of_rows
from .write.transaction import Transaction

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ..core.siting import Plan


def write_scores(
    outputs: Transaction, review: Review, summary: OutlierSummary, reference: RecordReader | None, outliers_only: bool
) -> None:
    """The input with the fields of global or local outliers. Such a layer can be reviewed too."""
    found = summary.detection
    with progress.share(0.1 if reference else 0):
        columns = found.columns((lambda rows: reference.names(rows)[1]) if reference else None)
    places = found.records.coordinates[:, :2]
    if not outputs["OUTPUT"].format.has_geometry and _needs_places(review, places, outliers_only):
        columns = review.as_columns(places) + columns
    wanted = found.is_outlier if outliers_only else np.ones(len(places), bool)
    table = review.table(columns, wanted, None, set())

    counts = Counts(found.counts.outliers, 0, 0) if outliers_only else found.counts
    style = styles.for_outliers(table.added, counts, found.scores[found.is_outlier], summary.legend())
    outputs.add_layer("OUTPUT", table, style)


def _needs_places(review: Review, places: np.ndarray, outliers_only: bool) -> bool:
    """Whether the input's own columns would not give these places again."""
    locator = review.points.locator
    if not isinstance(locator, ColumnLocator):
        return bool(review.lacks_place(review.place_columns(places), places).any())
    if review.is_saved_as_table or not outliers_only:
        return False
    # This layer stores no notation, and the outliers alone would not show an unusual one.
    return bool(locator.reader.notation._replace(decimal_mark=".").letters())


def write_summary(outputs: Transaction, reader: RecordReader, found: Detection) -> None:
    """Each row starts with the group's own values, which keep their type so that the table can be joined."""
    if "OUTPUT_SUMMARY" not in outputs:
        return
    group_fields = [reader.source.fields.at(index) for index in reader.group_fields]
    group_values = [reader.group_values[label] for label in found.records.labels]
    if any(isinstance(value, (list, dict)) for values in group_values for value in values):  # few formats hold those
        group_fields = [field(each.name(), str) for each in group_fields]
        group_values = [list(map(as_text, values)) for values in group_values]
    with progress.share(0.01):
        outputs.add_layer("OUTPUT_SUMMARY", of_rows(group_fields, group_values, found.summary_columns()))


def new_sites(
    plan: Plan, columns: list[Column], existing_crs: QgsCoordinateReferenceSystem, candidates: RecordReader | None
) -> Table:
    """In building order, each with its candidate's attributes and then these columns."""
    crs = existing_crs if plan.crs == plan.main.crs else QgsCoordinateReferenceSystem.fromWkt(plan.crs.wkt)
    # Without a source, a candidate's own fid does not become the key, which would undo the order.
    table = of_rows(*_chosen_candidates(plan, candidates), columns, points_as_wkb(plan.coordinates))
    return replace(table, wkb_type=QgsWkbTypes.Type.Point, crs=crs)


def _chosen_candidates(plan: Plan, candidates: RecordReader | None) -> tuple[list[QgsField], list[list[Any]]]:
    """Their fields, and the values of each in building order."""
    if candidates is None or plan.candidate_rows is None:
        return [], [[] for _ in plan.gaps]
    rows = np.arange(len(candidates.ids))
    table = as_stored(extended(candidates, [], np.isin(rows, plan.candidate_rows), None, ()))
    by_row = {}
    for block in table.blocks:
        for row, *values, _geometry in zip(block.ids.tolist(), *block.columns):
            by_row[row] = values
    return table.fields.toList(), [by_row[row] for row in plan.candidate_rows.tolist()]
