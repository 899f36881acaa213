"""Using the panel with the mouse and the keyboard, in the desktop or outside it."""

import ctypes
import os
from contextlib import contextmanager, nullcontext
from pathlib import Path

from desktop import pause, wait_until
from osgeo import gdal
from qgis.core import QgsPointXY
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QWidget

LEFT = Qt.MouseButton.LeftButton
NO_KEY = Qt.KeyboardModifier.NoModifier


class User:
    """Indexing gives a part of the panel by its object name."""

    def __init__(self, panel):
        self.panel = panel
        self.wait()

    def __getitem__(self, name):
        return self.panel.findChild(QWidget, name)

    def wait(self):
        """Until the panel has read the layer, and has done all else that it does in the background."""
        from spatial_outliers.panel.layer_page import Page, Worker

        def is_idle():
            pages = [self.panel] if isinstance(self.panel, Page) else self.panel.findChildren(Page)
            is_reading = any(page.is_reading for page in pages)
            return not (is_reading or any(worker.is_busy for worker in self.panel.findChildren(Worker)))

        QApplication.processEvents()
        wait_until(is_idle)
        pause(0.02)

    def reads(self, name):
        return self[name].text()

    def click(self, name, position=None):
        QTest.mouseClick(self[name], LEFT, NO_KEY, position or self[name].rect().center())
        self.wait()

    def click_row(self, name, row):
        rows = self[name]
        index = rows.model().index(row, 0)
        rows.scrollTo(index)
        QTest.mouseClick(rows.viewport(), LEFT, NO_KEY, rows.visualRect(index).center())
        self.wait()

    def column(self, name, column):
        model = self[name].model()
        return [model.index(row, column).data() for row in range(model.rowCount())]

    def press(self, *keys, modifier=NO_KEY):
        """On whatever has the focus."""
        for key in keys:
            QTest.keyClick(QApplication.focusWidget(), key, modifier)
            self.wait()

    def type_into(self, name, text):
        """In place of what the box holds. The focus stays there."""
        self.click(name)
        self[name].selectAll()
        QTest.keyClicks(self[name], text)

    def correct(self, field, text):
        """A value of the chosen record, after a double click on it."""
        rows = self["fields"]
        index = rows.model().index(self.column("fields", 0).index(field), 1)
        rows.scrollTo(index)
        for click in (QTest.mouseClick, QTest.mouseDClick):
            click(rows.viewport(), LEFT, NO_KEY, rows.visualRect(index).center())
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.press(Qt.Key.Key_Return)

    def type_percent(self, percent):
        box = self["percent"]
        box.selectAll()
        QTest.keyClicks(box, f"{percent}".replace(".", box.locale().decimalPoint()))
        self.wait()

    def drag_over_histogram(self, start, end):
        """From one score to another."""
        chart = self["histogram"]
        first, last = (QPoint(chart.position_of(score, 0).x(), chart.height() // 2) for score in (start, end))
        QTest.mousePress(chart, LEFT, NO_KEY, first)
        for position in ((first + last) / 2, last):
            # QTest.mouseMove only moves the pointer, and holds no button.
            move = QMouseEvent(QEvent.Type.MouseMove, QPointF(position), Qt.MouseButton.NoButton, LEFT, NO_KEY)
            QApplication.sendEvent(chart, move)
        QTest.mouseRelease(chart, LEFT, NO_KEY, last)
        self.wait()


def click_on_map(canvas, x, y):
    pixel = canvas.getCoordinateTransform().transform(QgsPointXY(x, y))
    QTest.mouseClick(canvas.viewport(), LEFT, NO_KEY, QPoint(round(pixel[0]), round(pixel[1])))


@contextmanager
def read_only(folder):
    """Inside this, the folder and its files cannot be written, even by root."""
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        with _bound_by_permissions() if os.geteuid() == 0 else nullcontext():
            yield
    finally:
        for path in filter(Path.exists, modes):
            path.chmod(modes[path])


@contextmanager
def _bound_by_permissions():
    """This thread does without the capability by which Linux lets root write to any file."""
    libc = ctypes.CDLL(None)
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # version 3 of the call, for this thread
    sets = (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    effective = sets[0]
    sets[0] &= ~2  # CAP_DAC_OVERRIDE
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


def stored(path, name, by="title"):
    """The filled cells of a column, as GDAL finds them in the file. QGIS has no part in it."""
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    rows = dataset.GetLayer(0)
    return {row[by]: row[name] for row in rows if row[name]}
