"""Registers the Processing provider, the translations and the panel with QGIS."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

from qgis.core import Qgis, QgsApplication, QgsProcessingRegistry, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .about import ICON, RESOURCES
from .algorithms.compat import QgsProcessingException
from .algorithms.messages import require
from .algorithms.provider import Provider
from .language import set_translator, tr
from .manual import HelpHandler

if TYPE_CHECKING:
    from .panel.dock import Dock

IN_PROJECT = ("spatial_outliers", "panel")  # the entry with the id of the layer that the panel shows


class SpatialOutliersPlugin:
    def __init__(self, iface: Any) -> None:
        """`iface` is None where there is no desktop."""
        self._iface = iface
        self._provider: Provider | None = None
        self._on_unload = ExitStack()

    def initProcessing(self) -> None:
        """All that qgis_process calls."""
        if self._provider is None:
            locale = cast(QgsApplication, QgsApplication.instance()).translation() or QgsApplication.locale()
            translator = QTranslator()
            translator.load(f"spatial_outliers_{locale}", str(RESOURCES / "i18n"))  # Qt falls back from es_MX to es
            set_translator(lambda text: translator.translate("SpatialOutliers", text.encode()) or text)  # type: ignore[arg-type]
            self._provider = Provider()
            registry = cast(QgsProcessingRegistry, QgsApplication.processingRegistry())
            registry.addProvider(self._provider)
            self._on_unload.callback(registry.removeProvider, self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface is not None:
            self._on_unload.callback(HelpHandler(self._iface.mainWindow()).remove)
            self._on_unload.callback(_PanelAction(self._iface, cast(Provider, self._provider)).remove)

    def unload(self) -> None:
        self._on_unload.close()
        self._provider = None
        set_translator(str)


class _PanelAction(QAction):
    """Opens the panel from the Plugins menu, after a run from a dialog, and with a project that was saved with it open.

    Until then none of it is loaded.
    """

    def __init__(self, iface: Any, provider: Provider) -> None:
        super().__init__(QIcon(ICON), tr("Spatial Outliers panel"), iface.mainWindow())
        self.setObjectName("SpatialOutliersPanelAction")
        self._iface = iface
        self._dock: Dock | None = None
        self._project = cast(QgsProject, QgsProject.instance())
        iface.pluginMenu().addAction(self)
        self.triggered.connect(self._open)
        # Queued, because QGIS 4 goes on to make a layer of its own choice the active one.
        provider.result_loaded.connect(self._open_on_result, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        self._project.writeProject.connect(self._remember)
        iface.projectRead.connect(self._come_back)

    def remove(self) -> None:
        if self._dock is not None:
            self._dock.remove()
        sip.delete(self)  # after which no signal reaches it

    def _remember(self) -> None:
        if self._dock is not None and not self._dock.isHidden() and self._project.mapLayer(self._dock.last_result):
            self._project.writeEntry(*IN_PROJECT, self._dock.last_result)
        else:
            self._project.removeEntry(*IN_PROJECT)

    def _come_back(self) -> None:
        layer_id, _ = self._project.readEntry(*IN_PROJECT)
        if self._project.mapLayer(layer_id):
            self._open_on_result(layer_id)

    def _open_on_result(self, layer_id: str) -> None:
        self._iface.setActiveLayer(self._project.mapLayer(layer_id))
        self._open()

    def _open(self) -> None:
        if self._dock is None:
            try:
                require("numpy", "scipy.spatial", "matplotlib.figure")
            except QgsProcessingException as error:
                self._iface.messageBar().pushMessage(self.text(), str(error), Qgis.MessageLevel.Warning)
                return
            from .panel.dock import Dock

            self._dock = Dock(self._iface)
            # Stacked under the Processing Toolbox, it would get half the height.
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock, [], True)
        self._dock.open()
