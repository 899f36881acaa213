"""Writing features so that every value lands in its place, and a failure is an error."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core import progress
from ...language import number, tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..fields import free_name, joined
from ..formats import format_of
from . import geopackage
from .destinations import Destination
from .table import Table
from .values import keyed, without_formulas


def write_file(path: Path, destination: Destination, table: Table, refill: bool = False) -> list[str]:
    """Make the file, or add a layer to it, and read it back. Returns warnings.

    With `refill`, a copy in bulk goes into the layer that already has its points, and keeps their index.
    """
    row, wanted = format_of(path), list(format_of(path).options)
    escaped: list[str] = []
    if row.has_formulas:
        table = without_formulas(table, escaped)
    if row.key:
        table, key = keyed(table, row.key)
        column = free_name(destination.uri.geometryColumn() or row.geometry_column, table.fields)
        wanted += [f"FID={key}", f"GEOMETRY_NAME={column}"]
    with gdal_messages() as (warnings, errors):
        copy = table.copy if path.suffix == ".gpkg" else None
        writer = _writer(path, destination, table, wanted, extend=bool(copy and refill))
        written = fill(writer, () if copy else table.batches, destination, errors)
        del writer  # which closes the file
        if copy:
            written = geopackage.fill(path, destination.table, table.fields.names(), copy)
        with suppress(FileNotFoundError):
            Path(f"{path}.json").rename(path)  # as QGIS 3.22 names a .geojsonl file
        # QGIS reports neither a failed final commit nor the rows that some formats drop.
        if written:
            stored, has_crs = _read_back(path, destination.table, table)
            check_count(destination, stored, written, errors)
            if not has_crs:
                raise lost_crs(destination)
    if not row.has_geometry and table.wkb_type != QgsWkbTypes.Type.NoGeometry:
        warnings.append(tr("This format keeps the attributes, but not the geometry."))
    if escaped:
        message = tr("Texts that got an apostrophe in front, so that a spreadsheet does not compute them: {count}.")
        warnings.append(message.format(count=number(len(escaped))))
    return [f"{destination.parameter}: {warning}" for warning in warnings]


def fill(
    sink: QgsFeatureSink, batches: Iterable[list[QgsFeature]], destination: Destination, errors: Iterable[str] = ()
) -> int:
    written = 0
    for batch in batches:
        if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
            raise failure(destination, next(iter(errors), sink.lastError()))
        written += len(batch)
    if not sink.flushBuffer():
        raise failure(destination, next(iter(errors), sink.lastError()))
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


@contextmanager
def gdal_messages() -> Iterator[tuple[list[str], list[str]]]:
    """GDAL's first few warnings and errors on this thread, such as of a value cut to fit a Shapefile."""
    warnings: list[str] = []
    errors: list[str] = []

    def keep(severity: int, _: int, text: str) -> None:
        kept = warnings if severity == gdal.CE_Warning else errors
        if severity != gdal.CE_Debug and len(kept) < 5 and text not in kept:
            kept.append(text)

    gdal.PushErrorHandler(keep)
    try:
        yield warnings, errors
    finally:
        gdal.PopErrorHandler()


def _writer(path: Path, destination: Destination, table: Table, wanted: list[str], extend: bool) -> QgsVectorFileWriter:
    options = QgsVectorFileWriter.SaveVectorOptions()
    driver = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.driverName = "SpatiaLite" if destination.provider == "spatialite" and driver == "SQLite" else driver
    options.layerName, options.fileEncoding = destination.table, "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    given = (*QgsVectorFileWriter.defaultLayerOptions(options.driverName), *wanted)
    options.layerOptions = list(
        {option.partition("=")[0]: option for option in given if not option.endswith("=")}.values()
    )
    if path.exists():
        actions = QgsVectorFileWriter.ActionOnExistingFile
        options.actionOnExistingFile = actions.AppendToLayerAddFields if extend else actions.CreateOrOverwriteLayer
    fields = joined(map(table.fields.field, table.added.values())) if extend else table.fields
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(str(path), fields, table.wkb_type, table.crs, context, options)
    if writer is None or writer.hasError():
        raise failure(destination, writer.errorMessage() if writer else "")
    return writer


@gdal_exceptions()
def _read_back(path: Path, name: str, table: Table) -> tuple[int, bool]:
    """How many rows there are, and whether their CRS was kept."""
    row = format_of(path)
    try:
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(name if row.is_database else 0)
        if layer is None:
            return 0, True
        count, stored = layer.GetFeatureCount() if row.is_database else 0, layer.GetSpatialRef()
        # The header of a file that was cut short may still promise every row.
        for count, _ in enumerate(() if row.is_database else layer, start=1):
            if not count % 10_000:
                progress.advance(0)
    except RuntimeError:
        return 0, True
    # A GeoPackage holds any CRS, but has no CRS to show for an "undefined" one, which QGIS 3.22 calls valid.
    needs_crs = table.crs.isValid() and row.has_geometry and not row.has_one_crs and path.suffix != ".gpkg"
    return count, not needs_crs or (stored is not None and bool(stored.IsGeographic()) == table.crs.isGeographic())
