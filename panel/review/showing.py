"""Records on the map: where they are, their fixes, and where they say that they belong."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsReferencedPointXY,
    QgsVectorLayer,
)

from ...algorithms.review.fixes import crs_from, fix_of
from ...core.origins import Origins, Traits
from ...language import tr
from ..marks import CHOSEN, Marks, in_units_of
from ..result import Result
from .findings import Record

FIX = "#2f7fd6"
HOME = "#1a9850"
MOST_SHOWN = 100  # records of one finding


def home_of(feature: QgsFeature, result: Result) -> QgsReferencedPointXY | None:
    """The place that the record names, if it lies far from there."""
    origin = result.text(feature, "OUT_ORIGIN")
    traits = Traits.from_text(origin)
    home = Origins.from_texts([origin]).homes.get(0)
    if traits is None or home is None:
        return None
    return QgsReferencedPointXY(QgsPointXY(*home), crs_from(traits.crs) if traits.crs else result.crs)


def show_records(marks: Marks, result: Result, records: Sequence[Record], zoom: bool) -> str:
    """Returns the key to the marks, as HTML."""
    marks.clear()
    if not records:
        return ""
    boxes = []
    key = {}
    for record in records[:MOST_SHOWN]:
        feature = record.feature
        geometry = result.geometry(feature)
        here = marks.on_map(geometry, result.crs)
        fix = _on_map(marks, fix_of(feature, result.fields, result.crs))
        home = _on_map(marks, home_of(feature, result))
        if here:
            marks.add(here, CHOSEN)
            boxes.append(here.boundingBox())
            key[CHOSEN] = ("○", tr("Where it is"))
        if fix:
            marks.add(fix, FIX)
            key[FIX] = ("○", tr("Where it would move"))
        if home:
            marks.add(home, HOME, is_square=True)
            key[HOME] = ("□", tr("Where it says it belongs"))
        for there, colour in ((fix, FIX), (home, HOME)):
            if there:
                boxes.append(there.boundingBox())
            if there and here:
                line = QgsGeometry.fromPolylineXY([here.centroid().asPoint(), there.asPoint()])
                marks.add(line, colour, is_dashed=True)
        distance = result.number(feature, "OUT_DIST")
        if here and not (fix or home) and isfinite(distance):  # so far away are the other records
            boxes += marks.around(geometry, result.crs, in_units_of(result.crs, distance))
    if zoom:
        marks.zoom_to(boxes)
    entries = [f'<b style="color: {colour}">{sign}</b> {text}' for colour, (sign, text) in key.items()]
    return " &nbsp; ".join(f"<nobr>{entry}</nobr>" for entry in entries) or tr("It has no place on this map.")


def add_world_map() -> None:
    """The countries that come with QGIS, beneath all other layers."""
    path = Path(QgsApplication.pkgDataPath(), "resources/data/world_map.gpkg")
    world = QgsVectorLayer(f"{path}|layername=countries", tr("World map"))
    project: Any = QgsProject.instance()
    if project.addMapLayer(world, False):
        project.layerTreeRoot().addLayer(world)


def _on_map(marks: Marks, point: QgsReferencedPointXY | None) -> QgsGeometry | None:
    if point is None:
        return None
    return marks.on_map(QgsGeometry.fromPointXY(point), point.crs())
