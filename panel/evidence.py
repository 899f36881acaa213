"""What the map shows of a finding: its records, where they may belong, what lies around them, and a backdrop."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from html import escape
from itertools import chain
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometry,
    QgsPalLayerSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedPointXY,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.compat import NO_GEOMETRY, POINT_GEOMETRY, QgsCsException
from ..algorithms.read.world import world_layer
from ..core.space.metric import DEGREES
from ..core.town_list import town_list
from ..language import number, tr
from .map_marks import CHOSEN, Dot, Marks, in_units_of
from .result_layer import Result

FIX = "#2f7fd6"
NAMED_PLACE = "#1a9850"
SAME_SPOT = "#7b3294"
NEIGHBOUR = "#555555"
TOWN = "#8c510a"
MOST_SHOWN = 100  # records of one finding
MOST_OF_A_PLACE = 3000
NEAREST_RECORDS = 6
NEAREST_TOWNS = 3
LONGEST_LABEL = 36  # characters
MARGIN = 1.6  # which leaves room for the place around a mark, and for labels
LEAST_REACH = 5000  # metres around a record that the map shows

# What QGIS lists as OpenStreetMap in its Browser.
STREET_MAP = "type=xyz&url=https://tile.openstreetmap.org/{z}/{x}/{y}.png&zmax=19&zmin=0"
BACKDROP = "spatial_outliers/backdrop"  # a property of the layers that the panel has added

Key = dict[tuple[str, str], str]  # the meaning of each mark, by its colour and its sign


def show_records(marks: Marks, result: Result, features: Sequence[QgsFeature], zoom: bool) -> Key:
    marks.clear()
    boxes = []
    key = {}
    reach = in_units_of(result.crs, LEAST_REACH) if result.crs.isValid() else 0.0
    for feature in features[:MOST_SHOWN]:
        geometry = result.geometry(feature)
        here = marks.on_map(geometry, result.crs)
        if here:
            marks.add(here, CHOSEN)
            boxes += [here.boundingBox(), *marks.around(geometry, result.crs, reach)]
            key[CHOSEN, "○"] = tr("Where it is")
        for point, colour, sign, meaning in (
            (result.fix(feature), FIX, "○", tr("Where it would move")),
            (result.named_place(feature), NAMED_PLACE, "□", tr("Where it says it belongs")),
        ):
            there = None if point is None else marks.on_map(QgsGeometry.fromPointXY(point), point.crs())
            if there:
                marks.add(there, colour, is_square=sign == "□")
                boxes.append(there.boundingBox())
                key[colour, sign] = meaning
            if there and here:
                line = QgsGeometry.fromPolylineXY([here.centroid().asPoint(), there.asPoint()])
                marks.add(line, colour, is_dashed=True)
    if zoom:
        marks.zoom_to(boxes, MARGIN)
    return key


def key_as_html(key: Key) -> str:
    entries = (f'<b style="color: {colour}">{sign}</b> {escape(text)}' for (colour, sign), text in key.items())
    return " &nbsp; ".join(f"<nobr>{entry}</nobr>" for entry in entries)


class Surroundings:
    """The records around one, those of the place that it names, and the towns.

    Make it on the main thread. `find` may run on another, and so touches no CRS.
    """

    def __init__(self, result: Result, feature: QgsFeature, outlier_ids: Collection[int]) -> None:
        self.dots: list[Dot] = []  # with the labels that matter most first
        self.key: Key = {}
        self.to_show: list[QgsPointXY] = []  # beside a record that the map would else show alone
        self._result = result
        self._id = feature.id()
        self._outlier_ids = list(outlier_ids)
        geometry = result.geometry(feature)
        here = None if geometry.isEmpty() else QgsReferencedPointXY(geometry.pointOnSurface().asPoint(), result.crs)
        self._here = None if here is None else (here.x(), here.y())
        if here is not None:
            self.dots.append(Dot(here, CHOSEN, _short(result.name(feature))))
        others = (result.fix(feature), result.named_place(feature))
        self._anchors = _in_crs([here, *others], result.crs)
        self._is_geographic = result.crs.isGeographic()
        degrees = QgsCoordinateReferenceSystem(DEGREES)
        self._in_degrees = _in_crs([here, *others], degrees) if result.described_crs.is_on_earth else []
        index = result.place_field(feature)
        fields = result.place_fields if index is None else [index]
        self._places = [(each, result.cell(feature, each)) for each in fields if result.cell(feature, each)]

    def find(self) -> Surroundings:
        ids, places = self._result.places
        is_other = (ids != self._id) & np.isfinite(places).all(axis=1)
        self.dots += self._towns()
        if self._here is not None:
            is_on_spot = is_other & (places == self._here).all(axis=1)
            is_other &= ~is_on_spot
            if count := int(is_on_spot.sum()):
                self.dots += self._labelled(ids[is_on_spot][:3], places[is_on_spot][:3], SAME_SPOT)
                self.key[SAME_SPOT, "●"] = tr("{count} more on its spot").format(count=number(count))

        is_trusted = is_other & ~np.isin(ids, self._outlier_ids)
        # The one place that a note quotes is shown even if all its records are flagged.
        is_fellow = self._of_its_place(ids, is_other, is_trusted if len(self._places) > 1 else is_other)
        for anchor in self._anchors:
            rows = self._nearest(is_other, anchor)
            for colour, are_meant in ((NAMED_PLACE, is_fellow[rows]), (NEIGHBOUR, ~is_fellow[rows])):
                self.dots += self._labelled(ids[rows[are_meant]], places[rows[are_meant]], colour)
        if len(self._anchors) == 1:
            is_trusted_fellow = is_trusted & is_fellow
            rows = self._nearest(is_trusted_fellow if is_trusted_fellow.any() else is_trusted, self._anchors[0])
            self.to_show = [QgsPointXY(x, y) for x, y in places[rows].tolist()]
        shown = places[is_fellow][:: int(is_fellow.sum()) // MOST_OF_A_PLACE + 1]
        self.dots += [Dot(QgsPointXY(x, y), NAMED_PLACE) for x, y in shown.tolist()]
        return self

    def _of_its_place(self, ids: np.ndarray, is_inside: np.ndarray, is_trusted: np.ndarray) -> np.ndarray:
        """Those in its smallest place that has a trusted record. Going from the largest keeps namesakes out."""
        is_fellow = np.zeros(len(ids), bool)
        for index, place in sorted(self._places, key=lambda each: -len(self._result.ids_with(*each))):
            is_in_both = is_inside & np.isin(ids, self._result.ids_with(index, place))
            if (is_in_both & is_trusted).any():
                is_fellow = is_inside = is_in_both
                self.key[NAMED_PLACE, "●"] = tr("Others of {place}").format(place=_short(place))
        return is_fellow

    def _nearest(self, among: np.ndarray, anchor: tuple[float, float]) -> np.ndarray:
        """The rows of the nearest records, one for each spot."""
        rows = np.flatnonzero(among)
        distances = _distances(self._result.places[1][rows], anchor, self._is_geographic)
        return np.asarray(rows[np.unique(distances, return_index=True)[1][:NEAREST_RECORDS]])

    def _labelled(self, ids: np.ndarray, places: np.ndarray, colour: str) -> list[Dot]:
        features = self._result.features(QgsFeatureRequest().setFilterFids(ids.tolist()))
        names = {feature.id(): self._result.name(feature) for feature in features}
        return [Dot(QgsPointXY(*xy), colour, _short(names[each])) for each, xy in zip(ids.tolist(), places.tolist())]

    def _towns(self) -> list[Dot]:
        """The nearest one to each place, and then the largest within sight and the next nearest."""
        if not self._in_degrees:
            return []
        towns = town_list()
        span = _distances(np.array(self._in_degrees), self._in_degrees[0], True).max()
        by_place = []
        for place in self._in_degrees:
            distances = _distances(towns.lon_lat, place, True)
            nearest = distances.argsort()[:NEAREST_TOWNS]
            in_sight = np.flatnonzero(distances <= max(span / 2, distances[nearest[-1]]))
            largest = in_sight[towns.populations[in_sight].argsort()[::-1][:NEAREST_TOWNS]]
            by_place.append([nearest[0], *largest, *nearest[1:]])
        chosen = np.array(list(dict.fromkeys(chain(*zip(*by_place)))))
        named = zip(towns.lon_lat[chosen].tolist(), towns.labels(chosen))
        return [Dot(QgsPointXY(*lon_lat), TOWN, label.split(", ")[0], is_town=True) for lon_lat, label in named]


def _in_crs(
    points: Sequence[QgsReferencedPointXY | None], crs: QgsCoordinateReferenceSystem
) -> list[tuple[float, float]]:
    """x and y of those that have a place there."""
    places = []
    for point in (each for each in points if each is not None):
        with suppress(QgsCsException):
            moved = QgsCoordinateTransform(point.crs(), crs, QgsProject.instance()).transform(point)
            places.append((moved.x(), moved.y()))
    return places


def _distances(places: np.ndarray, place: tuple[float, float], in_degrees: bool) -> np.ndarray:
    """Roughly, and in the units of y."""
    east, north = (places - place).T
    return np.asarray(np.hypot(east * np.cos(np.radians(place[1])) if in_degrees else east, north))


def _short(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= LONGEST_LABEL else f"{line[: LONGEST_LABEL - 1]}…"


# Backdrops


def has_backdrop(kind: str) -> bool:
    return any(layer.customProperty(BACKDROP) == kind for layer in _layers())


def has_only_points() -> bool:
    """Whether the project lacks anything that would show where they are."""
    kinds = [layer.geometryType() if isinstance(layer, QgsVectorLayer) else None for layer in _layers()]
    return all(kind in (POINT_GEOMETRY, NO_GEOMETRY) for kind in kinds)


def _layers() -> list[Any]:
    project: Any = QgsProject.instance()
    return list(project.mapLayers().values())


def add_world_map() -> None:
    """The countries and their regions, which come with QGIS."""
    for table, title, look, letters in (
        ("countries", tr("Countries"), {"style": "no", "outline_color": "#77706a", "outline_width": "0.25"}, 10),
        ("states_provinces", tr("Regions"), {"color": "#f6f3ec", "outline_color": "#d4cdc2"}, 9),
    ):
        layer = world_layer(table)
        if layer is None:
            return
        layer.setName(title)
        layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look)))
        text = QgsTextFormat()
        text.setSize(letters)
        text.setColor(QColor("#9a9187"))
        labels = QgsPalLayerSettings()
        labels.fieldName = "name"
        labels.setFormat(text)
        labels.fitInPolygonOnly = True  # or small countries would bury a map of the world in names
        labels.scaleVisibility = True
        labels.minimumScale, labels.maximumScale = (0, 5e6) if table == "countries" else (15e6, 0)
        layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
        layer.setLabelsEnabled(True)
        _add_beneath(layer, "world")


def add_street_map() -> None:
    """QGIS fetches its tiles as soon as it draws it."""
    _add_beneath(QgsRasterLayer(STREET_MAP, "OpenStreetMap", "wms"), "streets")


def _add_beneath(layer: Any, kind: str) -> None:
    """Beneath all other layers. Only the world map stays beneath the streets, which it would hide."""
    project: Any = QgsProject.instance()
    root = project.layerTreeRoot()
    nodes = root.children()
    world = [node for node in root.findLayers() if node.layer() and node.layer().customProperty(BACKDROP) == "world"]
    above = [nodes.index(node) for node in world if node in nodes and kind == "streets"]
    layer.setCustomProperty(BACKDROP, kind)
    if project.addMapLayer(layer, False):
        root.insertLayer(min(above, default=len(nodes)), layer)
