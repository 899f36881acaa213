"""The names of fields: making room for ours, and finding them again."""

from __future__ import annotations

import re
from collections.abc import Iterable

from qgis.core import QgsField, QgsFields, QgsProcessingUtils

from .compat import field

DECISIONS = ("keep", "move", "remove")


def joined(fields: Iterable[QgsField]) -> QgsFields:
    """A name that is taken, in any letter case, gets _2, _3 and so on."""
    result = QgsFields()
    for each in fields:
        one = QgsFields()
        one.append(each)
        result = QgsProcessingUtils.combineFields(result, one)
    return result


def free_name(wanted: str, fields: QgsFields) -> str:
    return joined([*fields.toList(), field(wanted, int)]).at(fields.count()).name()


def added_as(name: str, fields: QgsFields) -> list[int]:
    """The fields that runs have added under this name, the newest first."""
    names = enumerate(fields.names())
    return [index for index, each in names if re.fullmatch(rf"{name}(_\d+)?", each, re.IGNORECASE)][::-1]


def decision_field(fields: QgsFields) -> int | None:
    """One that stands before every verdict is the data's own, such as a planning decision."""
    first_verdict = min(added_as("OUTLIER", fields), default=fields.count())
    return next((index for index in added_as("DECISION", fields) if index > first_verdict), None)
