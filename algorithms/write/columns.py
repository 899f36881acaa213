"""The types of column that a field can have in a file. The first that holds all its values is used."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Callable

import numpy as np
from osgeo import ogr
from qgis.core import QgsField
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime

from .. import field_types
from ..formats import GEODATABASE, GML, KML, SHAPEFILE, USUAL_DIGITS, Format, Holds
from ..sql import Sql
from . import scratch
from .values import has_zone

Values = Sequence[Any]
QUARTER_HOUR = 15 * 60  # GDAL knows no time zone in between
FIXED_SIZES = ((24, 15), (40, 25))  # for a real number: its characters, and how many of them are decimals
LONGEST_NUMBER = 60  # characters, beyond which GDAL cuts one short
UNTIDY = re.compile("000000|999999")
LIST_TYPES = {
    field_types.INTEGER: (ogr.OFTIntegerList, int),
    field_types.LONG_INTEGER: (ogr.OFTInteger64List, int),
    field_types.REAL: (ogr.OFTRealList, float),
    field_types.TEXT: (ogr.OFTStringList, str),
}


@dataclass(frozen=True)
class ColumnType:
    """A type of column, with the test of what it holds and the way to fill it."""

    ogr_type: int
    holds: Callable[[Values], bool]  # is given at least one value, and no NULL
    scratch_type: Sql = scratch.TEXT  # GDAL reads any type from text
    subtype: int = ogr.OFSTNone
    width: int = 0
    precision: int = 0
    needs_all_digits: bool = False  # in GeoJSON


def column_types(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    """In order of preference. The last is text, which holds anything.

    `may_round` is for the numbers that a run computes, whose last digits mean nothing.
    """
    text = ColumnType(ogr.OFTString, _always, width=254 if file_format is SHAPEFILE else 0)
    return [*_typed(field, file_format, may_round), text]


def _typed(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    kind = field.type()
    holds = file_format.holds
    is_json = kind in (field_types.OBJECT, field_types.LIST, field_types.TEXT_LIST) or field_types.is_json(field)
    if is_json and Holds.JSON in holds:
        return [ColumnType(ogr.OFTString, _always, subtype=ogr.OFSTJSON)]
    if kind in (field_types.LIST, field_types.TEXT_LIST) and Holds.LISTS in holds:
        return _lists(field_types.TEXT if kind == field_types.TEXT_LIST else field.subType())
    if kind == field_types.TEXT and 0 < field.length() <= (file_format.longest_text or math.inf):
        return [ColumnType(ogr.OFTString, partial(_are_short_texts, field.length()), width=field.length())]
    if kind == field_types.BOOLEAN:
        return [ColumnType(ogr.OFTInteger, _are_booleans, scratch.INTEGER, ogr.OFSTBoolean)]
    if kind == field_types.REAL and Holds.REALS in holds:
        reals = _reals(field, file_format, may_round)
        return [each for real in reals for each in _with_nan(real)] if Holds.NAN in holds else reals
    if kind != field_types.REAL and field.isNumeric():
        return _integers(kind == field_types.INTEGER, file_format)
    if kind == field_types.BYTES and Holds.BYTES in holds:
        return [ColumnType(ogr.OFTBinary, partial(_are_all, QByteArray), scratch.BYTES)]
    if kind == field_types.DATE and Holds.DATES in holds:
        ogr_type = ogr.OFTDateTime if file_format is GEODATABASE else ogr.OFTDate  # which holds a date as its midnight
        return [ColumnType(ogr_type, partial(_are_dates, file_format))]
    if kind == field_types.TIME and Holds.TIMES in holds:
        return [ColumnType(ogr.OFTTime, partial(_are_times, file_format))]
    if kind == field_types.DATE_TIME and Holds.DATE_TIMES in holds:
        return [ColumnType(ogr.OFTDateTime, partial(_are_moments, file_format, zone)) for zone in _zones(holds)]
    return []


def _integers(is_short: bool, file_format: Format) -> list[ColumnType]:
    def up_to(largest: int, ogr_type: int) -> ColumnType:
        return ColumnType(ogr_type, partial(_are_integers, largest), scratch.INTEGER)

    largest_short = 2**31 - 1
    if file_format.largest_integer == largest_short:
        return [up_to(largest_short, ogr.OFTInteger)]
    long = up_to(file_format.largest_integer, ogr.OFTInteger64)
    return [up_to(largest_short, ogr.OFTInteger), long] if is_short else [long]


def _reals(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    def real(holds: Callable[[Values], bool], width: int = 0, precision: int = 0) -> ColumnType:
        def holds_all(numbers: Values) -> bool:
            return _are_reals(file_format, numbers) and (may_round or holds(numbers))

        return ColumnType(ogr.OFTReal, holds_all, scratch.REAL, width=width, precision=precision)

    fixed = [real(partial(_fit_exactly, *size), *size) for size in FIXED_SIZES]
    if file_format is SHAPEFILE:
        size = (field.length() + 1, field.precision())
        is_declared = 0 < field.precision() < field.length() < 40
        return [real(partial(_fit_exactly, *size), *size), *fixed] if is_declared else fixed
    if USUAL_DIGITS in file_format.layer_options:
        return [real(_survive_tidying), replace(real(_always), needs_all_digits=True)]
    if file_format.number_form:
        usual = real(partial(_survive, file_format.number_form))
        return [usual, *fixed] if file_format in (GML, KML) else [usual]
    return [real(_always)]


def _with_nan(real: ColumnType) -> list[ColumnType]:
    """A scratch file makes NULL of NaN, so a column that has one must travel as text."""
    without_nan = replace(real, holds=lambda numbers: real.holds(numbers) and not any(map(math.isnan, numbers)))
    return [without_nan, replace(real, scratch_type=scratch.TEXT)]


def _lists(item_kind: object) -> list[ColumnType]:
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


def _survive(form: str, numbers: Values) -> bool:
    """Whether the numbers can be had back from text in this form."""
    return all(float(format(number, form)[:LONGEST_NUMBER]) == number for number in _with_many_digits(numbers))


def _survive_tidying(numbers: Values) -> bool:
    """In GeoJSON, GDAL drops up to three digits from a number that looks like a rounding error."""
    return _survive(".14g", [number for number in _with_many_digits(numbers) if UNTIDY.search(f"{number:.17g}")])


def _with_many_digits(numbers: Values) -> list[float]:
    """Those that may have more than 14. Leaving out the others saves much time."""
    finite = np.array(numbers, float)
    finite = finite[np.isfinite(finite)]
    return list(finite[finite.clip(-1e8, 1e8).round(6) != finite].tolist())


def _are_dates(file_format: Format, dates: Values) -> bool:
    return _are_all(QDate, dates) and all(
        file_format.first_year <= year <= 9999 for year in set(map(QDate.year, dates))
    )


def _are_times(file_format: Format, times: Values) -> bool:
    return _are_all(QTime, times) and (Holds.MILLISECONDS in file_format.holds or not any(map(QTime.msec, times)))


def _are_moments(file_format: Format, holds_zone: Callable[[QDateTime], bool], moments: Values) -> bool:
    return (
        _are_all(QDateTime, moments)
        and all(map(holds_zone, moments))
        and _are_dates(file_format, list(map(QDateTime.date, moments)))
        and _are_times(file_format, list(map(QDateTime.time, moments)))
    )
