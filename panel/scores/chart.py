"""A matplotlib chart as a widget, in the colours of the theme."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qgis.PyQt.QtCore import QPoint
from qgis.PyQt.QtGui import QImage, QPainter, QPaintEvent, QPalette
from qgis.PyQt.QtWidgets import QWidget

from ...report.palette import INK, LIGHT_GREY

RIGHT_MARGIN = 2  # lines; room for half of the last number on the axis
POINTS_PER_LINE = 14  # matplotlib's text has 10 points, and is drawn as large as the text of the panel


class Chart(QWidget):
    """matplotlib's own widget is not used, because it ties the plugin to one version of Qt."""

    def __init__(self, name: str, top: float, bottom: float) -> None:
        """The margins are in lines of text."""
        super().__init__()
        self.setObjectName(name)
        self.left = 0.0  # set to suit the labels
        self._top = top
        self.bottom = bottom
        self._figure = Figure(facecolor="none")
        self._canvas: Any = FigureCanvasAgg(self._figure)
        self.axes = self._figure.add_axes((0, 0, 1, 1))
        self._image: QImage | None = None
        self._drawn_for: object = None
        self.clear()

    @property
    def line(self) -> int:
        """The height of a line of text, in pixels."""
        return self.fontMetrics().height()

    @property
    def ink(self) -> str:
        """Not from the widget's own palette, in which a theme may leave the colour of disabled text."""
        is_dark = self.window().palette().color(QPalette.ColorRole.Window).lightness() < 128
        return LIGHT_GREY if is_dark else INK

    def clear(self) -> None:
        self.axes.clear()
        self.axes.set_facecolor("none")
        for side in ("top", "right"):
            self.axes.spines[side].set_visible(False)
        self.redraw()

    def redraw(self) -> None:
        self._drawn_for = None
        self.update()

    def value_at(self, position: QPoint) -> tuple[float, float]:
        """x and y on the axes."""
        self._fit_figure()
        ratio = self.devicePixelRatioF()
        x, y = self.axes.transData.inverted().transform((position.x() * ratio, (self.height() - position.y()) * ratio))
        return float(x), float(y)

    def position_of(self, x: float, y: float) -> QPoint:
        """The reverse of `value_at`."""
        self._fit_figure()
        across, up = self.axes.transData.transform((x, y)) / self.devicePixelRatioF()
        return QPoint(round(across), round(self.height() - up))

    def finish_drawing(self) -> None:
        """Add what depends on the theme or on the size, just before the chart is drawn."""
        self.axes.tick_params(colors=self.ink)
        for text in (self.axes.xaxis.label, self.axes.yaxis.label, *self.axes.texts):
            text.set_color(self.ink)
        for spine in self.axes.spines.values():
            spine.set_color(self.ink)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        wanted = (self.size(), self.devicePixelRatioF(), self.ink)
        if self._image is None or wanted != self._drawn_for:
            self._image = self._draw()
            self._drawn_for = wanted
        painter = QPainter(self)
        painter.setOpacity(1 if self.isEnabled() else 0.5)
        painter.drawImage(0, 0, self._image)
        painter.end()

    def _fit_figure(self) -> None:
        pixels_per_inch = 72 * self.line / POINTS_PER_LINE
        self._figure.set_dpi(pixels_per_inch * self.devicePixelRatioF())
        self._figure.set_size_inches(self.width() / pixels_per_inch, self.height() / pixels_per_inch)
        lines_across = self.width() / self.line
        lines_up = self.height() / self.line
        width = max(1 - (self.left + RIGHT_MARGIN) / lines_across, 0.1)
        height = max(1 - (self._top + self.bottom) / lines_up, 0.1)
        self.axes.set_position((self.left / lines_across, self.bottom / lines_up, width, height))

    def _draw(self) -> QImage:
        self._fit_figure()
        self.finish_drawing()
        self._canvas.draw()
        pixels = np.asarray(self._canvas.buffer_rgba())
        height, width = pixels.shape[:2]
        image = QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBA8888).copy()
        image.setDevicePixelRatio(self.devicePixelRatioF())
        return image
