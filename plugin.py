"""Registers the Processing provider, the translations and the panel with QGIS."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsProcessingRegistry, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QApplication

from .about import ICON, RESOURCES
from .algorithms.compat import QgsProcessingException
from .algorithms.messages import require
from .algorithms.provider import Provider
from .algorithms.review.fields import ReviewFields
from .language import set_translator, tr
from .manual import HelpHandler

if TYPE_CHECKING:
    from .panel import Dock

DETECTORS = ("spatialoutliers:globaloutliers", "spatialoutliers:localoutliers", "spatialoutliers:misplacedrecords")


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
            self._door = _PanelDoor(self._iface)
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
    """Opens the panel from the Plugins menu, and after a run from a dialog. Until then none of it is loaded."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._project = cast(QgsProject, QgsProject.instance())
        self._dock: Dock | None = None
        self._action = QAction(QIcon(ICON), tr("Spatial Outliers panel"), iface.mainWindow())
        self._action.setObjectName("SpatialOutliersPanelAction")
        self._action.triggered.connect(self._open)
        iface.pluginMenu().addAction(self._action)

        # The run has more layers to load, and each would become the active one.
        self._result_id = ""
        self._after_run = QTimer(self._action)
        self._after_run.setSingleShot(True)
        self._after_run.timeout.connect(self._open_on_result)
        self._project.layerWasAdded.connect(self._note_layer)

    def remove(self) -> None:
        self._project.layerWasAdded.disconnect(self._note_layer)
        if self._dock is not None:
            self._dock.remove()
        sip.delete(self._action)

    def _note_layer(self, layer: QgsMapLayer) -> None:
        if hasattr(layer, "fields") and ReviewFields(layer.fields().names()).is_review and _is_dialog_running():
            self._result_id = layer.id()
            self._after_run.start(0)

    def _open_on_result(self) -> None:
        if _is_dialog_running():
            self._after_run.start(50)
        elif (layer := self._project.mapLayer(self._result_id)) is not None:
            self._iface.setActiveLayer(layer)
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


def _is_dialog_running() -> bool:
    """Whether a detector is running from its own dialog: not from a script, a model or a batch."""
    windows: list[Any] = QApplication.topLevelWidgets()
    return any(
        window.inherits("QgsProcessingAlgorithmDialogBase")
        and hasattr(window, "getParametersPanel")  # a batch lacks it, as does a dialog that Python has let go of
        and window.algorithm().id() in DETECTORS
        and not window.runButton().isEnabled()
        for window in windows
    )
