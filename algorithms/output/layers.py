"""Writing a layer so that every value lands in its place, and a failure is an error."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsFeature, QgsFeatureSink, QgsVectorLayer

from ...language import number, tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..formats import CSV, GEOPACKAGE, Format, format_of
from .destinations import Destination
from .layout import Layout
from .rows import Rows
from .table import Table
from .text_file import write_text_file

MOST_MESSAGES = 5


@dataclass
class Messages:
    """The first few things that GDAL had to say."""

    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def collecting(self) -> Iterator[Messages]:
        """Take them, on this thread, instead of letting GDAL print them."""
        gdal.PushErrorHandler(self._keep)
        try:
            yield self
        finally:
            gdal.PopErrorHandler()

    def _keep(self, severity: int, _: int, text: str) -> None:
        kept = self.warnings if severity == gdal.CE_Warning else self.errors
        if severity != gdal.CE_Debug and len(kept) < MOST_MESSAGES and text not in kept:
            kept.append(text)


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
                    gdal.GetDriverByName(file_format.driver).Delete(str(path))
    except RuntimeError as error:
        raise failure(destination, str(error)) from error
    # Not every driver reports a failure as it closes the file, or the rows that it drops.
    read_back(path, destination, table, written, messages.errors)
    return [f"{destination.parameter}: {warning}" for warning in (*messages.warnings, *layout.warnings())]


@gdal_exceptions()
def read_back(path: Path, destination: Destination, table: Table, written: int, errors: Iterable[str] = ()) -> None:
    """Raise unless the file has every row, and the CRS."""
    if not written:
        return
    file_format = format_of(path)
    try:
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(destination.table if file_format.is_database else 0)
        stored = 0 if layer is None else _count_rows(layer, file_format)
    except RuntimeError:
        stored = 0
    check_count(destination, stored, written, errors)
    # A GeoPackage holds any CRS, but has none to show for an "undefined" one, which QGIS 3.22 calls valid.
    may_lose_crs = file_format.has_geometry and not file_format.has_one_crs and file_format is not GEOPACKAGE
    if may_lose_crs and table.crs.isValid():
        crs = layer.GetSpatialRef()
        if crs is None or bool(crs.IsGeographic()) != table.crs.isGeographic():
            raise lost_crs(destination)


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


def check_count(destination: Destination, stored: int, written: int, errors: Iterable[str] = ()) -> None:
    if stored != written:
        detail = tr("Only {found} of {written} features were stored.")
        detail = detail.format(found=number(stored), written=number(written))
        raise failure(destination, f"{detail} {next(iter(errors), '')}".strip())


def lost_crs(destination: Destination) -> QgsProcessingException:
    return destination.error(
        tr("It cannot hold a CRS that has no EPSG code. Save as a GeoPackage, or reproject first.")
    )


def failure(destination: Destination, detail: str) -> QgsProcessingException:
    message = tr(
        "{parameter} could not be written. {detail} If the format cannot hold these features, such as any "
        "without geometry, save as a GeoPackage. Otherwise check the free disk space, and that no other program "
        "has the file open."
    )
    return QgsProcessingException(message.format(parameter=destination.parameter, detail=detail))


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
            dataset.StartTransaction()
        layer = layout.create(dataset)
    rows = Rows(layer)
    written = 0
    try:
        for batch in chain([first], batches) if first else ():
            if batch.changed_layout and batch is not first:
                return None
            with messages.collecting():
                layout.fill(rows, batch)
                rows.write()
            written += batch.size
        if file_format.is_database:
            dataset.CommitTransaction()
        if file_format is GEOPACKAGE and layout.shapes:
            layout.shapes.declare_dimensions(dataset, layer.GetName())
        return written
    finally:
        with messages.collecting():
            del rows, layer, dataset  # which closes the file


def _count_rows(layer: ogr.Layer, file_format: Format) -> int:
    count = int(layer.GetFeatureCount())
    # The header of a file that was cut short may still promise every row.
    if file_format.counts_in_header:
        layer.SetNextByIndex(count - 1)
        if layer.GetNextFeature() is None:
            return 0
    return count
