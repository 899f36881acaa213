"""The types of field, as Qt numbers them. Their names differ between versions of QGIS."""

from __future__ import annotations

from qgis.core import QgsField

from .compat import field_type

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


def is_json(field: QgsField) -> bool:
    """Qt has no number for that. QGIS takes such a field for one of text, lists or objects."""
    return field.typeName().lower() == "json"
