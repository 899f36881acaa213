"""A table whose header we find, as a source: a text file as it is on disk, or a table as a layer in QGIS shows it."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsExpressionContext, QgsField, QgsWkbTypes

from ...core import progress
from ...language import tr
from ..attributes import TEXT, joined, text_in
from ..compat import QgsProcessingException, field
from ..data_sources import Store
from ..tables.archives import StoredFile
from ..tables.block import BLOCK_ROWS, Block
from ..tables.text_file import TextFile
from .layer_source import LayerSource
from .source import Source

# What GDAL calls a column for which it has no name.
NUMBERED = re.compile(r"field_?(\d+)", re.IGNORECASE)


class TableSource(Source):
    """`view` is the layer through which QGIS shows the file, if there is one."""

    def __init__(self, stored: StoredFile, fields: list[QgsField], view: LayerSource | None) -> None:
        self.fields = joined(fields)
        self.path = stored.path
        self.name = view.name if view else stored.stem
        self.driver = view.driver if view else "CSV"
        self.short_address = view.short_address if view and view.path else stored.short_address
        self.stores = list(view.stores) if view else []
        if stored.path and Store(stored.path) not in self.stores:
            self.stores.append(Store(stored.path))
        self.expression_context = view.expression_context if view else QgsExpressionContext()
        self.wkb_type = QgsWkbTypes.Type.NoGeometry
        self.crs = QgsCoordinateReferenceSystem()
        self.is_plain = view is None or view.is_as_stored
        self.id_fields = []
        # QGIS has other fields if it took a title for the header.
        if view and set(view.fields.names()) >= set(self.fields.names()):
            self.display_expression = view.display_expression
            self.display_field = view.display_field

    def field_index(self, name: str) -> int:
        """Also by the name that the dialog offers: GDAL takes a title for the header, and numbers the other columns."""
        if self.fields.lookupField(name) < 0:
            numbered = NUMBERED.fullmatch(name)
            if numbered and 0 < int(numbered[1]) <= self.fields.count():
                return int(numbered[1]) - 1
            title = next((row for row in self.title_rows if any(row)), ())
            if name in title[: self.fields.count()]:
                return title.index(name)
        return super().field_index(name)


class TextSource(TableSource):
    """Every row of a text file, with every column as text."""

    def __init__(self, file: TextFile, view: LayerSource | None, limit: int = -1) -> None:
        super().__init__(file.stored, [field(name, str) for name in column_names(file.names)], view)
        self.file = file
        self.limit = limit
        self.count = file.estimated_rows
        self.title_rows = file.title_rows
        self.dialect = file.dialect

    @property
    def sample(self) -> list[list[Any]]:
        return self.file.sample

    def capture(self) -> None:
        """There is no layer to let go of."""

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        return self.file.blocks(indices)


class LayerTable(TableSource):
    """The rows that a layer shows below the table's header, with its edits, joins and virtual fields.

    `names` are those in the header. `header_id` is the id of its row if QGIS shows it as a feature, and otherwise 0.
    """

    def __init__(self, view: LayerSource, stored: StoredFile, names: list[str], header_id: int) -> None:
        self.view = view
        self.limit = view.limit
        view.limit = -1  # it would count the header
        self._header_id = header_id
        originals = view.stored_fields
        fields = view.fields.toList()
        # Those that are not joined, virtual or newly added.
        self._own_fields = [
            index for index in range(len(fields)) if view.fields.fieldOrigin(index) == originals.fieldOrigin(0)
        ]
        names = column_names(names)
        for index in self._own_fields:
            column = view.fields.fieldOriginIndex(index)
            is_renamed = fields[index].name() != originals.at(column).name()
            if column < len(names) and not is_renamed:
                fields[index].setName(names[column])
        super().__init__(stored, fields, view)

    @property
    def sample(self) -> list[list[Any]]:
        return [row for fid, row in self.view.first_rows.items() if self._holds_values(fid, row)]

    def capture(self) -> None:
        self.view.capture()
        self.count = self.view.count

    @abstractmethod
    def _restored(self, index: int, ids: list[int], cells: Sequence[Any]) -> Sequence[Any]:
        """One of the table's own columns, in the rows with these ids, as the file has it, from what GDAL made of it."""

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        ids, columns = self._whole_table
        for rows in progress.slices(len(ids), BLOCK_ROWS):
            yield Block(ids[rows], [columns[index][rows] for index in indices])

    def _holds_values(self, fid: int, row: Sequence[Any]) -> bool:
        is_below_header = fid > self._header_id or fid < 0  # a row that is not saved yet has a negative id
        return is_below_header and any(text_in(row[index]) for index in self._own_fields)

    @cached_property
    def _whole_table(self) -> Block:
        """A run goes through a table three times or more, and QGIS is slow to read it."""
        ids = []
        rows = []
        with progress.share(0):
            for block in self.view.blocks(range(self.fields.count())):
                for fid, row in zip(block.ids.tolist(), zip(*block.columns)):
                    if self._holds_values(fid, row):
                        ids.append(fid)
                        rows.append(row)
        columns: list[Sequence[Any]] = list(zip(*rows)) or [()] * self.fields.count()
        for index in self._own_fields:
            progress.allow_cancel()
            columns[index] = self._restored(index, ids, columns[index])
        return Block(np.array(ids, np.int64), columns)


class TextLayer(LayerTable):
    """A text file that has to be read through QGIS: for its selection, filter, edits or joins, or a .csvt's types."""

    def __init__(self, file: TextFile, view: LayerSource) -> None:
        shown = view.stored_fields.names()
        named = max((column + 1 for column, name in enumerate(file.names) if name), default=0)
        if not named <= len(shown) <= max(len(row) for row in [file.names, *file.title_rows]):
            message = tr(
                "QGIS finds {seen} columns in “{file}”, which has {columns}: it misreads a title or the separator. "
                "Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet."
            )
            raise QgsProcessingException(message.format(seen=len(shown), file=file.name, columns=len(file.names)))
        super().__init__(view, file.stored, file.names, rows_above_values(file, shown))
        self.file = file
        self.title_rows = file.title_rows
        self.dialect = file.dialect

    def _restored(self, index: int, ids: list[int], cells: Sequence[Any]) -> Sequence[Any]:
        if self.fields.at(index).type() != TEXT:
            return cells
        return self.file.as_meant([cell or "" for cell in cells])


def rows_above_values(file: TextFile, names: list[str]) -> int:
    """How many of the file's title and header rows GDAL takes for features, if it gives the columns these names."""
    has_taken_one = names != column_names([""] * len(names))
    return file.rows_above - has_taken_one


def column_names(header: Sequence[str]) -> list[str]:
    """With a name for each column that has none."""
    return [name or f"field_{number}" for number, name in enumerate(header, start=1)]
