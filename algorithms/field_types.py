"""The types of field, as Qt numbers them. Their names differ between versions of QGIS."""

from __future__ import annotations

from qgis.core import QgsField

BOOLEAN = 1
INTEGER = 2
LONG_INTEGER = 4
REAL = 6
OBJECT = 8
LIST = 9
TEXT = 10
TEXT_LIST = 11
BYTES = 12
DATE = 14
TIME = 15
DATE_TIME = 16


def is_json(field: QgsField) -> bool:
    """Qt has no number for that. QGIS takes such a field for one of text, lists or objects."""
    return field.typeName().lower() == "json"
