"""Fields and their values: making room for ours among those of an input, and a value as text."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from math import isnan
from typing import Any

from qgis.core import QgsField, QgsFields
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from .compat import field, is_null
from .field_types import LONG_INTEGER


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


def long_field(name: str) -> QgsField:
    """A field for integers of 64 bits."""
    made = field(name, int)
    made.setType(type(made.type())(LONG_INTEGER))
    return made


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


def _free(wanted: str, taken: set[str]) -> str:
    names = (f"{wanted}_{turn}" if turn > 1 else wanted for turn in count(1))
    return next(name for name in names if name.lower() not in taken)
