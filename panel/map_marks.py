"""Pointing things out on the map, and asking for a click on it. The marks are never saved or printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsGeometry, QgsPointXY, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QPointF, QRectF, QSizeF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from ..algorithms.compat import POINT_GEOMETRY, QgsCsException, is_geographic
from ..core.space.metric import DEGREES
from .result_layer import in_crs, project

CHOSEN = "#d6008f"
BLUE = "#2f7fd6"
MARGIN = 1.25  # the map shows this many times the width of what it is to show
RING = 28  # pixels across
GAPS = (7, 18)  # pixels between a dot and its label; the second clears a ring
MOST_IN_CROWD = 2  # labels for the dots that lie within a ring's width of each other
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
        self._rings: list[QgsPointXY] = []

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return self._canvas.mapSettings().destinationCrs()

    def clear(self) -> None:
        for band in self._bands:
            sip.delete(band)
        self._bands = []
        self._rings = []

    def on_map(self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> QgsGeometry | None:
        """In the CRS of the map. None if it has no place there."""
        if geometry.isEmpty() or (is_geographic(crs) and not QgsRectangle(*GLOBE).contains(geometry.boundingBox())):
            return None
        moved = QgsGeometry(geometry)
        try:
            moved.transform(QgsCoordinateTransform(crs, self.crs, project()))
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
        band.setIconSize(RING)
        self._bands.append(band)
        if geometry.type() == POINT_GEOMETRY:
            self._rings.append(geometry.centroid().asPoint())

    def add_dots(self, dots: Iterable[Dot], crs: QgsCoordinateReferenceSystem) -> None:
        """Earlier labels go before later ones."""
        sources = crs, QgsCoordinateReferenceSystem(DEGREES)
        points = ((dot, in_crs(dot.point, sources[dot.is_town], self.crs)) for dot in dots)
        placed = [dot._replace(point=point) for dot, point in points if point]
        self._bands.append(Dots(self._canvas, placed, self._rings))

    def zoom_to(self, boxes: Iterable[QgsRectangle], margin: float = MARGIN) -> None:
        """Show all these boxes, of which there must be one. For a single point, the scale stays."""
        corners = [(box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()) for box in boxes]
        wests, souths, easts, norths = zip(*corners)
        whole = QgsRectangle(min(wests), min(souths), max(easts), max(norths))
        size = max(whole.width(), whole.height())
        if size:
            self._canvas.setExtent(whole.buffered(size * (margin - 1) / 2))
        else:
            self._canvas.setCenter(whole.center())
        self._canvas.refresh()


class Dots(QgsMapCanvasItem):
    """It covers the whole map. Zooming in makes room for more labels."""

    def __init__(self, canvas: QgsMapCanvas, dots: list[Dot], rings: list[QgsPointXY]) -> None:
        super().__init__(canvas)
        self._rings = rings
        self._canvas = canvas
        self.dots = dots

    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.rect())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: Any, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(Qt.GlobalColor.white))
        for dot in reversed(self.dots):
            painter.setBrush(QColor(dot.colour))
            painter.drawEllipse(self.toCanvasCoordinates(dot.point), 3.5, 3.5)
        font = self._canvas.font()
        for dot, box in self.labels():
            font.setItalic(dot.is_town)
            letters = QPainterPath()
            letters.addText(box.left(), box.top() + QFontMetricsF(font).ascent(), font, dot.label)
            painter.strokePath(letters, QPen(QColor(Qt.GlobalColor.white), 3))
            painter.fillPath(letters, QColor(dot.colour).darker(120))

    def labels(self) -> Iterator[tuple[Dot, QRectF]]:
        """The dots that have room for their label, and where it goes. A name that many share is written once."""
        view = self.boundingRect()
        metrics = QFontMetricsF(self._canvas.font())
        taken = [_box(self.toCanvasCoordinates(each), QSizeF(RING, RING)) for each in self._rings]
        written: dict[tuple[str, str], QPointF] = {}
        for dot in self.dots:
            at = self.toCanvasCoordinates(dot.point)
            if not (dot.label and view.contains(at)) or (dot.colour, dot.label) in written:
                continue
            crowd = sum((at - other).manhattanLength() < RING for other in written.values())
            boxes = filter(view.contains, _boxes_beside(at, metrics.size(0, dot.label)))
            free = [box for box in boxes if not any(map(box.intersects, taken))]
            if free and crowd < MOST_IN_CROWD:
                written[dot.colour, dot.label] = at
                taken += [free[0], _box(at, QSizeF(GAPS[0], GAPS[0]))]
                yield dot, free[0]


def _boxes_beside(at: QPointF, size: QSizeF) -> Iterator[QRectF]:
    for gap in GAPS:
        across = QPointF(gap + size.width() / 2, 0)
        down = QPointF(0, gap + size.height() / 2)
        yield from (_box(centre, size) for centre in (at + across, at - across, at - down, at + down))


def _box(centre: QPointF, size: QSizeF) -> QRectF:
    return QRectF(centre - QPointF(size.width(), size.height()) / 2, size)


class Picker(QgsMapTool):
    """Afterwards the map has the tool again that it had before."""

    picked = pyqtSignal(QgsPointXY)  # in the CRS of the map

    def __init__(self, parent: QObject, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setParent(parent)
        self._canvas = canvas
        self._earlier_tool: QgsMapTool | None = None

    def toggle(self) -> None:
        if self.isActive():
            self.stop()
        else:
            self._earlier_tool = self._canvas.mapTool()
            self._canvas.setMapTool(self)

    def stop(self) -> None:
        if not self.isActive():
            return
        self._canvas.unsetMapTool(self)
        if self._earlier_tool is not None and not sip.isdeleted(self._earlier_tool):
            self._canvas.setMapTool(self._earlier_tool)

    def canvasReleaseEvent(self, event: Any) -> None:
        """Not on the press, or the earlier tool would get the release, and pan the map or select a feature."""
        self.stop()
        if event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(event.mapPoint())
