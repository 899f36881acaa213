"""The layer of new sites, and its style."""

from __future__ import annotations

from typing import Any, cast

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsMapLayer,
    QgsPalLayerSettings,
    QgsPointXY,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
    QgsWkbTypes,
)

from ...core.columns import site_columns
from ...core.siting.plan import Plan
from ..compat import field
from ..fields import joined
from ..output.table import Table
from ..read.points import PointReader
from ..styles.outliers import outlier_marker


def table(plan: Plan, crs: QgsCoordinateReferenceSystem, candidates: PointReader | None) -> Table:
    """In building order, each with its candidate's attributes."""
    columns = site_columns(plan)
    own = candidates.source.fields.toList() if candidates else []
    attributes: list[list[Any]] = [[] for _ in plan.gaps]
    if candidates and plan.candidate_rows is not None:
        positions = {row: position for position, row in enumerate(plan.candidate_rows.tolist())}
        for batch, rows in candidates.features():
            for feature, row in zip(batch, rows.tolist()):
                if row in positions:
                    attributes[positions[row]] = feature.attributes()
    fields = joined([*own, *(field(column.name, column.kind) for column in columns)])
    features = []
    for position, (x, y) in enumerate(plan.coordinates.tolist()):
        features.append(feature := QgsFeature(fields))
        feature.setAttributes([*attributes[position], *(column.values[position].item() for column in columns)])
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
    added = dict(zip((column.name for column in columns), fields.names()[len(own) :]))
    # With no source, a candidate's own fid cannot become the key, which would undo the order.
    return Table(fields, QgsWkbTypes.Type.Point, crs, [features] if features else [], None, added)


def numbered(layer: QgsMapLayer, field: str) -> None:
    marker = outlier_marker()
    marker.setSize(4)
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.dist = field, 2
    text = QgsTextFormat()  # the default one names a font that QGIS would try to download
    text.setSize(12)
    text.buffer().setEnabled(True)
    text.buffer().setSize(1.5)
    labels.setFormat(text)
    points = cast(QgsVectorLayer, layer)
    points.setRenderer(QgsSingleSymbolRenderer(marker))
    points.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    points.setLabelsEnabled(True)
