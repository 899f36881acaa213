"""Where an output goes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsProcessingContext

from ...language import tr
from ..compat import QgsProcessingException
from ..data_sources import Store
from ..formats import format_of

# The names that SQLite, GeoPackage, SpatiaLite and QGIS keep for tables of their own.
RESERVED_TABLE = re.compile(
    r"gpkg.*|(sqlite|rtree)_.*|geometry_columns|spatial_ref_sys|spatialite_history|layer_styles|qgis_projects",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Destination:
    """A temporary layer, a whole file, or a table in a database."""

    parameter: str
    title: str
    cannot_be: str  # the sentence that starts a refusal: “Cleaned” (OUTPUT) cannot be “a.gpkg”.
    store: Store | None  # None for a temporary layer
    provider: str  # as written in front of the address, such as "ogr" or "postgres"; often empty
    uri: QgsDataSourceUri  # of a table in a database; otherwise empty
    is_vector: bool
    load_as: QgsProcessingContext.LayerDetails | None  # None unless the result is to be added to a project

    @property
    def path(self) -> Path | None:
        return self.store.path if self.store else None

    @property
    def table(self) -> str:
        """The name of the layer. In a whole file, that is the file's name up to its first dot."""
        if self.uri.table() or not self.path:
            return self.uri.table() or self.title
        name = self.path.name.partition(".")[0] or self.title
        is_reserved = format_of(self.path).is_database and RESERVED_TABLE.fullmatch(name)
        return f"result_{name}" if is_reserved else name

    @property
    def address(self) -> str:
        """The text by which QGIS opens an output that is in a file."""
        return f"{self.path}|layername={self.table}" if self.uri.table() else str(self.path)

    @property
    def container(self) -> str:
        """Names the file or database that the output goes into. It may hold a password."""
        if self.path:
            return str(self.path.resolve())
        return self.uri.connectionInfo(False) if self.store else self.parameter

    def refusal(self, cause: str) -> QgsProcessingException:
        """An error whose remedy is another name."""
        remedy = tr("Choose another name.")
        if self.path and self.path.suffix == ".gpkg":
            remedy = tr(
                "Choose another file, or add a layer with a new name to this one: in the dialog with "
                "“Save to GeoPackage…”, in a script with {example}"
            ).format(example=f"ogr:dbname='{self.path}' table=\"new_layer\" (geom)")
        return self.error(f"{cause} {remedy}".strip())

    def error(self, cause_and_remedy: str) -> QgsProcessingException:
        return QgsProcessingException(f"{self.cannot_be} {cause_and_remedy}")
