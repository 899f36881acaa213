"""What is to be written: most often an input's own rows, with the columns that a run adds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsFields, QgsWkbTypes

from ...core import progress
from ...core.columns import Column
from ...core.origins import TextForm
from ..attributes import LONG_INTEGER, REAL, TEXT, field, joined
from ..compat import is_null
from ..read.geometry_column import Wkbs, as_geometry, as_wkb
from ..read.misread import Misread, geojson_ids
from ..read.record_reader import RecordReader
from ..read.source import Source
from ..tables.block import GEOMETRY, Block
from ..tables.dialect import kinds_of_numbers


@dataclass(frozen=True)
class Table:
    """A layer to be written."""

    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    blocks: list[Block] | ExtendedRows  # with every field and then the geometry; they may be read more than once
    source: Source | None  # of its first fields
    added: dict[str, str]  # for each column that the run adds, the name that it really got
    has_coordinate_columns: bool = False  # so a format without geometry needs no column for that
    has_spare_key: bool = False  # the field with the name of the format's key is left out if it cannot be that
    id_field: str = ""  # holds the ids of features that came from GeoJSON
    text_form: TextForm = TextForm()  # noqa: RUF009 (it is a tuple)
    extent: list[float] | None = None  # west, south, east and north of where it is to open, if not around all of it


class Change(NamedTuple):
    """Gives a few rows of a source another geometry, and other values in some fields."""

    is_changed: np.ndarray  # for each row
    fields: list[int]
    apply: Callable[[QgsFeature, int], None]  # to a feature that has just those fields filled, given its row

    def apply_to(self, rows: np.ndarray, columns: dict[int, Sequence[Any]], fields: QgsFields) -> None:
        """`columns` has the values of these rows, by the index of their field."""
        changed = {index: list(columns[index]) for index in (*self.fields, GEOMETRY)}
        for position in np.flatnonzero(self.is_changed[rows]).tolist():
            feature = QgsFeature(fields)
            feature.setAttributes([changed[i][position] if i in changed else None for i in range(fields.count())])
            feature.setGeometry(as_geometry(changed[GEOMETRY][position]))
            self.apply(feature, int(rows[position]))
            for index in self.fields:
                changed[index][position] = None if is_null(feature[index]) else feature[index]
            changed[GEOMETRY][position] = as_wkb(feature.geometry())
        columns.update(changed)


@dataclass(frozen=True)
class ExtendedRows:
    """The rows of a source, or the wanted ones, with further columns. A block's ids are its rows among the records."""

    reader: RecordReader
    kept: list[int]  # the fields of the source that they have
    added: list[Column]
    wanted: np.ndarray  # for each row, whether it is written
    change: Change | None
    misread: Misread | None = None
    numbers: Mapping[int, type] | None = None  # int or float, for each field of text that is written as numbers

    def __iter__(self) -> Iterator[Block]:
        indices = [*sorted({*self.kept, *(self.change.fields if self.change else ())}), GEOMETRY]
        for block in self.reader.blocks(indices):
            rows, columns = block.where(self.wanted[block.ids])
            if not len(rows):
                continue
            own = dict(zip(indices, columns))
            if self.misread:
                ids = self.reader.ids[rows]
                own = {index: self.misread.corrected(index, ids, values) for index, values in own.items()}
            if self.change:
                self.change.apply_to(rows, own, self.reader.source.fields)
            for index, kind in (self.numbers or {}).items():
                own[index] = [kind(text.replace(",", ".")) if text else None for text in own[index]]
            added = [values_at(rows, column) for column in self.added]
            yield Block(rows, [*(own[index] for index in self.kept), *added, own[GEOMETRY]])


def extended(
    reader: RecordReader, columns: list[Column], wanted: np.ndarray, change: Change | None, left_out: Collection[int]
) -> Table:
    """The wanted rows of a source, with further fields."""
    source = reader.source
    kept = [index for index in range(source.fields.count()) if index not in left_out]
    fields, added = _with_columns(list(map(source.fields.at, kept)), columns)
    rows = ExtendedRows(reader, kept, columns, wanted, change)
    locator = reader.locator
    return Table(fields, locator.wkb_type, locator.crs, rows, source, added, bool(locator.columns))


def of_rows(own: list[QgsField], rows: Sequence[Sequence[Any]], columns: list[Column], wkbs: Wkbs = ()) -> Table:
    """A table without a source: these fields with their values in each row, then the columns, then any geometry."""
    fields, added = _with_columns(own, columns)
    ids = np.arange(len(rows))
    block = Block(ids, [*zip(*rows), *(values_at(ids, column) for column in columns), wkbs or [None] * len(rows)])
    blocks = [block] if rows else []
    return Table(fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem(), blocks, None, added)


def _with_columns(own: list[QgsField], columns: list[Column]) -> tuple[QgsFields, dict[str, str]]:
    """All the fields, and the name that each column really got."""
    fields = joined([*own, *(field(column.name, column.kind) for column in columns)])
    return fields, {column.name: name for column, name in zip(columns, fields.names()[len(own) :])}


def values_at(rows: np.ndarray, column: Column) -> list[Any]:
    """As a block holds them."""
    known = column.known[rows]
    values = np.full(len(rows), None)
    if known.any():
        values[known] = column.values[rows[known]]
    return list(values.tolist())


def as_stored(table: Table, to_geojson: bool = False) -> Table:
    """With what its source's file holds, where QGIS misreads that or leaves it out."""
    if not isinstance(table.blocks, ExtendedRows):
        return table
    misread = Misread(table.blocks.reader.source)
    rows = replace(table.blocks, misread=misread)
    table = _retyped(table, rows, dict.fromkeys(misread.text_fields, str))

    members, properties = geojson_ids(rows.reader.source)
    if not members or (members == properties and not to_geojson):
        return table
    values = [members.get(fid) for fid in rows.reader.ids.tolist()]
    known = np.array([each is not None for each in values])
    name = "id"
    if properties or name not in rows.reader.source.fields.names():  # GDAL makes a field of them only if some are text
        are_numbers = all(type(each) is int for each in members.values())
        fields = joined([*table.fields.toList(), QgsField(name, LONG_INTEGER if are_numbers else TEXT)])
        name = fields.names()[-1]
        added = [*rows.added, Column(name, int, np.array(values, object), known)]
        table = replace(table, fields=fields, blocks=replace(rows, added=added))
    # GDAL would give the id 0 to a feature that has none, so then they stay a field.
    return replace(table, id_field=name) if known.all() else table


def with_numbers(table: Table) -> Table:
    """With numbers for each column of a text file that would come back from them as it was written."""
    rows = table.blocks
    source = table.source
    if not (isinstance(rows, ExtendedRows) and source and source.driver == "CSV"):
        return table
    if source.path and source.path.with_suffix(".csvt").exists():  # which says what is text
        return table
    texts = [index for index in rows.kept if source.fields.at(index).type() == TEXT]
    with progress.share(0):
        kinds = kinds_of_numbers(source.blocks, texts, table.text_form.decimal_mark)
    coordinates = {*rows.reader.locator.columns, *(rows.change.fields if rows.change else ())}
    kinds |= dict.fromkeys(coordinates & kinds.keys(), float)  # a move needs decimals
    return _retyped(table, replace(rows, numbers=kinds), kinds)


def _retyped(table: Table, rows: ExtendedRows, kinds: Mapping[int, Any]) -> Table:
    """With these rows, in which some fields of the source have become str, int or float."""
    fields = table.fields.toList()
    for position, index in enumerate(rows.kept):
        if index in kinds:
            name = fields[position].name()
            fields[position] = QgsField(name, {int: LONG_INTEGER, float: REAL, str: TEXT}[kinds[index]])
    return replace(table, fields=joined(fields), blocks=rows)
