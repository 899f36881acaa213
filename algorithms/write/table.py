"""A layer to be written, such as a copy of an input with further columns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any, Callable, NamedTuple, Union

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsGeometry

from ...core.columns import Column
from ...core.origins import TextForm
from ..compat import field
from ..fields import joined
from ..loops import call_for_each
from ..read.feature_pool import FeaturePool
from ..read.misread import Misread
from ..read.records import RecordReader
from ..read.source import Source
from .cells import Cells

Places = Union[list[QgsGeometry], np.ndarray]  # of a batch; the points of a table are just x and y


class Change(NamedTuple):
    """Gives some features of a source another geometry, and other values in some fields."""

    is_changed: np.ndarray  # for each row
    fields: list[int]
    apply: Callable[[QgsFeature, int], None]  # to a feature, given its row


class Part(NamedTuple):
    """A batch of rows, by the column."""

    geometries: Places
    cells: list[Cells]  # by field


@dataclass(frozen=True)
class Extension:
    """The features of a source, or those of the wanted rows, with further columns. Iterating gives batches."""

    reader: RecordReader
    columns: list[Column]
    wanted: np.ndarray | None
    change: Change | None
    kept: list[int]  # the fields of the source that it has
    misread: Misread | None = None

    @property
    def has_every_field(self) -> bool:
        return len(self.kept) == self.reader.source.fields.count()

    def __iter__(self) -> Iterator[list[QgsFeature]]:
        return self._made_of_parts() if self.reader.is_table else self._extended_features()

    def parts(self) -> Iterator[Part]:
        """The same rows, by the column."""
        if self.reader.has_columns and not (self.misread and self.misread.text_fields):
            for columns, xy, rows in self._blocks():
                yield self._part(xy, columns, rows)
        else:
            for batch, rows in self._features():
                if batch:
                    yield self._part(*_taken_apart(batch), rows)

    def _part(self, geometries: Places, columns: list[Sequence[Any]], rows: np.ndarray) -> Part:
        own = [Cells.of(columns[index]) for index in self.kept]
        return Part(geometries, own + [Cells.of_column(column, rows) for column in self.columns])

    def _made_of_parts(self) -> Iterator[list[QgsFeature]]:
        pool = FeaturePool(QgsFields())
        for xy, cells in self.parts():
            batch = pool.take(len(xy))
            values = zip(*(each.spread(None) for each in cells))
            call_for_each(QgsFeature.setAttributes, batch, map(list, values))
            self.reader.locator.complete(batch, np.asarray(xy))
            yield batch

    def _extended_features(self) -> Iterator[list[QgsFeature]]:
        first = len(self.kept)
        end = max(self.kept, default=-1) + 1
        left_out = [index for index in range(end) if index not in self.kept]
        for batch, rows in self._features():
            # The values stay in QGIS: a date or a NULL is slow to bring into Python.
            if not self.has_every_field:
                call_for_each(QgsFeature.resizeAttributes, batch, repeat(end))
            for index in reversed(left_out):
                call_for_each(QgsFeature.deleteAttribute, batch, repeat(index))
            call_for_each(QgsFeature.resizeAttributes, batch, repeat(first + len(self.columns)))
            for index, column in enumerate(self.columns, start=first):
                cells = Cells.of_column(column, rows)
                call_for_each(QgsFeature.setAttribute, compress(batch, cells.known), repeat(index), cells.values)
            yield batch

    def _features(self) -> Iterator[tuple[list[QgsFeature], np.ndarray]]:
        """Batches of the source's wanted features, as they are to be written, each with its rows."""
        for batch, rows in self.reader.features(self.kept):
            if self.wanted is not None:
                is_wanted = self.wanted[rows]
                batch = list(compress(batch, is_wanted.tolist()))
                rows = rows[is_wanted]
            if self.misread:
                self.misread.correct(batch)
            if self.change:
                for position in np.flatnonzero(self.change.is_changed[rows]).tolist():
                    self.change.apply(batch[position], int(rows[position]))
            yield batch, rows  # even if it is empty: see FeaturePool

    def _blocks(self) -> Iterator[tuple[list[Sequence[Any]], np.ndarray, np.ndarray]]:
        """Likewise by the column: the values of each field, x and y, and the rows."""
        for block in self.reader.blocks(range(self.reader.source.fields.count())):
            rows, columns = block if self.wanted is None else block.where(self.wanted[block.ids])
            xy = self.reader.coordinates[rows]
            if self.change:
                self._apply(self.change, columns, xy, rows)
            if len(rows):
                yield columns, xy, rows

    def _apply(self, change: Change, columns: list[Sequence[Any]], xy: np.ndarray, rows: np.ndarray) -> None:
        """Only a row that changes has to become a feature."""
        changed = {index: list(columns[index]) for index in change.fields}
        for position in np.flatnonzero(change.is_changed[rows]).tolist():
            feature = QgsFeature(self.reader.source.fields)
            feature.setAttributes([column[position] for column in columns])
            change.apply(feature, int(rows[position]))
            point = feature.geometry().vertexAt(0)  # NaN if there is none
            xy[position] = point.x(), point.y()
            for index, values in changed.items():
                values[position] = feature[index]
        for index, values in changed.items():
            columns[index] = values


@dataclass(frozen=True)
class Table:
    """A layer to be written."""

    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    batches: Iterable[list[QgsFeature]]  # not an iterator, because they may be read more than once
    source: Source | None  # of its first fields
    added: dict[str, str]  # for each column that the run adds, the name that it really got
    has_coordinate_columns: bool = False  # so a format without geometry needs no column for that
    has_spare_key: bool = False  # the field with the name of the format's key is left out if it cannot be that
    id_field: str = ""  # holds the ids of features that came from GeoJSON
    text_form: TextForm = TextForm()  # noqa: RUF009 (it is a tuple)
    extent: list[float] | None = None  # west, south, east and north of where it is to open, if not around all of it

    def __post_init__(self) -> None:
        if isinstance(self.batches, Iterator):
            raise TypeError("The batches of a table must be repeatable.")

    @property
    def extension(self) -> Extension | None:
        return self.batches if isinstance(self.batches, Extension) else None

    def parts(self) -> Iterator[Part]:
        """Its batches, by the column."""
        if self.extension:
            yield from self.extension.parts()
            return
        for geometries, columns in map(_taken_apart, filter(None, self.batches)):
            yield Part(geometries, list(map(Cells.of, columns)))


def extended(
    reader: RecordReader,
    columns: list[Column],
    wanted: np.ndarray | None = None,
    change: Change | None = None,
    left_out: Collection[int] = (),
) -> Table:
    """The features of a source, or those of the wanted rows, with further fields."""
    source = reader.source
    kept = [index for index in range(source.fields.count()) if index not in left_out]
    fields = joined([*map(source.fields.at, kept), *(field(column.name, column.kind) for column in columns)])
    added_names = fields.names()[len(kept) :]
    added = {column.name: name for column, name in zip(columns, added_names)}
    extension = Extension(reader, columns, wanted, change, kept)
    locator = reader.locator
    return Table(fields, locator.wkb_type, locator.crs, extension, source, added, bool(locator.columns))


def _taken_apart(batch: list[QgsFeature]) -> tuple[list[QgsGeometry], list[Sequence[Any]]]:
    """The geometries, and the values of each field."""
    return list(map(QgsFeature.geometry, batch)), list(zip(*map(QgsFeature.attributes, batch)))
