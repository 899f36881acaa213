"""The coordinate columns that we add to an output whose format has no geometry, where its own would not do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.columns import Column, measured
from ..write.table import Table
from .pairs import ColumnPair, agree
from .reader import ReviewReader


def lacks_places(review: ReviewReader, pairs: list[ColumnPair], places: np.ndarray) -> np.ndarray:
    """For each record, whether it has a place that none of these columns holds."""
    if review.has_shapes:  # they are written as WKT
        return np.zeros(len(places), bool)
    is_lacking = np.isfinite(places).all(axis=1)
    for pair in pairs:
        if pair.indices == review.points.locator.columns:
            return np.zeros(len(places), bool)
        written = pair.read_places(review.points)
        in_its_crs = review.projections.reproject(places, review.crs, pair.crs)
        is_lacking &= ~agree(written, in_its_crs, pair.crs, review.projections)
    return is_lacking


def added_coordinates(review: ReviewReader, places: np.ndarray) -> list[Column]:
    """These places, which are in the layer's CRS, under names by which we and QGIS will find them again."""
    names = ("lon", "lat") if review.projections.described(review.crs).is_geographic else ("x", "y")
    return [measured(name, places[:, axis]) for axis, name in enumerate(names)]


def held_in_columns(table: Table, review: ReviewReader) -> Table:
    """Mark a table whose columns hold every place. Any more than x and y, such as heights, is still written as WKT."""
    if review.has_shapes:
        return replace(table, has_coordinate_columns=review.has_wkt_column)
    return replace(table, has_coordinate_columns=table.wkb_type == QgsWkbTypes.Type.Point)
