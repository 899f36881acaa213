"""The look of new sites."""

from __future__ import annotations

from functools import partial
from typing import cast

from qgis.core import (
    QgsMapLayer,
    QgsPalLayerSettings,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

from ...report.palette import BLUE
from ..write.saved_styles import Style
from .markers import outlier_marker


def for_sites(names: dict[str, str]) -> Style:
    """Blue diamonds, numbered in building order. `names` are those that our fields really got."""
    return partial(_numbered, field=names["RANK"])


def _numbered(layer: QgsMapLayer, field: str) -> None:
    marker = outlier_marker("diamond", BLUE, outline="white")
    marker.setSize(5)
    text = QgsTextFormat()  # the default one names a font that QGIS would try to download
    text.setSize(12)
    text.buffer().setEnabled(True)
    text.buffer().setSize(1.5)
    labels = QgsPalLayerSettings()
    labels.fieldName = field
    labels.dist = 2
    labels.setFormat(text)
    points = cast(QgsVectorLayer, layer)
    points.setRenderer(QgsSingleSymbolRenderer(marker))
    points.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    points.setLabelsEnabled(True)
