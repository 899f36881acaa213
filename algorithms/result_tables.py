"""The outputs that are no copy of the input: the summary of the groups, and the new sites."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsGeometry, QgsPointXY, QgsWkbTypes

from ..core.columns import counted
from ..core.detection import Detection
from ..core.siting.plan import Plan, site_columns
from .compat import field
from .fields import joined
from .read.cell_text import as_text
from .read.records import RecordReader
from .write.table import Table, extended
from .write.values import as_stored


def group_summary(reader: RecordReader, found: Detection) -> Table:
    """Each row starts with the group's own values, which keep their type so that the table can be joined."""
    group_fields = [reader.source.fields.at(index) for index in reader.group_fields]
    group_values = [reader.group_values[label] for label in found.records.labels]
    if any(isinstance(value, (list, dict)) for values in group_values for value in values):  # few formats hold those
        group_fields = [field(each.name(), str) for each in group_fields]
        group_values = [list(map(as_text, values)) for values in group_values]
    columns = found.summary_columns()
    fields = joined([*group_fields, *(field(column.name, column.kind) for column in columns)])
    cells = [np.where(column.known, column.all_values().astype(object), np.array(None)).tolist() for column in columns]
    features = []
    for values, numbers in zip(group_values, zip(*cells)):
        feature = QgsFeature(fields)
        feature.setAttributes([*values, *numbers])
        features.append(feature)
    return Table(fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem(), [features], None, {})


def new_sites(plan: Plan, existing_crs: QgsCoordinateReferenceSystem, candidates: RecordReader | None) -> Table:
    """In building order, each with its candidate's attributes."""
    crs = existing_crs if plan.crs == plan.existing.crs else QgsCoordinateReferenceSystem.fromWkt(plan.crs.wkt)
    columns = site_columns(plan)
    own_fields, own_values = _chosen_candidates(plan, candidates)
    fields = joined([*own_fields, *(field(column.name, column.kind) for column in columns)])
    added_values = [column.all_values().tolist() for column in columns]
    features = []
    for position, attributes in enumerate(own_values):
        feature = QgsFeature(fields)
        feature.setAttributes([*attributes, *(values[position] for values in added_values)])
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*plan.coordinates[position].tolist())))
        features.append(feature)
    added = dict(zip((column.name for column in columns), fields.names()[len(own_fields) :]))
    # Naming no source keeps a candidate's own fid from becoming the key, which would undo the order.
    return Table(fields, QgsWkbTypes.Type.Point, crs, [features] if features else [], None, added)


def _chosen_candidates(plan: Plan, candidates: RecordReader | None) -> tuple[list[QgsField], list[list[Any]]]:
    """Their fields, and the values of each in building order."""
    if candidates is None or plan.candidate_rows is None:
        return [], [[] for _ in plan.gaps]
    rows = np.arange(len(candidates.ids))
    table = as_stored(extended(candidates, [counted("ROW", rows)], np.isin(rows, plan.candidate_rows)))
    row_field = table.fields.indexOf(table.added["ROW"])
    by_row = {}
    for feature in chain.from_iterable(table.batches):
        attributes = feature.attributes()
        by_row[attributes.pop(row_field)] = attributes
    fields = table.fields.toList()
    del fields[row_field]
    return fields, [by_row[row] for row in plan.candidate_rows.tolist()]
