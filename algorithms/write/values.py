"""Fitting the values of a field to a format: they arrive unchanged, or as text that loses nothing, or the run stops.

A field has a list of column types, which ends with text. The first type that holds all its values is used.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, repeat
from typing import Any

import numpy as np
from osgeo import ogr
from qgis.core import QgsField, QgsGeometry
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from ...language import cut_to_bytes, number, tr
from .. import attributes
from ..compat import is_null
from ..formats import CSV, GEODATABASE, GML, KML, MEMORY, SHAPEFILE, TEXT_STAYS_TEXT, USUAL_DIGITS, Format, Holds
from .destinations import CannotHoldError

Values = Sequence[Any]

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
LIKE_JSON = re.compile(r"""[\[{]\s*([\[\]{}"'\d-]|true|false|null|nan|inf).*(?<=[\]}])\Z""", re.IGNORECASE | re.DOTALL)
# The offsets from UTC, in seconds, that can share a column of moments. None stands for no zone.
ZONES: dict[Holds, set[int | None]] = {
    Holds.ZONES: {None, *range(-24 * 3600, 24 * 3600, 15 * 60)},  # GDAL knows only quarters of an hour
    Holds.DATE_TIMES: {None},
    Holds.UTC: {0},
}
FIXED_SIZES = ((24, 15), (40, 25))  # for a real number: its characters, and how many of them are decimals
LONGEST_NUMBER = 60  # characters, beyond which GDAL cuts one short
UNTIDY = re.compile("000000|999999")
LARGEST_SHORT = 2**31 - 1
LIST_TYPES = {
    attributes.INTEGER: (ogr.OFTIntegerList, int),
    attributes.LONG_INTEGER: (ogr.OFTInteger64List, int),
    attributes.REAL: (ogr.OFTRealList, float),
    attributes.TEXT: (ogr.OFTStringList, str),
}
JULIAN_DAY_OF_1970 = 2_440_588
DECIMAL = re.compile(r"\d+\.\d+")


@dataclass(frozen=True)
class ColumnType:
    """A type of column, with the test of what it holds. Its functions are given at least one value, and no NULL."""

    ogr_type: int | None  # None for the field's own type, in a layer that QGIS makes
    classes: set[type] | None = None  # of the values that it takes, if not of all
    test: Callable[[Values], bool] = lambda _: True
    to_text: Callable[[Values], Sequence[str]] | None = None  # if they travel as that, from which GDAL reads any type
    subtype: int = ogr.OFSTNone
    width: int = 0
    precision: int = 0
    needs_all_digits: bool = False  # in GeoJSON

    def holds(self, values: Values) -> bool:
        return (not self.classes or set(map(type, values)) <= self.classes) and self.test(values)


class FieldColumn:
    """One field, as a column of an output."""

    def __init__(self, field: QgsField, name: str, is_added: bool, file_format: Format) -> None:
        """`is_added` says that the run computed the field, which may be rounded or shortened rather than stop it."""
        self.field = field
        self.name = name
        self._is_added = is_added
        self._format = file_format
        typed = _in_qgis(field, file_format) if file_format.is_sink else _in_file(field, file_format, is_added)
        text = ColumnType(ogr.OFTString, to_text=_lossless_texts, width=254 if file_format is SHAPEFILE else 0)
        self.type, *self._wider_types = [*typed, text]

    def fitted(self, values: Values) -> Values:
        """The values as the column takes them. It may get a wider type on the way."""
        known = [value for value in values if value is not None]
        if not known:
            return values
        while not self.type.holds(known):
            self.type = self._wider_types.pop(0)
        if self.type.ogr_type == ogr.OFTReal and Holds.NAN in self._format.holds and any(map(math.isnan, known)):
            self.type = replace(self.type, to_text=_lossless_texts)  # or the scratch file would make NULL of NaN
        if not self.type.to_text:
            return values
        texts = self.type.to_text(known)
        if self.type.ogr_type == ogr.OFTString:
            texts = self._checked(texts)
        if len(texts) == len(values):
            return texts
        remaining = iter(texts)
        return [None if value is None else next(remaining) for value in values]

    def for_gdal(self) -> ogr.FieldDefn:
        definition = ogr.FieldDefn(self.name, self.type.ogr_type)
        definition.SetSubType(self.type.subtype)
        definition.SetWidth(self.type.width)
        definition.SetPrecision(self.type.precision)
        if self._format.key and hasattr(definition, "SetComment"):  # GDAL 3.7
            definition.SetAlternativeName(self.field.alias())
            definition.SetComment(self.field.comment())
        return definition

    def for_qgis(self) -> QgsField:
        if self.type.ogr_type == ogr.OFTInteger64:
            return QgsField(self.name, attributes.LONG_INTEGER)
        if self.type.ogr_type == ogr.OFTString:
            return attributes.field(self.name, str)
        kept = QgsField(self.field)
        if self._format is MEMORY:  # it would refuse a text that is longer than declared, and round a number
            kept.setLength(0)
            kept.setPrecision(0)
        return kept

    def _checked(self, texts: Sequence[str]) -> Sequence[str]:
        """Raises if the format cannot hold the texts."""
        limit = self._format.longest_text or 0
        guesses_json = self.type.subtype != ogr.OFSTJSON and self._format.lacks_option(TEXT_STAYS_TEXT)
        if Holds.CONTROL_CHARACTERS not in self._format.holds and NOT_IN_XML.search("".join(texts)):
            cause = tr("That format cannot hold the control characters in the field “{field}”.")
        elif guesses_json and any(map(LIKE_JSON.match, texts)):
            cause = tr("That format would take text in brackets in the field “{field}” for JSON.")
        elif not limit or max(map(len, map(str.encode, texts))) <= limit:
            return texts
        elif self._is_added:
            return [text if len(text.encode()) <= limit else f"{cut_to_bytes(text, limit - 3)}…" for text in texts]
        else:
            cause = tr("That format holds at most {limit} bytes of text, and the field “{field}” has more.")
        raise CannotHoldError(cause.format(field=self.field.name(), limit=number(limit)))


# Text that loses nothing


def _lossless_texts(values: Values) -> Sequence[str]:
    """Texts from which the values can be had back: their digits, ISO 8601, JSON, hexadecimal or WKT."""
    kind, *other_kinds = set(map(type, values))
    if other_kinds:
        return list(map(_lossless_text, values))
    if kind is str:
        return values
    if kind is float:
        return list(map(str.removesuffix, map(repr, values), repeat(".0")))
    if kind is QDate:  # Qt would take three times as long, and give no text for a year beyond 9999
        days = np.array(list(map(QDate.toJulianDay, values))) - JULIAN_DAY_OF_1970
        return list(days.astype("datetime64[D]").astype(str).tolist())
    if kind in (QDateTime, QTime):
        return [text.replace(".000", "") for text in map(kind.toString, values, repeat(Qt.DateFormat.ISODateWithMs))]
    if kind is QByteArray:
        return [value.data().hex() for value in values]
    if issubclass(kind, QgsGeometry):  # QGIS writes 0.1 as 0.10000000000000001
        return [DECIMAL.sub(lambda digits: repr(float(digits[0])), value.asWkt(30)) for value in values]
    if issubclass(kind, (dict, list, bool)):
        return [json.dumps(value, ensure_ascii=False, default=_json_value) for value in values]
    return list(map(str, values))


def _lossless_text(value: Any) -> str:
    return _lossless_texts([value])[0]


def _json_value(value: Any) -> str | None:
    return None if is_null(value) else _lossless_text(value)


def _postgres_array(texts: list[str]) -> str:
    escaped = (str(text).replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "{" + ",".join(f'"{text}"' for text in escaped) + "}"


# The types that a field may have before text


def _in_qgis(field: QgsField, file_format: Format) -> list[ColumnType]:
    """In a layer that QGIS makes, which takes nearly every field as it is."""
    kind = field.type()
    # QGIS can write these nowhere, or not with mixed values.
    if kind == attributes.OBJECT or field.typeName().lower() in ("json", "jsonb", "hstore", "geometry", "geography"):
        return []
    if kind == attributes.INTEGER:  # QGIS takes the least one, which many programs write for "none", to be too large
        return [ColumnType(None, test=lambda numbers: -(2**31) not in numbers), ColumnType(ogr.OFTInteger64)]
    if kind == attributes.DATE_TIME and Holds.ZONES not in file_format.holds:
        return [ColumnType(None, test=lambda moments: not any(map(_has_zone, moments)))]
    if kind == attributes.BYTES and Holds.BYTES not in file_format.holds:  # QGIS would end them at the first zero
        return [ColumnType(None, to_text=lambda values: [f"\\x{text}" for text in _lossless_texts(values)])]
    if kind == attributes.TEXT_LIST and Holds.LISTS not in file_format.holds:  # QGIS would split an item at a comma
        return [ColumnType(None, {list}, to_text=lambda lists: list(map(_postgres_array, lists)))]
    return [ColumnType(None, to_text=_lossless_texts if kind == attributes.TEXT else None)]


def _in_file(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    """`may_round` is for the numbers that a run computes, whose last digits mean nothing."""
    if file_format is CSV:
        return []
    kind = field.type()
    holds = file_format.holds
    is_list = kind in (attributes.LIST, attributes.TEXT_LIST)
    item_kind = attributes.TEXT if kind == attributes.TEXT_LIST else field.subType()
    as_text = partial(ColumnType, to_text=_lossless_texts)
    if Holds.JSON in holds and (is_list or kind == attributes.OBJECT or attributes.is_json(field)):
        return [as_text(ogr.OFTString, subtype=ogr.OFSTJSON)]
    if Holds.LISTS in holds and is_list and item_kind in LIST_TYPES:
        ogr_type, item_class = LIST_TYPES[item_kind]
        return [as_text(ogr_type, {list}, lambda lists: all(set(map(type, each)) <= {item_class} for each in lists))]
    if kind == attributes.TEXT and 0 < (width := field.length()) <= (file_format.longest_text or math.inf):
        return [as_text(ogr.OFTString, {str}, lambda texts: max(map(len, texts)) <= width, width=width)]
    if kind == attributes.BOOLEAN:
        return [ColumnType(ogr.OFTInteger, {bool, int}, lambda flags: set(flags) <= {0, 1}, subtype=ogr.OFSTBoolean)]
    if kind == attributes.REAL:
        return _reals(field, file_format, may_round)
    if field.isNumeric():
        short = ColumnType(ogr.OFTInteger, {int}, partial(_are_within, LARGEST_SHORT))
        long = ColumnType(ogr.OFTInteger64, {int}, partial(_are_within, file_format.largest_integer))
        if file_format.largest_integer == LARGEST_SHORT:
            return [short]
        return [short, long] if kind == attributes.INTEGER else [long]
    if kind == attributes.BYTES and Holds.BYTES in holds:
        return [ColumnType(ogr.OFTBinary, {QByteArray})]
    if kind == attributes.DATE and Holds.DATES in holds:
        ogr_type = ogr.OFTDateTime if file_format is GEODATABASE else ogr.OFTDate  # which holds a date as its midnight
        return [as_text(ogr_type, {QDate}, partial(_dates_fit, file_format))]
    if kind == attributes.TIME and Holds.TIMES in holds:
        return [as_text(ogr.OFTTime, {QTime}, partial(_times_fit, file_format))]
    if kind == attributes.DATE_TIME and Holds.DATE_TIMES in holds:
        zones = [zone for flag, zone in ZONES.items() if flag in holds]
        return [as_text(ogr.OFTDateTime, {QDateTime}, partial(_moments_fit, file_format, each)) for each in zones]
    return []


def _reals(field: QgsField, file_format: Format, may_round: bool) -> list[ColumnType]:
    def real(keeps_digits: Callable[[Values], bool], width: int = 0, precision: int = 0) -> ColumnType:
        def test(numbers: Values) -> bool:
            loses_infinity = Holds.INFINITY not in file_format.holds and any(map(math.isinf, numbers))
            return not loses_infinity and (may_round or keeps_digits(numbers))

        return ColumnType(ogr.OFTReal, {float, int}, test, width=width, precision=precision)

    exact = real(lambda _: True)
    fixed = [real(partial(_fit_exactly, *size), *size) for size in FIXED_SIZES]
    if file_format is SHAPEFILE:
        size = (field.length() + 1, field.precision())
        is_declared = 0 < field.precision() < field.length() < 40
        return [real(partial(_fit_exactly, *size), *size), *fixed] if is_declared else fixed
    if USUAL_DIGITS in file_format.layer_options:
        return [real(_survive_tidying), replace(exact, needs_all_digits=True)]
    if file_format.number_form:
        usual = real(partial(_survive, file_format.number_form))
        return [usual, *fixed] if file_format in (GML, KML) else [usual]
    return [exact]


# What each type holds


def _has_zone(value: object) -> bool:
    return isinstance(value, QDateTime) and value.timeSpec() != Qt.TimeSpec.LocalTime


def _are_within(largest: int, numbers: Values) -> bool:
    return bool(-largest <= min(numbers) and max(numbers) <= min(largest, 2**63 - 1))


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


def _dates_fit(file_format: Format, dates: Iterable[QDate]) -> bool:
    return all(file_format.first_year <= year <= 9999 for year in set(map(QDate.year, dates)))


def _times_fit(file_format: Format, times: Iterable[QTime]) -> bool:
    return Holds.MILLISECONDS in file_format.holds or not any(map(QTime.msec, times))


def _moments_fit(file_format: Format, zones: set[int | None], moments: Values) -> bool:
    return (
        {moment.offsetFromUtc() if _has_zone(moment) else None for moment in moments} <= zones
        and _dates_fit(file_format, map(QDateTime.date, moments))
        and _times_fit(file_format, map(QDateTime.time, moments))
    )
