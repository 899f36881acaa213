"""The world map that ships with QGIS: Natural Earth's countries, and their states and provinces.

It gives the places that records name, and the land and the borders on a report's map.
"""

from __future__ import annotations

import csv
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapToPixelSimplifier,
    QgsRectangle,
    QgsVectorLayer,
)

from ...core.grid import sample_box
from ...core.misplaced import Gazetteer, PlaceShapes, WorldMap
from ...core.misplaced.ground import Ground
from ...core.space.area import polygons_of
from ...core.space.geodesy import is_on_globe
from ...core.space.geometry import Shapes
from ...core.space.metric import Crs, compact_range
from ...core.space.wkb import read_wkb
from ...language import tr, without_accents
from ...report.basemap import View
from ..compat import gdal_exceptions
from ..fields import text_in
from ..tables.coordinates import Support
from ..tables.finding import Cells
from .crs import Transformer
from .geometry import as_core_shapes

STATE_CODES = Path(__file__).parents[2] / "resources" / "state_codes.csv"
# What the map has in place of a missing code.
NO_CODE = "-99"
# In degrees. Land that lies farther from a record than this is not looked for.
LAND_MARGIN = 5
MOST_POINTS_CHECKED = 40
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
    return QgsVectorLayer(f"{_path()}|layername={name}", "", "ogr", without_style) if _path().exists() else None


def world_map(degrees: Crs) -> WorldMap | None:
    """`degrees` describes EPSG:4326. Nothing is read until it is needed."""
    return _WorldMap(degrees) if _path().exists() else None


def support_for(cells: Cells, lon_lat: np.ndarray) -> Support:
    """What the map says of most of these points, from a table with these cells."""
    states = world_layer("states_provinces")
    if states is None:
        return Support.NONE
    points = lon_lat[np.isfinite(lon_lat).all(axis=1)][:MOST_POINTS_CHECKED].tolist()
    names_at_points = []
    for x, y in points:
        near = QgsRectangle(x - ROUGH_COAST, y - ROUGH_COAST, x + ROUGH_COAST, y + ROUGH_COAST)
        found = states.getFeatures(QgsFeatureRequest(near).setFlags(QgsFeatureRequest.Flag.ExactIntersect))
        if names := {_key(state[field]) for state in found for field in ("name", "woe_name", "admin", "iso_a2")}:
            names_at_points.append(names - {""})
    if 2 * len(names_at_points) <= len(points):
        return Support.NONE
    named = {_key(text) for sample in cells.samples(range(len(cells.names))) for text in sample}
    is_named = 2 * sum(not named.isdisjoint(names) for names in names_at_points) > len(points)
    return Support.IN_A_NAMED_PLACE if is_named else Support.ON_LAND


def _key(name: object) -> str:
    return without_accents(text_in(name)).casefold()


def _path() -> Path:
    return Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")


def _rows(query: str) -> list[list[str]]:
    """GDAL would take several times as long to hand over the cells."""
    with closing(sqlite3.connect(_path())) as database:  # not by a URI, which SQLite refuses for a network path
        return [["" if cell is None else str(cell) for cell in row] for row in database.execute(query)]


@cache
def _state_codes() -> dict[tuple[str, str], str]:
    with STATE_CODES.open(encoding="utf-8", newline="") as file:
        return {(country, _key(name)): code for country, code, name in csv.reader(file)}


def _codes(country: str, state: str) -> list[str]:
    """Such as "OR" and "US-OR". The map itself has none."""
    code = _state_codes().get((country, _key(state)))
    return [code, f"{country}-{code}"] if code else []


class _WorldMap(WorldMap):
    def __init__(self, degrees: Crs) -> None:
        self._degrees = degrees

    @cached_property
    def countries(self) -> Gazetteer:
        """A territory also goes by the names of its sovereign, as Guam does by "United States"."""
        rows = self._countries
        names: dict[str, set[str]] = defaultdict(set, {"GB": {"UK"}})
        for _, code, long_code, name in rows:
            names[code] |= {code, long_code, name}
        homelands = {}
        sovereigns = {}
        query = "SELECT iso_a2, adm0_a3, sov_a3, admin, woe_label FROM states_provinces"
        for code, long_code, sovereign, name, label in _rows(query):
            names[code] |= {name}
            if label.split(", ")[1:2] == [code]:  # as in "Ohio, US, United States"
                names[code].add(label.split(", ", 2)[-1])
            sovereigns[code] = sovereign
            if long_code[:2] == sovereign[:2]:  # as "USA" and "US1" do
                homelands[sovereign] = code
        codes = [row[1] for row in rows]
        all_names = [(names[code] | names[homelands.get(sovereigns.get(code, ""), code)]) - {NO_CODE} for code in codes]
        return self._gazetteer("countries", [row[0] for row in rows], list(map(sorted, all_names)))

    @cached_property
    def states(self) -> Gazetteer:
        rows = _rows("SELECT fid, iso_a2, woe_label, name, woe_name, gn_name FROM states_provinces")
        names = [[label.partition(",")[0], *others, *_codes(country, others[0])] for _, country, label, *others in rows]
        return self._gazetteer("states_provinces", [row[0] for row in rows], names)

    def land_near(self, xy: np.ndarray, ground: Ground) -> Gazetteer:
        lon_lat = ground.transform(xy, ground.metric.crs, self._degrees)
        lon_lat = lon_lat[is_on_globe(lon_lat)]
        cells = np.unique(np.floor(lon_lat[:, 0] % 360) + 1j * np.floor(lon_lat[:, 1]))
        boxes = np.array(_rows("SELECT id, minx, maxx, miny, maxy FROM rtree_countries_geom"), float)
        ids, west, east, south, north = boxes.T[:, :, None]
        is_near = (cells.real - west + LAND_MARGIN) % 360 <= east - west + 2 * LAND_MARGIN
        is_near &= (cells.imag >= south - LAND_MARGIN) & (cells.imag <= north + LAND_MARGIN)
        near = set(ids[is_near.any(axis=1), 0].astype(int).astype(str).tolist())
        return replace(self.countries, names=[["land"] * (row[0] in near) for row in self._countries])

    @cached_property
    def _countries(self) -> list[list[str]]:
        return _rows("SELECT fid, iso_a2, ISO_A3, NAME FROM countries")

    @cached_property
    def _dataset(self) -> gdal.Dataset:
        with gdal_exceptions():
            return gdal.OpenEx(str(_path()), gdal.OF_VECTOR)

    def _gazetteer(self, layer: str, ids: list[str], names: list[list[str]]) -> Gazetteer:
        shapes = PlaceShapes(partial(_shape, self._dataset, layer, ids), self._degrees)
        return Gazetteer(tr("QGIS's world map"), names, shapes)


@gdal_exceptions()
def _shape(dataset: gdal.Dataset, layer: str, ids: list[str], place: int) -> Shapes:
    feature = dataset.GetLayerByName(layer).GetFeature(int(ids[place]))
    return read_wkb([bytes(feature.GetGeometryRef().ExportToWkb(ogr.wkbNDR))])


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
