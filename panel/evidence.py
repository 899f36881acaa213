"""What the map shows of a finding: its records, where they may belong, what lies around them, and a backdrop."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import chain
from typing import Any

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometry,
    QgsPalLayerSettings,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsUnitTypes,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..algorithms.compat import METRES, NO_GEOMETRY, POINT_GEOMETRY
from ..algorithms.read.world import world_layer
from ..core.space.metric import DEGREES
from ..core.town_list import town_list
from ..language import number, shortened, tr
from .layer_page import Page, Worker
from .map_marks import BLUE, CHOSEN, Dot
from .result_layer import Result, in_crs, project
from .widgets import Sentence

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


class Evidence(Sentence):
    """Marks the records on the map, and is the key to those marks."""

    def __init__(self, page: Page) -> None:
        super().__init__("mapKey")
        self.setTextFormat(Qt.TextFormat.RichText)
        self._worker = Worker(page, self._show_surroundings)
        self._page = page
        self._key: Key = {}
        self._own_view: QgsRectangle | None = None  # where it has just put the map

    def show_records(self, features: Sequence[QgsFeature], is_outlier: np.ndarray, zoom: bool) -> None:
        marks, result = self._page.marks, self._page.result
        marks.clear()
        self._worker.cancel()
        self._key = {}
        boxes: list[QgsRectangle] = []
        for feature in features[:MOST_SHOWN]:
            boxes += self._mark(feature)
        if zoom and boxes:
            marks.zoom_to(boxes, MARGIN)
            self._own_view = self._page.canvas.extent()
        self.say(_as_html(self._key) or (tr("It has no place on this map.") if features else ""))
        if features:
            self._worker.start(Surroundings(result, features[0], is_outlier).find)

    def _mark(self, feature: QgsFeature) -> list[QgsRectangle]:
        """Returns what the map should show."""
        marks, result = self._page.marks, self._page.result
        boxes = []
        if here := marks.on_map(result.geometry(feature), result.crs):
            marks.add(here, CHOSEN)
            self._key[CHOSEN, "○"] = tr("Where it is")
            units = (marks.crs if marks.crs.isValid() else result.crs).mapUnits()
            reach = LEAST_REACH * QgsUnitTypes.fromUnitToUnitFactor(METRES, units) if result.crs.isValid() else 0
            boxes.append(here.boundingBox().buffered(reach))
        for point, colour, sign, meaning in (
            (result.fix(feature), BLUE, "○", tr("Where it would move")),
            (result.named_place(feature), NAMED_PLACE, "□", tr("Where it says it belongs")),
        ):
            if point and (there := marks.on_map(QgsGeometry.fromPointXY(point), result.crs)):
                marks.add(there, colour, is_square=sign == "□")
                self._key[colour, sign] = meaning
                boxes.append(there.boundingBox())
                if here:
                    line = QgsGeometry.fromPolylineXY([here.centroid().asPoint(), there.asPoint()])
                    marks.add(line, colour, is_dashed=True)
        return boxes

    def _show_surroundings(self, found: Surroundings) -> None:
        marks, crs = self._page.marks, self._page.result.crs
        marks.add_dots(found.dots, crs)
        if self._key:
            self.say(_as_html(self._key | found.key))
        view, self._own_view = self._own_view, None
        on_map = filter(None, (marks.on_map(QgsGeometry.fromPointXY(each), crs) for each in found.to_show))
        boxes = [each.boundingBox() for each in on_map]
        if view is not None and view == self._page.canvas.extent() and not all(map(view.contains, boxes)):
            marks.zoom_to([view, *boxes])


def _as_html(key: Key) -> str:
    entries = (f'<b style="color: {colour}">{sign}</b> {escape(text)}' for (colour, sign), text in key.items())
    return " &nbsp; ".join(f"<nobr>{entry}</nobr>" for entry in entries)


class Surroundings:
    """The records around one, those of the place that it names, and the towns.

    Make it on the main thread. `find` may run on another, and so touches no CRS.
    """

    def __init__(self, result: Result, feature: QgsFeature, is_outlier: np.ndarray) -> None:
        self.dots: list[Dot] = []  # with the labels that matter most first
        self.key: Key = {}
        self.to_show: list[QgsPointXY] = []  # beside a record that the map would else show alone
        self._result = result
        self._feature = feature
        self._is_outlier = is_outlier
        self._xy = result.records.coordinates[:, :2]
        geometry = result.geometry(feature)
        self._here = None if geometry.isEmpty() else geometry.pointOnSurface().asPoint()
        if self._here:
            self.dots.append(Dot(self._here, CHOSEN, shortened(result.name(feature), LONGEST_LABEL)))
        self._anchors = list(filter(None, (self._here, result.fix(feature), result.named_place(feature))))
        degrees = result.projections.crs(DEGREES)
        on_earth = self._anchors if result.records.crs.is_on_earth else []
        self._in_degrees = list(filter(None, (in_crs(each, result.crs, degrees) for each in on_earth)))

    def find(self) -> Surroundings:
        is_other = (self._result.ids != self._feature.id()) & np.isfinite(self._xy).all(axis=1)
        if self._in_degrees:
            self.dots += self._towns()
        if self._here:
            on_spot = np.flatnonzero(is_other & (self._xy == (self._here.x(), self._here.y())).all(axis=1))
            is_other[on_spot] = False
            if len(on_spot):
                self.dots += self._labelled(on_spot[:3], SAME_SPOT)
                self.key[SAME_SPOT, "●"] = tr("{count} more on its spot").format(count=number(len(on_spot)))

        is_of_place = self._of_its_place(is_other)
        for anchor in self._anchors:
            rows = self._nearest(is_other, anchor)
            self.dots += self._labelled(rows[is_of_place[rows]], NAMED_PLACE)
            self.dots += self._labelled(rows[~is_of_place[rows]], NEIGHBOUR)
        if len(self._anchors) == 1:
            is_trusted = is_other & ~self._is_outlier
            is_best = is_trusted & is_of_place
            rows = self._nearest(is_best if is_best.any() else is_trusted, self._anchors[0])
            self.to_show = [QgsPointXY(x, y) for x, y in self._xy[rows].tolist()]
        shown = self._xy[is_of_place][:: int(is_of_place.sum()) // MOST_OF_A_PLACE + 1]
        self.dots += [Dot(QgsPointXY(x, y), NAMED_PLACE) for x, y in shown.tolist()]
        return self

    def _of_its_place(self, is_inside: np.ndarray) -> np.ndarray:
        """Those in its smallest place that has an inlier. Going from the largest keeps namesakes out."""
        result = self._result
        quoted = result.place_field(self._feature)
        fields = result.place_fields if quoted is None else [quoted]
        names = {index: result.cell(self._feature, index) for index in fields}
        places = [(name, result.is_of_place(index, name)) for index, name in names.items() if name]
        is_of_place = np.zeros(len(is_inside), bool)
        for name, is_member in sorted(places, key=lambda place: -place[1].sum()):
            is_in_both = is_inside & is_member
            # The one place that a note quotes is shown even if all its records are flagged.
            if (is_in_both & ~self._is_outlier if len(places) > 1 else is_in_both).any():
                is_of_place = is_inside = is_in_both
                self.key[NAMED_PLACE, "●"] = tr("Others of {place}").format(place=shortened(name, LONGEST_LABEL))
        return is_of_place

    def _nearest(self, among: np.ndarray, anchor: QgsPointXY) -> np.ndarray:
        """The rows of the nearest records, one for each spot."""
        rows = np.flatnonzero(among)
        distances = _distances(self._xy[rows], anchor, self._result.records.crs.is_geographic)
        return np.asarray(rows[np.unique(distances, return_index=True)[1][:NEAREST_RECORDS]])

    def _labelled(self, rows: np.ndarray, colour: str) -> list[Dot]:
        ids = self._result.ids[rows].tolist()
        features = self._result.features(QgsFeatureRequest().setFilterFids(ids))
        names = {feature.id(): shortened(self._result.name(feature), LONGEST_LABEL) for feature in features}
        return [Dot(QgsPointXY(*xy), colour, names[each]) for each, xy in zip(ids, self._xy[rows].tolist())]

    def _towns(self) -> list[Dot]:
        """The nearest one to each place, and then the largest within sight and the next nearest."""
        towns = town_list()
        lon_lat = np.array([(each.x(), each.y()) for each in self._in_degrees])
        span = _distances(lon_lat, self._in_degrees[0], True).max()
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


def _distances(places: np.ndarray, place: QgsPointXY, in_degrees: bool) -> np.ndarray:
    """Roughly, and in the units of y."""
    east, north = (places - (place.x(), place.y())).T
    return np.asarray(np.hypot(east * np.cos(np.radians(place.y())) if in_degrees else east, north))


# Backdrops


def has_backdrop(kind: str) -> bool:
    return any(layer.customProperty(BACKDROP) == kind for layer in project().mapLayers().values())


def has_only_points() -> bool:
    """Whether the project lacks anything that would show where they are."""
    layers = project().mapLayers().values()
    kinds = (POINT_GEOMETRY, NO_GEOMETRY)
    return all(isinstance(layer, QgsVectorLayer) and layer.geometryType() in kinds for layer in layers)


def add_world_map() -> None:
    """The countries and their regions, which come with QGIS."""
    for table, title, look, letters in (
        ("countries", tr("Countries"), {"style": "no", "outline_color": "#77706a", "outline_width": "0.25"}, 10),
        ("states_provinces", tr("Regions"), {"color": "#f6f3ec", "outline_color": "#d4cdc2"}, 9),
    ):
        layer = world_layer(table)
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
    root = project().layerTreeRoot()
    nodes = root.children()
    world = [node for node in root.findLayers() if node.layer() and node.layer().customProperty(BACKDROP) == "world"]
    above = [nodes.index(node) for node in world if node in nodes and kind == "streets"]
    layer.setCustomProperty(BACKDROP, kind)
    if project().addMapLayer(layer, False):
        root.insertLayer(min(above, default=len(nodes)), layer)
