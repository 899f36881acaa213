"""The world map that ships with QGIS: Natural Earth's countries, and their states and provinces."""

from pathlib import Path

import numpy as np
from qgis.core import QgsApplication, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

from ...language import folded
from ..attributes import text_in
from ..tables.coordinates import Support
from ..tables.finding import Cells

ROUGH_COAST = 0.1  # degrees, by which the map's coasts may be off
NAME_FIELDS = ("name", "woe_name", "admin", "iso_a2")  # of a state


def world_layer(name: str) -> QgsVectorLayer:
    """`name` is "countries" or "states_provinces". It has no features if this QGIS has no map."""
    without_style = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)  # reading it makes GDAL print a warning
    return QgsVectorLayer(f"{map_path()}|layername={name}", "", "ogr", without_style)


def support_for(cells: Cells, lon_lat: np.ndarray) -> Support:
    """What the map says of most of these few points, from a table with these cells."""
    states = world_layer("states_provinces")
    names_at_points = []  # of those on land
    for x, y in lon_lat.tolist():
        near = QgsRectangle(x - ROUGH_COAST, y - ROUGH_COAST, x + ROUGH_COAST, y + ROUGH_COAST)
        found = states.getFeatures(QgsFeatureRequest(near).setFlags(QgsFeatureRequest.Flag.ExactIntersect))
        if names := {folded(text_in(state[field])) for state in found for field in NAME_FIELDS}:
            names_at_points.append(names - {""})
    if 2 * len(names_at_points) <= len(lon_lat):
        return Support.NONE
    named = {folded(text) for sample in cells.samples(range(len(cells.names))) for text in sample}
    is_named = 2 * sum(not named.isdisjoint(names) for names in names_at_points) > len(lon_lat)
    return Support.IN_A_NAMED_PLACE if is_named else Support.ON_LAND


def map_path() -> Path:
    return Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
