"""Changing a table's values or their order where a format would otherwise lose, misplace or compute them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any, Callable

from qgis.core import QgsFeature, QgsField, QgsGeometry
from qgis.PyQt.QtCore import QByteArray

from ..compat import field
from ..fields import free_name, joined
from ..formats import OBJECT, Format
from ..read.labels import as_text
from .table import Table

# The types that QGIS can write nowhere, or not with mixed values.
UNWRITABLE = ("json", "jsonb", "hstore", "geometry", "geography")
# In SQLite, QGIS gives a field "ogc_fid" this name.
OGC_FID_AS_WRITTEN = "ogc_fid0"
# Text that a spreadsheet would compute. A number or a coordinate, such as -10,5 or -10°30'S, is left alone.
FORMULA = re.compile(r"""[=@]|[+-](?![.,]?\d[\d.,°º'′’"″ ]*(e[+-]?\d+)?[NSEWO]?\Z)""", re.IGNORECASE)  # noqa: RUF001


def storable(table: Table, row: Format) -> Table:
    """With text for the values that the format cannot hold: JSON, WKT, hexadecimal or a time."""
    fields = table.fields.toList()
    indices = [
        index
        for index, each in enumerate(fields)
        if each.typeName().lower() in UNWRITABLE or each.type() in (OBJECT, *row.lacks)
    ]
    # QGIS 3.22 reads the plain values among objects as nothing.
    stored = table.source.as_stored() if indices and table.source and table.source.path else None

    def text(feature: QgsFeature, index: int, value: Any) -> str | None:
        if value is None and stored and table.source and (in_file := stored[1].GetFeature(feature.id())):
            value = in_file.items().get(table.source.fields.at(index).name())
        if isinstance(value, (dict, list, bool)):
            return json.dumps(value, ensure_ascii=False, default=as_text)
        if isinstance(value, QByteArray):
            return value.data().hex()
        return value.asWkt() or None if isinstance(value, QgsGeometry) else as_text(value)

    def convert(feature: QgsFeature) -> list[Any]:
        values = enumerate(feature.attributes())
        return [text(feature, index, value) if index in indices else value for index, value in values]

    fields = [field(each.name(), str) if index in indices else each for index, each in enumerate(fields)]
    return _converted(table, fields, convert) if indices else table


def without_formulas(table: Table, escaped: list[str]) -> Table:
    """Adds to `escaped` each text that gets an apostrophe, as the table is written."""

    def plain(value: Any) -> Any:
        if not (isinstance(value, str) and FORMULA.match(value)):
            return value
        escaped.append(value)
        return f"'{value}"

    fields = table.fields.toList()
    for each in fields:
        each.setName(plain(each.name()))
    return _converted(table, fields, lambda feature: list(map(plain, feature.attributes())))


def noting_unplaced(table: Table, rows: list[int]) -> Table:
    """Adds to `rows` the number, from 1, of each that has no point, as the table is written."""
    numbers = count(1)

    def batches() -> Iterator[list[QgsFeature]]:
        for batch in table.batches:
            rows.extend(number for feature, number in zip(batch, numbers) if feature.geometry().isEmpty())
            yield batch

    return replace(table, batches=batches())


def keyed(table: Table, key: str) -> tuple[Table, str]:
    """A field with the key's name stays the key if that changes neither the rows nor their order."""
    fields = table.fields.toList()
    index = next((index for index, each in enumerate(fields) if each.name().casefold() == key.casefold()), None)
    if index is None or not table.rises(index, least=0 if key == "fid" else 1):
        return table, free_name(key, table.fields)
    # Anywhere but first, QGIS would exchange its values with the first field's.
    order = [index, *range(index), *range(index + 1, len(fields))]
    moved = _converted(table, [fields[i] for i in order], lambda feature: [feature[i] for i in order])
    return moved if index else table, OGC_FID_AS_WRITTEN if key == "ogc_fid" else fields[index].name()


def _converted(table: Table, fields: list[QgsField], convert: Callable[[QgsFeature], list[Any]]) -> Table:
    def batches() -> Iterator[list[QgsFeature]]:
        for batch in table.batches:
            for feature in batch:
                feature.setAttributes(convert(feature))
            yield batch

    return replace(table, fields=joined(fields), batches=batches(), copy=None)
