"""What is known of the records besides their coordinates: their columns, the user's places and the world map."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core import progress
from ...core.misplaced import MOST_VALUES, Background, Gazetteer, PlaceShapes, TextColumn, Towns, may_name_places
from ...core.space.metric import DEGREES
from ..attributes import TEXT, as_text
from ..compat import NO_GEOMETRY
from ..tables.block import GEOMETRY
from .coordinate_columns import ColumnLocator
from .crs import Transformer
from .geometry_column import Locator, shapes_of
from .record_reader import RecordReader
from .source import Source
from .world_places import world_map

PLAIN_TYPES = {str, int, float, type(None)}
BLANKS = {"": -1, None: -1}


class PlacesReader:
    """Named polygons or points, or a table of them."""

    def __init__(
        self,
        source: Source,
        name_field: int | None,
        skipped: Collection[int],
        crs: QgsCoordinateReferenceSystem,
        transform: Transformer,
    ) -> None:
        """The `skipped` fields hold no names. `crs` is that of a table's coordinate columns."""
        is_table = QgsWkbTypes.geometryType(source.wkb_type) == NO_GEOMETRY
        locator = ColumnLocator(source, [], crs) if is_table else Locator(source, use_z=False)
        self._reader = RecordReader(source, locator, transform, only_points=True)
        self._transform = transform
        self._fields = _text_fields(source, skipped) if name_field is None else [name_field]

    def read(self) -> list[Gazetteer]:
        """One for each field that may hold the names."""
        reader = self._reader
        wkbs: dict[int, bytes | None] = {}
        with progress.share(0):
            reader.read()
            for rows, (column,) in reader.blocks([GEOMETRY]):
                wkbs.update(zip(rows.tolist(), column))
        shapes = PlaceShapes(lambda place: shapes_of([wkbs[place]]), self._transform.describe(reader.locator.crs))
        fields = [index for index in self._fields if index not in reader.locator.columns]
        return Gazetteer.by_each(_text_columns(reader, fields, keep_all=True), shapes, reader.source.name)


class BackgroundReader:
    """Unless fields were chosen, it reads those with text or whole numbers, other than the `skipped` ones."""

    def __init__(
        self,
        points: RecordReader,
        chosen_fields: Sequence[int],
        skipped: Collection[int],
        places: PlacesReader | None,
        transform: Transformer,
    ) -> None:
        self._points = points
        self._places = places
        self._are_chosen = bool(chosen_fields)
        self._fields = list(chosen_fields) or _text_fields(points.source, skipped)
        self._crs = transform.describe(points.locator.crs)
        self._degrees = transform.describe(QgsCoordinateReferenceSystem(DEGREES))

    def read(self) -> Background:
        """Call it after the points have been read."""
        points = self._points
        fields = [index for index in self._fields if self._are_chosen or index not in points.locator.columns]
        with progress.share(0.8 if self._places else 1):
            columns = _text_columns(points, fields, keep_all=self._are_chosen)
        gazetteers = self._places.read() if self._places else []
        return Background(columns, self._are_chosen, gazetteers, world_map(self._degrees), Towns(self._crs))


def _text_fields(source: Source, skipped: Collection[int]) -> list[int]:
    """Those whose type can hold words or whole numbers. Whether they do is judged from all their rows."""
    return [
        index
        for index, field in enumerate(source.fields.toList())
        if index not in skipped and index not in source.id_fields
        if field.isNumeric() or field.type() == TEXT
    ]


def _text_columns(reader: RecordReader, fields: Sequence[int], keep_all: bool) -> list[TextColumn]:
    """Unless all are to be kept, a column is left out once it has too many values to name places."""
    names = [reader.source.fields.at(index).name() for index in fields]
    codes = {position: np.empty(len(reader.ids), np.int32) for position in range(len(fields))}
    # Each column numbers its distinct values as they arrive.
    numbers: dict[int, dict[Any, int]] = {position: defaultdict(count().__next__, BLANKS) for position in codes}
    for rows, columns in reader.blocks(fields) if fields else ():
        for position, number_of in list(numbers.items()):
            values = columns[position]
            if not set(map(type, values)) <= PLAIN_TYPES:
                values = [value if type(value) in PLAIN_TYPES else as_text(value) for value in values]
            codes[position][rows] = np.fromiter(map(number_of.__getitem__, values), np.int32, len(values))
            if len(number_of) - len(BLANKS) > MOST_VALUES and not keep_all and not may_name_places(names[position]):
                del codes[position], numbers[position]
    return [TextColumn(names[position], list(numbers[position])[len(BLANKS) :], codes[position]) for position in codes]
