"""The summary table, with a row for each group."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsWkbTypes

from ...core.detection import Detection
from ..compat import field
from ..fields import joined
from ..output.table import Table
from ..read.cell_text import as_text
from ..read.records import RecordReader


def summary(reader: RecordReader, found: Detection) -> Table:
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
