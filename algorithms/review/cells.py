"""Reading some fields of every record."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from qgis.core import QgsFeature

from ..loops import call_for_each
from ..read.cell_text import text_in
from ..read.records import RecordReader

# By field index, a value for each row of the records.
Cells = dict[int, list[Any]]


def read_cells(reader: RecordReader, indices: Iterable[int]) -> Cells:
    """Call it after `reader.read`."""
    wanted = sorted(set(indices))
    cells: Cells = {index: [None] * len(reader.ids) for index in wanted}
    for rows, columns in reader.blocks(wanted) if wanted else ():
        for index, values in zip(wanted, columns):
            call_for_each(cells[index].__setitem__, rows.tolist(), values)
    return cells


def read_sparse_cells(reader: RecordReader, indices: Iterable[int], condition: str) -> Cells:
    """Likewise, but a row for which this expression is false may come back empty, where that is quicker."""
    if not reader.plain_table:
        return read_cells(reader, indices)
    cells: Cells = {index: [None] * len(reader.ids) for index in indices}
    for batch in reader.source.batches(reader.source.request().setFilterExpression(condition)):
        rows = np.searchsorted(reader.ids, list(map(QgsFeature.id, batch)))  # a plain table is read by rising id
        for feature, row in zip(batch, rows.tolist()):
            for index, values in cells.items():
                values[row] = feature[index]
    return cells


def filled(values: list[Any]) -> dict[int, str]:
    """By row, the text of the cells that have any."""
    texts = ((row, text_in(value)) for row, value in enumerate(values) if value is not None and value != "")
    return {row: text for row, text in texts if text}
