"""The two tables that a review ends in."""

from __future__ import annotations

from math import isclose
from typing import Any

import numpy as np
from qgis.core import QgsFeature, QgsGeometry, QgsPointXY

from ...core.columns import measured, texts
from ...core.records import Records
from ..output.table import Table, extended
from ..read.columns import coordinate, coordinate_pairs
from ..read.points import PointReader
from ..read.review import Outcome
from ..read.source import Source


def coordinate_columns(source: Source, named: list[str]) -> list[list[int]]:
    return [list(map(source.field_index, named))] if named else [[x, y] for x, y, _ in coordinate_pairs(source.fields)]


def removed(reader: PointReader, outcome: Outcome) -> Table:
    return extended(reader, [texts("REASON", outcome.reasons)], outcome.is_removed)


def cleaned(reader: PointReader, points: Records, outcome: Outcome, columns: list[list[int]]) -> Table:
    is_moved = outcome.is_moved
    old = np.where(is_moved[:, None], points.coordinates, np.nan)

    def move(batch: list[QgsFeature], rows: np.ndarray) -> None:
        for position in np.flatnonzero(is_moved[rows]).tolist():
            feature, row = batch[position], rows[position]
            _move(feature, outcome.places[row].tolist(), reader.geometries.wkb_type)
            for pair in columns:
                written = [coordinate(feature[index], axis) for axis, index in enumerate(pair)]
                # A record without a place has blank columns, which the move fills in.
                if all(map(isclose, written, old[row])) or (
                    np.isnan(old[row]).any() and pair == reader.geometries.columns
                ):
                    for index, value in zip(pair, outcome.places[row].tolist()):
                        feature[index] = _like(feature[index], value, reader.source.fields.at(index).isNumeric())

    added = [measured("OLD_X", old[:, 0]), measured("OLD_Y", old[:, 1])]
    return extended(reader, added, ~outcome.is_removed, move)


def _move(feature: QgsFeature, place: list[float], wkb_type: Any) -> None:
    geometry = feature.geometry()
    if not geometry.isEmpty() and geometry.constGet().nCoordinates() == 1:  # type: ignore[union-attr]
        geometry.moveVertex(place[0], place[1], 0)  # which keeps its height
    else:
        geometry = QgsGeometry.fromPointXY(QgsPointXY(*place)).coerceToType(wkb_type)[0]
    feature.setGeometry(geometry)


def _like(old: Any, value: float, is_numeric: bool) -> float | str:
    """The new value, written as its column writes them."""
    if is_numeric:
        return round(value) if type(old) is int else value
    return f"{value:.15g}".replace(".", "," if "," in str(old) else ".")
