"""Making sure that a layer was written whole. Not every driver reports a failure, or the rows that it drops."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from osgeo import gdal, ogr

from ...core import progress
from ...language import number, tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..formats import GEOJSON, GEOJSON_LINES, GEOPACKAGE, Format, format_of
from .destinations import Destination
from .table import Table

GEOJSON_FEATURE = re.compile(r'{ ?"type": ?"Feature"')
CHUNK = 1 << 20  # characters read at once


@gdal_exceptions()
def read_back(path: Path, destination: Destination, table: Table, written: int, errors: Iterable[str] = ()) -> None:
    """Raise unless the file has every row, and the CRS."""
    if not written:
        return
    file_format = format_of(path)
    try:
        is_geojson = file_format in (GEOJSON, GEOJSON_LINES)
        dataset = gdal.OpenEx(_without_features(path) if is_geojson else str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(destination.table if file_format.is_database else 0)
        stored = _count_features(path) if is_geojson else _count_rows(layer, file_format)
    except RuntimeError as error:
        stored = 0
        errors = [*errors, str(error).rstrip(".") + "."]
    check_count(destination, stored, written, errors)
    # A GeoPackage holds any CRS, but has none to show for an "undefined" one, which QGIS 3.22 calls valid.
    may_lose_crs = file_format.has_geometry and not file_format.has_one_crs and file_format is not GEOPACKAGE
    if may_lose_crs and table.crs.isValid():
        crs = layer.GetSpatialRef()
        if crs is None or bool(crs.IsGeographic()) != table.crs.isGeographic():
            raise lost_crs(destination)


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


def _without_features(geojson: Path) -> str:
    """The file's own text, for a look at its CRS. GDAL would read it through on opening, deaf to Cancel."""
    with geojson.open(encoding="utf-8") as file:
        head = "".join(takewhile(lambda line: not GEOJSON_FEATURE.match(line), file))
    return head + "]}" if head else '{"type": "FeatureCollection", "features": []}'


def _count_features(geojson: Path) -> int:
    """GDAL writes each on a line."""
    count = 0
    with geojson.open(encoding="utf-8", errors="replace") as file:
        while lines := file.readlines(CHUNK):
            count += sum(line.endswith(("},\n", "}\n")) for line in filter(GEOJSON_FEATURE.match, lines))
            progress.allow_cancel()
    return count


def _count_rows(layer: ogr.Layer | None, file_format: Format) -> int:
    if layer is None:
        return 0
    count = int(layer.GetFeatureCount())
    # The header of a file that was cut short may still promise every row.
    if file_format.counts_in_header:
        layer.SetNextByIndex(count - 1)
        if layer.GetNextFeature() is None:
            return 0
    return count
