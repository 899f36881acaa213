"""The steps that every kind of destination goes through, the simplest kind, and what the databases share."""

from __future__ import annotations

from typing import Callable, cast

from qgis.core import (
    QgsLayerMetadata,
    QgsMapLayer,
    QgsMapLayerStore,
    QgsMemoryProviderUtils,
    QgsProcessingContext,
    QgsProxyFeatureSink,
    QgsVectorLayer,
)

from ...language import tr
from .. import sql
from ..compat import save_default_style_in_database
from . import layers
from .destinations import Destination
from .guards import Guard
from .table import Table

STYLE_NAME = "spatial_outliers"  # of our style in a database

# Gives a layer its look.
Style = Callable[[QgsMapLayer], None]


class Stage:
    """Writes the outputs that go to one file or database aside, and then swaps them in.

    The transaction calls these methods from top to bottom.
    """

    cost = 0.01  # of `prepare`, for the progress bar

    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        self.destination = destination
        self.destinations: list[Destination] = []  # a database may have more than that first one
        self.guard = guard
        self.warnings = warnings
        self.metadata: dict[str, QgsLayerMetadata] = {}  # by table; set before `prepare`, which stores it if it can

    def check(self, destination: Destination) -> None:
        """Refuse what only this kind of stage can foresee. The dialog waits for this, so it must not wait."""

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        """Write, style and verify the layer under another name."""
        raise NotImplementedError

    def prepare(self) -> None:
        """Do all that is slow or may fail, without a change that anyone can see."""

    def check_reviews(self) -> None:
        """Refuse to replace a review that does not match its fingerprint. This reads all of it."""

    def install(self) -> None:
        """Make the quick changes that `close` can undo."""

    def commit(self) -> None:
        """Make the quick changes that cannot be undone."""

    def close(self, undo: bool) -> None:
        """Remove what was written aside. With `undo`, first take back what was installed."""

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """The text by which a script or the next step of a model finds the result."""
        raise NotImplementedError

    def warn_unstyled(self, layer: str, reason: str) -> None:
        self.warnings.append(tr("The style of “{layer}” was not saved. {reason}").format(layer=layer, reason=reason))


class MemoryStage(Stage):
    """A temporary layer, which nobody knows of until it is in the context."""

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        layers.write_to_sink(self._new_sink, destination, table)

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        return hand_over(self._layer, context)

    def _new_sink(self, table: Table) -> QgsProxyFeatureSink:
        self._layer = memory_layer(self.destination, table)
        return QgsProxyFeatureSink(self._layer.dataProvider())  # the provider would hand every feature back to Python


def memory_layer(destination: Destination, table: Table) -> QgsVectorLayer:
    """An empty layer with the table's fields, kind of geometry and CRS."""
    layer = QgsMemoryProviderUtils.createMemoryLayer(destination.title, table.fields, table.wkb_type, table.crs)
    return cast(QgsVectorLayer, layer)


def unstyled(address: str, provider: str = "ogr", name: str = "") -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return QgsVectorLayer(address, name, provider, options)


def hand_over(layer: QgsVectorLayer, context: QgsProcessingContext) -> str:
    """Give the layer to the context, which QGIS moves to the main thread after the run. Returns its id."""
    cast(QgsMapLayerStore, context.temporaryLayerStore()).addMapLayer(layer)
    return layer.id()


def save_style(style: Style, layer: QgsVectorLayer) -> str:
    """As the default style in the layer's database, which must have none of ours for it. Returns any error."""
    style(layer)
    return save_default_style_in_database(layer, STYLE_NAME)


def retiring_styles(rows: sql.Sql) -> list[sql.Sql]:
    """SQL that makes way for a new default style among the rows that meet this condition. The user's own stay."""
    return [
        sql.statement("DELETE FROM layer_styles WHERE {rows} AND styleName = {ours}", rows=rows, ours=STYLE_NAME),
        sql.statement("UPDATE layer_styles SET useAsDefault = FALSE WHERE {rows}", rows=rows),
    ]
