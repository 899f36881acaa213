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
from ...core.origins import InputDescription, Origins, TextForm
from ...core.records import Reason
from ...language import tr
from ..attributes import text_in
from ..compat import NO_GEOMETRY, QgsProcessingException
from ..read.coordinate_columns import ColumnLocator, cells_of
from ..read.crs import Transformer
from ..read.geometry_column import Locator, shape_fields
from ..read.record_reader import RecordReader, locate
from ..read.source import Source
from ..tables.block import Block
from ..tables.coordinates import possible_readers
from ..tables.finding import Cells
from ..tables.numbers import doubtful_mark, number_in
from ..write.table import Table
from .fields import ReviewFields, find_fields, possible_fields, to_remember
from .place_columns import KnownPlaces, PlaceColumns, first_values, remembered
from .places import Place, Projections, rounded_decimals, without_rounding

KNOWN_ROWS = 300  # enough to tell which columns hold the places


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


def remembered_columns(
    source: Source, description: InputDescription, projections: Projections
) -> list[PlaceColumns | None]:
    """One for each that the description names; None where they have been deleted or renamed since."""
    names = source.fields.names()
    origin_field = ReviewFields(names, description).named("OUT_ORIGIN")[0]
    origins = Origins.from_texts([row[origin_field] for row in source.sample])
    found = []
    for number, stored in enumerate(description.coordinate_columns):
        choices = remembered(cells_of(source), stored, projections)
        if description.version < 3:  # which stored no notation
            sample = Cells.of_rows(names, source.sample)
            choices = [each for it in choices for each in possible_readers(sample, it.parts, it.in_degrees)]
        # Where there is a choice, the right one gives the origins.
        firsts = first_values(number, origins, description, projections)
        known = KnownPlaces(names, source.sample, firsts, stored.crs, projections)
        found.append(known.best_of(choices, stored.crs)[0] if choices else None)
    return found


def fix_in(cells: Sequence[Any], layer_crs: str, projections: Projections, decimal_mark: str) -> Place:
    """From a record's FIX_X, FIX_Y and FIX_CRS. A coordinate is NaN if its cell holds none, or could be misread."""
    x_cell, y_cell, crs_cell = cells
    crs = text_in(crs_cell) or layer_crs
    if projections.described(crs).is_geographic:
        return Place(number_in(x_cell, 0), number_in(y_cell, 1), crs)
    x, y = (number_in(cell) if doubtful_mark(cell) in ("", ".", decimal_mark) else nan for cell in (x_cell, y_cell))
    return Place(x, y, crs)


class RememberedPlaces(ColumnLocator):
    """Each record lies where it stood when it was judged, unless its coordinate columns have been edited since."""

    def __init__(
        self,
        source: Source,
        description: InputDescription,
        given_crs: QgsCoordinateReferenceSystem,
        projections: Projections,
    ) -> None:
        super().__init__(source, [], projections.crs(description.crs) if description.crs else given_crs)
        self._description = description
        self._projections = projections
        self._remembered = remembered_columns(source, description, projections)
        self._origin = ReviewFields(source.fields.names(), description).named("OUT_ORIGIN")[0]
        self.columns = [self._origin, *(index for each in self._remembered if each for index in each.indices)]
        remark = tr("Coordinates of “{layer}”: as the review remembers them, in {crs}.")
        self.remarks = [remark.format(layer=source.name, crs=self.crs.authid() or description.crs or tr("no CRS"))]

    def decide(self) -> None:
        """The review has stored the decision."""

    def check(self, xy: np.ndarray) -> None:
        """A review may well hold only records without a place."""

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        cells = dict(zip(self.columns, columns))
        origins = Origins.from_texts(cells[self._origin])
        places = origins.places.copy()
        for number, each in enumerate(self._remembered):
            if each:
                first = first_values(number, origins, self._description, self._projections)
                written = each.columns.read([cells[index] for index in each.indices])
                now = without_rounding(first, written, rounded_decimals(first, written))
                is_edited = self._projections.gaps(first, now, each.crs) > 1
                places[is_edited] = self._projections.reproject(now[is_edited], each.crs, self._description.crs)
        return places, np.isnan(places).any(axis=1) * np.uint8(Reason.UNREADABLE)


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
        is_read_from_columns = isinstance(points.locator, ColumnLocator) and not self.is_saved_as_table
        self.description = None if is_read_from_columns else description
        self.shape_fields = shape_fields(self.source)
        found = find_fields(self.fields.names, named)
        self._named = [] if None in found else [index for index in found if index is not None]

    def require_verdicts(self) -> None:
        if not self.fields.is_review:
            message = tr(
                "“{layer}” has no field OUTLIER. Run “Find misplaced records” on it first, and use that result."
            )
            raise QgsProcessingException(message.format(layer=self.source.name))

    @cached_property
    def crs(self) -> str:
        return self.projections.text_of(self.points.locator.crs)

    @property
    def has_shapes(self) -> bool:
        """Whether the records are lines or polygons, as geometry or as text."""
        return self.points.has_shapes or (self.is_saved_as_table and bool(self.shape_fields))

    def cells(self, indices: Iterable[int]) -> dict[int, list[Any]]:
        """By field, the value of each record."""
        wanted = sorted(set(indices))
        return self._by_field(wanted, self.points.blocks(wanted) if wanted else ())

    def cells_of_findings(self, indices: Iterable[int]) -> dict[int, list[Any]]:
        """Likewise, but a record with no finding, decision, fix or comment may be left empty, where that is quicker."""
        quoted = list(map(QgsExpression.quotedColumnRef, self.source.fields.names()))
        entries = self.fields.named("DECISION")
        entries += [index for name in ("FIX_X", "FIX_Y", "OUT_COMMENT") for index in self.fields.indices(name)]
        is_outlier = f"{quoted[self.fields.indices('OUTLIER')[0]]} <> 0"
        condition = " OR ".join([is_outlier, *(f"{quoted[index]} IS NOT NULL" for index in entries)])
        wanted = sorted(set(indices))
        return self._by_field(wanted, self.points.blocks_where(condition, wanted))

    def rows(self, rows: Iterable[int], indices: Sequence[int]) -> Iterator[tuple[int, list[Any]]]:
        """Each of these rows, with its values in these fields."""
        wanted = np.unique(np.fromiter(rows, np.intp))
        for found, columns in self.points.blocks_with(wanted, indices) if len(wanted) else ():
            yield from ((row, values) for row, *values in zip(found.tolist(), *columns))

    def _by_field(self, indices: list[int], blocks: Iterable[Block]) -> dict[int, list[Any]]:
        cells: dict[int, list[Any]] = {index: [None] * len(self.points.ids) for index in indices}
        for rows, columns in blocks:
            for values, column in zip(cells.values(), columns):
                for row, value in zip(rows.tolist(), column):
                    values[row] = value
        return cells

    def place_columns(self, places: np.ndarray) -> list[PlaceColumns]:
        """The columns that hold these places of the records. Any that they were read from come first."""
        first = []
        if isinstance(self.points.locator, ColumnLocator) and not self.is_saved_as_table:
            first.append(PlaceColumns(self.points.locator.reader, self.crs))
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
        description = InputDescription(
            self.crs, tuple(each.stored() for each in place_columns), own_fields=self.own_fields(not_own)
        )
        dialect = self.source.dialect
        if dialect is None:
            return description
        # We write UTF-8, which a spreadsheet recognises only by the mark.
        has_bom = dialect.has_bom or not dialect.encoding.lower().startswith("utf-8")
        decimal_mark = place_columns[0].columns.notation.decimal_mark if place_columns else "."
        text_form = TextForm(dialect.separator, decimal_mark, has_bom, has_crlf=dialect.line_end == "\r\n")
        return replace(description, text_form=text_form)

    def own_fields(self, not_own: set[int]) -> tuple[str, ...]:
        """The names that a description lists, given the fields that are not the input's own."""
        return to_remember(name for index, name in enumerate(self.source.fields.names()) if index not in not_own)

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

    def with_places_in_columns(self, table: Table) -> Table:
        """Mark a table whose columns hold every place. More than x and y, such as heights, is still written as WKT."""
        if not self.has_shapes:
            return replace(table, has_coordinate_columns=table.wkb_type == QgsWkbTypes.Type.Point)
        has_wkt = self.is_saved_as_table or any(self.fields.names[each].upper() == "WKT" for each in self.shape_fields)
        return replace(table, has_coordinate_columns=has_wkt)


def filled(values: Iterable[Any]) -> dict[int, str]:
    """By row, the text of the cells that have any."""
    texts = ((row, text_in(value)) for row, value in enumerate(values) if value is not None and value != "")
    return {row: text for row, text in texts if text}
