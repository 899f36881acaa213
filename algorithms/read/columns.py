"""Numbers in the fields of a source."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from qgis.core import QgsFields

from ...core import progress
from .source import Source
from .tables.coordinate_names import find
from .tables.notation import coordinate
from .tables.number_columns import NumberColumns

__all__ = ["cells_of", "coordinate", "coordinate_pairs", "weights_in"]


def coordinate_pairs(fields: QgsFields) -> list[tuple[int, int, bool]]:
    """Every pair of columns whose names make them x and y, and whether those mean degrees."""
    return [(each.columns[0], each.columns[1], each.in_degrees) for each in find(fields.names(), [])]


def weights_in(source: Source, index: int) -> NumberColumns:
    """A reader of this field. A count is often written with commas between its thousands, so none is presumed."""
    return NumberColumns(source.name, partial(cells_of, source, [index]), presumed_marks=".")


def cells_of(source: Source, indices: Sequence[int]) -> Iterator[Any]:
    """Every value of these fields. The progress bar stands still meanwhile."""
    with progress.share(0):
        for block in source.blocks(indices):
            for column in block.columns:
                yield from column
