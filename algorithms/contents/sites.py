"""The layer of new sites."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsPointXY, QgsWkbTypes

from ...core.siting.columns import site_columns
from ...core.siting.plan import Plan
from ..compat import field
from ..fields import joined
from ..output.table import Table
from ..read.points import PointReader


def new_sites(plan: Plan, existing_crs: QgsCoordinateReferenceSystem, candidates: PointReader | None) -> Table:
    """In building order, each with its candidate's attributes."""
    crs = existing_crs if plan.crs == plan.existing.crs else QgsCoordinateReferenceSystem.fromWkt(plan.crs.wkt)
    columns = site_columns(plan)
    own_fields = candidates.source.fields.toList() if candidates else []
    fields = joined([*own_fields, *(field(column.name, column.kind) for column in columns)])
    features = []
    for position, attributes in enumerate(_attributes_of_candidates(plan, candidates)):
        feature = QgsFeature(fields)
        feature.setAttributes([*attributes, *(column.values[position].item() for column in columns)])
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*plan.coordinates[position].tolist())))
        features.append(feature)
    added = dict(zip((column.name for column in columns), fields.names()[len(own_fields) :]))
    # Naming no source keeps a candidate's own fid from becoming the key, which would undo the order.
    return Table(fields, QgsWkbTypes.Type.Point, crs, [features] if features else [], None, added)


def _attributes_of_candidates(plan: Plan, candidates: PointReader | None) -> list[list[Any]]:
    if candidates is None or plan.candidate_rows is None:
        return [[] for _ in plan.gaps]
    chosen: dict[int, list[Any]] = {row: [] for row in plan.candidate_rows.tolist()}
    for batch, rows in candidates.features():
        for feature, row in zip(batch, rows.tolist()):
            if row in chosen:
                chosen[row] = feature.attributes()
    return list(chosen.values())
