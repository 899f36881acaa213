"""The dialog of the algorithms that take only points and tables."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingAlgorithm
from qgis.PyQt import sip

from .compat import TABLE_SOURCE, point_and_table_filters


def dialog_for_points(algorithm: QgsProcessingAlgorithm, parent: Any) -> Any:
    """QGIS's own dialog, without lines and polygons in its lists. A parameter can ask for tables only with those.

    None lets QGIS make its usual dialog.
    """
    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog  # type: ignore[import-not-found]
    except ImportError:  # it is no part of the stable API
        return None
    from qgis.gui import QgsMapLayerComboBox
    from qgis.PyQt.QtWidgets import QComboBox

    dialog = AlgorithmDialog(algorithm.create(), parent=parent)
    for wrapper in dialog.mainWidget().wrappers.values():
        definition = wrapper.parameterDefinition()
        if definition.type() == "source" and definition.dataTypes() == [TABLE_SOURCE]:
            box = wrapper.wrappedWidget().findChild(QComboBox)
            layers: Any = sip.cast(box, QgsMapLayerComboBox)  # type: ignore[arg-type]
            layers.setFilters(point_and_table_filters())
    return dialog
