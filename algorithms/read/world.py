"""The world map that ships with QGIS: Natural Earth's countries, and their states and provinces.

It tells which way round a table's coordinates are, and gives the land and the borders on a report's map.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapToPixelSimplifier,
    QgsRectangle,
    QgsVectorLayer,
)

from ...core.grid import sample_box
from ...core.space.area import polygons_of
from ...core.space.metric import Crs, compact_range
from ...language import without_accents
from ...report.basemap import View
from ..attributes import text_in
from ..tables.coordinates import Support
from ..tables.finding import Cells
from .crs import Transformer
from .geometry_column import as_core_shapes

ROUGH_COAST = 0.1  # degrees, by which the map's coasts may be off

# In degrees of longitude. The world map is too coarse for a narrower view.
NARROWEST = 0.5
# A wider part of the world may run across the edge of a projection, which would smear the land over the map.
WIDEST_PROJECTED = 180
# More states than this would only clutter a map.
MOST_STATES = 150
DETAILS_ACROSS = 1000


def world_layer(name: str) -> QgsVectorLayer | None:
    """`name` is "countries" or "states_provinces". None if this QGIS has no map."""
    without_style = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)  # reading it makes GDAL print a warning
    return QgsVectorLayer(f"{map_path()}|layername={name}", "", "ogr", without_style) if map_path().exists() else None


def support_for(cells: Cells, lon_lat: np.ndarray) -> Support:
    """What the map says of most of these few points, from a table with these cells."""
    states = world_layer("states_provinces")
    if states is None:
        return Support.NONE
    names_at_points = []  # of those on land
    for x, y in lon_lat.tolist():
        near = QgsRectangle(x - ROUGH_COAST, y - ROUGH_COAST, x + ROUGH_COAST, y + ROUGH_COAST)
        found = states.getFeatures(QgsFeatureRequest(near).setFlags(QgsFeatureRequest.Flag.ExactIntersect))
        if names := {name_key(state[field]) for state in found for field in ("name", "woe_name", "admin", "iso_a2")}:
            names_at_points.append(names - {""})
    if 2 * len(names_at_points) <= len(lon_lat):
        return Support.NONE
    named = {name_key(text) for sample in cells.samples(range(len(cells.names))) for text in sample}
    is_named = 2 * sum(not named.isdisjoint(names) for names in names_at_points) > len(lon_lat)
    return Support.IN_A_NAMED_PLACE if is_named else Support.ON_LAND


def name_key(name: object) -> str:
    return without_accents(text_in(name)).casefold()


def map_path() -> Path:
    return Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")


def countries_and_states(view: View, transform: Transformer) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Their rings, as x and y on a report's map. There are none where the world map does not suit the view."""
    countries = world_layer("countries") if view.crs.is_on_earth else None
    if countries is None:
        return [], []
    degrees = transform.describe(countries.crs())
    box = _box_in_degrees(view, degrees, transform)
    if box is None:
        return [], []
    states = world_layer("states_provinces")
    first_states = list(islice(_shapes_in(states, box), MOST_STATES + 1)) if states else []
    state_rings = _rings(first_states, box) if len(first_states) <= MOST_STATES else []
    country_rings = _rings(_shapes_in(countries, box), box)
    return _on_map(country_rings, view, degrees, transform), _on_map(state_rings, view, degrees, transform)


def _box_in_degrees(view: View, degrees: Crs, transform: Transformer) -> QgsRectangle | None:
    """A little more than the view covers. It may run on past longitude 180."""
    if view.metric.on_ellipsoid:
        offset = _greenwich(view, degrees, transform)
        box = QgsRectangle(view.west - offset, view.south, view.east - offset, view.north)
    else:
        samples = transform(sample_box((view.west, view.south, view.east, view.north)), view.crs, degrees)
        if np.isnan(samples).any():
            return None
        west, east = compact_range(samples[:, 0], 360)
        if east - west > WIDEST_PROJECTED:
            return None
        box = QgsRectangle(west, samples[:, 1].min(), east, samples[:, 1].max())
    return box.buffered(box.width() / 20) if box.width() >= NARROWEST else None


def _rings(shapes: Iterable[tuple[QgsGeometry, int]], box: QgsRectangle) -> list[np.ndarray]:
    """The outer rings within the box, in no more detail than a map can show."""
    simplifier = QgsMapToPixelSimplifier(
        QgsMapToPixelSimplifier.SimplifyFlag.SimplifyGeometry, box.width() / DETAILS_ACROSS
    )
    rings = []
    for shape, turn in shapes:
        simple = simplifier.simplify(shape)
        simple.translate(turn, 0)
        # Long edges are cut up, since a projection bends them.
        within = simple.clipped(box).densifyByDistance(box.width() / 50)
        rings += [polygon[0] for polygon in polygons_of(as_core_shapes([within]))]
    return rings


def _shapes_in(layer: QgsVectorLayer, box: QgsRectangle) -> Iterator[tuple[QgsGeometry, int]]:
    """Each shape that touches the box, with the degrees to add to its longitudes."""
    for turn in (-360, 0, 360):
        part = QgsRectangle(box.xMinimum() - turn, box.yMinimum(), box.xMaximum() - turn, box.yMaximum())
        for feature in layer.getFeatures(QgsFeatureRequest(part).setNoAttributes()):
            yield feature.geometry(), turn


def _on_map(rings: list[np.ndarray], view: View, degrees: Crs, transform: Transformer) -> list[np.ndarray]:
    if not rings:
        return []
    vertices = np.concatenate(rings)
    if view.metric.on_ellipsoid:
        vertices[:, 0] += _greenwich(view, degrees, transform)
    else:
        vertices = transform(vertices, degrees, view.crs)
    ends = np.cumsum([len(ring) for ring in rings])
    return np.split(vertices, ends[:-1])


def _greenwich(view: View, degrees: Crs, transform: Transformer) -> float:
    """Its longitude on the map, which is not 0 if the CRS counts from Paris or Bogotá."""
    ((longitude, _),) = view.metric.convert(np.zeros((1, 2)), degrees, transform)
    return float(np.nan_to_num(longitude))
