"""The world map that ships with QGIS, for the report."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from qgis.core import QgsApplication, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

# It is too coarse for views narrower than this many degrees.
NARROWEST = 3


def coastlines(west: float, south: float, east: float, north: float) -> list[np.ndarray]:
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
