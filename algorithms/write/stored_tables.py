"""Reading what a file holds now, before an output replaces it."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Callable

from osgeo import gdal, ogr

from .. import sql
from ..tables.text_file import TextFile

MOST_TITLE_ROWS = 100


@dataclass(frozen=True)
class StoredTable:
    """The names of a table's columns, and a function that reads its rows as text.

    `rows` takes the positions of some columns, and may pass over the rows in which all of those are empty.
    Where the table has a `crs`, each row ends with one more cell: its geometry, as WKT.
    """

    names: list[str]
    rows: Callable[[Sequence[int]], Iterator[list[str]]]
    crs: str | None = None  # as WKT, which is empty for geometry without a CRS


def in_text_file(path: Path) -> Iterator[StoredTable]:
    """The file, even if it is in another encoding or has faults."""
    with path.open("rb") as start:
        is_utf16 = start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file = TextFile(path, "utf-16" if is_utf16 else "utf-8", wanted=["DECISION"], is_strict=False)

    def rows(_: Sequence[int]) -> Iterator[list[str]]:
        for block in file.blocks(range(len(file.names))):
            yield from map(list, zip(*block.columns))

    yield StoredTable(file.names, rows)


def in_dataset(dataset: gdal.Dataset, only: str = "") -> Iterator[StoredTable]:
    """Every layer of a file that GDAL has opened, or only the one of this name."""
    is_workbook = dataset.GetDriver().ShortName in ("XLSX", "ODS")
    for index in range(dataset.GetLayerCount()):
        layer = dataset.GetLayer(index)
        if only and layer.GetName().casefold() != only.casefold():
            continue
        names = [column.GetName() for column in layer.schema]
        if is_workbook:
            yield from _in_sheet(names, layer)
        else:
            crs = layer.GetSpatialRef()
            yield StoredTable(names, partial(_filled_rows, layer, names), crs.ExportToWkt() if crs else "")


def _in_sheet(first_row: list[str], sheet: ogr.Layer) -> Iterator[StoredTable]:
    """The sheet with each of its first rows as the header."""

    def rows(skipped: int, _: Sequence[int]) -> Iterator[list[str]]:
        return islice(chain([first_row], _all_rows(sheet)), skipped, None)

    for number, names in enumerate(list(islice(rows(0, ()), MOST_TITLE_ROWS))):
        yield StoredTable(names, partial(rows, number + 1))


def _filled_rows(layer: ogr.Layer, names: list[str], columns: Sequence[int]) -> Iterator[list[str]]:
    layer.SetAttributeFilter(sql.any_filled(names[column] for column in columns))
    layer.ResetReading()
    for feature in layer:
        geometry = feature.GetGeometryRef()
        yield [*_cells(feature), geometry.ExportToIsoWkt() if geometry else ""]
    layer.SetAttributeFilter(None)


def _all_rows(layer: ogr.Layer) -> Iterator[list[str]]:
    layer.ResetReading()
    return map(_cells, layer)


def _cells(feature: ogr.Feature) -> list[str]:
    return [feature.GetFieldAsString(column) for column in range(feature.GetFieldCount())]
