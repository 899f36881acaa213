"""The world map that ships with QGIS, for the report."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from qgis.core import QgsApplication, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

from ...report.views import View

# It is too coarse for views narrower than this many degrees.
NARROWEST = 3


def land_in(view: View) -> list[np.ndarray]:
    """The outlines of the land, as x and y on the map."""
    if not view.is_on_earth:
        return []
    return [
        ring + (turn, 0)
        for turn in (-360, 0, 360)
        for ring in _coastlines(view.west - turn, view.south, view.east - turn, view.north)
    ]


def _coastlines(west: float, south: float, east: float, north: float) -> list[np.ndarray]:
    world = Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
    if east - west < NARROWEST or not world.exists():
        return []
    countries = QgsVectorLayer(f"{world}|layername=countries", "", "ogr")
    return [
        np.array([(point.x(), point.y()) for point in ring])
        for country in countries.getFeatures(
            QgsFeatureRequest(QgsRectangle(west, south, east, north)).setNoAttributes()
        )
        for part in country.geometry().simplify((east - west) / 1500).asGeometryCollection()
        for ring in part.asPolygon()[:1]
    ]
