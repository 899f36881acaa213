"""The steps that every kind of destination goes through, and the simplest kind."""

from __future__ import annotations

from typing import cast

from qgis.core import (
    QgsMapLayerStore,
    QgsMemoryProviderUtils,
    QgsProcessingContext,
    QgsProxyFeatureSink,
    QgsVectorLayer,
)

from ...language import tr
from . import layers
from .destinations import Destination
from .guards import Guard
from .saved_styles import Style
from .table import Table


class Stage:
    """The outputs that go to one file or one database."""

    cost = 0.01  # of `prepare`, for the progress bar

    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        self.destination, self.guard, self.warnings = destination, guard, warnings

    def check(self, destination: Destination) -> None:
        """Refuse, before any work, what only this kind can foresee."""

    def expect(self, destination: Destination, table: Table) -> None:
        """These rows will come, with more fields. Start on what can be done without those."""

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        """Write, style and verify it under another name."""
        raise NotImplementedError

    def prepare(self) -> None:
        """All that is slow or may fail. Nobody can see a change yet."""

    def install(self) -> None:
        """The quick changes that `close` can undo."""

    def commit(self) -> None:
        """The quick changes that it cannot."""

    def close(self, undo: bool) -> None:
        """Remove what was staged."""

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """By which a script or the next step of a model finds the result."""
        raise NotImplementedError

    def warn_unstyled(self, layer: str, reason: str) -> None:
        if reason:
            self.warnings.append(
                tr("The style of “{layer}” was not saved. {reason}").format(layer=layer, reason=reason)
            )


class MemoryStage(Stage):
    """A temporary layer, which nobody knows of until it is in the context."""

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        self._layer = memory_layer(destination, table)
        # The provider itself would hand every feature back to Python.
        layers.fill(QgsProxyFeatureSink(self._layer.dataProvider()), table.batches, destination)

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        return kept(self._layer, context)


def memory_layer(destination: Destination, table: Table) -> QgsVectorLayer:
    layer = QgsMemoryProviderUtils.createMemoryLayer(destination.title, table.fields, table.wkb_type, table.crs)
    return cast(QgsVectorLayer, layer)


def kept(layer: QgsVectorLayer, context: QgsProcessingContext) -> str:
    cast(QgsMapLayerStore, context.temporaryLayerStore()).addMapLayer(layer)
    return layer.id()
