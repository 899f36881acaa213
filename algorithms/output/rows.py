"""GDAL's features, filled a column at a time. This is where a run spends its time, so every loop is in C."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from typing import Any, Callable

from osgeo import _ogr, ogr

from .table import Cells, call_for_each

Setter = Callable[[ogr.Feature, int, Any], object]

# What the methods of ogr.Feature call. Going through those takes twice as long.
SET_TEXT: Setter = _ogr.Feature_SetFieldString
SET_INTEGER: Setter = _ogr.Feature_SetFieldInteger64
SET_REAL: Setter = _ogr.Feature_SetField
SET_BYTES: Setter = _ogr.Feature_SetFieldBinaryFromHexString


class Rows:
    """One batch of a layer's rows. They are used again for the next, because making new ones is slow."""

    def __init__(self, layer: ogr.Layer) -> None:
        self._layer = layer
        self._rows: list[ogr.Feature] = []
        self._size = 0
        self._was_known: dict[int, Sequence[bool]] = {}  # by column, in the batch before

    def begin(self, size: int) -> None:
        if size > len(self._rows):
            definition = self._layer.GetLayerDefn()
            self._rows += [ogr.Feature(definition) for _ in range(size - len(self._rows))]
        self._size = size
        self.set_keys(repeat(ogr.NullFID, size))

    def set_keys(self, keys: Iterable[int]) -> None:
        call_for_each(_ogr.Feature_SetFID, self._rows, keys)

    def set_geometries(self, shapes: Cells) -> None:
        call_for_each(_ogr.Feature_SetGeometry, compress(self._rows, shapes.known), shapes.values)
        call_for_each(_ogr.Feature_SetGeometry, compress(self._rows, map(operator.not_, shapes.known)), repeat(None))

    def set_column(self, index: int, setter: Setter, cells: Cells) -> None:
        call_for_each(setter, compress(self._rows, cells.known), repeat(index), cells.values)
        # Most cells that are NULL were so before.
        was_known = chain(self._was_known.get(index, ()), repeat(True))
        emptied = compress(self._rows, map(operator.gt, was_known, cells.known))
        call_for_each(_ogr.Feature_SetFieldNull, emptied, repeat(index))
        self._was_known[index] = cells.known

    def write(self) -> None:
        call_for_each(_ogr.Layer_CreateFeature, repeat(self._layer), self._rows[: self._size])
