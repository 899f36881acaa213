"""A point on each shape, which stands for it where one place is needed. A centroid may lie outside its shape."""

from __future__ import annotations

import numpy as np

from ..limits import MAX_COORDINATE
from .crs import Crs
from .shapes import Kind, Shapes

# A review knows a shape by this point, so it must not jump when an export rounds the coordinates. So of two parts or
# stretches that are about equal the western one wins, and the line through a polygon keeps clear of its corners.
TIE_BREAK = 1e-3
CLEARANCE = 1e-3  # as a share of the polygon's height


def inner_points(shapes: Shapes, crs: Crs) -> np.ndarray:
    """x and y for each row, on the largest part of its shape. NaN if it has no shape, or an invalid coordinate."""
    points = np.full((len(shapes), 2), np.nan)
    is_invalid = shapes.has_any(~(np.abs(shapes.vertices) < MAX_COORDINATE).all(axis=1))
    shapes = shapes.only_rows(~is_invalid)
    if not len(shapes.rows):
        return points
    if crs.is_geographic:
        shapes = shapes.unwrapped(360 / crs.unit)

    lows, highs = shapes.path_boxes()
    extents = np.hypot(*(highs - lows).T)
    extents *= 1 + TIE_BREAK * _westernness(shapes.rows, lows[:, 0] + lows[:, 1] / np.pi)
    largest = _best_of_each(shapes.rows, extents, np.where(shapes.kinds == Kind.HOLE, 0, shapes.kinds))
    points[shapes.rows[largest]] = shapes.vertices[shapes.firsts[largest]]

    lines = shapes.only_paths(largest[shapes.kinds[largest] == Kind.LINE])
    points[lines.rows] = _middles_of_lines(lines)

    shells = largest[shapes.kinds[largest] == Kind.SHELL]
    rings = shapes.only_paths(np.flatnonzero(shapes.is_ring & np.isin(shapes.polygons, shapes.polygons[shells])))
    middle_y = np.zeros(len(shapes))
    middle_y[shapes.rows[shells]] = (lows[shells, 1] + highs[shells, 1]) / 2
    clearances = np.zeros(len(shapes))
    clearances[shapes.rows[shells]] = CLEARANCE * (highs[shells, 1] - lows[shells, 1])
    is_near = np.abs(rings.vertices[:, 1] - middle_y[rings.vertex_rows]) < clearances[rings.vertex_rows]
    middle_y += np.pi * clearances * rings.has_any(is_near)
    rows, x = _middles_of_widest_stretches(rings, middle_y)
    points[rows] = np.column_stack([x, middle_y[rows]])
    return points


def _middles_of_lines(lines: Shapes) -> np.ndarray:
    """The middle of each line's middle edge or, if its edges are even in number, the vertex between two."""
    before = lines.vertices[lines.firsts + (lines.sizes - 1) // 2]
    after = lines.vertices[lines.firsts + lines.sizes // 2]
    return (before + after) / 2


def _middles_of_widest_stretches(rings: Shapes, y_of_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a horizontal line runs longest inside each row's polygon. Gives the rows that it enters, and an x."""
    rows = rings.vertex_rows
    y = y_of_row[rows]
    ends = rings.edge_ends
    crossing = np.flatnonzero((rings.vertices[:, 1] > y) != (ends[:, 1] > y))
    start_x, start_y = rings.vertices[crossing].T
    end_x, end_y = ends[crossing].T
    x = start_x + (y[crossing] - start_y) / (end_y - start_y) * (end_x - start_x)
    rows = rows[crossing]

    # From left to right, the line enters and leaves by turns.
    order = np.lexsort((x, rows))
    entering, leaving = x[order].reshape(-1, 2).T
    rows = rows[order][::2]
    widest = _best_of_each(rows, (leaving - entering) * (1 + TIE_BREAK * _westernness(rows, entering)))
    return rows[widest], (entering[widest] + leaving[widest]) / 2


def _westernness(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
    """1 for the entry of each row with the least x, 1/2 for the next, and so on. The rows are in ascending order."""
    shares = np.empty(len(rows))
    shares[np.lexsort((x, rows))] = 1 / (1 + np.arange(len(rows)) - rows.searchsorted(rows))
    return shares


def _best_of_each(rows: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """For each distinct row, the position of its entry of the highest merit. The last merit counts most."""
    order = np.lexsort((*merits, rows))
    is_last = np.diff(rows[order], append=-1) != 0
    return order[is_last]
