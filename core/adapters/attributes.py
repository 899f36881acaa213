"""Groups and weights, given as a value for each row or as the name of a column."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from ..errors import InvalidArgumentError
from ..labels import plain_value
from ..records import Records
from ..space.crs import Crs
from .geometry import has_geometry, read_points

# `read_points` or `read_shapes`.
Read = Callable[[Any, str, Crs, bool], Records]


def read_grouped(read: Read, data: Any, name: str, crs: Crs, groups: Any, use_z: bool = False) -> Records:
    if groups is None:
        return read(data, name, crs, use_z)
    if columns := _column_names(data, groups):
        data, groups = split_off(data, columns, name)
    records = read(data, name, crs, use_z)
    values = by_row(groups, index_of(data), len(records), "groups")
    try:
        number_of = {value: number for number, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise InvalidArgumentError(f"A group's label must be a single value, such as a text: {error}") from error
    title = ", ".join(map(str, _names_of(groups))) or "group"
    return records.grouped(title, list(number_of), np.fromiter(map(number_of.get, values), np.int32))


def read_weighted(data: Any, name: str, crs: Crs, weights: Any) -> tuple[Records, np.ndarray | None]:
    """The records and their weights, which are numbers or the name of a column. A missing weight becomes NaN."""
    if isinstance(weights, str):
        data, weights = split_off(data, [weights], name)
    records = read_points(data, name, crs)
    if weights is None:
        return records, None
    values = by_row(weights, index_of(data), len(records), "weights")
    try:
        return records, np.array(list(map(plain_value, values)), float).reshape(len(values))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"weights must be one number for each point: {error}") from error


def same_columns(reference: Any, data: Any, groups: Any) -> list[Any] | None:
    """The columns of the reference that correspond to the `groups` of the data, if that can be told."""
    if names := _column_names(data, groups):
        split_off(reference, names, "reference")  # refuses one that lacks them
        return names
    names = _names_of(groups)
    return names if names and all(name in getattr(reference, "columns", ()) for name in names) else None


def index_of(data: Any) -> Any:
    """The index of a frame or a series; else None."""
    return data.index if hasattr(data, "iloc") else None


def by_row(values: Any, index: Any, count: int, name: str) -> list[Any]:
    """One value for each of `count` rows, or a tuple of several. A series is matched by its index, as in pandas."""
    own = index_of(values)
    if own is not None and index is not None and not own.equals(index):
        if not (own.is_unique and index.isin(own).all()):
            raise InvalidArgumentError(
                f"The index of {name} does not match that of the points. To go by position, add .to_numpy()."
            )
        values = values.reindex(index)
    array = np.ma.asarray(values, dtype=object)
    if array.ndim not in (1, 2) or len(array) != count:
        raise InvalidArgumentError(f"{name} needs a value for each of the {count} points, not the shape {array.shape}.")
    return list(map(tuple, array.tolist())) if array.ndim == 2 else array.tolist()


def split_off(data: Any, names: list[Any], name: str) -> tuple[Any, Any]:
    """Split a frame into its points and these columns: one as a series, or several as a frame."""
    present = list(getattr(data, "columns", ()))
    if missing := [each for each in names if each not in present]:
        known = f"Its columns are {', '.join(map(repr, present))}." if present else "Give the values themselves."
        raise InvalidArgumentError(f"“{name}” has no column {missing[0]!r}. {known}")
    points = data if has_geometry(data) else data.drop(columns=names)
    return points, data[names if len(names) > 1 else names[0]]


def _column_names(data: Any, groups: Any) -> list[Any]:
    """The columns that `groups` names; none if it holds the labels themselves."""
    if isinstance(groups, str):
        return [groups]
    if not isinstance(groups, (list, tuple)) or not hasattr(data, "columns"):
        return []
    # A short list with a misspelt name is still meant as names.
    is_short = len(groups) != len(data) and len(groups) <= len(data.columns)
    are_columns = len(groups) <= len(data.columns) and all(name in list(data.columns) for name in groups)
    return list(groups) if is_short or are_columns else []


def _names_of(labels: Any) -> list[Any]:
    """The names of a frame's columns, or the name of a series."""
    return [name for name in getattr(labels, "columns", [getattr(labels, "name", None)]) if name is not None]
