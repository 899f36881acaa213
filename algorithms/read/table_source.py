"""A table whose header we find, as a source: a text file as it is, or a text file or a sheet as QGIS shows it."""

from __future__ import annotations

import io
import re
import zipfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, cast
from uuid import uuid4

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsVectorDataProvider,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core import progress
from ...language import tr
from ..attributes import TEXT, as_text, field, joined, text_in
from ..compat import QgsProcessingException, gdal_exceptions
from ..tables.block import BLOCK_ROWS, Block
from ..tables.finding import SAMPLE_ROWS, find_header
from ..tables.text_file import TextFile
from .layer_source import LayerSource
from .source import NUMBERED, Source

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


class TextSource(Source):
    """Every row of a text file, with every column as text. `view` is the layer that shows it, if there is one."""

    def __init__(self, file: TextFile, view: LayerSource | None, limit: int = -1) -> None:
        self.name = view.name if view else file.stored.stem
        self.stores = view.stores if view else []
        self.expression_context = view.expression_context if view else QgsExpressionContext()
        self.display_expression = view.display_expression if view else ""
        self.fields = joined(field(name, str) for name in column_names(file.names))
        self.crs = QgsCoordinateReferenceSystem()
        self.sample = file.sample
        self.limit = limit
        self.count = file.estimated_rows
        self._take_file(file)

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        return self.file.blocks(indices)


class LayerTable(LayerSource):
    """The rows that a layer shows below the table's header, with its edits, joins and virtual fields."""

    def _take_header(self, names: list[str], header_id: int) -> None:
        """`header_id` is the id of the header's row if QGIS shows it as a feature, and otherwise 0."""
        self._header_id = header_id
        self._is_read_once = True  # a run goes through a table three times or more, and QGIS is slow to read it
        self.wkb_type = Source.wkb_type
        fields = self.fields.toList()
        header = column_names(names)
        self._columns: dict[int, int] = {}  # in the file, of each field that is not joined, virtual or newly added
        for index, each in enumerate(fields):
            if self.fields.fieldOrigin(index) == self.stored_fields.fieldOrigin(0):
                column = self._columns[index] = self.fields.fieldOriginIndex(index)
                if column < len(header) and each.name() == self.stored_fields.at(column).name():  # or it was renamed
                    each.setName(header[column])
        self.fields = joined(fields)

    @abstractmethod
    def _restored(self, index: int, ids: list[int], cells: Sequence[Any]) -> Sequence[Any]:
        """One of the table's own columns, in the rows with these ids, as the file has it, from what GDAL made of it."""

    @cached_property
    def _in_memory(self) -> list[Block]:
        ids = []
        rows = []
        for block in self._read(QgsFeatureRequest(self._request), range(self.fields.count())):
            for fid, row in zip(block.ids.tolist(), zip(*block.columns)):
                is_below_header = fid > self._header_id or fid < 0  # a row that is not saved yet has a negative id
                if is_below_header and any(text_in(row[index]) for index in self._columns):
                    ids.append(fid)
                    rows.append(row)
        columns: list[Sequence[Any]] = list(zip(*rows))
        for index in self._columns if rows else ():
            progress.allow_cancel()
            columns[index] = self._restored(index, ids, columns[index])
        parts = progress.slices(len(ids), BLOCK_ROWS)
        return [Block(np.array(ids[part], np.int64), [column[part] for column in columns]) for part in parts]


class TextLayer(LayerTable):
    """A text file that has to be read through QGIS: for its selection, filter, edits or joins, or a .csvt's types."""

    def __init__(
        self, file: TextFile, layer: QgsVectorLayer, definition: object, context: QgsProcessingContext
    ) -> None:
        super().__init__(layer, definition, context)
        shown = self.stored_fields.names()
        named = max((column + 1 for column, name in enumerate(file.names) if name), default=0)
        if not named <= len(shown) <= max(len(row) for row in [file.names, *file.title_rows]):
            message = tr(
                "QGIS finds {seen} columns in “{file}”, which has {columns}: it misreads a title or the separator. "
                "Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet."
            )
            raise QgsProcessingException(message.format(seen=len(shown), file=file.name, columns=len(file.names)))
        self._take_file(file)
        self._take_header(file.names, rows_above_values(file, shown))

    def _restored(self, index: int, ids: list[int], cells: Sequence[Any]) -> Sequence[Any]:
        return self.file.as_meant([cell or "" for cell in cells]) if self.fields.at(index).type() == TEXT else cells


class Sheet(LayerTable):
    """GDAL reads the cells of a workbook, and we find its header, which is known to have the `wanted` names."""

    def __init__(
        self, wanted: Sequence[str], layer: QgsVectorLayer, definition: object, context: QgsProcessingContext
    ) -> None:
        super().__init__(layer, definition, context)
        rows = _first_rows(layer)
        header = find_header(list(rows.values()), wanted)
        header_id = [0, *rows][header.first_row]
        self._take_header(header.names if header_id else [], header_id)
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
        stored = {row.GetFID(): row.GetFieldAsString(self._columns[index]) for row in dataset.GetLayer(self.sheet)}
        times = list(shown)
        for row, fid in enumerate(ids):
            if shown[row] and index not in self.edits.get(fid, {}):
                with suppress(KeyError, ValueError, OverflowError):  # a new row, a text, or no day of the calendar
                    times[row] = _days_as_text(float(stored[fid]), shown[row], epoch)
        return times

    @cached_property
    def _unformatted(self) -> tuple[gdal.Dataset, datetime]:
        """The workbook without its formats, so that GDAL gives a date as its number; and the day that is 0."""
        copy = io.BytesIO()
        with zipfile.ZipFile(self.address) as original, zipfile.ZipFile(copy, "w") as unformatted:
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


def rows_above_values(file: TextFile, names: list[str]) -> int:
    """How many of the file's title and header rows GDAL takes for features, if it gives the columns these names."""
    has_taken_one = names != column_names([""] * len(names))
    return file.rows_above - has_taken_one


def column_names(header: Sequence[str]) -> list[str]:
    """With a name for each column that has none."""
    return [name or f"field_{number}" for number, name in enumerate(header, start=1)]


def _first_rows(layer: QgsVectorLayer) -> dict[int, list[str]]:
    """By id, the texts of the first rows as they are stored. A row that GDAL took for the header has the id 0."""
    if layer.subsetString():
        layer = cast(QgsVectorLayer, layer.clone())
        layer.setSubsetString("")
    provider = cast(QgsVectorDataProvider, layer.dataProvider())
    names = ["" if NUMBERED.fullmatch(name) else name for name in provider.fields().names()]
    rows = {0: names} if any(names) else {}
    for feature in provider.getFeatures(QgsFeatureRequest().setLimit(SAMPLE_ROWS)):
        rows[feature.id()] = [as_text(value) or "" for value in feature.attributes()]
    return rows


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
