"""The world map that ships with QGIS: Natural Earth's countries, and their states and provinces."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsApplication, QgsVectorLayer

from ...core.misplaced import Gazetteer, PlaceShapes, WorldMap
from ...core.space.geometry import Shapes
from ...core.space.metric import Crs
from ...core.space.wkb import read_wkb
from ...language import tr
from ..compat import gdal_exceptions

# What the map has in place of a missing code.
NO_CODE = "-99"
ANTARCTICA = "AQ"


def world_layer(name: str) -> QgsVectorLayer | None:
    """`name` is "countries" or "states_provinces". None if this QGIS has no map."""
    without_style = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)  # reading it makes GDAL print a warning
    return QgsVectorLayer(f"{_path()}|layername={name}", "", "ogr", without_style) if _path().exists() else None


def world_map(degrees: Crs) -> WorldMap | None:
    """`degrees` describes EPSG:4326. Nothing is read until it is needed."""
    return _WorldMap(degrees) if _path().exists() else None


def _path() -> Path:
    return Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")


def _rows(query: str) -> list[list[str]]:
    """GDAL would take several times as long to hand over the cells."""
    with closing(sqlite3.connect(f"{_path().absolute().as_uri()}?immutable=1", uri=True)) as database:
        return [["" if cell is None else str(cell) for cell in row] for row in database.execute(query)]


class _WorldMap(WorldMap):
    def __init__(self, degrees: Crs) -> None:
        self._degrees = degrees

    @cached_property
    def countries(self) -> Gazetteer:
        """A territory also goes by the names of its sovereign, as Guam does by "United States"."""
        rows = _rows("SELECT fid, iso_a2, ISO_A3, NAME FROM countries")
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
        return self._gazetteer("countries", [row[0] for row in rows], list(map(sorted, all_names)), codes)

    @cached_property
    def states(self) -> Gazetteer:
        rows = _rows("SELECT fid, iso_a2, woe_label, name, woe_name, gn_name FROM states_provinces")
        names = [[label.partition(",")[0], *others] for _, _, label, *others in rows]
        return self._gazetteer("states_provinces", [row[0] for row in rows], names, [row[1] for row in rows])

    @cached_property
    def land(self) -> PlaceShapes:
        countries = self.countries
        inhabited = [place for place, code in enumerate(countries.countries) if code != ANTARCTICA]
        land = Shapes.joined(list(map(countries.shapes.read, inhabited)))
        return PlaceShapes(lambda _: land, self._degrees)

    @cached_property
    def _dataset(self) -> gdal.Dataset:
        with gdal_exceptions():
            return gdal.OpenEx(str(_path()), gdal.OF_VECTOR)

    def _gazetteer(self, layer: str, ids: list[str], names: list[list[str]], countries: list[str]) -> Gazetteer:
        shapes = PlaceShapes(partial(_shape, self._dataset, layer, ids), self._degrees)
        return Gazetteer(tr("QGIS's world map"), names, shapes, countries)


@gdal_exceptions()
def _shape(dataset: gdal.Dataset, layer: str, ids: list[str], place: int) -> Shapes:
    feature = dataset.GetLayerByName(layer).GetFeature(int(ids[place]))
    return read_wkb([bytes(feature.GetGeometryRef().ExportToWkb(ogr.wkbNDR))])
