"""Refusing the files that QGIS would misread without a word, and saying what was left unread."""

from __future__ import annotations

import struct
from collections import deque
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ...language import number, shortened, tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..formats import format_of
from ..tables.archives import SUFFIXES, StoredFile
from ..tables.text_file import TextFile
from .layer_source import LayerSource
from .source import Source

DBF_SIZES = struct.Struct("<4xIHH")  # how a .dbf starts: its number of rows, the bytes of its header and of a row


def check_file(source: Source) -> list[str]:
    """Refuse a file that is cut short or would be misread. Returns remarks for the log on what is left unread."""
    path = source.path
    if path and source.driver == "ESRI Shapefile":
        for dbf in filter(Path.exists, map(path.with_suffix, (".dbf", ".DBF"))):
            _check_length(dbf)
    if isinstance(source, LayerSource):
        for file in text_files_of(source):
            id_offset(TextFile(file.address, "latin-1" if source.driver == "OGR_VRT" else source.encoding))
    return [*_remarks_on_title(source), *remarks_on_sheets(source)]


@gdal_exceptions()
def text_files_of(view: LayerSource) -> list[StoredFile]:
    """Those that GDAL's reader of CSV reads for this layer."""
    if view.driver not in ("CSV", "OGR_VRT"):
        return []
    if view.driver == "OGR_VRT":
        listed = map(StoredFile, gdal.OpenEx(view.address, gdal.OF_VECTOR).GetFileList() or ())
        return [file for file in listed if file.suffix in SUFFIXES]
    files = StoredFile(view.address).contents()
    if len(files) == 1:
        return files
    dataset = gdal.OpenEx(view.address, gdal.OF_VECTOR)
    table = dataset.GetLayer(view.sheet).GetName()
    named = [file for file in files if file.suffix in SUFFIXES and file.stem == table]
    return [min(named, key=lambda file: file.suffix, default=StoredFile(view.address))]  # a .csv before a .txt


@gdal_exceptions()
def id_offset(file: TextFile) -> int:
    """What turns the id of a row in the file into its id in QGIS. Refuses a file in which QGIS sees other rows."""
    deque(file.blocks([]), maxlen=0)  # read it through, which counts its rows
    dataset = gdal.OpenEx(f"CSV:{file.stored.address}", gdal.OF_VECTOR)
    layer = dataset.GetLayer(0)
    with suppress(RuntimeError):  # at a quotation mark that is never closed; GDAL keeps its count up to there
        layer.GetFeatureCount()
    names = [column.GetName() for column in layer.schema]
    sees_header = names != [f"field_{position + 1}" for position in range(len(names))]
    offset = file.rows_above - sees_header
    if layer.GetFeatureCount() != file.last_id + offset:
        message = tr(
            "QGIS finds {seen} rows in “{file}”, which has {rows}: it misreads a quotation mark or the encoding. "
            "Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet."
        )
        seen = number(max(layer.GetFeatureCount() - offset, 0))
        raise QgsProcessingException(message.format(seen=seen, file=file.name, rows=number(file.last_id)))
    return offset


@gdal_exceptions()
def remarks_on_sheets(source: Source) -> list[str]:
    """Names the sheets of a workbook, or the folders of a KML file, that were not read."""
    if not (source.path and _has_sheets(source.path)):
        return []
    dataset, layer = source.as_stored()
    names = (dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount()))
    others = ", ".join(name for name in names if name != layer.GetName())
    remark = tr("Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.")
    return [remark.format(sheet=layer.GetName(), file=source.path.name, others=others)] if others else []


def _remarks_on_title(source: Source) -> list[str]:
    if not source.title_rows:
        return []
    first_text = next((cell.strip() for row in source.title_rows for cell in row if cell.strip()), "")
    remark = tr("Rows above the header of “{layer}” that were passed over: {count}.")
    passed_over = remark.format(layer=source.name, count=number(len(source.title_rows)))
    start = tr("They begin with “{text}”.").format(text=shortened(first_text))
    return [f"{passed_over} {start}" if first_text else passed_over]


def _has_sheets(path: Path) -> bool:
    is_database = bool(format_of(path).key)
    return path.suffix.lower() in (".kmz", ".xls", ".xlsm") or (format_of(path).has_layers and not is_database)


def _check_length(dbf: Path) -> None:
    with dbf.open("rb") as file:
        start = file.read(DBF_SIZES.size)
    rows, header_bytes, row_bytes = DBF_SIZES.unpack(start.ljust(DBF_SIZES.size, b"\xff"))
    if dbf.stat().st_size < header_bytes + rows * row_bytes:
        raise QgsProcessingException(tr("“{file}” is cut short. Copy or export it again.").format(file=dbf.name))
