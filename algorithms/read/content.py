"""The content of a feature: all that its verdict depends on. That is its place or shape, its group and its weight."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from math import nan
from typing import Any

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRequest

from ...core import progress
from ...core.records import located
from ...core.space.geometry import Shapes
from ...core.space.metric import Crs
from .cell_text import as_text
from .coordinate_columns import ColumnLocator, number_reader
from .geopackage import PlainTable
from .geopackage_shapes import stored_shapes
from .layer_source import columns_of, ids_of
from .locator import Locator
from .shapes import shapes_of
from .source import Source


class ContentReader:
    """Reads the content of a source's features, by the fastest route that the source allows."""

    def __init__(
        self, source: Source, locator: Locator, crs: Crs, use_z: bool, group_fields: list[int], weight_field: int | None
    ) -> None:
        self.has_shapes = False  # set it to read lines and polygons too
        self.has_odd_geometry = False  # once a plain table has been read: one that is no point with finite coordinates
        self.group_values: dict[Hashable, list[Any]] = {} if group_fields else {None: []}  # the attributes, by label
        self._source = source
        self._locator = locator
        self._crs = crs
        self._axes = 3 if use_z else 2
        self._group_fields = group_fields
        self._group_numbers: dict[Hashable, int] = {}  # by the attributes as text, in the order of `group_values`
        self._weight_field = weight_field
        # The fields besides the coordinates that a feature's content is made of.
        self._fields = group_fields if weight_field is None else [*group_fields, weight_field]

    @cached_property
    def plain_table(self) -> PlainTable | None:
        """The source as a table that SQL can read in bulk, if it is one. That route reads no weights."""
        return PlainTable.of(self._source) if self._weight_field is None else None

    @property
    def fields(self) -> list[int]:
        """All those that a feature's content is made of."""
        return [*self._locator.columns, *self._fields]

    @property
    def dtype(self) -> np.dtype:
        """That of an array with the content of each feature."""
        members: list[Any] = [("xyz", float, self._axes), ("group", np.int32), ("reason", np.uint8)]
        if self._weight_field is not None:
            members.append(("weight", float))
        if self.has_shapes:
            members.append(("shape", np.uint64))
        return np.dtype(members)

    def read_all(self, kept_shapes: list[Shapes] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The id of every feature, and its content as raw bytes, which can be compared and sorted.

        The shapes of each batch, if it has any, are added to `kept_shapes`.
        """
        if self._weight_field is not None:
            self._read_weights = number_reader(self._source, self._weight_field)
        request = self._source.request().setSubsetOfAttributes(self._fields)
        if isinstance(self._locator, ColumnLocator):
            batches = self._by_the_column(self._locator)
        elif self.has_shapes:
            batches = self._as_shapes(request, kept_shapes)
        elif self.plain_table:
            batches = self._in_bulk(self.plain_table, request)
        else:
            batches = self._one_by_one(request)
        all_ids = bytearray()
        all_contents = bytearray()
        for ids, contents in batches:
            all_ids += ids.tobytes()
            all_contents += contents.tobytes()
        return np.frombuffer(all_ids, np.int64), np.frombuffer(all_contents, f"V{self.dtype.itemsize}")

    def of_features(self, batch: list[QgsFeature]) -> np.ndarray:
        if self.has_shapes:
            return self._of_shapes(shapes_of(batch), columns_of(batch, self._fields))
        return self._of_points(*self._locator.coordinates(batch), columns_of(batch, self._fields))

    def _by_the_column(self, locator: ColumnLocator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        locator.decide()
        count = len(locator.columns)
        for ids, columns in self._source.blocks(self.fields):
            yield ids, self._of_points(*locator.coordinates_in(columns[:count]), columns[count:])

    def _one_by_one(self, request: QgsFeatureRequest) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for batch in self._source.batches(request):
            yield ids_of(batch), self.of_features(batch)

    def _as_shapes(
        self, request: QgsFeatureRequest, kept: list[Shapes] | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batches: Iterator[tuple[np.ndarray, Shapes, list[Sequence[Any]]]]
        if self.plain_table and not self._fields:
            batches = ((ids, shapes, []) for ids, shapes in stored_shapes(self.plain_table, self._source))
        else:
            batches = (
                (ids_of(each), shapes_of(each), columns_of(each, self._fields))
                for each in self._source.batches(request)
            )
        for ids, shapes, columns in batches:
            if kept is not None:
                kept.append(replace(shapes))  # without what it has cached
            yield ids, self._of_shapes(shapes, columns)

    def _in_bulk(self, table: PlainTable, request: QgsFeatureRequest) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """QGIS still reads the odd geometries and one feature of each group, so that both routes agree."""
        group_of_text: dict[str, int] = {}
        for ids, xyz, texts in table.ranges(self._group_fields, self._source.count):
            contents = np.zeros(len(ids), self.dtype)
            contents["xyz"] = xyz[:, : contents["xyz"].shape[1]]
            examples = {text: row for row, text in enumerate(texts) if text not in group_of_text}
            is_odd = ~np.isfinite(contents["xyz"]).all(axis=1)
            odd_rows = [*np.flatnonzero(is_odd).tolist(), *examples.values()]
            row_of_id = dict(zip(ids[odd_rows].tolist(), odd_rows))
            with progress.share(0):
                for batch in self._source.batches(request.setFilterFids(list(row_of_id))) if odd_rows else ():
                    rows = [row_of_id[feature.id()] for feature in batch]
                    contents[rows] = self.of_features(batch)
                    self.has_odd_geometry |= any(map(QgsFeature.hasGeometry, compress(batch, is_odd[rows])))
            if texts:
                group_of_text |= zip(examples, contents["group"][list(examples.values())].tolist())
                contents["group"] = list(map(group_of_text.__getitem__, texts))
            yield ids, contents

    def _of_shapes(self, shapes: Shapes, columns: list[Sequence[Any]]) -> np.ndarray:
        contents = self._of_points(*located(shapes, self._crs), columns)
        contents["shape"] = shapes.fingerprints()
        return contents

    def _of_points(self, xyz: np.ndarray, reasons: Any, columns: Sequence[Sequence[Any]]) -> np.ndarray:
        """`columns` has the values of the group fields, and then those of the weight."""
        contents = np.zeros(len(xyz), self.dtype)
        contents["reason"] = reasons
        contents["xyz"] = np.where(np.isnan(xyz), nan, xyz)  # one bit pattern for every NaN
        if self._weight_field is not None:
            contents["weight"] = self._read_weights(columns[-1])
        if self._group_fields:
            groups = columns[: len(self._group_fields)]
            texts = zip(*(map(as_text, column) for column in groups))
            contents["group"] = list(map(self._group_number, texts, zip(*groups)))
        return contents

    def _group_number(self, texts: tuple[str | None, ...], values: tuple[Any, ...]) -> int:
        if texts not in self._group_numbers:
            self._group_numbers[texts] = len(self._group_numbers)
            # Numbers stay numbers, so that the groups sort by size.
            parts = [value if text and type(value) in (int, float) else text for text, value in zip(texts, values)]
            self.group_values[tuple(parts) if len(parts) > 1 else parts[0]] = list(values)
        return self._group_numbers[texts]
