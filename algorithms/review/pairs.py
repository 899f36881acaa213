"""The columns that hold a record's place, beside its geometry or instead of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import QgsFeature

from ...core.origins import ColumnNames, Origins, Traits
from ...core.space.metric import DEGREES
from ..compat import QgsProcessingException
from ..read.coordinate_columns import CoordinateColumns
from ..read.records import RecordReader
from ..read.source import Source
from ..read.tables import coordinate_names
from ..read.tables.errors import TableError
from ..read.tables.number_columns import numbers_in
from .cells import Cells
from .own_fields import find_field
from .projections import LOOSELY, Projections


@dataclass(frozen=True)
class ColumnPair:
    """Two columns with x and y, or one with both, and the CRS that they are in."""

    columns: CoordinateColumns
    crs: str
    names: ColumnNames

    @classmethod
    def of(cls, source: Source, indices: list[int], crs: str, projections: Projections) -> ColumnPair:
        names = [source.fields.at(index).name() for index in indices]
        columns = CoordinateColumns(source, names, projections.crs(crs))
        return cls(columns, crs, ColumnNames(names[0], "".join(names[1:]), crs))

    @property
    def indices(self) -> list[int]:
        return self.columns.columns

    def places(self, cells: Cells) -> np.ndarray:
        """In its own CRS; NaN where the cells hold none."""
        return self.columns.coordinates_in([cells[index] for index in self.indices])[0]

    def read_places(self, reader: RecordReader) -> np.ndarray:
        """Likewise, for every record."""
        places = np.empty((len(reader.ids), 2))
        for rows, columns in reader.blocks(self.indices):
            places[rows] = self.columns.coordinates_in(columns)[0]
        return places

    def write(self, feature: QgsFeature, xy: np.ndarray | None) -> None:
        values = [None, None] if xy is None else self.columns.cells(feature, *xy.tolist())
        for index, value in zip(self.indices, values):
            feature[index] = value


def remembered_pairs(source: Source, traits: Traits, projections: Projections) -> list[ColumnPair | None]:
    """One for each pair that the review remembers; None if it has been deleted or renamed since."""
    pairs: list[ColumnPair | None] = []
    for x, y, crs in traits.coordinate_columns:
        indices = [find_field(source, name) for name in (x, y) if name]
        found = [index for index in indices if index is not None]
        pairs.append(ColumnPair.of(source, found, crs, projections) if found == indices else None)
    return pairs


def first_values(number: int, crs: str, origins: Origins, origins_crs: str, projections: Projections) -> np.ndarray:
    """What the remembered pair with this number and this CRS held when the records were judged."""
    values = projections.reproject(origins.places, origins_crs, crs).copy()
    for row, cells in origins.odd_cells.items():
        if xy := cells[2 * number : 2 * number + 2]:
            values[row] = xy
    return values


@dataclass(frozen=True)
class Sample:
    """The first records of a source, by which to find the columns that hold their places."""

    source: Source
    rows: list[list[Any]]
    places: np.ndarray
    crs: str
    projections: Projections

    def pairs(self, named: list[int], skipped: set[int]) -> list[ColumnPair]:
        """Those that the user named, and any others in which most records have their place."""
        found = []
        taken = set(skipped)
        if named and taken.isdisjoint(named):
            degrees_by_name = coordinate_names.say_degrees([self.source.fields.at(index).name() for index in named])
            fallback = ColumnPair.of(self.source, named, DEGREES if degrees_by_name else self.crs, self.projections)
            found.append(self._holding(named, degrees_by_name) or fallback)
            taken.update(named)
        for indices, in_degrees in self._candidates():
            if taken.isdisjoint(indices) and (pair := self._holding(indices, in_degrees)):
                found.append(pair)
                taken.update(indices)
        return found

    def _candidates(self) -> Iterator[tuple[list[int], bool]]:
        """By their names, and then by their values. With each, whether its names say degrees."""
        for candidate in coordinate_names.find(self.source.fields.names(), self.rows):
            yield list(candidate.columns), candidate.in_degrees
        columns = [numbers_in(column, None) for column in zip(*self.rows)]
        xs, ys = ([index for index, values in enumerate(columns) if self._is_copy(values, axis)] for axis in (0, 1))
        for x, y in zip(xs, ys):
            if x != y:
                yield [x, y], False

    def _is_copy(self, values: np.ndarray, axis: int) -> bool:
        coordinates = self.places[:, axis]
        is_same = np.isclose(values, coordinates, rtol=1e-7, atol=0)
        # A column of zeros is no copy of a layer that lies mostly at 0, 0.
        return len(set(coordinates[is_same].tolist())) > len(set(coordinates[np.isfinite(coordinates)].tolist())) / 2

    def _holding(self, indices: list[int], in_degrees: bool) -> ColumnPair | None:
        """These columns, if they hold the places in the layer's CRS or in degrees."""
        layer_crs = self.projections.described(self.crs)
        choices = [self.crs, DEGREES] if layer_crs.base else [self.crs]
        cells = {index: [row[index] for row in self.rows] for index in indices}
        for crs in reversed(choices) if in_degrees else choices:
            with suppress(TableError, QgsProcessingException):  # then they are no coordinates
                pair = ColumnPair.of(self.source, indices, crs, self.projections)
                written = pair.places(cells)
                places = self.projections.reproject(self.places, self.crs, crs)
                has_both = np.isfinite(written + places).all(axis=1)
                is_empty = not any(any(column) for column in cells.values())
                if is_empty or 2 * agree(written, places, crs, self.projections)[has_both].sum() > has_both.sum():
                    return pair
        return None


def agree(written: np.ndarray, places: np.ndarray, crs: str, projections: Projections) -> np.ndarray:
    """Whether each row of some columns holds its place, given that they may be rounded."""
    is_rounded_place = (np.abs(written - places) <= _step(written)).all(axis=1)
    return is_rounded_place | (projections.gaps(places, written, crs) <= LOOSELY)


def _step(written: np.ndarray) -> float:
    """The power of ten to which most of these numbers are rounded, or 0."""
    numbers = written[np.isfinite(written) & (written != 0)][:1000]
    for decimals in range(-3, 7):
        if 2 * np.count_nonzero(numbers.round(decimals) == numbers) > len(numbers):
            return 10.0**-decimals
    return 0.0
