"""The plugin's entry in the Processing Toolbox."""

from typing import Any

from qgis.core import QgsProcessingProvider, QgsRasterFileWriter
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from .. import about
from ..language import tr
from . import formats
from .apply_decisions import ApplyDecisions
from .compat import format_and_extension
from .global_outliers import GlobalOutliers
from .local_outliers import LocalOutliers
from .misplaced_records import MisplacedRecords
from .suggest_sites import SuggestSites


class Provider(QgsProcessingProvider):
    result_loaded = pyqtSignal(str)  # with the id of a layer to review, after a run from its algorithm's dialog

    def id(self) -> str:
        return "spatialoutliers"

    def name(self) -> str:
        return tr("Spatial Outliers")

    def versionInfo(self) -> str:
        return about.version()

    def icon(self) -> QIcon:
        return QIcon(about.ICON)

    def svgIconPath(self) -> str:
        return about.ICON

    def loadAlgorithms(self) -> None:
        for algorithm in (LocalOutliers, GlobalOutliers, MisplacedRecords, ApplyDecisions, SuggestSites):
            self.addAlgorithm(algorithm())

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in formats.for_layers()]

    def supportedOutputTableExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in formats.for_tables()]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in formats.for_rasters()]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """What QGIS 4 asks instead."""
        driver = QgsRasterFileWriter.driverForExtension
        return [format_and_extension(driver(suffix), suffix[1:]) for suffix in formats.for_rasters()]
