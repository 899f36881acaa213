"""Making room for our fields among those of an input."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsField, QgsFields, QgsProcessingUtils

from .compat import field


def joined(fields: Iterable[QgsField]) -> QgsFields:
    """These fields together. A name that is taken, in any letter case, gets _2, _3 and so on."""
    result = QgsFields()
    for each in fields:
        one = QgsFields()
        one.append(each)
        result = QgsProcessingUtils.combineFields(result, one)
    return result


def free_name(wanted: str, fields: QgsFields) -> str:
    """The name that a further field would get."""
    return joined([*fields.toList(), field(wanted, int)]).at(fields.count()).name()
