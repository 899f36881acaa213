"""What is known of the records besides their coordinates: their columns, the user's places and the world map."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core import progress
from ...core.misplaced import Background, Towns
from ...core.misplaced.maps import Gazetteer
from ...core.misplaced.text import MOST_VALUES, TextColumn, may_name_places
from ...core.space.metric import DEGREES
from ..attributes import TEXT, as_text
from ..tables.block import GEOMETRY
from .crs import Transformer
from .geometry_column import shapes_of
from .record_reader import RecordReader
from .source import Source
from .world_places import world_map

PLAIN_TYPES = {str, int, float, type(None)}
BLANKS = {"": -1, None: -1}


@dataclass(frozen=True)
class BackgroundReader:
    points: RecordReader
    fields: Sequence[int]
    are_chosen: bool  # by the user
    places: RecordReader | None  # named polygons or points
    name_fields: Sequence[int]  # those of the places that may hold their names
    transform: Transformer

    def read(self) -> Background:
        """Call it after the points have been read."""
        points = self.points
        fields = [index for index in self.fields if self.are_chosen or index not in points.locator.columns]
        with progress.share(0.8 if self.places else 1):
            columns = _text_columns(points, fields, keep_all=self.are_chosen)
        gazetteers = self._gazetteers(self.places) if self.places else []
        world = world_map(self.transform.describe(QgsCoordinateReferenceSystem(DEGREES)))
        return Background(columns, self.are_chosen, gazetteers, world, Towns(points.crs))

    def _gazetteers(self, places: RecordReader) -> list[Gazetteer]:
        wkbs: dict[int, bytes | None] = {}
        with progress.share(0):
            places.read()
            for rows, (column,) in places.blocks([GEOMETRY]):
                wkbs.update(zip(rows.tolist(), column))
        unnamed = Gazetteer(places.source.name, (), lambda place: shapes_of([wkbs[place]]), places.crs)
        fields = [index for index in self.name_fields if index not in places.locator.columns]
        return unnamed.named_by(_text_columns(places, fields, keep_all=True))


def text_fields(source: Source, skipped: Collection[int]) -> list[int]:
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
