"""The types of column that a field can have in a file. The first that holds all its values is used."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, Callable

import numpy as np
from osgeo import ogr
from qgis.core import QgsField
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime

from ..formats import GEODATABASE, SHAPEFILE, Format, Holds
from . import values
from .rows import SET_BYTES, SET_INTEGER, SET_REAL, SET_TEXT, Setter
from .values import has_zone, lossless_text

Values = Sequence[Any]
QUARTER_HOUR = 15 * 60  # GDAL knows no time zone in between
LIST_TYPES = {
    values.INTEGER: (ogr.OFTIntegerList, int),
    values.LONG_INTEGER: (ogr.OFTInteger64List, int),
    values.REAL: (ogr.OFTRealList, float),
    values.TEXT: (ogr.OFTStringList, str),
}


@dataclass(frozen=True)
class ColumnType:
    """A type of column, with the test of what it holds and the way to fill it."""

    ogr_type: int
    holds: Callable[[Values], bool]  # is given at least one value, and no NULL
    setter: Setter = SET_TEXT
    encode: Callable[[Any], Any] | None = lossless_text  # turns a value into what the setter takes
    subtype: int = ogr.OFSTNone
    width: int = 0
    precision: int = 0


def column_types(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    """In order of preference. The last is text, which holds anything.

    `may_round` is for the numbers that a run computes, whose last digits mean nothing.
    """
    text = ColumnType(ogr.OFTString, _always, width=254 if file_format is SHAPEFILE else 0)
    return [*_typed(field, file_format, may_round), text]


def _typed(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    kind = field.type()
    holds = file_format.holds
    is_json = kind in (values.OBJECT, values.LIST, values.TEXT_LIST) or field.typeName().lower() == "json"
    if is_json and Holds.JSON in holds:
        return [ColumnType(ogr.OFTString, _always, subtype=ogr.OFSTJSON)]
    if kind in (values.LIST, values.TEXT_LIST) and Holds.LISTS in holds:
        return _lists(values.TEXT if kind == values.TEXT_LIST else int(field.subType()))
    if kind == values.TEXT and 0 < field.length() <= (file_format.longest_text or math.inf):
        return [ColumnType(ogr.OFTString, partial(_are_short_texts, field.length()), width=field.length())]
    if kind == values.BOOLEAN:
        return [ColumnType(ogr.OFTInteger, _are_booleans, SET_INTEGER, int, ogr.OFSTBoolean)]
    if kind == values.REAL and Holds.REALS in holds:
        return _reals(field, file_format, may_round)
    if kind != values.REAL and field.isNumeric():
        return _integers(kind == values.INTEGER, file_format)
    if kind == values.BYTES and Holds.BYTES in holds:
        return [ColumnType(ogr.OFTBinary, partial(_are_all, QByteArray), SET_BYTES)]
    if kind == values.DATE and Holds.DATES in holds:
        ogr_type = ogr.OFTDateTime if file_format is GEODATABASE else ogr.OFTDate  # which holds a date as its midnight
        return [ColumnType(ogr_type, partial(_are_dates, file_format))]
    if kind == values.TIME and Holds.TIMES in holds:
        return [ColumnType(ogr.OFTTime, partial(_are_times, file_format))]
    if kind == values.DATE_TIME and Holds.DATE_TIMES in holds:
        return [ColumnType(ogr.OFTDateTime, partial(_are_moments, file_format, zone)) for zone in _zones(holds)]
    return []


def _integers(is_short: bool, file_format: Format) -> list[ColumnType]:
    def up_to(largest: int, ogr_type: int) -> ColumnType:
        return ColumnType(ogr_type, partial(_are_integers, largest), SET_INTEGER, None)

    largest_short = 2**31 - 1
    if file_format.largest_integer == largest_short:
        return [up_to(largest_short, ogr.OFTInteger)]
    long = up_to(file_format.largest_integer, ogr.OFTInteger64)
    return [up_to(largest_short, ogr.OFTInteger), long] if is_short else [long]


def _reals(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    def real(holds: Callable[[Values], bool], width: int = 0, precision: int = 0) -> ColumnType:
        def holds_all(numbers: Values) -> bool:
            return _are_reals(file_format, numbers) and (may_round or holds(numbers))

        return ColumnType(ogr.OFTReal, holds_all, SET_REAL, float, width=width, precision=precision)

    if file_format is SHAPEFILE:
        declared = [(field.length() + 1, field.precision())] if 0 < field.precision() < field.length() < 40 else []
        sizes = [*declared, (24, 15), (40, 25)]
        return [real(partial(_fit_exactly, *size), *size) for size in sizes]
    if file_format.decimals:
        return [real(partial(_keep_15_digits, file_format.decimals))]
    return [real(_always)]


def _lists(item_kind: int) -> list[ColumnType]:
    if item_kind not in LIST_TYPES:
        return []
    ogr_type, item_type = LIST_TYPES[item_kind]

    def holds(lists: Values) -> bool:
        return _are_all(list, lists) and all(_are_all(item_type, items) for items in lists)

    return [ColumnType(ogr_type, holds)]


def _zones(holds: Holds) -> list[Callable[[QDateTime], bool]]:
    """For each type of column, the test that it holds a moment's time zone."""
    if Holds.ZONES in holds:
        return [lambda moment: not has_zone(moment) or moment.offsetFromUtc() % QUARTER_HOUR == 0]
    zones: list[Callable[[QDateTime], bool]] = [lambda moment: not has_zone(moment)]
    if Holds.UTC in holds:
        zones.append(lambda moment: has_zone(moment) and moment.offsetFromUtc() == 0)
    return zones


def _always(_: Values) -> bool:
    return True


def _are_all(kind: type, items: Values) -> bool:
    return set(map(type, items)) <= {kind}


def _are_booleans(items: Values) -> bool:
    return set(map(type, items)) <= {bool, int} and set(items) <= {0, 1}


def _are_short_texts(width: int, texts: Values) -> bool:
    return _are_all(str, texts) and max(map(len, texts)) <= width


def _are_integers(largest: int, numbers: Values) -> bool:
    return _are_all(int, numbers) and -largest <= min(numbers) and max(numbers) <= min(largest, 2**63 - 1)


def _are_reals(file_format: Format, numbers: Values) -> bool:
    if not set(map(type, numbers)) <= {float, int}:
        return False
    return Holds.INFINITY in file_format.holds or not any(map(math.isinf, numbers))


def _fit_exactly(width: int, decimals: int, numbers: Values) -> bool:
    """Whether the numbers can be had back from so many characters, of which so many are decimals."""
    # In between, there is room for the 17 digits that identify any number.
    smallest = 10.0 ** (16 - decimals)
    largest = 10.0 ** (width - decimals - 2)
    sizes = np.abs(np.array(numbers, float))
    others = compress(numbers, (sizes < smallest) | ((sizes >= largest) & np.isfinite(sizes)))
    return all(float(f"{number:.{decimals}f}"[:width]) == number for number in others)


def _keep_15_digits(decimals: int, numbers: Values) -> bool:
    return all(
        abs(number) < 1e50 and math.isclose(round(number, decimals), number, rel_tol=5e-15) for number in numbers
    )


def _are_dates(file_format: Format, dates: Values) -> bool:
    return _are_all(QDate, dates) and all(file_format.first_year <= date.year() <= 9999 for date in dates)


def _are_times(file_format: Format, times: Values) -> bool:
    return _are_all(QTime, times) and (Holds.MILLISECONDS in file_format.holds or not any(map(QTime.msec, times)))


def _are_moments(file_format: Format, holds_zone: Callable[[QDateTime], bool], moments: Values) -> bool:
    return (
        _are_all(QDateTime, moments)
        and all(map(holds_zone, moments))
        and _are_dates(file_format, list(map(QDateTime.date, moments)))
        and _are_times(file_format, list(map(QDateTime.time, moments)))
    )
