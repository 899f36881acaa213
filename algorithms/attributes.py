"""Fields and their values: their types, a free name for each, and a value as text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import count
from math import isnan
from typing import Any

from qgis.core import QgsField, QgsFields
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from .compat import field_type, is_null

# The types of field, as Qt numbers them. Their names differ between versions of QGIS.
BOOLEAN = field_type(1)
INTEGER = field_type(2)
LONG_INTEGER = field_type(4)
REAL = field_type(6)
OBJECT = field_type(8)
LIST = field_type(9)
TEXT = field_type(10)
TEXT_LIST = field_type(11)
BYTES = field_type(12)
DATE = field_type(14)
TIME = field_type(15)
DATE_TIME = field_type(16)

NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?")
MOMENT = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)(?:[t ](\d\d:\d\d(?::\d\d)?)[-+.:\dz]*)?")
TRUTHS = {"true": "1", "t": "1", "false": "0", "f": "0"}
SAFE_BYTES = 240  # of a text, which every format holds


def field(name: str, kind: type) -> QgsField:
    """A field with no declared precision, which would round its values."""
    types = {int: INTEGER, float: REAL, str: TEXT, QDate: DATE, QDateTime: DATE_TIME, QTime: TIME}
    return QgsField(name, types[kind])


def is_json(field: QgsField) -> bool:
    """Qt has no number for that. QGIS takes such a field for one of text, lists or objects."""
    return field.typeName().lower() == "json"


def joined(fields: Iterable[QgsField]) -> QgsFields:
    """These fields together. A name that is taken, in any letter case, gets _2, _3 and so on."""
    result = QgsFields()
    taken: set[str] = set()
    for each in map(QgsField, fields):
        each.setName(_free(each.name(), taken))
        taken.add(each.name().lower())
        result.append(each)
    return result


def free_name(wanted: str, fields: QgsFields) -> str:
    """The name that a further field would get."""
    return _free(wanted, {name.lower() for name in fields.names()})


def as_text(value: Any) -> str | None:
    """An attribute value as a person would write it, or None if there is none."""
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, float):
        return None if isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODateWithMs) or None
    return None if is_null(value) else str(value)


def text_in(value: Any) -> str:
    """Like `as_text`, but without the spaces around it, and empty if there is none."""
    return (as_text(value) or "").strip()


def value_for(field: QgsField, text: str) -> Any:
    """The text in the field's type; None if it is empty. Raises ValueError if the field cannot hold it."""
    if not text or field.type() == TEXT:
        return text or None
    if field.type() in (INTEGER, LONG_INTEGER):  # QGIS would round 2.6
        return int(text)
    return field.convertCompatible(text)


def plain_form(value: Any) -> str:
    """What is left of a value after a trip through any format. It is for comparing, and not for showing."""
    text = " ".join(text_in(value).casefold().split()).removeprefix("'")
    if text.isdecimal():
        return text.lstrip("0") or "0"
    if NUMBER.fullmatch(text):
        return format(float(text.replace(",", ".")), ".12g")
    if moment := MOMENT.fullmatch(text):
        return "".join(moment.groups("")).replace(":", "").ljust(14, "0")
    return TRUTHS.get(text) or text.encode(errors="replace")[:SAFE_BYTES].decode(errors="ignore")


def _free(wanted: str, taken: set[str]) -> str:
    names = (f"{wanted}_{turn}" if turn > 1 else wanted for turn in count(1))
    return next(name for name in names if name.lower() not in taken)
