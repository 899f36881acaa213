"""A map, and the ways to draw on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...core import progress
from ...language import number, tr
from ..views import View
from .canvas import as_svg, legend, new_axes

MOST_NUMBERED = 10
DOTS_ACROSS = 300
LAND = "#ebe8df"


class Map:
    """Its methods take points in the coordinates of the view's metric."""

    def __init__(self, view: View, land: Sequence[np.ndarray] = (), axes: Axes | None = None) -> None:
        self.view = view
        self.axes = axes or new_axes(_height(view), "")
        self._dot_count = 0
        self.axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch)
        self._label_axes()
        shapes = PolyCollection(land, facecolors=LAND, edgecolors=LAND, linewidths=0.8, rasterized=True)
        self.axes.add_collection(shapes, autolim=False)
        progress.advance(0.2)

    def dots(self, coordinates: np.ndarray, label: str, colour: str, size: float = 3, **look: Any) -> None:
        # One dot in each small cell looks the same as a million, and draws at once.
        xy = self.view.placed(coordinates[self.view.shows(coordinates)])
        columns, rows = (self.view.shares(xy) * DOTS_ACROSS).astype(np.intp).T
        point_in_cell = np.full((DOTS_ACROSS + 1, DOTS_ACROSS + 1), -1)
        point_in_cell[columns, rows] = np.arange(len(xy))
        x, y = xy[point_in_cell[point_in_cell >= 0]].T
        look = {"marker": "o", "mec": "none", "mew": 0.5, "alpha": 0.5, **look}
        self.axes.plot(x, y, linestyle="", markersize=size, color=colour, label=label, rasterized=True, **look)
        self._dot_count += len(x)

    def number(self, coordinates: np.ndarray) -> None:
        """Number the points from 1. A number that would cover an earlier one is left out."""
        halo = [withStroke(linewidth=2.5, foreground="white")]
        is_shown = self.view.shows(coordinates)
        taken: list[np.ndarray] = []
        for index, point in enumerate(self.view.placed(coordinates)):
            place = self.view.shares(point)
            if is_shown[index] and all(np.abs(place - other).max() > 0.03 for other in taken):
                text = self.axes.annotate(str(index + 1), tuple(point), xytext=(4, 3), textcoords="offset points")
                text.set(weight="bold", size=9, path_effects=halo)
                taken.append(place)

    def as_svg(self) -> bytes:
        legend(self.axes)
        # A crowded picture compresses badly, and the report must stay small enough to send.
        return as_svg(self.axes, dpi=150 if self._dot_count < 10_000 else 100)

    def _label_axes(self) -> None:
        metric = self.view.metric
        if metric.on_ellipsoid:
            self.axes.set(xlabel=tr("Longitude (°)"), ylabel=tr("Latitude (°)"))
            self.axes.xaxis.set_major_formatter(FuncFormatter(_longitude_text))
        else:
            unit = metric.crs.unit_name or tr("layer units")
            self.axes.set(xlabel=f"X ({unit})", ylabel=f"Y ({unit})")
        self.axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 3, 6, 10]))


def _height(view: View) -> float:
    """Of the figure, in inches, with room for the legend and the labels."""
    shape = view.stretch * (view.north - view.south) / (view.east - view.west)
    return min(6, 0.95 + 7.1 * shape)


def _longitude_text(x: float, position: int) -> str:
    longitude = 180 - (180 - x) % 360
    return number(round(longitude, 9), 9)
