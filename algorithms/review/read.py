"""Opening a layer or a table that is, or is to become, a review."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsExpression, QgsWkbTypes

from ...core.columns import Column, measured
from ...core.origins import InputDescription
from ...language import tr
from ..attributes import text_in
from ..compat import NO_GEOMETRY, QgsProcessingException
from ..read.coordinate_columns import ColumnLocator
from ..read.crs import Transformer
from ..read.geometry_column import Locator, shape_fields
from ..read.record_reader import RecordReader, locate
from ..read.source import Source
from ..tables.numbers import doubtful_mark, number_in, numbers_in
from ..write.table import Change, Table, extended
from .fields import SCORES, ReviewFields, find_fields, possible_fields, to_remember
from .place_columns import KnownPlaces, PlaceColumns, RememberedPlaces
from .places import Place, Projections

KNOWN_ROWS = 300  # enough to tell which columns hold the places

Row = dict[int, Any]  # the values of a record, by field


def description_of(source: Source) -> InputDescription | None:
    """What the source says of its input, if it is a review that does. For the main thread."""
    indices = ReviewFields(source.fields.names()).named("OUT_ORIGIN")
    origins = (str(row[index]) for index in indices for row in source.sample)
    return next(filter(None, map(InputDescription.from_text, origins)), None)


def locate_records(
    source: Source, use_z: bool, named: list[str], crs: QgsCoordinateReferenceSystem, transform: Transformer
) -> Locator:
    """Like `locate`. But a review without geometry is read as it remembers, unless the user names other columns."""
    is_table = QgsWkbTypes.geometryType(source.wkb_type) == NO_GEOMETRY and not use_z
    if description := description_of(source) if is_table else None:
        names = [name for each in description.coordinate_columns for name in each[:2] if name]
        fields = {index for name in names for index in possible_fields(source.fields.names(), name)}
        if fields.issuperset(map(source.field_index, named)):
            return RememberedPlaces(source, description, crs, Projections(transform))
    return locate(source, use_z, named, crs)


def fix_in(cells: Sequence[Any], layer_crs: str, projections: Projections, decimal_mark: str) -> Place:
    """From a record's FIX_X, FIX_Y and FIX_CRS. A coordinate is NaN if its cell holds none, or could be misread."""
    x_cell, y_cell, crs_cell = cells
    crs = text_in(crs_cell) or layer_crs
    if projections.described(crs).is_geographic:
        return Place(number_in(x_cell, 0), number_in(y_cell, 1), crs)
    x, y = (number_in(cell) if doubtful_mark(cell) in ("", ".", decimal_mark) else nan for cell in (x_cell, y_cell))
    return Place(x, y, crs)


class Review:
    """Made on the main thread. `named` are the coordinate columns, if the user gave them.

    Its methods are for the worker thread, once the records have been read.
    """

    def __init__(self, points: RecordReader, named: list[str], transform: Transformer) -> None:
        self.points = points
        self.source = points.source
        self.projections = Projections(transform)
        self.is_saved_as_table = isinstance(points.locator, RememberedPlaces)
        description = description_of(self.source)
        self.fields = ReviewFields(self.source.fields.names(), description)
        # If the user has named other columns than the review remembers, its origins do not count.
        self.description = None if type(points.locator) is ColumnLocator else description
        self.shape_fields = shape_fields(self.source)
        found = [index for index in find_fields(self.fields.names, named) if index is not None]
        self._named = found if len(found) == len(named) else []

    def require_verdicts(self) -> None:
        if not self.fields.is_review:
            message = tr("“{layer}” has no field OUTLIER. Run “Find misplaced records” on it, and use that result.")
            raise QgsProcessingException(message.format(layer=self.source.name))

    @cached_property
    def crs(self) -> str:
        return self.projections.text_of(self.points.locator.crs)

    @property
    def has_shapes(self) -> bool:
        """Whether the records are lines or polygons, as geometry or as text."""
        return self.points.has_shapes or (self.is_saved_as_table and bool(self.shape_fields))

    def noted_rows(self) -> dict[int, Row]:
        """What our fields say of each record that is an outlier, or has a decision, a fix or a comment."""
        fields = self.fields
        verdict = fields.indices("OUTLIER")[0]
        entries = [*fields.named("DECISION"), *fields.indices("FIX_X", "FIX_Y", "OUT_COMMENT")]
        indices = sorted({*entries, *fields.indices("OUTLIER", "OUT_NOTE", "FIX_CRS", *SCORES), *fields.named("OLD_X")})
        quoted = list(map(QgsExpression.quotedColumnRef, self.source.fields.names()))
        condition = " OR ".join([f"{quoted[verdict]} <> 0", *(f"{quoted[index]} IS NOT NULL" for index in entries)])
        noted = {}
        for block in self.points.blocks_where(condition, indices):
            columns = dict(zip(indices, block.columns))
            is_noted = numbers_in([cell or 0 for cell in columns[verdict]]) == 1
            for index in entries:
                is_noted |= np.array([cell not in (None, "") for cell in columns[index]], bool)
            rows, cells = block.where(is_noted)
            noted.update({row: dict(zip(indices, values)) for row, *values in zip(rows.tolist(), *cells)})
        return noted

    def rows(self, rows: Iterable[int], indices: Sequence[int]) -> Iterator[tuple[int, list[Any]]]:
        """Each of these rows, with its values in these fields."""
        wanted = np.unique(np.fromiter(rows, np.intp))
        for found, columns in self.points.blocks_with(wanted, indices) if len(wanted) else ():
            yield from ((row, values) for row, *values in zip(found.tolist(), *columns))

    def place_columns(self, places: np.ndarray) -> list[PlaceColumns]:
        """The columns that hold these places of the records. Any that they were read from come first."""
        locator = self.points.locator
        first = [PlaceColumns(locator.reader, self.crs)] if type(locator) is ColumnLocator else []
        return first + self.further_place_columns(places, self.crs, first)

    def further_place_columns(self, places: np.ndarray, crs: str, known: list[PlaceColumns]) -> list[PlaceColumns]:
        """The columns, beyond the known ones, that hold these places of the records."""
        # Rows with different places, since a table may begin with any number of zeros or blanks.
        _, distinct = np.unique(np.nan_to_num(places[:, 0]), return_index=True)
        by_row = dict(sorted(self.rows(np.sort(distinct)[:KNOWN_ROWS], range(self.source.fields.count()))))
        sample = KnownPlaces(self.fields.names, list(by_row.values()), places[list(by_row)], crs, self.projections)
        former_places = {*self.fields.named("OLD_X"), *self.fields.named("OLD_Y")}
        skipped = {index for each in known for index in each.indices} | former_places | self.fields.ours
        return sample.columns(self._named, skipped)

    def describe(self, place_columns: list[PlaceColumns], not_own: set[int]) -> InputDescription:
        """What a review of this layer has to remember."""
        stored = tuple(each.stored() for each in place_columns)
        description = InputDescription(self.crs, stored, own_fields=to_remember(self.source.fields.names(), not_own))
        form = self.source.form
        if form and place_columns and place_columns[0].columns.notation.decimal_mark == ",":
            form = form._replace(decimal_mark=",")
        return replace(description, text_form=form) if form else description

    # Saving in a format without geometry

    def lacks_place(self, place_columns: list[PlaceColumns], places: np.ndarray) -> np.ndarray:
        """For each record, whether it has a place that none of these columns holds."""
        was_read_from_them = any(each.indices == self.points.locator.columns for each in place_columns)
        if self.has_shapes or was_read_from_them:  # shapes are written as WKT
            return np.zeros(len(places), bool)
        is_lacking = np.isfinite(places).all(axis=1)
        for each in place_columns:
            in_their_crs = self.projections.reproject(places, self.crs, each.crs)
            is_lacking &= ~self.projections.agree(each.read(self.points), in_their_crs, each.crs)
        return is_lacking

    def as_columns(self, places: np.ndarray) -> list[Column]:
        """These places, which are in the layer's CRS, under names by which we and QGIS will find them again."""
        names = ("lon", "lat") if self.projections.described(self.crs).is_geographic else ("x", "y")
        return [measured(name, places[:, axis]) for axis, name in enumerate(names)]

    def table(self, columns: list[Column], wanted: np.ndarray, change: Change | None, left_out: set[int]) -> Table:
        """Like `extended`, for columns that hold every place. More than x and y, such as heights, is written as WKT."""
        table = extended(self.points, columns, wanted, change, left_out)
        if not self.has_shapes:
            return replace(table, has_coordinate_columns=table.wkb_type == QgsWkbTypes.Type.Point)
        has_wkt = self.is_saved_as_table or any(self.fields.names[each].upper() == "WKT" for each in self.shape_fields)
        return replace(table, has_coordinate_columns=has_wkt)
