"""The label of a group: a value, or a tuple of values if the records are grouped by several fields."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..language import tr


def plain_value(value: Any) -> Hashable:
    """The value as plain Python. Every kind of missing value becomes None, and 7.0 becomes 7."""
    if isinstance(value, tuple):
        return tuple(map(plain_value, value))
    if isinstance(value, np.generic):
        value = value.item()
    if (value == value) is not True:  # NaN, NaT, or the NA of pandas
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def label_key(label: Hashable) -> Hashable:
    """Equal for labels that mean the same group: one table may hold 7 where another holds "7"."""
    if isinstance(label, tuple):
        return tuple(map(label_key, label))
    return None if label is None else str(label)


def label_order(label: Hashable) -> list[tuple[bool, float, str]]:
    """Sorts numbers by size and texts by letter, with missing values last."""
    parts = label if isinstance(label, tuple) else (label,)
    return [(part is None, part if isinstance(part, (int, float)) else 0, str(part)) for part in parts]


def label_text(label: Hashable) -> str:
    """The label as users read it."""
    if isinstance(label, tuple):
        return ", ".join(map(label_text, label))
    return tr("(no value)") if label is None else str(label)
