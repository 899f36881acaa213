"""Writing features so that every value lands in its place, and a failure is an error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

from osgeo import gdal
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core import progress
from ...report.language import number, tr
from ..compat import QgsProcessingException, field, gdal_exceptions, is_null
from ..fields import free_name, joined
from . import geopackage
from .destinations import Destination
from .formats import format_of
from .tables import Table

JSON_TYPES = ("json", "jsonb", "hstore", "map")
# In SQLite, QGIS gives a field "ogc_fid" this name.
OGC_FID_AS_WRITTEN = "ogc_fid0"
# Text that a spreadsheet would compute. A number or a coordinate, such as -10,5 or -10°30'S, is left alone.
FORMULA = re.compile(r"""[=@]|[+-](?![.,]?\d[\d.,°º'′’"″ ]*(e[+-]?\d+)?[NSEWO]?\Z)""", re.IGNORECASE)  # noqa: RUF001


def write_file(path: Path, destination: Destination, table: Table) -> list[str]:
    """Make the file, or add a layer to it, and read it back. Returns warnings."""
    row, escaped = format_of(path), []

    def as_plain_text(value: Any) -> Any:
        if isinstance(value, str) and FORMULA.match(value):
            escaped.append(1)
            return f"'{value}"
        return value

    table, wanted = without_json(table), list(row.options)
    if row.has_formulas:
        fields = [_renamed(each, as_plain_text(each.name())) for each in table.fields.toList()]
        table = _converted(table, fields, lambda feature: list(map(as_plain_text, feature.attributes())))
    if row.key:
        table, key = _keyed(table, row.key)
        column = free_name(destination.uri.geometryColumn() or row.geometry_column, table.fields)
        wanted += [f"FID={key}", f"GEOMETRY_NAME={column}"]
    with gdal_messages() as (warnings, errors):
        writer = _writer(path, destination, table, wanted)
        copy = table.copy if path.suffix == ".gpkg" else None
        written = fill(writer, () if copy else table.batches, destination, errors)
        del writer  # which closes the file
        if copy:
            written = geopackage.fill(path, destination.table, table.fields.names(), copy)
        with suppress(FileNotFoundError):
            Path(f"{path}.json").rename(path)  # as QGIS 3.22 names a .geojsonl file
        # QGIS reports neither a failed final commit nor the rows that some formats drop.
        if written:
            check_count(destination, _stored_count(path, destination.table), written, errors)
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
        added: Any = sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert)
        if not (added[0] if isinstance(added, tuple) else added):  # a provider returns the features too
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


def failure(destination: Destination, detail: str) -> QgsProcessingException:
    message = tr(
        "{parameter} could not be written. {detail} If the format cannot hold these features, save as a "
        "GeoPackage. Otherwise check the free disk space, and that no other program has the file open."
    )
    return QgsProcessingException(message.format(parameter=destination.parameter, detail=detail))


def without_json(table: Table) -> Table:
    """QGIS cannot write objects or mixed values, so they become JSON text."""
    fields = table.fields.toList()
    indices = [index for index, each in enumerate(fields) if each.typeName().lower() in JSON_TYPES]
    # QGIS 3.22 reads the plain values among objects as nothing.
    stored = table.source.as_stored() if indices and table.source and table.source.path else None

    def as_json(feature: QgsFeature, index: int, value: Any) -> str | None:
        if value is None and stored and (in_file := stored[1].GetFeature(feature.id())):
            return in_file.items().get(table.source.fields.at(index).name())  # type: ignore[union-attr]
        if is_null(value) or isinstance(value, str):
            return None if is_null(value) else value
        return json.dumps(value, ensure_ascii=False, default=lambda other: None if is_null(other) else str(other))

    def convert(feature: QgsFeature) -> list[Any]:
        values = enumerate(feature.attributes())
        return [as_json(feature, index, value) if index in indices else value for index, value in values]

    fields = [field(each.name(), str) if index in indices else each for index, each in enumerate(fields)]
    return _converted(table, fields, convert) if indices else table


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


def _writer(path: Path, destination: Destination, table: Table, wanted: list[str]) -> QgsVectorFileWriter:
    options = QgsVectorFileWriter.SaveVectorOptions()
    driver = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.driverName = "SpatiaLite" if destination.provider == "spatialite" and driver == "SQLite" else driver
    options.layerName, options.fileEncoding = destination.table, "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    given = (*QgsVectorFileWriter.defaultLayerOptions(options.driverName), *wanted)
    options.layerOptions = list({option.partition("=")[0]: option for option in given}.values())
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(str(path), table.fields, table.wkb_type, table.crs, context, options)
    if writer is None or writer.hasError():
        raise failure(destination, writer.errorMessage() if writer else "")
    return writer


def _keyed(table: Table, key: str) -> tuple[Table, str]:
    """A field with the key's name stays the key if that changes neither the rows nor their order."""
    fields = table.fields.toList()
    index = next((index for index, each in enumerate(fields) if each.name().casefold() == key.casefold()), None)
    if index is None or not table.rises(index, least=0 if key == "fid" else 1):
        return table, free_name(key, table.fields)
    # Anywhere but first, QGIS would exchange its values with the first field's.
    order = [index, *range(index), *range(index + 1, len(fields))]
    moved = _converted(table, [fields[i] for i in order], lambda feature: [feature[i] for i in order])
    return moved if index else table, OGC_FID_AS_WRITTEN if key == "ogc_fid" else fields[index].name()


def _converted(table: Table, fields: list[QgsField], convert: Callable[[QgsFeature], list[Any]]) -> Table:
    def batches() -> Iterator[list[QgsFeature]]:
        for batch in table.batches:
            for feature in batch:
                feature.setAttributes(convert(feature))
            yield batch

    return replace(table, fields=joined(fields), batches=batches(), copy=None)


def _renamed(original: QgsField, name: str) -> QgsField:
    original.setName(name)
    return original


def _stored_count(path: Path, table: str) -> int:
    try:
        with gdal_exceptions():
            dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
            layer = dataset.GetLayer(table if format_of(path).is_database else 0)
            if format_of(path).is_database:
                return layer.GetFeatureCount() if layer else 0
            # The header of a file that was cut short may still promise every row.
            count = 0
            for count, _ in enumerate(layer, start=1):
                if not count % 10_000:
                    progress.advance(0)
            return count
    except RuntimeError:
        return 0
