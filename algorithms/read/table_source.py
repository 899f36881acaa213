"""What text files and workbooks share: a header that we find, and rows that come by the column."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsWkbTypes,
)

from ...core import progress
from ..loops import call_for_each
from ..storage import Store
from ..tables.archives import StoredFile
from ..tables.block import BLOCK_ROWS, Block
from .feature_pool import FeaturePool
from .layer_source import LayerSource
from .source import Source

# What GDAL calls a column for which it has no name.
NUMBERED = re.compile(r"field_?(\d+)", re.IGNORECASE)


class TableSource(Source):
    """`view` is the layer through which QGIS shows the file, if there is one. `limit` is the most rows, or -1."""

    def __init__(self, file: StoredFile, view: LayerSource | None, limit: int) -> None:
        self.path = file.path
        self.name = view.name if view else file.stem
        self.short_address = f"{file.path.name}/{file.member}" if file.path and file.member else file.name
        if view and view.path:
            self.short_address = view.short_address
        self.stores = view.stores if view else []
        if file.path and Store(file.path) not in self.stores:
            self.stores = [*self.stores, Store(file.path)]
        self.expression_context = view.expression_context if view else QgsExpressionContext()
        self.wkb_type = QgsWkbTypes.Type.NoGeometry
        self.crs = QgsCoordinateReferenceSystem()
        self.is_plain = True
        self.id_fields = []
        self._limit = limit

    @abstractmethod
    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        """Like `blocks`, but with no limit and no progress. A block may be empty."""

    def request(self) -> QgsFeatureRequest:
        return QgsFeatureRequest()

    def blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        countdown = progress.Countdown(self.count)
        done = 0
        for whole in self._all_blocks(indices):
            block = whole if self._limit < 0 else whole.where(done + np.arange(len(whole.ids)) < self._limit)
            size = len(block.ids)
            if size:
                yield block
                countdown.advance(size)
            done += size
            if done == self._limit:
                break
        self.count = done

    def batches(self, request: QgsFeatureRequest) -> Iterator[list[QgsFeature]]:
        """Of a request, only the ids that it asks for count."""
        wanted_ids = np.array(list(request.filterFids()), np.int64)
        has_filter = request.filterType() != QgsFeatureRequest().filterType()
        missing = len(wanted_ids)
        pool = FeaturePool(self.fields)
        for whole in self.blocks(range(self.fields.count())):
            block = whole.where(np.isin(whole.ids, wanted_ids)) if has_filter else whole
            batch = pool.take(len(block.ids))
            call_for_each(QgsFeature.setId, batch, block.ids.tolist())
            call_for_each(QgsFeature.setAttributes, batch, map(list, zip(*block.columns)))
            if batch:
                yield batch
            missing -= len(batch)
            if has_filter and not missing:
                return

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


def in_blocks(ids: Sequence[int], columns: Sequence[Sequence[object]]) -> Iterator[Block]:
    """Whole columns, cut into blocks."""
    for rows in progress.slices(len(ids), BLOCK_ROWS):
        yield Block(np.array(ids[rows], np.int64), [column[rows] for column in columns])


def column_names(header: Sequence[str]) -> list[str]:
    """With a name for each column that has none."""
    return [name or f"field_{number}" for number, name in enumerate(header, start=1)]
