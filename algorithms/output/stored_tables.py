"""Reading what a file holds now, before an output replaces it."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Callable

from osgeo import gdal, ogr

from .. import sql

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 100
LONGEST_CELL = 2**31 - 1  # characters; Python's own limit is less than a long WKT


@dataclass(frozen=True)
class StoredTable:
    """The names of a table's columns, and a function that reads its rows as text.

    `rows` takes the positions of some columns, and may pass over the rows in which all of those are empty.
    """

    names: list[str]
    rows: Callable[[Sequence[int]], Iterator[list[str]]]


def in_text_file(path: Path) -> Iterator[StoredTable]:
    """Every way to read the file: by each separator, with each of its first lines as the header."""
    csv.field_size_limit(LONGEST_CELL)
    for number, line in enumerate(islice(_lines(path), MOST_TITLE_ROWS)):
        for separator in SEPARATORS:
            names = next(csv.reader([line], delimiter=separator), [])
            yield StoredTable(names, partial(_text_rows, path, separator, number + 1))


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
            yield StoredTable(names, partial(_filled_rows, layer, names))


def _lines(path: Path) -> Iterator[str]:
    """A letter that is not UTF-8 comes out wrong, but the lines and their separators stay."""
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig", errors="replace") as text:
        for line in text:
            yield line.replace("\0", "")  # which makes UTF-16 readable even without its mark


def _text_rows(path: Path, separator: str, skipped: int, _: Sequence[int]) -> Iterator[list[str]]:
    return csv.reader(islice(_lines(path), skipped, None), delimiter=separator)


def _in_sheet(first_row: list[str], sheet: ogr.Layer) -> Iterator[StoredTable]:
    """The sheet with each of its first rows as the header."""

    def rows(skipped: int, _: Sequence[int]) -> Iterator[list[str]]:
        return islice(chain([first_row], _all_rows(sheet)), skipped, None)

    for number, names in enumerate(list(islice(rows(0, ()), MOST_TITLE_ROWS))):
        yield StoredTable(names, partial(rows, number + 1))


def _filled_rows(layer: ogr.Layer, names: list[str], columns: Sequence[int]) -> Iterator[list[str]]:
    layer.SetAttributeFilter(sql.any_filled(names[column] for column in columns))
    yield from _all_rows(layer)
    layer.SetAttributeFilter(None)


def _all_rows(layer: ogr.Layer) -> Iterator[list[str]]:
    layer.ResetReading()
    for feature in layer:
        yield [feature.GetFieldAsString(column) for column in range(feature.GetFieldCount())]
