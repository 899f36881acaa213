"""Refusing the files that QGIS would misread without a word."""

from __future__ import annotations

import csv
import io
import re
import struct
from pathlib import Path

from osgeo import ogr

from ...language import tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..formats import format_of
from .source import Source


@gdal_exceptions()
def check_file(source: Source) -> list[str]:
    """Returns remarks for the log."""
    path = source.path
    if path and source.driver == "ESRI Shapefile":
        for dbf in filter(Path.exists, map(path.with_suffix, (".dbf", ".DBF"))):
            _check_length(dbf)
    if not path or not (source.driver == "CSV" or _has_sheets(path)):
        return []
    dataset, layer = source.as_stored()
    if source.driver == "CSV":
        _check_text(path, source, layer)
    names = (dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount()))
    others = ", ".join(name for name in names if name != layer.GetName())
    remark = tr("Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.")
    return [remark.format(sheet=layer.GetName(), file=path.name, others=others)] if others else []


def check_encoding(path: Path, encoding: str = "UTF-8") -> str:
    """Return the text. An encoding that the user chose for the layer is taken at their word."""
    data = path.read_bytes()
    is_utf8 = encoding.upper() in ("UTF-8", "SYSTEM", "")
    try:
        return data.replace(b"\0", b"\xff").decode("utf-8-sig" if is_utf8 else "latin-1")  # a NUL would end its line
    except UnicodeDecodeError as error:
        message = tr("“{file}” is not UTF-8 text, from line {line} on. Save it as “CSV UTF-8”.")
        raise QgsProcessingException(
            message.format(file=path.name, line=data.count(b"\n", 0, error.start) + 1)
        ) from error


def _has_sheets(path: Path) -> bool:
    return path.suffix.lower() == ".kmz" or (format_of(path).has_layers and not format_of(path).key)


def _check_length(dbf: Path) -> None:
    with dbf.open("rb") as file:
        rows, header_bytes, row_bytes = struct.unpack("<4xIHH", file.read(12).ljust(12, b"\xff"))
    if dbf.stat().st_size < header_bytes + rows * row_bytes:
        raise QgsProcessingException(tr("“{file}” is cut short. Copy or export it again.").format(file=dbf.name))


def _check_text(path: Path, source: Source, layer: ogr.Layer) -> None:
    """Hold what GDAL reads against Python's strict reader."""
    text, width = check_encoding(path, source.encoding), layer.GetLayerDefn().GetFieldCount()
    header = text[:100_000].lstrip().splitlines()[:1]
    separator = min(",;\t|", key=lambda each: abs(len(next(csv.reader(header, delimiter=each), [])) - width))
    # A number that stands alone between separators, inside a cell, is a piece of another row.
    loose_number = re.compile(rf"(^|[{separator}])[-+]?\d+([.,]\d+)?([{separator}]|$)", re.MULTILINE)
    reader, line, rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True), 0, -1
    stray_quote = tr("In “{file}”, a quotation mark in line {line} is not closed where it should be. Remove it.")
    try:
        for cells in reader:
            spans_lines, line = reader.line_num > line + 1, line + 1
            if spans_lines and any(cell.count(separator) >= width - 1 and loose_number.search(cell) for cell in cells):
                raise QgsProcessingException(stray_quote.format(file=path.name, line=line))
            if len(cells) > width and any(cells[width:]):
                message = tr(
                    "In “{file}”, line {line} has more values than the first line has names. Put quotation marks "
                    "around a value that holds “{separator}”, and delete any title above the header."
                )
                raise QgsProcessingException(message.format(file=path.name, line=line, separator=separator))
            line, rows = reader.line_num, rows + bool(cells)
    except csv.Error as error:
        raise QgsProcessingException(stray_quote.format(file=path.name, line=line + 1)) from error
    if '"' in text and layer.GetFeatureCount() < rows:  # older GDAL lets a quote in the middle of a value open too
        line = next((number for number, each in enumerate(text.splitlines(), 1) if each.count('"') % 2), 1)
        raise QgsProcessingException(stray_quote.format(file=path.name, line=line))
