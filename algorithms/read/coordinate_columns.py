"""The points of a table: reading them from its coordinate columns, and writing them back."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsWkbTypes

from ...core.records import Reason
from ...core.space.metric import DEGREES
from ...language import shortened, tr
from ..compat import QgsProcessingException
from ..field_types import REAL
from .cell_text import text_in
from .columns import cells_of
from .integrity import remarks_on_sheets
from .locator import Locator
from .source import Source
from .tables import coordinate_names
from .tables.coordinate_names import Candidate, filled_cells
from .tables.notation import is_coordinate, written_like
from .tables.number_columns import NumberColumns
from .tables.pair_column import PairColumn

POINT_START = b"\1\1\0\0\0"  # of WKB: little-endian, and the type 1


class CoordinateColumns(Locator):
    """`named` is the field with both coordinates, or those of x and y, if the user gave them."""

    def __init__(self, source: Source, named: list[str], crs: QgsCoordinateReferenceSystem) -> None:
        self._source = source
        self._sample = source.sample
        others: list[Candidate] = []
        if named:
            self.columns = list(map(source.field_index, named))
            # A CRS that comes with the names is meant for them.
            in_degrees = not crs.isValid() and coordinate_names.say_degrees(self._names(self.columns))
        else:
            best, *others = self._candidates()
            self.columns = list(best.columns)
            in_degrees = best.in_degrees
        self._pairs = self._pair_column() if len(self.columns) == 1 else None
        self.crs = self._chosen_crs(crs, in_degrees)
        self.wkb_type = QgsWkbTypes.Type.Point
        self.remarks = self._remarks_on_choice(others)
        self._axes = (0, 1) if self.crs.isGeographic() else (None, None)
        self._signs = self._signs_by_name() if self.crs.isGeographic() and not self._pairs else [1, 1]
        all_coordinates = self._pairs.all_parts if self._pairs else partial(cells_of, source, self.columns)
        self._numbers = NumberColumns(source.name, all_coordinates, self._presumed_marks())

    @cached_property
    def decimal_mark(self) -> str:
        """The one that most of its coordinates have."""
        return self._numbers.decimal_mark(self.crs.isGeographic())

    def coordinates(self, batch: list[QgsFeature]) -> tuple[np.ndarray, np.ndarray | Reason]:
        return self.coordinates_in([[feature[column] for feature in batch] for column in self.columns])

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        """Like `coordinates`, from the values of `self.columns`."""
        xs, ys = self._pairs.split(columns[0], self.crs.isGeographic()) if self._pairs else columns
        xy = np.column_stack([self._numbers.read(xs, self._axes[0]), self._numbers.read(ys, self._axes[1])])
        xy *= self._signs
        return xy, np.isnan(xy).any(axis=1) * np.uint8(Reason.UNREADABLE)

    def complete(self, batch: list[QgsFeature], coordinates: np.ndarray) -> None:
        known, wkbs = points_as_wkb(coordinates)
        point = QgsGeometry()
        for feature, wkb in zip(compress(batch, known), wkbs):
            point.fromWkb(wkb)  # a third of the time that it takes to make a new one
            feature.setGeometry(point)
        for feature in compress(batch, map(operator.not_, known)):  # it may have held another row
            feature.clearGeometry()

    def cells(self, feature: QgsFeature, x: float, y: float) -> list[Any]:
        """The values of `self.columns` for a new place, written as the feature, or else its column, writes them."""
        if self._pairs:
            return [self._pairs.written(feature[self.columns[0]], x, y, self.crs.isGeographic(), self.decimal_mark)]
        return [self._cell(feature, axis, value * self._signs[axis]) for axis, value in enumerate((x, y))]

    def conclude(self, xy: np.ndarray) -> list[str]:
        """After all rows have been read: refuse a table without one place, and return further remarks for the log."""
        if np.isnan(xy).any(axis=1).all():
            raise self._unreadable()
        if not (self._pairs and self._pairs.has_guessed_order):
            return []
        remark = tr(
            "The column “{field}” does not tell which coordinate is first, so latitude was taken to be. "
            "If longitude is, rename the column to lon_lat."
        )
        return [remark.format(field=self._names(self.columns)[0])]

    def _names(self, columns: Sequence[int]) -> list[str]:
        return [self._source.fields.at(column).name() for column in columns]

    def _candidates(self) -> list[Candidate]:
        names = self._source.fields.names()
        if found := coordinate_names.find(names, self._sample):
            return found
        message = tr(
            "“{layer}” has no geometry, and no columns such as lon and lat among: {fields}. "
            "Name the two in X_FIELD and Y_FIELD, or one that holds both in X_FIELD."
        )
        cause = message.format(layer=self._source.name, fields=", ".join(names))
        raise QgsProcessingException(" ".join([cause, *remarks_on_sheets(self._source)]))

    def _chosen_crs(self, given: QgsCoordinateReferenceSystem, in_degrees: bool) -> QgsCoordinateReferenceSystem:
        if in_degrees and not given.isGeographic():  # a projected CRS is meant for the other tables of the run
            return QgsCoordinateReferenceSystem(DEGREES)
        if self._pairs and not given.isValid():
            return QgsCoordinateReferenceSystem(self._pairs.likely_crs())
        return given

    def _pair_column(self) -> PairColumn:
        name = self._names(self.columns)[0]
        first_cells = filled_cells(self._sample, self.columns[0])
        if first_cells and all(map(is_coordinate, first_cells)):
            message = tr("“{field}” holds one coordinate, not both. Name the column of the other in Y_FIELD.")
            raise QgsProcessingException(message.format(field=name))
        return PairColumn(name, first_cells, partial(cells_of, self._source, self.columns))

    def _remarks_on_choice(self, others: list[Candidate]) -> list[str]:
        names = self._names(self.columns)
        remark = (
            tr("Coordinates of “{layer}”: the column “{x}”, in {crs}.")
            if self._pairs
            else tr("Coordinates of “{layer}”: the columns “{x}” and “{y}”, in {crs}.")
        )
        crs_name = self.crs.authid() or self.crs.description() or tr("no CRS")
        remarks = [remark.format(layer=self._source.name, x=names[0], y=names[-1], crs=crs_name)]
        if others:
            remark = tr("Not used: {columns}. To use other columns, name them in X_FIELD and Y_FIELD.")
            remarks.append(remark.format(columns="; ".join(", ".join(self._names(each.columns)) for each in others)))
        return remarks

    def _signs_by_name(self) -> list[int]:
        first_cells = [filled_cells(self._sample, column) for column in self.columns]
        return coordinate_names.signs_of(self._names(self.columns), first_cells)

    def _presumed_marks(self) -> str:
        """The marks that stand before decimals where no number tells."""
        if self.crs.authid().startswith(("EPSG", "ESRI")):  # on a national grid, 530.000 may well be thousands
            return ""
        return ".," if self._source.separator == ";" else "."

    def _unreadable(self) -> QgsProcessingException:
        names = ", ".join(self._names(self.columns))
        for block in self._source.blocks(self.columns):
            for row in zip(*block.columns):
                texts = [shortened(text_in(cell)) for cell in row]
                if any(texts):
                    message = tr(
                        "No coordinates can be read from {fields} in “{layer}”, which has values such as {values}. "
                        "Write them like -3.57 or 3°34'W, or name other columns in X_FIELD and Y_FIELD."
                    )
                    values = ", ".join(f"“{text}”" for text in texts)
                    return QgsProcessingException(message.format(fields=names, layer=self._source.name, values=values))
        message = tr("“{layer}” has nothing in {fields}. Name other columns in X_FIELD and Y_FIELD.")
        return QgsProcessingException(message.format(fields=names, layer=self._source.name))

    def _cell(self, feature: QgsFeature, axis: int, value: float) -> Any:
        column = self.columns[axis]
        field = self._source.fields.at(column)
        if field.isNumeric():
            return value if field.type() == REAL else round(value)
        cells = (feature[column], *filled_cells(self._sample, column))
        example = next((cell for cell in cells if isinstance(cell, str) and is_coordinate(cell)), "")
        return written_like(example, value, self._axes[axis], self.decimal_mark)


def points_as_wkb(xy: np.ndarray, header: bytes = b"") -> tuple[list[bool], list[bytes]]:
    """Whether each row is a point, and the WKB of those that are, each after the header."""
    known = np.isfinite(xy).all(axis=1)
    start = header + POINT_START
    points = np.empty(np.count_nonzero(known), [("start", f"S{len(start)}"), ("xy", "<f8", 2)])
    points["start"] = start
    points["xy"] = xy[known]
    return known.tolist(), points.view(f"V{points.itemsize}").tolist()
