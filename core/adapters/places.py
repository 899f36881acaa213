"""A data frame's other columns, and a GeoDataFrame of named places, as the background of misplaced records."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import InvalidArgumentError
from ..misplaced import Background, Gazetteer, PlaceShapes, TextColumn
from ..space.crs import Crs
from .attributes import split_off
from .geometry import from_shapely, has_geometry, read_crs

# The fields of `to_frame()`, which may have been joined to the frame.
OURS = ("OUT_", "OUTLIER", "FIX_", "FINDING", "DECISION")
SAMPLE = 1000


def without_words(data: Any, groups: Any, place_fields: Any) -> Any:
    """The points alone. A frame without geometry loses the columns that cannot be coordinates, but not its groups."""
    if has_geometry(data) or not hasattr(data, "columns"):
        return data
    # `groups` may hold a label for each row instead, of which only as many as there are columns could be names.
    group_names = _listed(groups)[: len(data.columns)] if isinstance(groups, (str, list, tuple)) else []
    chosen = _listed(place_fields)
    words = [name for name in data.columns if name in chosen or not _holds_numbers(data[name])]
    points = data.drop(columns=[name for name in words if name not in group_names])
    return points if len(points.columns) >= 2 else data


def read_background(
    data: Any, place_fields: Any, places: Any, places_field: Any, crs: Crs, distances: str
) -> Background:
    if place_fields is None:
        columns = _text_columns(data)
    else:
        columns = [_text_column(split_off(data, [name], "points")[1]) for name in _listed(place_fields)]
    if places is None:
        return Background(columns, place_fields is not None)
    if not has_geometry(places) or not hasattr(places, "columns"):
        raise InvalidArgumentError("places must be a GeoDataFrame with a column of names.")
    places_crs = read_crs(places, crs, distances)
    geometries = np.asarray(places.geometry)
    shapes = PlaceShapes(lambda place: from_shapely(geometries[[place]]), places_crs)
    if places_field is None:
        names = _text_columns(places)
    else:
        names = [_text_column(split_off(places, [places_field], "places")[1])]
    return Background(columns, place_fields is not None, Gazetteer.by_each(names, shapes, "places"))


def _listed(names: Any) -> list[Any]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def _text_columns(data: Any) -> list[TextColumn]:
    """Without a geometry, the columns of numbers are the coordinates."""
    if not hasattr(data, "columns"):
        return []
    columns = (data.iloc[:, position] for position in range(len(data.columns)))
    return [
        _text_column(column)
        for column in columns
        if _holds_words(column) and (has_geometry(data) or not _holds_numbers(column))
    ]


def _sample(column: Any) -> list[Any]:
    return list(column.iloc[:: 1 + len(column) // SAMPLE].dropna().tolist())


def _holds_numbers(column: Any) -> bool:
    if column.dtype.kind in "iuf":
        return True
    try:
        np.array(_sample(column), float)
    except (TypeError, ValueError):
        return False
    return bool(_sample(column))


def _holds_words(column: Any) -> bool:
    """Text, or whole numbers such as postcodes."""
    if str(column.name).startswith(OURS) or column.dtype.kind not in "OUiuf":
        return False
    return all(
        type(value) in (str, int) or (isinstance(value, float) and value.is_integer()) for value in _sample(column)
    )


def _text_column(column: Any) -> TextColumn:
    try:
        codes, values = column.factorize()
    except TypeError:  # a list or a dictionary among its values
        codes, values = column.astype(str).factorize()
    return TextColumn(str(column.name), values.array, codes.astype(np.int32))
