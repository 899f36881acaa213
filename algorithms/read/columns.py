"""Numbers in the fields of a source: which fields hold coordinates, and reading one that holds any number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from qgis.core import QgsFields

from ...core import progress
from ..tables.coordinate_names import find
from ..tables.number_columns import NumberColumns
from .source import Source


def coordinate_pairs(fields: QgsFields) -> list[tuple[int, int, bool]]:
    """Every pair of columns whose names make them x and y, and whether those mean degrees."""
    return [(each.columns[0], each.columns[1], each.in_degrees) for each in find(fields.names(), [])]


def number_column(source: Source, index: int) -> NumberColumns:
    """A reader of one field of numbers, such as weights. A comma may well stand between their thousands."""
    return NumberColumns(source.name, partial(cells_of, source, [index]), presumed_marks=".")


def cells_of(source: Source, indices: Sequence[int]) -> Iterator[Any]:
    """Every value of these fields. The progress bar stands still meanwhile."""
    with progress.share(0):
        for block in source.blocks(indices):
            for column in block.columns:
                yield from column
