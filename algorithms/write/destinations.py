"""Where an output goes, and the errors that name it."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsProcessingContext

from ...language import number, tr
from ..compat import QgsProcessingException
from ..data_sources import Store
from ..formats import MEMORY, POSTGIS, Format, format_of

# The names that SQLite, GeoPackage, SpatiaLite and QGIS keep for tables of their own.
RESERVED_TABLE = re.compile(
    r"gpkg.*|(sqlite|rtree)_.*|geometry_columns|spatial_ref_sys|spatialite_history|layer_styles|qgis_projects",
    re.IGNORECASE,
)


class CannotHoldError(Exception):
    """A format cannot hold what a GeoPackage could. The text says what."""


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
    def format(self) -> Format:
        if self.path:
            return format_of(self.path)
        return POSTGIS if self.store else MEMORY

    @property
    def table(self) -> str:
        """The name of the layer. In a whole file, that is the file's name up to its first dot."""
        if self.uri.table() or not self.path:
            return self.uri.table() or self.title
        name = self.path.name.partition(".")[0] or self.title
        is_reserved = self.format.is_database and RESERVED_TABLE.fullmatch(name)
        return f"result_{name}" if is_reserved else name

    @cached_property
    def container(self) -> str:
        """Names the file or database that the output goes into. It may hold a password."""
        if self.path:
            return str(self.path.resolve())
        return self.uri.connectionInfo(False) if self.store else self.parameter

    def check_width(self, fields: int) -> None:
        """Refuse more fields than the format can take."""
        if self.format.most_fields and fields > self.format.most_fields:
            cause = tr(
                "That format takes at most {limit} fields, and the result has {count} or more. "
                "Save as a CSV file or a temporary layer, or drop some fields first."
            )
            raise self.error(cause.format(limit=number(self.format.most_fields), count=number(fields)))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn whatever stops the writing into an error that names this output, and has a remedy."""
        try:
            yield
        except CannotHoldError as error:
            raise self.error(f"{error} {tr('Save as a GeoPackage.')}") from error
        except (OSError, RuntimeError, sqlite3.Error) as error:
            message = tr(
                "{parameter} could not be written. {detail} If the format cannot hold these features, such as any "
                "without geometry, save as a GeoPackage. Otherwise check the free disk space, and that no other "
                "program has the file open."
            )
            raise QgsProcessingException(message.format(parameter=self.parameter, detail=error)) from error

    def lost_crs(self) -> QgsProcessingException:
        return self.error(tr("It cannot hold a CRS that has no EPSG code. Save as a GeoPackage, or reproject first."))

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
