"""From features to the core's records, and back from rows to the same features."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import QgsFeature, QgsWkbTypes

from ...core import progress
from ...core.records import Reason, Records
from ...core.space.geometry import Shapes
from ...core.space.metric import Crs
from ...language import tr
from ..compat import QgsProcessingException
from ..tables.block import Block
from .content import ContentReader
from .coordinate_columns import ColumnLocator
from .geopackage import PlainTable
from .geopackage_columns import can_read, stored_columns
from .layer_source import columns_of
from .locator import Locator
from .matching import RowMatcher
from .names import names_of
from .opening import check_file
from .shapes import SHAPE_GEOMETRIES, shapes_of
from .source import Source
from .table_source import TableSource


class RecordReader:
    """Reads a source of points, lines or polygons twice: `read` gives records to judge, and `features` all to write.

    Ids and order can change between the two readings, so the second one knows a feature by its `content`.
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
        self.remarks = list(locator.remarks)  # for the log; reading adds to them
        self._crs = crs
        self._name_field = name_field
        self._has_weights = weight_field is not None
        self._takes_shapes = not (only_points or use_z)
        self._content_reader = ContentReader(source, locator, crs, use_z, self.group_fields, weight_field)
        self._content_reader.has_shapes = (
            self._takes_shapes and QgsWkbTypes.geometryType(locator.wkb_type) in SHAPE_GEOMETRIES
        )
        self._stamp = source.stamp()

    @property
    def has_shapes(self) -> bool:
        """Whether the records are lines or polygons. For a layer of mixed shapes, ask it after `read`."""
        return self._content_reader.has_shapes

    @property
    def plain_table(self) -> PlainTable | None:
        """The source as a table that SQL can read in bulk, if it is one."""
        return self._content_reader.plain_table

    @property
    def group_values(self) -> dict[Hashable, list[Any]]:
        """By the label of each group that was read, the values of its group fields."""
        return self._content_reader.group_values

    def read(self, with_shapes: bool = False) -> Records:
        """A line or a polygon lies at a point on it. `with_shapes` gives the records their whole shapes too."""
        self.remarks += check_file(self.source)
        batches_of_shapes: list[Shapes] | None = [] if with_shapes else None
        self.ids, self._contents = self._content_reader.read_all(batches_of_shapes)
        # QGIS calls a layer of mixed shapes after the first.
        if self._takes_shapes and Reason.NOT_A_POINT in self._contents.view(self._content_reader.dtype)["reason"]:
            self._content_reader.has_shapes = True
            self.ids, self._contents = self._content_reader.read_all(batches_of_shapes)
        if not len(self.ids):
            message = tr("“{layer}” has no features. Check its filter and selection, or choose another layer.")
            raise QgsProcessingException(message.format(layer=self.source.name))
        contents = self._contents.view(self._content_reader.dtype)
        if isinstance(self.locator, ColumnLocator):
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
        batches = [(shapes_of(batch), rows) for batch, rows in self.features([])]
        shapes, rows = zip(*batches)
        return Shapes.joined(shapes).take(np.concatenate(rows).argsort())

    @property
    def coordinates(self) -> np.ndarray:
        """Of the rows that were read."""
        return self._contents.view(self._content_reader.dtype)["xyz"]

    @property
    def weights(self) -> np.ndarray | None:
        """Of the rows that were read; NaN where the field holds no number."""
        return self._contents.view(self._content_reader.dtype)["weight"] if self._has_weights else None

    def features(self, indices: Sequence[int]) -> Iterator[tuple[list[QgsFeature], np.ndarray]]:
        """Batches of features, each with its rows among the records. Other fields than these may be left empty."""
        request = self.source.request().setSubsetOfAttributes(sorted({*indices, *self._content_reader.fields}))
        matcher = RowMatcher(self._contents)
        done = 0
        for batch in self.source.batches(request):
            rows = self._rows_of(batch, done, matcher)
            self.locator.complete(batch, self.coordinates[rows])
            done += len(batch)
            yield batch, rows
        self._check_read_whole(done)

    def blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        """These fields of every record, by the column. The ids of a block are its rows among the records."""
        if not self.source.is_plain:
            yield from (Block(rows, columns_of(batch, indices)) for batch, rows in self.features(indices))
            return
        table = self._table_with(indices)
        done = 0
        for ids, columns in stored_columns(table, self.source, indices) if table else self.source.blocks(indices):
            yield Block(self._rows_with(ids, done), columns)
            done += len(ids)
        self._check_read_whole(done)

    @property
    def is_table(self) -> bool:
        """Whether it is a text file or a workbook, whose features have to be made from its columns."""
        return isinstance(self.source, TableSource) and isinstance(self.locator, ColumnLocator)

    @property
    def has_columns(self) -> bool:
        """Whether `blocks` and `coordinates` give all that `features` does, and faster. Ask after `read`."""
        has_flat_points = self.source.wkb_type == QgsWkbTypes.Type.Point and not self.locator.columns
        if has_flat_points and not (self.has_shapes or self._content_reader.has_odd_geometry):
            return self._table_with(range(self.source.fields.count())) is not None
        return self.is_table

    def check_unchanged(self) -> None:
        """Stop if a source whose ids we trusted has changed. A change to another table of its file does no harm."""
        stamp = self.source.stamp()
        if self.source.is_plain and stamp != self._stamp:
            with progress.share(0):
                ids, contents = self._content_reader.read_all()
            if not np.array_equal(ids, self.ids) or contents.tobytes() != self._contents.tobytes():
                raise self.source.changed_error()
            self._stamp = stamp

    def names(self, rows: np.ndarray) -> tuple[str, list[str]]:
        """A heading, and a name for each of these rows."""
        ids = self.ids[rows].tolist()
        features: dict[tuple[int, bytes], QgsFeature] = {}
        with progress.share(0):
            for batch in self.source.batches(self.source.request().setLimit(-1).setFilterFids(ids)):
                for feature, content in zip(batch, self._content_reader.of_features(batch)):
                    features[feature.id(), content.tobytes()] = QgsFeature(feature)
            heading, names = names_of(self.source, list(features.values()), self._name_field, self.group_fields)
        name_of = dict(zip(features, names))
        wanted = zip(ids, self._contents[rows])
        return heading, [name_of.get((fid, content.tobytes()), f"#{fid}") for fid, content in wanted]

    def _table_with(self, indices: Sequence[int]) -> PlainTable | None:
        """The plain table, if these fields can be read from it in bulk."""
        table = self.plain_table
        return table if table and can_read(table, self.source, indices) else None

    def _check_read_whole(self, count: int) -> None:
        if count != len(self.ids):
            raise self.source.changed_error()
        self.check_unchanged()

    def _rows_with(self, ids: np.ndarray, first: int) -> np.ndarray:
        """A source may give its features in another order for other fields."""
        if np.array_equal(ids, self.ids[first : first + len(ids)]):
            return np.arange(first, first + len(ids))
        rows = self._id_order.take(self.ids.searchsorted(ids, sorter=self._id_order), mode="clip")
        if not np.array_equal(self.ids[rows], ids):
            raise self.source.changed_error()
        return rows

    @cached_property
    def _id_order(self) -> np.ndarray:
        return self.ids.argsort()

    def _rows_of(self, batch: list[QgsFeature], first: int, matcher: RowMatcher) -> np.ndarray:
        expected = np.arange(first, first + len(batch))
        if self.source.is_plain and list(map(QgsFeature.id, batch)) == self.ids[first : first + len(batch)].tolist():
            matcher.take(expected)
            return expected
        rows = matcher.match(self._content_reader.of_features(batch).view(self._contents.dtype), expected)
        if rows is None:
            raise self.source.changed_error()
        return rows
