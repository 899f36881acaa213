"""A sheet of a workbook as a source. GDAL reads its cells, and we find its header."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from qgis.core import QgsFeatureRequest, QgsField, QgsVectorDataProvider, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime

from ...core import progress
from ..compat import field, is_null
from ..fields import joined
from ..tables.archives import StoredFile
from ..tables.block import Block
from ..tables.header import SAMPLE_ROWS, find_header
from .cell_text import as_text, text_in
from .layer_source import LayerSource
from .table_source import NUMBERED, TableSource, column_names, in_blocks

DRIVERS = ("XLSX", "ODS", "XLS")
# Numbers as a workbook stores them. A code such as 007, or one too long for a number, is text.
WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}")
REAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.0|\.\d*[1-9])?([eE][-+]\d+)?")
TIME_FORMATS = {QDate: "yyyy/MM/dd", QDateTime: "yyyy/MM/dd HH:mm:ss"}  # as GDAL writes them


class WorkbookSource(TableSource):
    """`wanted` are names that the header is known to have. A row's id is the one that QGIS gives it."""

    def __init__(self, layer: QgsVectorLayer, view: LayerSource, limit: int, wanted: Sequence[str]) -> None:
        super().__init__(StoredFile(view.address), view, limit)
        self._view = view
        self.driver = view.driver
        self.sheet = view.sheet

        stored = cast(QgsVectorDataProvider, layer.dataProvider()).fields()
        ids, rows = _first_rows(layer)
        header = find_header(rows, wanted)
        self.title_rows = header.title_rows
        self.has_coordinates = header.has_coordinates
        self._header_id = ids[header.first_row - 1] if header.first_row else 0
        names = column_names(header.names)

        fields = view.fields.toList()
        self._sheet_fields = [
            index for index in range(len(fields)) if view.fields.fieldOrigin(index) == stored.fieldOrigin(0)
        ]
        if self._header_id:  # GDAL took the header for values
            for index in self._sheet_fields:
                column = view.fields.fieldOriginIndex(index)
                if fields[index].name() == stored.at(column).name():  # else it has been renamed in QGIS
                    fields[index].setName(names[column])
        else:
            self.display_expression = view.display_expression
            self.display_field = view.display_field
        self.fields = joined(fields)

    @property
    def sample(self) -> list[list[Any]]:
        return [row for fid, row in self._view.first_rows.items() if not self._is_above_values(fid)]

    def capture(self) -> None:
        self._view.capture()
        self.count = self._view.count

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        whole = self._whole_sheet
        return in_blocks(whole.ids.tolist(), [whole.columns[index] for index in indices])

    def _is_above_values(self, fid: int) -> bool:
        return 0 <= fid <= self._header_id  # a row that is not saved yet has a negative id

    @cached_property
    def _whole_sheet(self) -> Block:
        """Without the title, the header and the blank rows. GDAL holds all of a sheet in memory too."""
        ids = []
        rows = []
        with progress.share(0):
            for batch in self._view.batches(self._view.request().setLimit(-1)):
                for feature in batch:
                    row = feature.attributes()
                    is_filled = any(text_in(row[index]) for index in self._sheet_fields)
                    if is_filled and not self._is_above_values(feature.id()):
                        ids.append(feature.id())
                        rows.append(row)
        columns: list[Sequence[Any]] = list(zip(*rows)) or [()] * self.fields.count()
        if self._header_id:
            self._restore_types(columns)
        return Block(np.array(ids, np.int64), columns)

    def _restore_types(self, columns: list[Sequence[Any]]) -> None:
        """GDAL makes text of every column in which it took the header for a value."""
        fields: list[QgsField] = self.fields.toList()
        for index in self._sheet_fields:
            if kind := _type_of(columns[index]):
                fields[index] = field(fields[index].name(), kind)
                columns[index] = [None if _is_empty(cell) else _parsed(cell, kind) for cell in columns[index]]
        self.fields = joined(fields)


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


def _type_of(cells: Sequence[Any]) -> Any:
    """That of a column of text in which every cell is empty or of one other type. None for any other column."""
    texts = [cell for cell in cells if not _is_empty(cell)]
    if not texts or not all(isinstance(text, str) for text in texts):
        return None
    if all(map(WHOLE_NUMBER.fullmatch, texts)):
        return int
    if all(map(REAL_NUMBER.fullmatch, texts)):
        return float if any("." in text for text in texts) else None
    return next((kind for kind in TIME_FORMATS if all(_parsed(text, kind).isValid() for text in texts)), None)


def _parsed(text: str, kind: Any) -> Any:
    return kind.fromString(text, TIME_FORMATS[kind]) if kind in TIME_FORMATS else kind(text)


def _is_empty(cell: Any) -> bool:
    return is_null(cell) or cell == ""
