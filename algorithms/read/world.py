"""The world map that ships with QGIS: Natural Earth's countries, and their states and provinces."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication, QgsVectorLayer


def world_layer(name: str) -> QgsVectorLayer | None:
    """`name` is "countries" or "states_provinces". None if this QGIS has no map."""
    without_style = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)  # reading it makes GDAL print a warning
    return QgsVectorLayer(f"{_path()}|layername={name}", "", "ogr", without_style) if _path().exists() else None


def _path() -> Path:
    return Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
