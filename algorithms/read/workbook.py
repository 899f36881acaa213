"""A sheet of a workbook as a source. GDAL reads its cells, and we find its header."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, cast
from uuid import uuid4

from osgeo import gdal
from qgis.core import QgsFeatureRequest, QgsProcessingContext, QgsVectorDataProvider, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...language import tr
from ..attributes import TEXT, as_text, joined
from ..compat import field, gdal_exceptions
from ..formats import format_of
from ..tables.archives import StoredFile
from ..tables.header import SAMPLE_ROWS, find_header
from .layer_source import LayerSource
from .source import Source
from .table_source import NUMBERED, LayerTable

WORKBOOK_DRIVERS = ("XLSX", "ODS", "XLS")
GPX_POINTS = ("track_points", "waypoints", "route_points")  # the first of these layers that has any is read
MOST_SHEETS = 5  # are searched for coordinates, since each takes time to open
# Numbers as a workbook stores them. A code such as 007, or one too long for a number, is text.
WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}")
REAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.0|\.\d*[1-9])?([eE][-+]\d+)?")
# Dates and times as GDAL writes them.
DATE = r"\d{4}/\d\d/\d\d"
TIME = r"([01]\d|2[0-3]):\d\d:\d\d(\.\d{3})?"
TIME_PATTERNS = {QDate: re.compile(DATE), QDateTime: re.compile(f"{DATE}( {TIME})?"), QTime: re.compile(TIME)}
TIME_FORMATS = {QDate: "yyyy/MM/dd", QDateTime: "yyyy/MM/dd HH:mm:ss", QTime: "HH:mm:ss"}
COUNTS_FROM_1904 = re.compile(rb"""date1904=["'](1|true)""")
LONGEST_DURATION = 3653  # days; a larger number that is shown as a time is a moment


class Sheet(LayerTable):
    """`wanted` are names that the header is known to have. A row's id is the one that QGIS gives it."""

    def __init__(self, view: LayerSource, wanted: Sequence[str]) -> None:
        ids, rows = _first_rows(view.layer)
        header = find_header(rows, wanted)
        header_id = ids[header.first_row - 1] if header.first_row else 0
        super().__init__(view, StoredFile(view.address), header.names if header_id else [], header_id)
        self.sheet = view.sheet
        self.title_rows = header.title_rows
        self.has_coordinates = header.has_coordinates

    def _restored(self, index: int, ids: list[int], cells: Sequence[Any]) -> Sequence[Any]:
        """GDAL makes text of every column in which it took the header for a value, and misreads some dates."""
        needs_type = bool(self._header_id)
        if self.driver == "XLSX" and not self.fields.at(index).isNumeric():
            shown = list(map(_time_text, cells))
            if any(shown) and (times := self._true_times(index, ids, shown)) != shown:
                needs_type |= self.fields.at(index).type() != TEXT
                cells = [time or cell for time, cell in zip(times, cells)]
        if not needs_type or not all(isinstance(cell, str) or cell is None for cell in cells):
            return cells
        kind = _type_of(list(filter(None, cells)))
        fields = self.fields.toList()
        fields[index] = field(fields[index].name(), kind)
        self.fields = joined(fields)
        return [_parsed(cell, kind) if cell else None for cell in cells]

    @gdal_exceptions()
    def _true_times(self, index: int, ids: list[int], shown: list[str]) -> list[str]:
        """The dates and times that GDAL shows in a column, worked out anew from the days that the workbook stores.

        GDAL drops the time of day under most formats and the days of a duration, and always counts from 1900.
        """
        dataset, epoch = self._unformatted
        column = self.view.fields.fieldOriginIndex(index)
        stored = {row.GetFID(): row.GetFieldAsString(column) for row in dataset.GetLayer(self.sheet)}
        times = list(shown)
        for row, fid in enumerate(ids):
            if shown[row] and index not in self.view.edits.get(fid, {}):
                with suppress(KeyError, ValueError, OverflowError):  # a new row, a text, or no day of the calendar
                    times[row] = _days_as_text(float(stored[fid]), shown[row], epoch)
        return times

    @cached_property
    def _unformatted(self) -> tuple[gdal.Dataset, datetime]:
        """The workbook without its formats, so that GDAL gives a date as its number; and the day that is 0."""
        copy = io.BytesIO()
        with zipfile.ZipFile(str(self.path)) as original, zipfile.ZipFile(copy, "w") as unformatted:
            is_from_1904 = COUNTS_FROM_1904.search(original.read("xl/workbook.xml"))
            for name in set(original.namelist()) - {"xl/styles.xml"}:
                unformatted.writestr(name, original.read(name))
        address = f"/vsimem/{uuid4()}.xlsx"
        gdal.FileFromMemBuffer(address, copy.getvalue())
        try:
            dataset = gdal.OpenEx(address, gdal.OF_VECTOR)
            dataset.GetLayer(self.sheet).GetFeatureCount()  # which takes the sheet into memory
        finally:
            gdal.Unlink(address)
        return dataset, datetime(1904, 1, 1) if is_from_1904 else datetime(1899, 12, 30)


def open_sheet(view: LayerSource, wanted: Sequence[str], context: QgsProcessingContext) -> Sheet:
    """Unless a sheet was chosen, the first one that has coordinates."""
    first = Sheet(view, wanted)
    if first.has_coordinates or view.sheet or not view.is_plain:
        return first
    dataset, _ = view.as_stored()
    for index in range(1, min(dataset.GetLayerCount(), MOST_SHEETS)):
        layer = QgsVectorLayer(f"{view.path}|layername={dataset.GetLayer(index).GetName()}", view.name, "ogr")
        other = Sheet(LayerSource(layer, None, context), wanted)
        if other.has_coordinates:
            return other
    return first


@gdal_exceptions()
def remarks_on_sheets(source: Source) -> list[str]:
    """Names the sheets of a workbook, the folders of a KML file or the points of a GPX file that were not read."""
    path = source.path
    if path is None or format_of(path).key:  # a database has tables that are rightly left alone
        return []
    if not format_of(path).has_layers and path.suffix.lower() not in (".gpx", ".kmz", ".xls", ".xlsm"):
        return []
    dataset, layer = source.as_stored()
    names = (dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount()))
    if source.driver == "GPX":
        names = (name for name in GPX_POINTS if dataset.GetLayer(name).GetFeatureCount())
    others = ", ".join(name for name in names if name != layer.GetName())
    remark = tr("Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.")
    return [remark.format(sheet=layer.GetName(), file=path.name, others=others)] if others else []


def _first_rows(layer: QgsVectorLayer) -> tuple[list[int], list[list[str]]]:
    """The ids and the texts of the first rows as they are stored. A row that GDAL took for the header has the id 0."""
    unfiltered = layer
    if layer.subsetString():
        unfiltered = cast(QgsVectorLayer, layer.clone())
        unfiltered.setSubsetString("")
    provider = cast(QgsVectorDataProvider, unfiltered.dataProvider())
    names = ["" if NUMBERED.fullmatch(name) else name for name in provider.fields().names()]
    ids = [0] if any(names) else []
    rows = [names] if any(names) else []
    for feature in provider.getFeatures(QgsFeatureRequest().setLimit(SAMPLE_ROWS)):
        ids.append(feature.id())
        rows.append([as_text(value) or "" for value in feature.attributes()])
    return ids, rows


def _type_of(texts: list[str]) -> Any:
    """The type that all these texts are values of."""
    if not texts:
        return str
    if all(map(WHOLE_NUMBER.fullmatch, texts)):
        return int
    if all(map(REAL_NUMBER.fullmatch, texts)):
        return float if any("." in text for text in texts) else str
    for kind, pattern in TIME_PATTERNS.items():
        if all(pattern.fullmatch(text) and _parsed(text, kind).isValid() for text in texts):
            return kind
    return str


def _parsed(text: str, kind: Any) -> Any:
    if kind in TIME_FORMATS:
        return kind.fromString(text.replace("/", "-").replace(" ", "T"), Qt.DateFormat.ISODate)
    return kind(text)


def _time_text(cell: Any) -> str:
    """The cell as GDAL writes it if it is a date or a time, and otherwise empty."""
    if isinstance(cell, str):
        return cell if TIME_PATTERNS[QDateTime].fullmatch(cell) or TIME_PATTERNS[QTime].fullmatch(cell) else ""
    return cell.toString(TIME_FORMATS[type(cell)]) if type(cell) in TIME_FORMATS else ""


def _days_as_text(days: float, shown: str, epoch: datetime) -> str:
    """A date, a moment, a time or a duration, going by what GDAL has shown for it."""
    milliseconds = round(days * 86_400_000)
    moment = epoch + timedelta(milliseconds=milliseconds)
    if "/" not in shown and abs(days) < LONGEST_DURATION:
        hours, rest = divmod(abs(milliseconds), 3_600_000)
        text = f"{'-' if days < 0 else ''}{hours:02}:{rest // 60_000:02}:{rest % 60_000 / 1000:06.3f}"
    else:
        text = moment.isoformat(" ", "milliseconds").replace("-", "/")
    return text.removesuffix(".000") if ":" in shown else text.removesuffix(".000").removesuffix(" 00:00:00")
