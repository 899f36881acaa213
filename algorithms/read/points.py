"""From features to the core's records, and back from rows to the same features."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRequest, QgsWkbTypes

from ...core import progress
from ...core.records import Reason, Records, located
from ...core.space.crs import Crs
from ...core.space.shapes import Shapes
from ...language import tr
from ..compat import QgsProcessingException
from .cell_text import as_text
from .columns import number_column
from .coordinate_columns import CoordinateColumns
from .geopackage import PlainTable
from .geopackage_shapes import stored_shapes
from .integrity import check_file
from .locator import Locator
from .matching import RowMatcher
from .names import names_of
from .shapes import SHAPE_GEOMETRIES, as_core_shapes
from .source import Source
from .table_source import TableSource
from .tables.block import Block


class PointReader:
    """Reads a source of points, lines or polygons twice: `read` gives records to judge, and `features` all to write.

    A feature's *content* is all that its verdict depends on: its coordinates or its shape, its group and its weight.
    Ids and order can change between the two readings, so the second one knows a feature by its content.
    """

    def __init__(
        self,
        source: Source,
        locator: Locator,
        crs: Crs,
        *,
        use_z: bool = False,
        only_points: bool = False,
        group_fields: Sequence[int] = (),
        name_field: int | None = None,
        weight_field: int | None = None,
    ) -> None:
        self.source = source
        self.locator = locator
        self.group_fields = list(group_fields)
        self.group_values: dict[Hashable, list[Any]] = {} if group_fields else {None: []}  # the attributes, by label
        self.remarks = list(locator.remarks)  # for the log; reading adds to them
        self._crs = crs
        self._name_field = name_field
        self._weight_field = weight_field
        self._weights = None if weight_field is None else number_column(source, weight_field)
        # The fields besides the coordinates that a feature's content is made of.
        self._content_fields = [*group_fields] if weight_field is None else [*group_fields, weight_field]
        self._axes = 3 if use_z else 2
        self._takes_shapes = not (only_points or use_z)
        self.has_shapes = self._takes_shapes and QgsWkbTypes.geometryType(locator.wkb_type) in SHAPE_GEOMETRIES
        self._group_numbers: dict[Hashable, int] = {}  # by the attributes as text, in the order of `group_values`
        self._stamp = source.stamp()

    @cached_property
    def plain_table(self) -> PlainTable | None:
        """The source as a table that SQL can read in bulk, if it is one. That route reads no weights."""
        return PlainTable.of(self.source) if self._weight_field is None else None

    @property
    def _content_type(self) -> np.dtype:
        members: list[Any] = [("xyz", float, self._axes), ("group", np.int32), ("reason", np.uint8)]
        if self._weight_field is not None:
            members.append(("weight", float))
        if self.has_shapes:
            members.append(("shape", np.uint64))
        return np.dtype(members)

    def read(self, with_shapes: bool = False) -> Records:
        """A line or a polygon lies at a point on it. `with_shapes` gives the records their whole shapes too."""
        self.remarks += check_file(self.source)
        batches_of_shapes: list[Shapes] | None = [] if with_shapes else None
        self.ids, self._contents = self._read_all(batches_of_shapes)
        # QGIS calls a layer of mixed shapes after the first.
        if self._takes_shapes and Reason.NOT_A_POINT in self._contents.view(self._content_type)["reason"]:
            self.has_shapes = True
            self.ids, self._contents = self._read_all(batches_of_shapes)
        if not len(self.ids):
            message = tr("“{layer}” has no features. Check its filter and selection, or choose another layer.")
            raise QgsProcessingException(message.format(layer=self.source.name))
        contents = self._contents.view(self._content_type)
        if isinstance(self.locator, CoordinateColumns):
            self.remarks += self.locator.conclude(contents["xyz"])
        shapes = Shapes.joined(batches_of_shapes) if batches_of_shapes else None
        name = self.source.name
        records = Records.of(contents["xyz"], reasons=contents["reason"], crs=self._crs, name=name, shapes=shapes)
        if not self.group_fields:
            return records
        title = ", ".join(self.source.fields.at(index).name() for index in self.group_fields)
        return records.grouped(title, list(self.group_values), contents["group"])

    def read_shapes(self) -> Shapes:
        """The shapes of the rows that were read without them."""
        batches = [(_shapes_of(batch), rows) for batch, rows in self.features()]
        shapes, rows = zip(*batches)
        return Shapes.joined(shapes).take(np.concatenate(rows).argsort())

    @property
    def weights(self) -> np.ndarray | None:
        """Of the rows that were read; NaN where the field holds no number."""
        return None if self._weight_field is None else self._contents.view(self._content_type)["weight"]

    def features(self) -> Iterator[tuple[list[QgsFeature], np.ndarray]]:
        """Batches of whole features, each with its rows among the records."""
        matcher = RowMatcher(self._contents)
        coordinates = self._contents.view(self._content_type)["xyz"]
        done = 0
        for batch in self.source.batches(self.source.request()):
            rows = self._rows_of(batch, done, matcher)
            self.locator.complete(batch, coordinates[rows])
            done += len(batch)
            yield batch, rows
        if done != len(self.ids):
            raise self.source.changed_error()
        self.check_unchanged()

    @property
    def has_columns(self) -> bool:
        """Whether `blocks` can be used."""
        return isinstance(self.source, TableSource) and isinstance(self.locator, CoordinateColumns)

    def blocks(self) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
        """Like `features` but much faster: blocks of all the fields of a table, each with its x, y and rows."""
        coordinates = self._contents.view(self._content_type)["xyz"]
        done = 0
        for block in self.source.blocks(range(self.source.fields.count())):
            if not np.array_equal(block.ids, self.ids[done : done + len(block.ids)]):
                raise self.source.changed_error()
            rows = np.arange(done, done + len(block.ids))
            done += len(rows)
            yield block, coordinates[rows], rows
        if done != len(self.ids):
            raise self.source.changed_error()
        self.check_unchanged()

    def is_untouched(self) -> bool:
        """Whether nobody has written to the source's file since the run began."""
        return self.source.stamp() == self._stamp

    def check_unchanged(self) -> None:
        """Stop if a source whose ids we trusted has changed. A change to another table of its file does no harm."""
        if self.source.is_plain and not self.is_untouched():
            ids, contents = self._read_all()
            if not np.array_equal(ids, self.ids) or contents.tobytes() != self._contents.tobytes():
                raise self.source.changed_error()

    def names(self, rows: np.ndarray) -> tuple[str, list[str]]:
        """A heading, and a name for each of these rows."""
        ids = self.ids[rows].tolist()
        features: dict[tuple[int, bytes], QgsFeature] = {}
        with progress.share(0):
            for batch in self.source.batches(self.source.request().setLimit(-1).setFilterFids(ids)):
                for feature, content in zip(batch, self._contents_of(batch)):
                    features[feature.id(), content.tobytes()] = QgsFeature(feature)
            heading, names = names_of(self.source, list(features.values()), self._name_field, self.group_fields)
        name_of = dict(zip(features, names))
        wanted = zip(ids, self._contents[rows])
        return heading, [name_of.get((fid, content.tobytes()), f"#{fid}") for fid, content in wanted]

    def _rows_of(self, batch: list[QgsFeature], first: int, matcher: RowMatcher) -> np.ndarray:
        expected = np.arange(first, first + len(batch))
        if self.source.is_plain and list(map(QgsFeature.id, batch)) == self.ids[first : first + len(batch)].tolist():
            matcher.take(expected)
            return expected
        rows = matcher.match(self._contents_of(batch).view(self._contents.dtype), expected)
        if rows is None:
            raise self.source.changed_error()
        return rows

    def _read_all(self, kept_shapes: list[Shapes] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The id of every feature, and its content as raw bytes, which can be compared and sorted.

        The shapes of each batch, if it has any, are added to `kept_shapes`.
        """
        request = self.source.request().setSubsetOfAttributes(self._content_fields)
        if isinstance(self.locator, CoordinateColumns):
            batches = self._by_the_column(self.locator)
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
        return np.frombuffer(all_ids, np.int64), np.frombuffer(all_contents, f"V{self._content_type.itemsize}")

    def _by_the_column(self, locator: CoordinateColumns) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        count = len(locator.columns)
        for ids, columns in self.source.blocks([*locator.columns, *self._content_fields]):
            yield ids, self._contents_from(*locator.coordinates_in(columns[:count]), columns[count:])

    def _one_by_one(self, request: QgsFeatureRequest) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for batch in self.source.batches(request):
            yield _ids_of(batch), self._contents_of(batch)

    def _as_shapes(
        self, request: QgsFeatureRequest, kept: list[Shapes] | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batches: Iterator[tuple[np.ndarray, Shapes, list[list[Any]]]]
        if self.plain_table and not self._content_fields:
            batches = ((ids, shapes, []) for ids, shapes in stored_shapes(self.plain_table, self.source))
        else:
            batches = (
                (_ids_of(each), _shapes_of(each), self._columns_of(each)) for each in self.source.batches(request)
            )
        for ids, shapes, columns in batches:
            if kept is not None:
                kept.append(replace(shapes))  # without what it has cached
            yield ids, self._contents_of_shapes(shapes, columns)

    def _in_bulk(self, table: PlainTable, request: QgsFeatureRequest) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """QGIS still reads the odd geometries and one feature of each group, so that both routes agree."""
        group_of_text: dict[str, int] = {}
        for ids, xyz, texts in table.ranges(self.group_fields, self.source.count):
            contents = np.zeros(len(ids), self._content_type)
            contents["xyz"] = xyz[:, : contents["xyz"].shape[1]]
            examples = {text: row for row, text in enumerate(texts) if text not in group_of_text}
            odd_rows = [*np.flatnonzero(np.isnan(contents["xyz"]).any(axis=1)).tolist(), *examples.values()]
            row_of_id = dict(zip(ids[odd_rows].tolist(), odd_rows))
            with progress.share(0):
                for batch in self.source.batches(request.setFilterFids(list(row_of_id))) if odd_rows else ():
                    contents[[row_of_id[feature.id()] for feature in batch]] = self._contents_of(batch)
            if texts:
                group_of_text |= zip(examples, contents["group"][list(examples.values())].tolist())
                contents["group"] = list(map(group_of_text.__getitem__, texts))
            yield ids, contents

    def _columns_of(self, batch: list[QgsFeature]) -> list[list[Any]]:
        return [[feature[index] for feature in batch] for index in self._content_fields]

    def _contents_of(self, batch: list[QgsFeature]) -> np.ndarray:
        if self.has_shapes:
            return self._contents_of_shapes(_shapes_of(batch), self._columns_of(batch))
        return self._contents_from(*self.locator.coordinates(batch), self._columns_of(batch))

    def _contents_of_shapes(self, shapes: Shapes, columns: list[list[Any]]) -> np.ndarray:
        contents = self._contents_from(*located(shapes, self._crs), columns)
        contents["shape"] = shapes.fingerprints()
        return contents

    def _contents_from(self, xyz: np.ndarray, reasons: Any, columns: Sequence[Sequence[Any]]) -> np.ndarray:
        """`columns` has the values of the group fields, and then those of the weight."""
        contents = np.zeros(len(xyz), self._content_type)
        contents["reason"] = reasons
        contents["xyz"] = np.where(np.isnan(xyz), nan, xyz)  # one bit pattern for every NaN
        if self._weights:
            contents["weight"] = self._weights.read(columns[-1])
        if self.group_fields:
            groups = columns[: len(self.group_fields)]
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


def _ids_of(batch: list[QgsFeature]) -> np.ndarray:
    return np.array(list(map(QgsFeature.id, batch)), np.int64)


def _shapes_of(batch: list[QgsFeature]) -> Shapes:
    return as_core_shapes(list(map(QgsFeature.geometry, batch)))
