"""Registers the Processing provider and the translations with QGIS."""

from __future__ import annotations

from typing import cast

from qgis.core import QgsApplication, QgsProcessingRegistry
from qgis.PyQt.QtCore import QTranslator

from .about import RESOURCES
from .algorithms.provider import Provider
from .language import set_translator


class SpatialOutliersPlugin:
    def __init__(self) -> None:
        self._registry = cast(QgsProcessingRegistry, QgsApplication.processingRegistry())
        self._provider: Provider | None = None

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

    def unload(self) -> None:
        if self._provider is not None:
            self._registry.removeProvider(self._provider)
        self._provider = None
        set_translator(str)
