"""The dock, which shows the page that suits the active layer."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from qgis.core import QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QWidget

from ..algorithms.review.fields import ReviewFields
from ..language import tr
from .layer_page import Page, wait_for_threads
from .result_layer import newest_score
from .review_page import ReviewPage
from .saving import end_watches
from .threshold_page import ThresholdPage
from .widgets import Sentence, button, open_dialog, stack

SMALL_SCREEN = 1100  # pixels of height, which two docks cannot share


def page_for(layer: QgsVectorLayer) -> type[Page] | None:
    fields = ReviewFields(layer.fields().names())
    if newest_score(fields):
        return ThresholdPage
    return ReviewPage if fields.is_of_misplaced_records else None


class Dock(QDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("Spatial Outliers"), iface.mainWindow())
        self.setObjectName("SpatialOutliersPanel")
        self._iface = iface
        self._layer: QgsVectorLayer | None = None
        self.page: Page | None = None
        self.last_result = ""  # the id of the last layer that had a page

        advice = Sentence("advice")
        advice.say(tr("In the Layers panel, click a result. Or start a run, here or in the Processing Toolbox:"))
        titles = {
            "misplacedrecords": tr("Find misplaced records"),
            "globaloutliers": tr("Find global outliers"),
            "localoutliers": tr("Find local outliers"),
        }
        buttons = [button(name, f"{title}…", partial(open_dialog, name)) for name, title in titles.items()]
        self._start = QWidget()
        stack(self._start, advice, *buttons).addStretch()
        contents = QWidget()
        self._layout = stack(contents, self._start)
        self._layout.setContentsMargins(6, 4, 6, 4)
        self._layout.addStrut(52 * self.fontMetrics().horizontalAdvance("0"))
        self.setWidget(contents)

        iface.currentLayerChanged.connect(self._follow)
        self.toggleViewAction().toggled.connect(self._follow)

    def open(self) -> None:
        self.show()
        self._take_full_height()
        self.raise_()
        self._follow()
        if self.page:
            self.page.welcome()

    def remove(self) -> None:
        """Leave nothing behind. Edits that are not saved stay with their layer."""
        self._iface.removeDockWidget(self)
        self._let_go()
        end_watches()
        wait_for_threads()
        sip.delete(self)

    def _take_full_height(self) -> None:
        """On a small screen the other docks on the right, such as the Results Viewer, become tabs beside it."""
        window: Any = self._iface.mainWindow()
        on_the_right = [
            dock
            for dock in window.findChildren(QDockWidget)
            if not dock.isFloating() and window.dockWidgetArea(dock) == Qt.DockWidgetArea.RightDockWidgetArea
        ]
        if self in on_the_right and window.height() < SMALL_SCREEN:
            on_the_right.remove(self)
            for other in on_the_right:
                window.tabifyDockWidget(self, other)

    def _follow(self) -> None:
        """A closed dock reads nothing. A change of its fields may make a layer a result, or end that."""
        layer = None if self.isHidden() else self._iface.activeLayer()
        if not isinstance(layer, QgsVectorLayer):
            self._let_go()
            return
        kind = page_for(layer)
        if layer is self._layer and kind is (type(self.page) if self.page else None):
            return
        self._let_go()
        self._layer = layer
        layer.willBeDeleted.connect(self._let_go)
        layer.updatedFields.connect(self._follow)
        if kind:
            self.page = kind(layer, cast(QgsMapCanvas, self._iface.mapCanvas()))
            self._layout.addWidget(self.page)
            self._start.hide()
            self.last_result = layer.id()

    def _let_go(self) -> None:
        if self.page:
            self.page.leave()
            sip.delete(self.page)
        if self._layer is not None and not sip.isdeleted(self._layer):
            self._layer.willBeDeleted.disconnect(self._let_go)
            self._layer.updatedFields.disconnect(self._follow)
        self.page = None
        self._layer = None
        self._start.show()
