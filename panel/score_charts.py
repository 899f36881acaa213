"""The report's bar chart and histogram, as widgets that answer the mouse and follow the theme."""

from __future__ import annotations

import textwrap
from math import inf
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPalette
from qgis.PyQt.QtWidgets import QWidget

from ..core.detection import Counts
from ..language import number, tr
from ..report.charts import Histogram, draw_counts
from ..report.palette import INK, LIGHT_GREY, ORANGE
from .layer_scores import Verdicts
from .map_marks import CHOSEN

RIGHT_MARGIN = 2  # lines; room for half of the last number on the axis
POINTS_PER_LINE = 14  # matplotlib's text has 10 points, and is drawn as large as the text of the panel
MEAN = "#3f8fdf"  # a blue that shows on light and on dark
GRIP = 7  # pixels to each side of the threshold, within which the mouse takes hold of it
AXIS_CHARACTERS = 34
LABEL_CHARACTERS = 44
CHARACTER = 0.42  # its width, as a share of the height of a line
# Of the legend, in the height of its letters
SPACING = {"borderaxespad": 0, "borderpad": 0.1, "labelspacing": 0.2, "columnspacing": 1, "handletextpad": 0.4}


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
        self.axes: Any = self._figure.add_axes((0, 0, 1, 1))
        self._drawn_for: object = None  # what the canvas has been drawn to suit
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
        if wanted != self._drawn_for:
            self._fit_figure()
            self.finish_drawing()
            self._canvas.draw()
            self._drawn_for = wanted
        pixels = np.asarray(self._canvas.buffer_rgba())
        height, width, _ = pixels.shape
        image = QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBA8888).copy()
        image.setDevicePixelRatio(self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            painter.drawImage(0, 0, image)

    def _fit_figure(self) -> None:
        pixels_per_inch = 72 * self.line / POINTS_PER_LINE
        self._figure.set_dpi(pixels_per_inch * self.devicePixelRatioF())
        self._figure.set_size_inches(self.width() / pixels_per_inch, self.height() / pixels_per_inch)
        lines_across = self.width() / self.line
        lines_up = self.height() / self.line
        width = max(1 - (self.left + RIGHT_MARGIN) / lines_across, 0.1)
        height = max(1 - (self._top + self.bottom) / lines_up, 0.1)
        self.axes.set_position((self.left / lines_across, self.bottom / lines_up, width, height))


class Bars(Chart):
    clicked = pyqtSignal(int)  # 0 for the outliers, 1 for the inliers, 2 for those not judged

    def __init__(self) -> None:
        super().__init__("bars", top=0.1, bottom=0.1)
        self._count = 0
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(tr("Click a bar to select its features."))

    def show_counts(self, counts: Counts) -> None:
        self._count = 3 if counts.skipped else 2
        self.clear()
        draw_counts(self.axes, counts)
        longest = max(len(label.get_text()) for label in self.axes.get_yticklabels())
        self.left = 1 + CHARACTER * longest
        self.axes.set_xlim(right=1.1 * self.axes.get_xlim()[1])  # room for a long number in a narrow dock
        self.setFixedHeight(round(1.4 * self._count * self.line))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        bar = round(self.value_at(event.pos())[1])
        if event.button() == Qt.MouseButton.LeftButton and 0 <= bar < self._count:
            self.clicked.emit(bar)


class Distribution(Chart):
    """Call `show_scores` before it is shown."""

    threshold_dragged = pyqtSignal(float)
    range_chosen = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__("histogram", top=2.4, bottom=2.8)
        self.setMinimumHeight(10 * self.line)
        self.setMaximumHeight(16 * self.line)
        self.setMouseTracking(True)
        self.can_drag = False
        self._is_dragging = False
        self._range: tuple[QPoint, QPoint] | None = None

    def show_scores(self, values: np.ndarray, verdicts: Verdicts, label: str) -> None:
        self.clear()
        self._values = values
        self._is_selected = np.zeros(len(values), bool)
        self.show_verdicts(verdicts)
        self._histogram = Histogram(self.axes, values, self.threshold, label, AXIS_CHARACTERS)
        lines = textwrap.wrap(self.axes.get_xlabel(), LABEL_CHARACTERS)
        self.axes.set(xlabel="\n".join(lines), ylabel="")
        self.bottom = 1.8 + len(lines)
        self.left = 1.3 + CHARACTER * len(number(round(self.axes.get_ylim()[1])))

    def show_verdicts(self, verdicts: Verdicts) -> None:
        self._verdicts = verdicts
        self.threshold = verdicts.line_in(self._values)
        self.redraw()

    def show_selection(self, is_selected: np.ndarray) -> None:
        self._is_selected = is_selected
        self.redraw()

    def finish_drawing(self) -> None:
        super().finish_drawing()
        axes = self.axes
        for artist in [*axes.collections[1:], *axes.lines, *axes.patches]:  # all but the bars of the whole layer
            artist.remove()
        label = tr("Lowest outlier: {value}") if self._verdicts.threshold is None else ""
        explained = [self._histogram.draw_threshold(self.threshold, label), self._histogram.draw_mean(MEAN)]
        self._histogram.draw_part(self._verdicts.is_outlier, ORANGE, tr("Outliers"))
        if selected := int(np.count_nonzero(self._is_selected)):
            label = tr("Selected: {count}").format(count=number(selected))
            explained.append(self._histogram.draw_part(self._is_selected, CHOSEN, label)[0])
        if self.can_drag:
            axes.plot([self._handle()], [axes.get_ylim()[1]], "D", color=self.ink, ms=7, clip_on=False)
        if self._range:
            start, end = (self.value_at(each)[0] for each in self._range)
            axes.axvspan(start, end, color=CHOSEN, alpha=0.15, linewidth=0)
        corner = {"loc": "upper left", "bbox_to_anchor": (0, 1), "bbox_transform": axes.figure.transFigure}
        look = {"ncol": 2, "labelcolor": self.ink, "frameon": False, "handlelength": 1.5}
        axes.legend(handles=explained, **look, **corner, **SPACING)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._is_dragging = self._is_on_threshold(event.pos())
            self._range = None if self._is_dragging else (event.pos(), event.pos())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging:
            value = np.clip(self.value_at(event.pos())[0], *self.axes.get_xlim())
            self.threshold_dragged.emit(self._rounded(max(float(value), 0)))
        elif self._range:
            self._range = (self._range[0], event.pos())
            self.redraw()
        else:
            is_on = self._is_on_threshold(event.pos())
            self.setCursor(Qt.CursorShape.SplitHCursor if is_on else Qt.CursorShape.CrossCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._range:
            low, high = sorted(self.value_at(each)[0] for each in (self._range[0], event.pos()))
            if abs(self._range[0].x() - event.pos().x()) <= 1:  # a click
                low, high = self._histogram.bar_at(low)
            # A logarithmic axis shows the scores of 0 in its first bar.
            self.range_chosen.emit(-inf if low <= self._histogram.start <= high else low, high)
        self._is_dragging = False
        self._range = None
        self.redraw()

    def _handle(self) -> float:
        return max(self.threshold, self._histogram.start)

    def _is_on_threshold(self, position: QPoint) -> bool:
        return self.can_drag and abs(self.position_of(self._handle(), 0).x() - position.x()) <= GRIP

    def _rounded(self, value: float) -> float:
        """To a number that can be typed into a dialog, as far as the width of a pixel allows."""
        position = self.position_of(value, 0)
        pixel = self.value_at(position + QPoint(1, 0))[0] - self.value_at(position)[0]
        return round(value, -int(np.floor(np.log10(pixel))))
