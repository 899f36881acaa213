"""What is known of the records besides their coordinates: their columns, the user's places and the world map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ...core import progress
from ...core.misplaced import Background, Gazetteer, PlaceShapes, TextColumn
from ...core.space.geometry import as_shapes
from ...core.space.metric import DEGREES
from ..compat import NO_GEOMETRY
from .coordinate_columns import CoordinateColumns
from .crs import Transformer
from .layer_source import columns_of
from .records import RecordReader
from .shapes import as_core_shapes
from .source import Source
from .tables.block import Block
from .text_columns import read_texts, text_columns, text_fields
from .world import world_map


class PlacesReader:
    """Named polygons or points, or a table of them."""

    def __init__(
        self, source: Source, name_field: int | None, crs: QgsCoordinateReferenceSystem, transform: Transformer
    ) -> None:
        """`crs` is that of a table's coordinate columns."""
        self._source = source
        columns = (
            CoordinateColumns(source, [], crs) if QgsWkbTypes.geometryType(source.wkb_type) == NO_GEOMETRY else None
        )
        self._crs = transform.describe(columns.crs if columns else source.crs)
        self._table = RecordReader(source, columns, self._crs) if columns else None
        self._fields = text_fields(source, columns.columns if columns else ()) if name_field is None else [name_field]

    def read(self) -> list[Gazetteer]:
        """One for each field that may hold the names."""
        columns, shapes = self._read_table(self._table) if self._table else self._read_layer()
        return Gazetteer.by_each(columns, shapes, self._source.name)

    def _read_table(self, table: RecordReader) -> tuple[list[TextColumn], PlaceShapes]:
        with progress.share(0.5):
            xy = table.read().coordinates
        columns = read_texts(table, self._fields, keep_all=True)
        return columns, PlaceShapes(lambda place: as_shapes(xy[[place]]), self._crs)

    def _read_layer(self) -> tuple[list[TextColumn], PlaceShapes]:
        """Names and shapes in one reading, since a second may give the features in another order."""
        blocks = []
        geometries: list[QgsGeometry] = []
        for batch in self._source.batches(self._source.request()):
            blocks.append(Block(len(geometries) + np.arange(len(batch)), columns_of(batch, self._fields)))
            geometries += [feature.geometry() for feature in batch]
        columns = text_columns(self._source, self._fields, blocks, keep_all=True)
        return columns, PlaceShapes(lambda place: as_core_shapes([geometries[place]]), self._crs)


class BackgroundReader:
    def __init__(
        self, points: RecordReader, chosen_fields: Sequence[int], places: PlacesReader | None, transform: Transformer
    ) -> None:
        self._points = points
        self._places = places
        self._are_chosen = bool(chosen_fields)
        self._fields = list(chosen_fields) or text_fields(points.source, points.locator.columns)
        self._degrees = transform.describe(QgsCoordinateReferenceSystem(DEGREES))

    def read(self) -> Background:
        """Call it after the points have been read."""
        with progress.share(0.8 if self._places else 1):
            columns = read_texts(self._points, self._fields, self._are_chosen)
        gazetteers = self._places.read() if self._places else []
        return Background(columns, self._are_chosen, gazetteers, world_map(self._degrees))
