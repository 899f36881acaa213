"""One field of a batch of rows. A run spends its time on these, so their loops are in C."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, count, repeat
from operator import is_not
from typing import Any, NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime, QVariant

from ...core.columns import Column
from ..loops import call_for_each

NULLABLE_TYPES = (QVariant, QByteArray, QDate, QDateTime, QTime)
PLAIN_TYPES = {str, int, float, bool}


class Cells(NamedTuple):
    known: Sequence[bool]  # for each row, false where it is NULL
    values: Sequence[Any]  # of the others

    @classmethod
    def of(cls, values: Sequence[Any]) -> Cells:
        """From a value for each row."""
        others = set(map(type, values)) - PLAIN_TYPES
        if not others:
            return cls([True] * len(values), values)
        if others == {type(None)}:
            known = list(map(is_not, values, repeat(None)))
        else:
            known = [type(value) in PLAIN_TYPES or not is_missing(value) for value in values]
        return cls(known, list(compress(values, known)))

    @classmethod
    def of_column(cls, column: Column, rows: np.ndarray) -> Cells:
        known = column.known[rows]
        return cls(known.tolist(), column.values[rows[known]].tolist())

    def spread(self, null: Any) -> Sequence[Any]:
        """A value for each row, with `null` where there is none."""
        if len(self.values) == len(self.known):
            return self.values
        spread = [null] * len(self.known)
        if self.values:
            call_for_each(spread.__setitem__, compress(count(), self.known), self.values)
        return spread


def is_missing(value: Any) -> bool:
    """Whether it is NULL, in any of the forms that QGIS gives."""
    return value is None or (isinstance(value, NULLABLE_TYPES) and value.isNull())
