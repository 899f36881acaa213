"""The value of a cell as text."""

from __future__ import annotations

from math import isnan
from typing import Any

from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ..compat import is_null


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
