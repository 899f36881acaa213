"""Making room for our fields among those of an input."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from qgis.core import QgsField, QgsFields

from .compat import field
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


def _free(wanted: str, taken: set[str]) -> str:
    names = (f"{wanted}_{turn}" if turn > 1 else wanted for turn in count(1))
    return next(name for name in names if name.lower() not in taken)
