"""From a source to the core's records, and from those back to the rows that they were read from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import nan
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core import progress
from ...core.records import Reason, Records, located
from ...core.space.geometry import Shapes
from ...core.space.metric import DEGREES, Crs
from ...language import tr
from ..attributes import as_text
from ..compat import NO_GEOMETRY, POINT_GEOMETRY, QgsProcessingException
from ..tables.block import GEOMETRY, Block
from ..tables.finding import most
from ..tables.numbers import numbers_in, settle_marks
from .coordinate_columns import ColumnLocator, cells_of
from .crs import Transformer, unit_of_heights
from .geometry_column import SHAPE_AS_WKT, SHAPE_GEOMETRIES, Locator, are_flat_points, points_as_wkb, shapes_of
from .layer_source import LayerSource
from .names import Naming, description
from .opening import check_file
from .source import Source


@dataclass(eq=False)
class RecordReader:
    """`read` takes from the source just what a verdict depends on. Afterwards, `blocks` gives any other field."""

    source: Source
    locator: Locator
    transform: Transformer
    use_z: bool = False
    only_points: bool = False
    group_fields: Sequence[int] = ()
    name_field: int | None = None
    weight_field: int | None = None

    def __post_init__(self) -> None:
        self.group_values: dict[Hashable, list[Any]] = {} if self.group_fields else {None: []}  # by the group's label
        self.remarks: list[str] = []  # for the log; reading adds to them
        self.crs = self._described_crs()  # which refuses one that is not supported
        self._weight_fields = [] if self.weight_field is None else [self.weight_field]
        self._group_numbers: dict[Hashable, int] = {}  # by the values as text, in the order of `group_values`
        self._takes_shapes = not (self.only_points or self.use_z)
        # Whether the records are lines or polygons. For a layer of mixed shapes, ask it after `read`.
        self.has_shapes = self._takes_shapes and QgsWkbTypes.geometryType(self.locator.wkb_type) in SHAPE_GEOMETRIES
        self._has_flat_points = True  # so their coordinates tell all, and no geometry need be read again
        self._stamp = self.source.stamp()

    def read(self, with_shapes: bool = False) -> Records:
        """A line or a polygon lies at a point on it. `with_shapes` gives the records their whole shapes too."""
        remarks_on_file = check_file(self.source)
        self.locator.decide()
        self.crs = self._described_crs()
        self.remarks = [*self.locator.remarks, *self.remarks, *remarks_on_file]
        kept_shapes: list[Shapes] | None = [] if with_shapes else None
        self.ids, self._records = self._read_all(kept_shapes)
        # QGIS calls a layer of mixed shapes after the first.
        if self._takes_shapes and Reason.NOT_A_POINT in self._records["reason"]:
            self.has_shapes = True
            self.ids, self._records = self._read_all(kept_shapes)
        if not len(self.ids):
            message = tr("“{layer}” has no features. Check its filter and selection, or choose another layer.")
            raise QgsProcessingException(message.format(layer=self.source.name))
        xyz = self._records["xyz"]
        self.locator.check(xyz)
        self.weights = self._records["weight"] if self._weight_fields else None  # NaN where the field holds no number

        shapes = Shapes.joined(kept_shapes) if kept_shapes else None
        records = Records.of(xyz, reasons=self._records["reason"], crs=self.crs, name=self.source.name, shapes=shapes)
        if not self.group_fields:
            return records
        title = ", ".join(self.source.fields.at(index).name() for index in self.group_fields)
        return records.grouped(title, list(self.group_values), self._records["group"])

    def blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        """These fields of every record. The ids of a block are its rows among the records."""
        done = 0
        for block in self._by_row(self.source.blocks, indices):
            yield block
            done += len(block.ids)
        if done != len(self.ids):
            raise self._changed_error()
        self.check_unchanged()

    def blocks_with(self, rows: np.ndarray, indices: Sequence[int]) -> Iterator[Block]:
        """Likewise, but only these rows."""
        with progress.share(0):
            yield from self._by_row(partial(self.source.blocks_with, self.ids[rows]), indices)

    def blocks_where(self, condition: str, indices: Sequence[int]) -> Iterator[Block]:
        """Likewise, but a row for which this expression is false may be left out, where that is quicker."""
        if isinstance(self.source, LayerSource) and self.source.plain_table:
            return self._by_row(partial(self.source.blocks_where, condition), indices)
        return self.blocks(indices)

    def read_shapes(self) -> Shapes:
        """The shapes of the records that were read without them."""
        shapes, rows = zip(*((shapes_of(wkbs), rows) for rows, (wkbs,) in self.blocks([GEOMETRY])))
        return Shapes.joined(shapes).take(np.concatenate(rows).argsort())

    def names(self, rows: np.ndarray) -> tuple[str, list[str]]:
        """A heading, and a name for each of these rows."""
        naming = self._naming
        name_of: dict[int, str] = {}
        for found, columns in self.blocks_with(np.unique(rows), naming.needed):
            name_of.update(zip(found.tolist(), naming.names(Block(self.ids[found], columns))))
        return naming.heading, [name_of.get(row, f"#{self.ids[row]}") for row in rows.tolist()]

    def descriptions(self, rows: np.ndarray, indices: Sequence[int] | None = None) -> dict[int, str]:
        """By row, the values of these fields as one text. None takes a few that say what a record is."""
        indices = self._naming.describing_fields if indices is None else indices
        texts: dict[int, str] = {}
        for found, columns in self.blocks_with(np.unique(rows), indices) if indices else ():
            texts.update(zip(found.tolist(), map(description, zip(*columns))))
        return texts

    @cached_property
    def _naming(self) -> Naming:
        return Naming(self.source, self.name_field, self.group_fields)

    @cached_property
    def _id_order(self) -> np.ndarray:
        return self.ids.argsort()

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        rows = self._id_order.take(self.ids.searchsorted(ids, sorter=self._id_order), mode="clip")
        if not np.array_equal(self.ids[rows], ids):
            raise self._changed_error()
        return rows

    def check_unchanged(self) -> None:
        """Stop if the records have changed since `read`. A change to another table of their file does no harm."""
        stamp = self.source.stamp()
        if stamp != self._stamp:
            with progress.share(0):
                ids, records = self._read_all(None)
            if not np.array_equal(ids, self.ids) or records.tobytes() != self._records.tobytes():
                raise self._changed_error()
            self._stamp = stamp

    def _changed_error(self) -> QgsProcessingException:
        message = tr("“{layer}” changed while it was being read. Run again, or save a copy and use that.")
        return QgsProcessingException(message.format(layer=self.source.name))

    def _described_crs(self) -> Crs:
        crs = self.transform.describe(self.locator.crs)
        return replace(crs, z_unit=unit_of_heights(crs, self.source)) if self.use_z and crs.is_known else crs

    def _read_all(self, kept_shapes: list[Shapes] | None) -> tuple[np.ndarray, np.ndarray]:
        """The id and the record of every row. The shapes of each block, if it has any, are added to `kept_shapes`."""
        members: list[Any] = [("xyz", float, 3 if self.use_z else 2), ("group", np.int32), ("reason", np.uint8)]
        if self._weight_fields:
            members.append(("weight", float))
            weights = (cells for (cells,) in cells_of(self.source).blocks(self._weight_fields))
            _, thousands_marks = settle_marks(weights, ".", self.source.name)
        if self.has_shapes:
            members.append(("fingerprint", np.uint64))

        place_fields = self.locator.columns or [GEOMETRY]
        indices = [*self.group_fields, *self._weight_fields, *place_fields]
        all_ids = bytearray()  # these grow in place, where joining arrays would hold every record twice
        all_records = bytearray()
        for ids, columns in self.source.blocks(indices):
            records = np.zeros(len(ids), members)
            self._locate(records, columns[-len(place_fields) :], kept_shapes)
            if self._weight_fields:
                records["weight"] = numbers_in(columns[len(self.group_fields)], None, thousands_marks)
            if self.group_fields:
                groups = columns[: len(self.group_fields)]
                texts = zip(*(map(as_text, column) for column in groups))
                records["group"] = list(map(self._group_number, texts, zip(*groups)))
            all_ids += ids.tobytes()
            all_records += records.tobytes()
        return np.frombuffer(all_ids, np.int64), np.frombuffer(all_records, members)

    def _locate(self, records: np.ndarray, columns: list[Sequence[Any]], kept_shapes: list[Shapes] | None) -> None:
        if self.has_shapes:
            shapes = shapes_of(columns[0])
            if kept_shapes is not None:
                kept_shapes.append(replace(shapes))  # without what it will cache
            xyz, records["reason"] = located(shapes, self.crs)
            records["fingerprint"] = shapes.fingerprints()
        else:
            xyz, records["reason"] = self.locator.coordinates_in(columns)
        records["xyz"] = np.where(np.isnan(xyz), nan, xyz)  # one bit pattern for every NaN
        if not self.locator.columns:
            self._has_flat_points = self._has_flat_points and are_flat_points(columns[0])

    def _group_number(self, texts: tuple[str | None, ...], values: tuple[Any, ...]) -> int:
        if texts not in self._group_numbers:
            self._group_numbers[texts] = len(self._group_numbers)
            # Numbers stay numbers, so that the groups sort by size.
            parts = [value if text and type(value) in (int, float) else text for text, value in zip(texts, values)]
            self.group_values[tuple(parts) if len(parts) > 1 else parts[0]] = list(values)
        return self._group_numbers[texts]

    def _by_row(self, read: Callable[[list[int]], Iterable[Block]], indices: Sequence[int]) -> Iterator[Block]:
        """The blocks that `read` gives, with rows for ids. Flat points are not read, but made from the records."""
        makes_points = GEOMETRY in indices and self._has_flat_points
        for ids, columns in read(list(indices[:GEOMETRY] if makes_points else indices)):
            rows = self.rows_of(ids)
            yield Block(rows, [*columns, points_as_wkb(self._records["xyz"][rows])] if makes_points else columns)


def locate(source: Source, use_z: bool, named: list[str], crs: QgsCoordinateReferenceSystem) -> Locator:
    """`named` and `crs` are for a table: its coordinate columns and their CRS, if the user gave them."""
    kind = QgsWkbTypes.geometryType(source.wkb_type)
    if use_z and kind in SHAPE_GEOMETRIES:
        message = tr("“{layer}” holds lines or polygons, which are measured on the map. Turn off “Use heights (Z)”.")
        raise QgsProcessingException(message.format(layer=source.name))
    if use_z and kind in (POINT_GEOMETRY, NO_GEOMETRY) and not QgsWkbTypes.hasZ(source.wkb_type):
        message = tr("“{layer}” has no Z values. Turn off “Use heights (Z)”, or add them with “Set Z value”.")
        raise QgsProcessingException(message.format(layer=source.name))
    if source.coordinate_fields:
        return ColumnLocator(source, list(source.coordinate_fields), source.crs)
    if kind == NO_GEOMETRY:
        return ColumnLocator(source, named, crs)
    locator = Locator(source, use_z)
    if kind in SHAPE_GEOMETRIES and source.driver == "CSV" and not source.crs.isValid():
        locator.crs = crs if crs.isValid() else _likely_crs(source)
    return locator


def check_has_points(source: Source) -> None:
    """For the algorithms that take no lines or polygons."""
    if QgsWkbTypes.geometryType(source.wkb_type) in SHAPE_GEOMETRIES:
        message = tr(
            "“{layer}” holds lines or polygons, and this algorithm takes only points. To find the isolated ones, use "
            "“Find global outliers”. If the layer has points too, add |geometrytype=Point to its path."
        )
        raise QgsProcessingException(message.format(layer=source.name))


def _likely_crs(source: Source) -> QgsCoordinateReferenceSystem:
    """Of shapes that a table has as WKT: longitude and latitude, unless most are too large for that."""
    vertices = [SHAPE_AS_WKT.match(cell) for row in source.sample for cell in row if isinstance(cell, str)]
    are_degrees = most(all(abs(float(number)) <= 360 for number in each.groups()) for each in vertices if each)
    return QgsCoordinateReferenceSystem(DEGREES if are_degrees else "")
