"""Pointing things out on the map, and asking for a click on it. The marks are never saved or printed."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsUnitTypes,
)
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem, QgsMapTool, QgsMapToolEmitPoint, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from ..algorithms.compat import QgsCsException
from ..core.space.metric import DEGREES

CHOSEN = "#d6008f"
MARGIN = 1.25  # the map shows this many times the width of what it is to show
GAP = 9  # pixels between a dot and its label
GLOBE = (-180, -90, 360, 90)  # with longitudes in either convention


class Dot(NamedTuple):
    """A small mark, with a label where there is room for one."""

    point: QgsPointXY
    colour: str
    label: str = ""
    is_town: bool = False  # its point is then in degrees


class Marks:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._bands: list[QgsMapCanvasItem] = []

    def clear(self) -> None:
        for band in self._bands:
            sip.delete(band)
        self._bands = []

    def on_map(self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> QgsGeometry | None:
        """In the CRS of the map. None if it has no place there."""
        if geometry.isEmpty() or (crs.isGeographic() and not QgsRectangle(*GLOBE).contains(geometry.boundingBox())):
            return None
        moved = QgsGeometry(geometry)
        try:
            moved.transform(self._to_map(crs))
        except QgsCsException:
            return None
        return moved if moved.boundingBox().isFinite() else None

    def add(self, geometry: QgsGeometry, colour: str, is_dashed: bool = False, is_square: bool = False) -> None:
        """Outline a geometry that is in the CRS of the map. A point gets a ring, or else a square."""
        band = QgsRubberBand(self._canvas, geometry.type())
        band.setToGeometry(geometry, None)
        band.setStrokeColor(QColor(colour))
        band.setFillColor(QColor(Qt.GlobalColor.transparent))
        band.setWidth(2)
        band.setLineStyle(Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine)
        band.setIcon(QgsRubberBand.IconType.ICON_BOX if is_square else QgsRubberBand.IconType.ICON_CIRCLE)
        band.setIconSize(28)
        self._bands.append(band)

    def add_dots(self, dots: Iterable[Dot], crs: QgsCoordinateReferenceSystem) -> None:
        """Earlier labels go before later ones."""
        to_map = self._to_map(crs), self._to_map(QgsCoordinateReferenceSystem(DEGREES))
        placed = []
        for dot in dots:
            with suppress(QgsCsException):
                placed.append(dot._replace(point=to_map[dot.is_town].transform(dot.point)))
        self._bands.append(Dots(self._canvas, placed))

    def around(self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem, reach: float) -> list[QgsRectangle]:
        """On the map, the box that reaches this far around a geometry, in its own units; or no box."""
        box = geometry.boundingBox().buffered(reach)
        if crs.isGeographic():
            box = box.intersect(QgsRectangle(*GLOBE))
        with suppress(QgsCsException):
            return [self._to_map(crs).transformBoundingBox(box)]
        return []

    def zoom_to(self, boxes: Iterable[QgsRectangle], margin: float = MARGIN) -> None:
        """Show all these boxes. For a single point, the scale stays."""
        corners = [(box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()) for box in boxes]
        corners = [each for each in corners if isfinite(sum(each)) and each[0] <= each[2]]
        if not corners:
            return
        wests, souths, easts, norths = zip(*corners)
        whole = QgsRectangle(min(wests), min(souths), max(easts), max(norths))
        size = max(whole.width(), whole.height())
        if size:
            self._canvas.setExtent(whole.buffered(size * (margin - 1) / 2))
        else:
            self._canvas.setCenter(whole.center())
        self._canvas.refresh()

    def _to_map(self, crs: QgsCoordinateReferenceSystem) -> QgsCoordinateTransform:
        return QgsCoordinateTransform(crs, self._canvas.mapSettings().destinationCrs(), QgsProject.instance())


class Dots(QgsMapCanvasItem):
    """It covers the whole map. Zooming in makes room for more labels."""

    def __init__(self, canvas: QgsMapCanvas, dots: list[Dot]) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.dots = dots

    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.rect())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: Any, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        view = self.boundingRect()
        in_view = [(at, dot) for dot in self.dots if view.contains(at := self.toCanvasCoordinates(dot.point))]
        painter.setPen(QColor(Qt.GlobalColor.white))
        for at, dot in reversed(in_view):
            painter.setBrush(QColor(dot.colour))
            painter.drawEllipse(at, 3.5, 3.5)

        font = self._canvas.font()
        taken: dict[tuple[str, str], QRectF] = {}  # a name that many records share is written once
        for at, dot in (each for each in in_view if each[1].label and each[1][1:3] not in taken):
            font.setItalic(dot.is_town)
            size = QFontMetricsF(font).size(0, dot.label)
            corners = [QPointF(x, y) for y in (-size.height() - 2, 2) for x in (GAP, -size.width() - GAP)]
            boxes = (QRectF(at + corner, size) for corner in corners)
            free = (each for each in boxes if view.contains(each) and not any(map(each.intersects, taken.values())))
            if box := next(free, None):
                taken[dot.colour, dot.label] = box
                letters = QPainterPath()
                letters.addText(box.left(), box.top() + QFontMetricsF(font).ascent(), font, dot.label)
                painter.strokePath(letters, QPen(QColor(Qt.GlobalColor.white), 3))
                painter.fillPath(letters, QColor(dot.colour).darker(120))


def in_units_of(crs: QgsCoordinateReferenceSystem, metres: float) -> float:
    """Roughly, for a CRS in degrees."""
    unit = QgsUnitTypes.DistanceUnit.DistanceMeters  # type: ignore[attr-defined]
    return metres * QgsUnitTypes.fromUnitToUnitFactor(unit, crs.mapUnits())


class Picker(QObject):
    """Afterwards the map has the tool again that it had before."""

    picked = pyqtSignal(QgsPointXY)  # in the CRS of the map
    toggled = pyqtSignal(bool)

    def __init__(self, parent: QObject, canvas: QgsMapCanvas) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self._earlier_tool: QgsMapTool | None = None
        self._tool = QgsMapToolEmitPoint(canvas)
        self._tool.setParent(self)
        self._tool.canvasClicked.connect(self._take_click)
        self._tool.activated.connect(lambda: self.toggled.emit(True))
        self._tool.deactivated.connect(lambda: self.toggled.emit(False))

    @property
    def is_on(self) -> bool:
        return self._canvas.mapTool() is self._tool

    def toggle(self) -> None:
        if self.is_on:
            self.stop()
        else:
            self._earlier_tool = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)

    def stop(self) -> None:
        if not self.is_on:
            return
        self._canvas.unsetMapTool(self._tool)
        if self._earlier_tool is not None and not sip.isdeleted(self._earlier_tool):
            self._canvas.setMapTool(self._earlier_tool)

    def _take_click(self, point: QgsPointXY, mouse_button: Qt.MouseButton) -> None:
        self.stop()
        if mouse_button == Qt.MouseButton.LeftButton:
            self.picked.emit(point)
