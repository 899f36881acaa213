"""Stands in for the plugin where Python is too old. It imports nothing of ours, since that could fail."""

import platform
from pathlib import Path
from typing import Any, cast

from qgis.core import Qgis, QgsApplication, QgsMessageLog
from qgis.PyQt.QtCore import QTranslator
from qgis.utils import iface

TITLE = "Spatial Outliers"


class OldPythonNotice:
    def __init__(self, oldest: "tuple[int, int]") -> None:
        sentence = tr("This plugin needs Python {oldest} or later, but this QGIS has {found}: install a newer QGIS.")
        self._sentence = sentence.format(oldest=".".join(map(str, oldest)), found=platform.python_version())

    def initProcessing(self) -> None:
        """All that qgis_process calls. It prints critical messages."""
        QgsMessageLog.logMessage(f"{TITLE}: {self._sentence}", TITLE, Qgis.MessageLevel.Critical)

    def initGui(self) -> None:
        cast(Any, iface).messageBar().pushCritical(TITLE, self._sentence)

    def unload(self) -> None:
        """There is nothing to undo."""


def tr(text: str) -> str:
    translator = QTranslator()
    translator.load(f"spatial_outliers_{QgsApplication.locale()}", str(Path(__file__).parent / "resources" / "i18n"))
    return translator.translate("SpatialOutliers", text) or text
