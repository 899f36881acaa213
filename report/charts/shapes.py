"""Lines and polygons on a map."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ...core.space.geometry import Kind, Shapes
from ..views import View
from .map import DOT_LEVEL, Map

# A path smaller than this share of the map is drawn as a dot, and no finer detail than the second is drawn.
SMALLEST = 1 / 250
DETAIL = 1 / 2000
FILL_OPACITY = 0.5


def draw_shapes(chart: Map, shapes: Shapes, label: str, colour: str) -> None:
    """The shapes are in the coordinates of the map's metric. Without a label they stay out of the legend."""
    if not len(shapes.rows):
        return
    view = chart.view
    placed = replace(shapes, vertices=view.placed(shapes.vertices))
    if view.metric.on_ellipsoid:
        placed = _on_both_sides(shapes.unwrapped(), view)
    lows, highs = placed.path_boxes()
    is_large = (highs - lows).max(axis=1) >= SMALLEST * view.width
    is_dot = ~is_large & (placed.kinds != Kind.HOLE)
    specks = placed.vertices[placed.firsts[is_dot]]
    chart.dots(specks * (1 if view.metric.on_ellipsoid else view.crs.unit), "", colour, 1.5, alpha=0.8)

    look = {"edgecolor": colour, "linewidth": 0.6, "joinstyle": "round", "zorder": DOT_LEVEL, "rasterized": True}
    for is_drawn, fill in ((placed.is_ring, to_rgba(colour, FILL_OPACITY)), (placed.kinds == Kind.LINE, "none")):
        paths = placed.only_paths(np.flatnonzero(is_large & is_drawn))
        if len(paths.rows):
            chart.axes.add_artist(PathPatch(_as_path(paths, DETAIL * view.width), facecolor=fill, **look))
    chart.axes.plot([], [], "s" if placed.is_ring.any() else "-", color=colour, label=label)


def _on_both_sides(shapes: Shapes, view: View) -> Shapes:
    """Each path at every longitude at which the map shows some of it."""
    lows, highs = shapes.path_boxes()
    copies = []
    for shift in (-720, -360, 0, 360, 720):
        shown = shapes.only_paths(
            np.flatnonzero((highs[:, 0] + shift >= view.west) & (lows[:, 0] + shift <= view.east))
        )
        copies.append(replace(shown, vertices=shown.vertices + (shift, 0)))
    return Shapes.joined(copies)


def _as_path(shapes: Shapes, detail: float) -> Path:
    """One path for all. matplotlib leaves a hole open only if it runs the other way round than its polygon."""
    x, y = shapes.vertices.T
    end_x, end_y = shapes.edge_ends.T
    is_clockwise = np.add.reduceat((end_x - x) * (end_y + y), shapes.firsts) > 0
    is_reversed = (is_clockwise != (shapes.kinds == Kind.HOLE)).repeat(shapes.sizes)
    numbers = np.arange(len(x))
    vertices = shapes.vertices[
        np.where(is_reversed, (shapes.firsts + shapes.lasts).repeat(shapes.sizes) - numbers, numbers)
    ]

    is_kept = np.diff(np.round(vertices / detail), axis=0, prepend=np.nan).any(axis=1)
    is_kept[shapes.firsts] = True
    is_kept[shapes.lasts] = True
    codes = np.full(len(vertices), Path.LINETO)
    codes[shapes.firsts] = Path.MOVETO
    return Path(vertices[is_kept], codes[is_kept])
