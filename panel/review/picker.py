"""Asking for one click on the map."""

from __future__ import annotations

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsMapToolEmitPoint
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal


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
