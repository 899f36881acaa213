"""What a layer or table parameter holds, as a snapshot that the worker thread can read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsExpressionContext, QgsFields, QgsWkbTypes

from ...core import progress
from ...core.origins import TextForm
from ...language import tr
from ..compat import QgsProcessingException
from ..data_sources import Store
from ..tables.block import Block
from ..tables.text_file import TextFile

WORKBOOK_DRIVERS = ("XLSX", "ODS", "XLS")
TABLE_DRIVERS = ("CSV", *WORKBOOK_DRIVERS)
NUMBERED = re.compile(r"field_?(\d+)", re.IGNORECASE)  # what GDAL calls a column for which it has no name


class Source(ABC):
    """Made on the main thread. After `capture` it holds no layer, and so outlives the one it was made from."""

    name: str
    short_address: str  # names it on a command line, with no folder and no password
    fields: QgsFields
    wkb_type: Any = QgsWkbTypes.Type.NoGeometry
    crs: QgsCoordinateReferenceSystem
    sample: list[list[Any]]  # the values of its first rows; ask for them before `capture`
    limit = -1  # the most rows that it gives, or -1 for all
    count = 0  # of its features: known after `capture`, but only roughly until it has been read
    stores: list[Store]  # all that it reads from
    path: Path | None  # if it is a file on disk
    driver = "CSV"  # GDAL's name for the file's format
    is_plain = True  # its features are the rows of one stored table, with no edit, join, filter, selection or limit
    id_fields: Sequence[int] = ()  # that hold the ids of those rows
    expression_context: QgsExpressionContext
    display_expression = ""
    title_rows: Sequence[Sequence[str]] = ()  # what stands above the header
    coordinate_fields: Sequence[str] = ()  # of a table, if its layer has named them; they are then in its `crs`
    form: TextForm | None = None  # how it is written, if it is a text file

    def capture(self) -> None:  # noqa: B027 (a text file has none)
        """Let go of the layer."""

    @abstractmethod
    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        """Like `blocks`, but with no limit and no progress."""

    def blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        """These fields of all the rows. A row keeps its id from one reading to the next, but the order may change."""
        return self._counted(self._all_blocks(indices))

    def blocks_with(self, ids: np.ndarray, indices: Sequence[int]) -> Iterator[Block]:
        """Likewise, but only the rows with these ids."""
        missing = len(ids)
        for whole in self.blocks(indices):
            block = whole.where(np.isin(whole.ids, ids))
            yield block
            missing -= len(block.ids)
            if not missing:
                return

    def field_index(self, name: str) -> int:
        """Also by the name that the dialog offers: GDAL takes a title for the header, and numbers the other columns."""
        index = self.fields.lookupField(name)
        title = next(filter(any, self.title_rows), ())
        if index < 0 and self.driver in TABLE_DRIVERS and (numbered := NUMBERED.fullmatch(name)):
            index = int(numbered[1]) - 1
        elif index < 0 and name in title:
            index = title.index(name)
        if not self.fields.exists(index):
            message = tr("“{layer}” has no field “{field}”. Choose one of: {fields}")
            names = ", ".join(self.fields.names())
            raise QgsProcessingException(message.format(layer=self.name, field=name, fields=names))
        return index

    def stamp(self) -> list[tuple[int, int]]:
        """Differs once one of its files has been written to."""
        paths = sorted({store.path for store in self.stores if store.path})
        files = (file for path in paths for file in (path, Path(f"{path}-wal"), path.with_suffix(".dbf")))
        return [(state.st_mtime_ns, state.st_size) for state in map(Path.stat, filter(Path.exists, files))]

    def _take_file(self, file: TextFile) -> None:
        """What a text file tells of itself, whoever reads its rows."""
        self.file = file
        self.path = file.stored.path
        self.short_address = file.stored.short_address
        self.stores += [Store(self.path)] if self.path else []  # QGIS may not know which archive holds it
        self.title_rows = file.title_rows
        self.form = file.form

    def _counted(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The rows up to the limit. They move the progress bar."""
        countdown = progress.Countdown(self.count if self.limit < 0 else min(self.count, self.limit))
        done = 0
        for whole in blocks:
            block = whole if self.limit < 0 else whole.where(done + np.arange(len(whole.ids)) < self.limit)
            if size := len(block.ids):
                yield block
                countdown.advance(size)
            done += size
            if done == self.limit:
                break
        self.count = done
