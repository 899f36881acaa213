"""Where an output goes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
)

from ...language import tr
from ..compat import QgsProcessingException
from ..storage import Store


@dataclass(frozen=True)
class Destination:
    parameter: str
    title: str
    cannot_be: str  # how a refusal starts
    store: Store | None  # none for a temporary layer
    provider: str  # that was named in front of the address
    uri: QgsDataSourceUri  # empty for a whole file
    is_vector: bool
    load_as: QgsProcessingContext.LayerDetails | None  # where the result is to be added to a project

    @property
    def path(self) -> Path | None:
        return self.store.path if self.store else None

    @property
    def table(self) -> str:
        """The name of the layer, in a whole file too."""
        return self.uri.table() or (self.path.name.partition(".")[0] if self.path else "") or self.title

    @property
    def address(self) -> str:
        """Of an output in a file, as QGIS opens it."""
        return f"{self.path}|layername={self.table}" if self.uri.table() else str(self.path)

    def refusal(self, cause: str) -> QgsProcessingException:
        remedy = tr("Choose another name.")
        if self.path and self.path.suffix == ".gpkg":
            remedy = tr(
                "Choose another file, or add a layer with a new name to this one: in the dialog with "
                "“Save to GeoPackage…”, in a script with {example}"
            ).format(example=f"ogr:dbname='{self.path}' table=\"new_layer\" (geom)")
        return self.error(f"{cause} {remedy}".strip())

    def error(self, cause_and_remedy: str) -> QgsProcessingException:
        return QgsProcessingException(f"{self.cannot_be} {cause_and_remedy}")
