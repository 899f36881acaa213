"""A table whose header we find, as a source: a text file as it is on disk, or a table as a layer in QGIS shows it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsVectorLayer,
)

from ...core import progress
from ...language import tr
from ..attributes import TEXT, joined, text_in
from ..compat import QgsProcessingException, field
from ..data_sources import Store
from ..tables.block import BLOCK_ROWS, Block
from ..tables.text_file import TextFile
from .layer_source import LayerSource
from .source import Source


class TextTable(Source):
    """What a text file tells of itself, whoever reads its rows."""

    def _take_file(self, file: TextFile) -> None:
        self.file = file
        self.path = file.stored.path
        self.short_address = file.stored.short_address
        self.stores += [Store(self.path)] if self.path else []  # QGIS may not know which archive holds it
        self.title_rows = file.title_rows
        self.dialect = file.dialect


class TextSource(TextTable):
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

    def capture(self) -> None:
        """There is no layer to let go of."""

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


class TextLayer(LayerTable, TextTable):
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


def rows_above_values(file: TextFile, names: list[str]) -> int:
    """How many of the file's title and header rows GDAL takes for features, if it gives the columns these names."""
    has_taken_one = names != column_names([""] * len(names))
    return file.rows_above - has_taken_one


def column_names(header: Sequence[str]) -> list[str]:
    """With a name for each column that has none."""
    return [name or f"field_{number}" for number, name in enumerate(header, start=1)]
