"""The columns that hold the places of a review's records, beside their geometry or instead of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsFields

from ...core.origins import InputDescription, Origins, StoredColumns
from ...core.records import Reason
from ...core.space.metric import DEGREES
from ...language import tr
from ..attributes import REAL
from ..read.coordinate_columns import ColumnLocator, cells_of
from ..read.record_reader import RecordReader
from ..read.source import Source
from ..tables.column_names import say_degrees
from ..tables.coordinates import CoordinateColumns, possible_readers
from ..tables.finding import Candidate, Cells, Parts, named_candidates, unnamed_candidates, with_parts
from ..tables.numbers import numbers_in
from .fields import ReviewFields, possible_fields
from .places import Projections


@dataclass(frozen=True)
class PlaceColumns:
    """Coordinate columns, with the CRS that they are in."""

    columns: CoordinateColumns
    crs: str

    @property
    def indices(self) -> list[int]:
        return self.columns.indices

    def stored(self) -> StoredColumns:
        names = self.columns.cells.names
        parts = [names[column] if column is not None else "" for each in self.columns.parts for column in each[1:]]
        x, *y = self.columns.names
        return StoredColumns(x, "".join(y), self.crs, self.columns.notation, tuple(parts) if any(parts) else ())

    def read(self, records: RecordReader) -> np.ndarray:
        """x and y of every record; NaN where the cells hold none."""
        places = np.empty((len(records.ids), 2))
        for rows, cells in records.blocks(self.indices):
            places[rows] = self.columns.read(cells)
        return places

    def whole_degree_fields(self, fields: QgsFields) -> list[int]:
        """Those whose type could not hold a new place."""
        alone = [each.value for each in self.columns.parts if each.minutes is None and self.columns.in_degrees]
        return [index for index in alone if _kind(fields.at(index)) is int]

    def write(self, feature: QgsFeature, fields: QgsFields, xy: np.ndarray | None) -> None:
        """None clears the cells."""
        values: list[Any] = [None] * len(self.indices)
        if xy is not None:
            widened = self.whole_degree_fields(fields)
            kinds = [float if index in widened else _kind(fields.at(index)) for index in self.indices]
            old = [feature[index] for index in self.indices]
            values = self.columns.written(old, kinds, *xy.tolist())
        for index, value in zip(self.indices, values):
            feature[index] = value


def _kind(field: QgsField) -> type:
    if not field.isNumeric():
        return str
    return float if field.type() == REAL else int


@dataclass(frozen=True)
class KnownPlaces:
    """Some rows of a table whose places are known. They show which columns hold the places, and in what notation."""

    names: list[str]
    rows: list[list[Any]]
    places: np.ndarray
    crs: str
    projections: Projections

    def columns(self, named: list[int], skipped: set[int]) -> list[PlaceColumns]:
        """Those that the user named, and any others in which most records have their place."""
        cells = Cells.of_rows(self.names, self.rows)
        found = []
        taken = set(skipped)
        if named and taken.isdisjoint(named):
            candidate = Candidate(tuple(named), say_degrees([self.names[index] for index in named]))
            crs = DEGREES if candidate.in_degrees else self.crs
            found.append(self._holding(cells, candidate) or self.best_fit(cells, named, crs)[0])
            taken.update(found[0].indices)
        for candidate in self._candidates(cells):
            if taken.isdisjoint(candidate.columns) and (columns := self._holding(cells, candidate)):
                found.append(columns)
                taken.update(columns.indices)
        return found

    def best_fit(self, cells: Cells, indices: Sequence[int], crs: str) -> tuple[PlaceColumns, bool]:
        """These columns, in the best of all notations."""
        in_degrees = self.projections.described(crs).is_geographic
        return self.best_of(possible_readers(cells, with_parts(indices, in_degrees, cells), in_degrees), crs)

    def best_of(self, readers: Iterable[CoordinateColumns], crs: str) -> tuple[PlaceColumns, bool]:
        """The first that gives most places, and whether it gives those of most filled rows."""
        places = self.projections.reproject(self.places, self.crs, crs)
        fits = []
        for reader in readers:
            written = reader.read([[row[index] for row in self.rows] for index in reader.indices])
            has_both = np.isfinite(written + places).all(axis=1)
            fits.append((self.projections.agree(written, places, crs)[has_both].sum(), has_both.sum(), reader))
        agreeing, compared, reader = max(fits, key=lambda fit: fit[0])
        return PlaceColumns(reader, crs), bool(2 * agreeing > compared)

    def _candidates(self, cells: Cells) -> Iterator[Candidate]:
        """By their names, and then by their values."""
        yield from named_candidates(cells)
        yield from unnamed_candidates(cells)
        columns = [numbers_in(column) for column in zip(*self.rows)]
        xs, ys = ([index for index, values in enumerate(columns) if self._is_copy(values, axis)] for axis in (0, 1))
        yield from (Candidate((x, y), False) for x, y in zip(xs, ys) if x != y)

    def _is_copy(self, values: np.ndarray, axis: int) -> bool:
        coordinates = self.places[:, axis]
        is_same = np.isclose(values, coordinates, rtol=1e-7, atol=0)
        # A column of zeros is no copy of a layer that lies mostly at 0, 0.
        return len(set(coordinates[is_same].tolist())) > len(set(coordinates[np.isfinite(coordinates)].tolist())) / 2

    def _holding(self, cells: Cells, candidate: Candidate) -> PlaceColumns | None:
        """These columns, if they hold the places in the layer's CRS or in degrees, or are empty."""
        choices = [self.crs, DEGREES] if self.projections.described(self.crs).base else [self.crs]
        is_empty = not any(row[index] for row in self.rows for index in candidate.columns)
        for crs in reversed(choices) if candidate.in_degrees else choices:
            columns, holds_places = self.best_fit(cells, candidate.columns, crs)
            if holds_places or is_empty:
                return columns
        return None


def remembered_columns(
    source: Source, description: InputDescription, projections: Projections
) -> list[PlaceColumns | None]:
    """One for each that the description names; None where they have been deleted or renamed since."""
    names = source.fields.names()
    origin_field = ReviewFields(names, description).named("OUT_ORIGIN")[0]
    origins = Origins.from_texts([row[origin_field] for row in source.sample])
    found = []
    for number, stored in enumerate(description.coordinate_columns):
        choices = list(_readers(cells_of(source), stored, projections.described(stored.crs).is_geographic))
        if description.version < 3:  # which stored no notation
            sample = Cells.of_rows(names, source.sample)
            choices = [each for it in choices for each in possible_readers(sample, it.parts, it.in_degrees)]
        # Where there is a choice, the right one gives the origins.
        firsts = origins.first_cells(number, projections.reproject(origins.places, description.crs, stored.crs))
        known = KnownPlaces(names, source.sample, firsts, stored.crs, projections)
        found.append(known.best_of(choices, stored.crs)[0] if choices else None)
    return found


def _readers(cells: Cells, stored: StoredColumns, in_degrees: bool) -> Iterator[CoordinateColumns]:
    """None if one of the columns is gone, and several if a Shapefile has cut their names alike."""
    by_axis = [(name, *stored.parts[3 * axis : 3 * axis + 3]) for axis, name in enumerate(filter(None, stored[:2]))]
    names = [name for each in by_axis for name in each if name]
    for indices in product(*(possible_fields(cells.names, name) for name in names)):
        if len(set(indices)) == len(indices):
            index_of = dict(zip(names, indices))
            parts = tuple(Parts(index_of[value], *map(index_of.get, others)) for value, *others in by_axis)
            yield CoordinateColumns(cells, parts, in_degrees, stored.notation)


class RememberedPlaces(ColumnLocator):
    """Each record lies where it stood when it was judged, unless its coordinate columns have been edited since."""

    def __init__(
        self, source: Source, description: InputDescription, crs: QgsCoordinateReferenceSystem, projections: Projections
    ) -> None:
        """`crs` is the one that the user gave, for a review that has none."""
        super().__init__(source, [], projections.crs(description.crs) if description.crs else crs)
        self._crs_text = description.crs
        self._projections = projections
        self._remembered = remembered_columns(source, description, projections)
        origin_field = ReviewFields(source.fields.names(), description).named("OUT_ORIGIN")[0]
        self.columns = [origin_field, *(index for each in self._remembered if each for index in each.indices)]
        remark = tr("Coordinates of “{layer}”: as the review remembers them, in {crs}.")
        self.remarks = [remark.format(layer=source.name, crs=self.crs.authid() or description.crs or tr("no CRS"))]

    def decide(self) -> None:
        """The review has stored the decision."""

    def check(self, xy: np.ndarray) -> None:
        """A review may well hold only records without a place."""

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        cells = dict(zip(self.columns, columns))
        origins = Origins.from_texts(columns[0])
        places = origins.places.copy()
        for number, each in enumerate(self._remembered):
            if each:
                in_their_crs = self._projections.reproject(origins.places, self._crs_text, each.crs)
                first = origins.first_cells(number, in_their_crs)
                written = each.columns.read([cells[index] for index in each.indices])
                now, is_edited, _ = self._projections.edits(first, written, each.crs)
                places[is_edited] = self._projections.reproject(now[is_edited], each.crs, self._crs_text)
        return places, np.isnan(places).any(axis=1) * np.uint8(Reason.UNREADABLE)
