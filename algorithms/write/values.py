"""Fitting the values of a field to a format: they arrive unchanged, or as text that loses nothing, or the run stops.

A field has a list of column types, which ends with text. The first type that holds all its values is used.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, repeat
from typing import Any, Callable

import numpy as np
from osgeo import ogr
from qgis.core import QgsField, QgsGeometry
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from ...language import cut_to_bytes, number, tr
from ..attributes import (
    BOOLEAN,
    BYTES,
    DATE,
    DATE_TIME,
    INTEGER,
    LIST,
    LONG_INTEGER,
    OBJECT,
    REAL,
    TEXT,
    TEXT_LIST,
    TIME,
    is_json,
    long_field,
)
from ..compat import QgsProcessingException, field, is_null
from ..formats import CSV, GEODATABASE, GML, KML, MEMORY, SHAPEFILE, TEXT_STAYS_TEXT, USUAL_DIGITS, Format, Holds
from .destinations import Destination

Values = Sequence[Any]

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
LIKE_JSON = re.compile(r"""[\[{]\s*([\[\]{}"'\d-]|true|false|null|nan|inf).*(?<=[\]}])\Z""", re.IGNORECASE | re.DOTALL)
MOST_BYTES_PER_CHARACTER = 4
QUARTER_HOUR = 15 * 60  # GDAL knows no time zone in between
FIXED_SIZES = ((24, 15), (40, 25))  # for a real number: its characters, and how many of them are decimals
LONGEST_NUMBER = 60  # characters, beyond which GDAL cuts one short
UNTIDY = re.compile("000000|999999")
LIST_TYPES = {
    INTEGER: (ogr.OFTIntegerList, int),
    LONG_INTEGER: (ogr.OFTInteger64List, int),
    REAL: (ogr.OFTRealList, float),
    TEXT: (ogr.OFTStringList, str),
}
JULIAN_DAY_OF_1970 = 2_440_588
DECIMAL = re.compile(r"\d+\.\d+")


class FieldColumn:
    """One field, as a column of an output."""

    def __init__(self, field: QgsField, name: str, is_added: bool, file_format: Format, destination: Destination):
        """`is_added` says that the run computed the field, which may be rounded or shortened rather than stop it."""
        self.field = field
        self.name = name
        self._is_added = is_added
        self._format = file_format
        self._destination = destination
        typed = _in_qgis(field, file_format) if file_format.is_sink else _in_file(field, file_format, is_added)
        self._types = [*typed, ColumnType(ogr.OFTString, _always, width=254 if file_format is SHAPEFILE else 0)]

    @property
    def column_type(self) -> ColumnType:
        return self._types[0]

    def fitted(self, values: Values) -> Values:
        """The values as the column takes them. It may get a wider type on the way."""
        known = [value for value in values if value is not None]
        if not known:
            return values
        while not self.column_type.holds(known):
            del self._types[0]
        if not self.column_type.convert:
            return values
        texts = self.column_type.convert(known)
        if self.column_type.ogr_type == ogr.OFTString:
            texts = self._checked(texts)
        if len(texts) == len(values):
            return texts
        remaining = iter(texts)
        return [None if value is None else next(remaining) for value in values]

    def for_gdal(self) -> ogr.FieldDefn:
        column_type = self.column_type
        definition = ogr.FieldDefn(self.name, column_type.ogr_type)
        definition.SetSubType(column_type.subtype)
        definition.SetWidth(column_type.width)
        definition.SetPrecision(column_type.precision)
        if self._format.key and hasattr(definition, "SetComment"):  # GDAL 3.7
            definition.SetAlternativeName(self.field.alias())
            definition.SetComment(self.field.comment())
        return definition

    def for_qgis(self) -> QgsField:
        if self.column_type.ogr_type == ogr.OFTInteger64:
            return long_field(self.name)
        if self.column_type.ogr_type == ogr.OFTString:
            return field(self.name, str)
        kept = QgsField(self.field)
        if self._format is MEMORY:  # it would refuse a text that is longer than declared, and round a number
            kept.setLength(0)
            kept.setPrecision(0)
        return kept

    def _checked(self, texts: Sequence[str]) -> Sequence[str]:
        """Raises if the format cannot hold the texts."""
        if Holds.CONTROL_CHARACTERS not in self._format.holds and NOT_IN_XML.search("".join(texts)):
            raise self._refusal(tr("That format cannot hold the control characters in the field “{field}”."))
        if self._is_taken_for_json() and any(map(LIKE_JSON.match, texts)):
            raise self._refusal(tr("That format would take text in brackets in the field “{field}” for JSON."))
        limit = self._format.longest_text
        if not limit or max(map(len, texts)) * MOST_BYTES_PER_CHARACTER <= limit:
            return texts
        if max(map(len, map(str.encode, texts))) <= limit:
            return texts
        if self._is_added:
            return [text if len(text.encode()) <= limit else f"{cut_to_bytes(text, limit - 3)}…" for text in texts]
        raise self._refusal(tr("That format holds at most {limit} bytes of text, and the field “{field}” has more."))

    def _is_taken_for_json(self) -> bool:
        if TEXT_STAYS_TEXT not in self._format.layer_options or self.column_type.subtype == ogr.OFSTJSON:
            return False
        return TEXT_STAYS_TEXT not in self._format.offered_options()

    def _refusal(self, cause: str) -> QgsProcessingException:
        cause = cause.format(field=self.field.name(), limit=number(self._format.longest_text or 0))
        return cannot_hold(self._destination, cause)


def cannot_hold(destination: Destination, cause: str) -> QgsProcessingException:
    return destination.error(f"{cause} {tr('Save as a GeoPackage.')}")


# Text that loses nothing


def _lossless_text(value: Any) -> str:
    """Text from which the value can be had back: its digits, ISO 8601, JSON, hexadecimal or WKT."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, QDate):
        return _iso_dates([value])[0]
    if isinstance(value, (QDateTime, QTime)):
        return str(value.toString(Qt.DateFormat.ISODateWithMs).replace(".000", ""))
    if isinstance(value, QByteArray):
        return value.data().hex()
    if isinstance(value, QgsGeometry):
        return _wkt(value)
    if isinstance(value, (dict, list, bool)):
        return json.dumps(value, ensure_ascii=False, default=_json_value)
    return str(value)


def _lossless_texts(values: Sequence[Any]) -> Sequence[str]:
    """The same for each value, and much faster for a column of texts, numbers or dates."""
    types = set(map(type, values))
    if types == {str}:
        return values
    if types == {int}:
        return list(map(str, values))
    if types == {float}:
        return list(map(str.removesuffix, map(repr, values), repeat(".0")))
    if types == {QDate}:
        return _iso_dates(values)
    if types == {QDateTime}:
        texts = map(QDateTime.toString, values, repeat(Qt.DateFormat.ISODateWithMs))
        return [text.replace(".000", "") for text in texts]
    return list(map(_lossless_text, values))


def _iso_dates(dates: Sequence[QDate]) -> list[str]:
    """Qt would take three times as long, and give no text for a year beyond 9999."""
    days = np.array(list(map(QDate.toJulianDay, dates))) - JULIAN_DAY_OF_1970
    return list(days.astype("datetime64[D]").astype(str).tolist())


def _json_value(value: Any) -> str | None:
    return None if is_null(value) else _lossless_text(value)


def _wkt(geometry: QgsGeometry) -> str:
    """With just the digits that are needed. QGIS would write 0.1 as 0.10000000000000001."""
    return DECIMAL.sub(lambda number: repr(float(number[0])), geometry.asWkt(30))


# The types of column


@dataclass(frozen=True)
class ColumnType:
    """A type of column, with the test of what it holds. Its functions are given at least one value, and no NULL."""

    ogr_type: int | None  # None for the field's own type, in a layer that QGIS makes
    holds: Callable[[Values], bool]
    convert: Callable[[Values], Sequence[str]] | None = _lossless_texts  # GDAL reads any type from text
    subtype: int = ogr.OFSTNone
    width: int = 0
    precision: int = 0
    needs_all_digits: bool = False  # in GeoJSON


def _in_qgis(field: QgsField, file_format: Format) -> list[ColumnType]:
    """The types before text, in a layer that QGIS makes. It takes nearly every field as it is."""
    kind = field.type()
    # QGIS can write these nowhere, or not with mixed values.
    if kind == OBJECT or field.typeName().lower() in ("json", "jsonb", "hstore", "geometry", "geography"):
        return []
    if kind == INTEGER:  # QGIS takes the least one, which many programs write for "none", to be too large
        short = ColumnType(None, lambda numbers: -(2**31) not in numbers, convert=None)
        return [short, ColumnType(ogr.OFTInteger64, _always, convert=None)]
    if kind == DATE_TIME and Holds.ZONES not in file_format.holds:
        return [ColumnType(None, _have_no_zones, convert=None)]
    if kind == BYTES and Holds.BYTES not in file_format.holds:  # QGIS would end them at the first zero
        return [ColumnType(None, _always, lambda values: [f"\\x{text}" for text in _lossless_texts(values)])]
    if kind == TEXT_LIST and Holds.LISTS not in file_format.holds:  # QGIS would split an item at a comma
        return [ColumnType(None, partial(_are_all, list), lambda lists: list(map(_postgres_array, lists)))]
    return [ColumnType(None, _always, _lossless_texts if kind == TEXT else None)]


def _have_no_zones(moments: Values) -> bool:
    return not any(isinstance(moment, QDateTime) and _has_zone(moment) for moment in moments)


def _postgres_array(texts: list[str]) -> str:
    escaped = (str(text).replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "{" + ",".join(f'"{text}"' for text in escaped) + "}"


def _in_file(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    """The types before text. `may_round` is for the numbers that a run computes, whose last digits mean nothing."""
    if file_format is CSV:
        return []
    kind = field.type()
    holds = file_format.holds
    is_object = kind in (OBJECT, LIST, TEXT_LIST) or is_json(field)
    if is_object and Holds.JSON in holds:
        return [ColumnType(ogr.OFTString, _always, subtype=ogr.OFSTJSON)]
    if kind in (LIST, TEXT_LIST) and Holds.LISTS in holds:
        return _lists(TEXT if kind == TEXT_LIST else field.subType())
    if kind == TEXT and 0 < field.length() <= (file_format.longest_text or math.inf):
        return [ColumnType(ogr.OFTString, partial(_are_short_texts, field.length()), width=field.length())]
    if kind == BOOLEAN:
        return [ColumnType(ogr.OFTInteger, _are_booleans, convert=None, subtype=ogr.OFSTBoolean)]
    if kind == REAL and Holds.REALS in holds:
        reals = _reals(field, file_format, may_round)
        return [each for real in reals for each in _with_nan(real)] if Holds.NAN in holds else reals
    if kind != REAL and field.isNumeric():
        return _integers(kind == INTEGER, file_format)
    if kind == BYTES and Holds.BYTES in holds:
        return [ColumnType(ogr.OFTBinary, partial(_are_all, QByteArray), convert=None)]
    if kind == DATE and Holds.DATES in holds:
        ogr_type = ogr.OFTDateTime if file_format is GEODATABASE else ogr.OFTDate  # which holds a date as its midnight
        return [ColumnType(ogr_type, partial(_are_dates, file_format))]
    if kind == TIME and Holds.TIMES in holds:
        return [ColumnType(ogr.OFTTime, partial(_are_times, file_format))]
    if kind == DATE_TIME and Holds.DATE_TIMES in holds:
        return [ColumnType(ogr.OFTDateTime, partial(_are_moments, file_format, zone)) for zone in _zones(holds)]
    return []


def _integers(is_short: bool, file_format: Format) -> list[ColumnType]:
    def up_to(largest: int, ogr_type: int) -> ColumnType:
        return ColumnType(ogr_type, partial(_are_integers, largest), convert=None)

    largest_short = 2**31 - 1
    if file_format.largest_integer == largest_short:
        return [up_to(largest_short, ogr.OFTInteger)]
    long = up_to(file_format.largest_integer, ogr.OFTInteger64)
    return [up_to(largest_short, ogr.OFTInteger), long] if is_short else [long]


def _reals(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    def real(holds: Callable[[Values], bool], width: int = 0, precision: int = 0) -> ColumnType:
        def holds_all(numbers: Values) -> bool:
            return _are_reals(file_format, numbers) and (may_round or holds(numbers))

        return ColumnType(ogr.OFTReal, holds_all, convert=None, width=width, precision=precision)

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
    return [without_nan, replace(real, convert=_lossless_texts)]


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
        return [lambda moment: not _has_zone(moment) or moment.offsetFromUtc() % QUARTER_HOUR == 0]
    zones: list[Callable[[QDateTime], bool]] = [lambda moment: not _has_zone(moment)]
    if Holds.UTC in holds:
        zones.append(lambda moment: _has_zone(moment) and moment.offsetFromUtc() == 0)
    return zones


# What each type holds


def _has_zone(moment: QDateTime) -> bool:
    return bool(moment.timeSpec() != Qt.TimeSpec.LocalTime)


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
