"""A layer to be written, such as a copy of an input with further columns."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any, Callable, NamedTuple

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime, QVariant

from ...core.columns import Column
from ...core.origins import TextForm
from ..compat import field
from ..fields import joined
from ..read.points import PointReader
from ..read.source import Source
from ..read.stored import Misread

NULLABLE_TYPES = (QVariant, QByteArray, QDate, QDateTime, QTime)


class Change(NamedTuple):
    """Gives some features of a source another geometry, and other values in some fields."""

    is_changed: np.ndarray  # for each row
    fields: list[int]
    apply: Callable[[QgsFeature, int], None]  # to a feature, given its row


class Cells(NamedTuple):
    """One field of a batch of features."""

    known: Sequence[bool]  # for each feature, false where it is NULL
    values: Sequence[Any]  # of the others

    @classmethod
    def of(cls, attributes: Sequence[Any]) -> Cells:
        if set(map(type, attributes)) <= {str, int, float, bool}:
            return cls([True] * len(attributes), attributes)
        known = [not is_missing(value) for value in attributes]
        return cls(known, list(compress(attributes, known)))


@dataclass(frozen=True)
class Extension:
    """The features of a source, or those of the wanted rows, with further columns. Iterating gives batches."""

    reader: PointReader
    columns: list[Column]
    wanted: np.ndarray | None
    change: Change | None
    kept: list[int]  # the fields of the source that it has
    misread: Misread | None = None

    @property
    def has_every_field(self) -> bool:
        return len(self.kept) == self.reader.source.fields.count()

    @property
    def only_adds(self) -> bool:
        """Whether it has all of the source, unchanged."""
        return self.has_every_field and self.wanted is None and self.change is None

    def __iter__(self) -> Iterator[list[QgsFeature]]:
        first = len(self.kept)
        for batch, added in self.parts():
            call_for_each(QgsFeature.resizeAttributes, batch, repeat(first + len(added)))
            for index, cells in enumerate(added, start=first):
                call_for_each(QgsFeature.setAttribute, compress(batch, cells.known), repeat(index), cells.values)
            yield batch

    def parts(self) -> Iterator[tuple[list[QgsFeature], list[Cells]]]:
        """Batches of the source's features, each with the cells of the further columns."""
        for batch, rows in self.reader.features():
            if self.wanted is not None:
                is_wanted = self.wanted[rows]
                batch = list(compress(batch, is_wanted.tolist()))
                rows = rows[is_wanted]
            if self.misread:
                self.misread.correct(batch)
            if self.change:
                for position in np.flatnonzero(self.change.is_changed[rows]).tolist():
                    self.change.apply(batch[position], int(rows[position]))
            if not self.has_every_field:
                is_kept = [index in self.kept for index in range(self.reader.source.fields.count())]
                values = map(compress, map(QgsFeature.attributes, batch), repeat(is_kept))
                call_for_each(QgsFeature.setAttributes, batch, map(list, values))
            yield batch, [_cells_of(column, rows) for column in self.columns]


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
    id_field: str = ""  # holds the ids of features that came from GeoJSON
    text_form: TextForm = TextForm()  # noqa: RUF009 (it is a tuple)
    extent: list[float] | None = None  # west, south, east and north of where it is to open, if not around all of it

    def __post_init__(self) -> None:
        if isinstance(self.batches, Iterator):
            raise TypeError("The batches of a table must be repeatable.")

    @property
    def extension(self) -> Extension | None:
        return self.batches if isinstance(self.batches, Extension) else None

    def by_field(self) -> Iterator[tuple[list[QgsFeature], list[Cells]]]:
        """Batches of features, for their geometry, each with the cells of every field."""
        parts = self.extension.parts() if self.extension else ((batch, []) for batch in self.batches)
        for batch, added in parts:
            if batch:
                attributes = zip(*map(QgsFeature.attributes, batch))
                yield batch, [*map(Cells.of, attributes), *added]


def extended(
    reader: PointReader,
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
    geometries = reader.geometries
    return Table(fields, geometries.wkb_type, geometries.crs, extension, source, added, bool(geometries.columns))


def is_missing(value: Any) -> bool:
    """Whether it is NULL, in any of the forms that QGIS gives."""
    return value is None or (isinstance(value, NULLABLE_TYPES) and value.isNull())


def call_for_each(function: Callable[..., object], *arguments: Iterable[Any]) -> None:
    """Like a `for` loop, but in C, which saves a third of the time."""
    deque(map(function, *arguments), maxlen=0)


def _cells_of(column: Column, rows: np.ndarray) -> Cells:
    known = column.known[rows]
    return Cells(known.tolist(), column.values[rows[known]].tolist())
