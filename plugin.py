"""Registers the Processing provider, the translations and the panel with QGIS."""

from __future__ import annotations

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
    from .panel import Dock

IN_PROJECT = ("spatial_outliers", "panel")  # the entry with the id of the layer that the panel shows


class SpatialOutliersPlugin:
    def __init__(self, iface: Any) -> None:
        """`iface` is None where there is no desktop."""
        self._iface = iface
        self._registry = cast(QgsProcessingRegistry, QgsApplication.processingRegistry())
        self._provider: Provider | None = None
        self._door: _PanelDoor | None = None
        self._help: HelpHandler | None = None

    def initProcessing(self) -> None:
        """All that qgis_process calls."""
        if self._provider is None:
            locale = cast(QgsApplication, QgsApplication.instance()).translation() or QgsApplication.locale()
            translator = QTranslator()
            translator.load(f"spatial_outliers_{locale}", str(RESOURCES / "i18n"))  # Qt falls back from es_MX to es
            set_translator(lambda text: translator.translate("SpatialOutliers", text.encode()) or text)  # type: ignore[arg-type]
            self._provider = Provider()
            self._registry.addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface is not None:
            self._door = _PanelDoor(self._iface, cast(Provider, self._provider))
            self._help = HelpHandler(self._iface.mainWindow())

    def unload(self) -> None:
        if self._door is not None:
            self._door.remove()
        if self._help is not None:
            self._help.remove()
        if self._provider is not None:
            self._registry.removeProvider(self._provider)
        self._door = None
        self._help = None
        self._provider = None
        set_translator(str)


class _PanelDoor:
    """Opens the panel from the Plugins menu, after a run from a dialog, and with a project that was saved with it open.

    Until then none of it is loaded.
    """

    def __init__(self, iface: Any, provider: Provider) -> None:
        self._iface = iface
        self._provider = provider
        self._dock: Dock | None = None
        self._action = QAction(QIcon(ICON), tr("Spatial Outliers panel"), iface.mainWindow())
        self._action.setObjectName("SpatialOutliersPanelAction")
        self._action.triggered.connect(self._open)
        iface.pluginMenu().addAction(self._action)
        # Queued, because QGIS 4 goes on to make a layer of its own choice the active one.
        provider.result_loaded.connect(self._open_on_result, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        self._project = cast(QgsProject, QgsProject.instance())
        self._project.writeProject.connect(self._remember)
        iface.projectRead.connect(self._come_back)

    def remove(self) -> None:
        self._provider.result_loaded.disconnect(self._open_on_result)
        self._project.writeProject.disconnect(self._remember)
        self._iface.projectRead.disconnect(self._come_back)
        if self._dock is not None:
            self._dock.remove()
        sip.delete(self._action)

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
                self._iface.messageBar().pushMessage(self._action.text(), str(error), Qgis.MessageLevel.Warning)
                return
            from .panel import Dock

            self._dock = Dock(self._iface)
            # Stacked under the Processing Toolbox, it would get half the height.
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock, [], True)
        self._dock.open()
