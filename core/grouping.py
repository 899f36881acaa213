"""The `groups` of the Python functions: labels, or the names of columns that hold them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .adapters import by_row, index_of, plain_value, read_points, split_off
from .errors import InvalidArgumentError
from .records import Records
from .space.crs import Crs


def read_grouped(data: Any, name: str, crs: Crs, groups: Any, use_z: bool = False) -> Records:
    if groups is None:
        return read_points(data, name, crs, use_z)
    if names := _column_names(data, groups):
        data, groups = split_off(data, names, name)
    points = read_points(data, name, crs, use_z)
    values = by_row(groups, index_of(data), len(points.reasons), "groups")
    try:
        label_of = {value: plain_value(value) for value in dict.fromkeys(values)}
    except TypeError as error:
        raise InvalidArgumentError(f"A group's label must be a single value, such as a text: {error}") from error
    labels = tuple(sorted(dict.fromkeys(label_of.values()), key=_sort_key))
    numbers = {label: number for number, label in enumerate(labels)}
    numbers = {value: numbers[label] for value, label in label_of.items()}
    title = ", ".join(map(str, _names_of(groups))) or "group"
    return replace(points, groups=np.fromiter(map(numbers.get, values), np.int32), labels=labels, grouped_by=title)


def same_columns(reference: Any, data: Any, groups: Any) -> list[Any] | None:
    """The columns of the reference that correspond to the `groups` of the data, if that can be told."""
    if names := _column_names(data, groups):
        split_off(reference, names, "reference")  # refuses one that lacks them
        return names
    names = _names_of(groups)
    return names if names and all(name in getattr(reference, "columns", ()) for name in names) else None


def _column_names(data: Any, groups: Any) -> list[Any]:
    """Empty if `groups` holds the labels themselves."""
    if isinstance(groups, str):
        return [groups]
    if not isinstance(groups, (list, tuple)) or not hasattr(data, "columns"):
        return []
    # A short list with a misspelt name is still meant as names.
    is_short = len(groups) != len(data) and len(groups) <= len(data.columns)
    are_columns = len(groups) <= len(data.columns) and all(name in list(data.columns) for name in groups)
    return list(groups) if is_short or are_columns else []


def _names_of(labels: Any) -> list[Any]:
    """Those of a frame's columns, or that of a series."""
    return [name for name in getattr(labels, "columns", [getattr(labels, "name", None)]) if name is not None]


def _sort_key(label: Hashable) -> list[tuple[bool, float, str]]:
    parts = label if isinstance(label, tuple) else (label,)
    return [(part is None, part if isinstance(part, (int, float)) else 0, str(part)) for part in parts]
