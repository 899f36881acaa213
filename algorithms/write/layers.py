"""Writing a layer so that every value lands in its place, and a failure is an error."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsFeature, QgsFeatureSink, QgsVectorLayer

from .. import sql
from ..compat import gdal_exceptions
from ..formats import CSV, GEOPACKAGE, Format, format_of
from ..sql import select
from .checks import failure, read_back
from .destinations import Destination
from .layout import Layout
from .loading import Loader, VerbatimLoader
from .messages import Messages
from .table import Table
from .text_file import write_text_file


def write_file(path: Path, destination: Destination, table: Table, file_format: Format | None = None) -> list[str]:
    """Make the file, or add a layer to a database, and read it back. Returns warnings.

    It goes through GDAL, because QGIS's own writer drops time zones, invents heights and turns NULL into empty.
    """
    file_format = file_format or format_of(path)
    if file_format is CSV:
        return _write_csv(path, destination, table)
    written = None
    try:
        with gdal_exceptions():
            layout = Layout(table, file_format, destination)
            while written is None:
                messages = Messages()
                written = _write(path, file_format, layout, messages)
                if written is None and not file_format.is_database:
                    _delete(path, file_format)
    except (RuntimeError, sqlite3.Error) as error:
        raise failure(destination, str(error)) from error
    for suffix, mark in file_format.end_marks:
        with path.with_suffix(suffix).open("ab") as file:
            file.write(mark)
    read_back(path, destination, table, written, messages.errors)
    return [f"{destination.parameter}: {warning}" for warning in (*messages.warnings, *layout.warnings())]


def open_for_writing(path: Path, file_format: Format) -> gdal.Dataset:
    """A new file, or a database that has been begun."""
    if file_format.is_database and path.exists():
        return open_database(path)
    driver = gdal.GetDriverByName(file_format.driver)
    return driver.Create(str(path), 0, 0, 0, gdal.GDT_Unknown, list(file_format.file_options))


def open_database(path: Path) -> gdal.Dataset:
    """For update, and with the tables that have no geometry too."""
    return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, open_options=["LIST_ALL_TABLES=YES"])


def fill(sink: QgsFeatureSink, batches: Iterable[list[QgsFeature]], destination: Destination) -> int:
    """Write to a destination that QGIS provides. Returns the number of features."""
    written = 0
    for batch in batches:
        if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
            raise failure(destination, sink.lastError())
        written += len(batch)
    if not sink.flushBuffer():
        raise failure(destination, sink.lastError())
    return written


def unstyled() -> QgsVectorLayer.LayerOptions:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return options


def _write_csv(path: Path, destination: Destination, table: Table) -> list[str]:
    layout = Layout(table, CSV, destination)
    try:
        write_text_file(path, layout, table.text_form)
    except OSError as error:
        raise failure(destination, str(error)) from error
    return [f"{destination.parameter}: {warning}" for warning in layout.warnings()]


def _write(path: Path, file_format: Format, layout: Layout, messages: Messages) -> int | None:
    """Returns the number of rows, or None if the layout had to change after the layer was made."""
    batches = layout.batches()
    first = next(batches, None)  # which settles the layout of nearly every table
    with messages.collecting():
        dataset = open_for_writing(path, file_format)
        if file_format.is_database:
            select(dataset, *sql.unprotected("main"))  # it is a draft
        loader = (VerbatimLoader if layout.is_verbatim else Loader)(dataset, path, layout, messages)
    written = 0
    try:
        for batch in chain([first], batches) if first else ():
            if batch.changed_layout and batch is not first:
                return None
            loader.add(batch)
            written += len(batch.keys.known)
        loader.finish()
        if file_format is GEOPACKAGE and layout.shapes:
            layout.shapes.declare_dimensions(dataset, loader.layer_name)
        return written
    finally:
        with messages.collecting():
            loader.close()
            del dataset  # which closes the file


def _delete(path: Path, file_format: Format) -> None:
    """With its companions. GDAL deletes only what it can open."""
    if path.is_file() and not path.stat().st_size:
        path.unlink()
    else:
        gdal.GetDriverByName(file_format.driver).Delete(str(path))
