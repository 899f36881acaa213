"""The layer's selection, as rows of its scores."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from ..worker import Worker


class Selection(QObject):
    changed = pyqtSignal(object)  # whether each row is selected

    def __init__(self, parent: QObject, layer: QgsVectorLayer) -> None:
        super().__init__(parent)
        self._layer = layer
        self._ids = np.zeros(0, np.int64)
        self._is_selecting = False
        self._matcher = Worker(self)
        self._matcher.done.connect(self.changed)
        layer.selectionChanged.connect(self._follow)

    def use_ids(self, ids: np.ndarray) -> None:
        """Those of the rows."""
        self._ids = ids
        self._follow()

    def select(self, is_selected: np.ndarray) -> None:
        self._matcher.cancel()
        self._is_selecting = True
        self._layer.selectByIds(self._ids[is_selected].tolist())
        self._is_selecting = False
        self.changed.emit(is_selected)

    @pyqtSlot()  # so that Qt does not turn a million ids into arguments
    def _follow(self) -> None:
        if not self._is_selecting:
            self._matcher.start(partial(np.isin, self._ids, self._layer.selectedFeatureIds()))
