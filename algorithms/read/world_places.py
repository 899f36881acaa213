"""QGIS's world map as gazetteers of countries, states and land, for misplaced records."""

from __future__ import annotations

import csv
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from osgeo import gdal, ogr

from ...about import RESOURCES
from ...core.misplaced.ground import Ground
from ...core.misplaced.maps import Gazetteer, WorldMap
from ...core.space.geodesy import is_on_globe
from ...core.space.geometry import Shapes
from ...core.space.metric import Crs
from ...core.space.wkb import read_wkb
from ...language import folded, tr
from ..compat import gdal_exceptions
from .world import map_path

STATE_CODES = RESOURCES / "state_codes.csv"
# What the map has in place of a missing code.
NO_CODE = "-99"
# In degrees. Land that lies farther from a record than this is not looked for.
LAND_MARGIN = 5


def world_map(degrees: Crs) -> WorldMap | None:
    """`degrees` describes EPSG:4326. Nothing is read until it is needed."""
    return _WorldMap(degrees) if map_path().exists() else None


def _rows(query: str) -> list[tuple[str, ...]]:
    """GDAL would take several times as long. Tuples of texts spare the garbage collector, unlike lists."""
    with closing(sqlite3.connect(map_path())) as database:  # not by a URI, which SQLite refuses for a network path
        return [tuple("" if cell is None else str(cell) for cell in row) for row in database.execute(query)]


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
        """They also go by codes such as "OR" and "US-OR", which the map itself lacks."""
        with STATE_CODES.open(encoding="utf-8", newline="") as file:
            codes = {(country, folded(name)): [code, f"{country}-{code}"] for country, code, name in csv.reader(file)}
        coded_countries = {country for country, _ in codes}
        rows = _rows("SELECT fid, iso_a2, woe_label, name, woe_name, gn_name FROM states_provinces")
        names = []
        for _, country, label, *others in rows:
            own_codes = codes.get((country, folded(others[0])), []) if country in coded_countries else []
            names.append((label.partition(",")[0], *others, *own_codes))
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
    def _countries(self) -> list[tuple[str, ...]]:
        return _rows("SELECT fid, iso_a2, ISO_A3, NAME FROM countries")

    @gdal_exceptions()
    def _gazetteer(self, table: str, ids: list[str], names: Sequence[Sequence[str]]) -> Gazetteer:
        dataset = gdal.OpenEx(str(map_path()), gdal.OF_VECTOR)

        @gdal_exceptions()
        def shape(place: int) -> Shapes:
            feature = dataset.GetLayerByName(table).GetFeature(int(ids[place]))
            return read_wkb([bytes(feature.GetGeometryRef().ExportToWkb(ogr.wkbNDR))])

        return Gazetteer(tr("QGIS's world map"), names, cache(shape), self._degrees)
