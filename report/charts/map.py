"""A map, and the ways to draw on it."""

from __future__ import annotations

from collections.abc import Sequence
from math import floor, log10
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter

from ...core import progress
from ...core.space.metric import distance_text
from ...language import number, tr
from ..host import Backdrop, Outline, Shading
from ..palette import INK, LIGHT_GREY
from .canvas import DOTS_PER_INCH, WIDTH, as_svg, figure_of, new_axes, plain_numbers
from .numbering import FONT_SIZE, Box, place_numbers

DOTS_ACROSS = 300
POINTS_PER_INCH = 72
LAND = "#f1eee4"
BORDER = "#9a968a"
HALO = [withStroke(linewidth=2.5, foreground="white")]

# From the bottom up. What lies below the text is rasterized, so that the size of the file does not grow with the data.
LAND_LEVEL = 0
COLOUR_LEVEL = 1
BORDER_LEVEL = 1.5
DOT_LEVEL = 2
TEXT_LEVEL = 3

# Over more degrees of latitude than this, a scale bar says where it holds.
EVEN_SCALE = 10


class Map:
    """Its methods take points in the coordinates of the view's metric.

    The report's maps have no ticks. One on the caller's own axes keeps them, since the caller may draw more on it.
    """

    def __init__(self, backdrop: Backdrop, axes: Axes | None = None) -> None:
        self.view = view = backdrop.view
        self.axes = axes or new_axes(WIDTH * view.stretch * view.height / view.width)
        self.axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch)
        self._has_ticks = axes is not None
        self._bottom_margin = 0.02  # in inches
        self._dot_count = 0
        self._kept_clear = np.empty((0, 2))
        if self._has_ticks:
            self._label_axes()
        else:
            self._frame_axes()
        self._draw_land(backdrop)
        if backdrop.shading:
            self._draw_shading(backdrop.shading)
        if backdrop.outline:
            self._draw_outline(backdrop.outline)
        self._scale_bar = self._draw_scale_bar()
        progress.advance(0.2)

    def dots(self, coordinates: np.ndarray, label: str, colour: str, size: float = 2.5, **look: Any) -> None:
        if not len(coordinates):
            return
        # One dot in each small cell looks the same as a million, and draws at once.
        xy = self.view.placed(coordinates[self.view.shows(coordinates)])
        columns, rows = (self.view.shares(xy) * DOTS_ACROSS).astype(np.intp).T
        point_in_cell = np.full((DOTS_ACROSS + 1, DOTS_ACROSS + 1), -1)
        point_in_cell[columns, rows] = np.arange(len(xy))
        x, y = xy[point_in_cell[point_in_cell >= 0]].T
        look = {"marker": "o", "mec": "none", "mew": 0.5, "zorder": DOT_LEVEL, "rasterized": True, **look}
        self.axes.plot(x, y, linestyle="", markersize=size, color=colour, label=label, **look)
        self._dot_count += len(x)

    def fill(self, cells: np.ndarray, colours: Colormap, highest: float) -> ScalarMappable:
        """Colour equal cells that fill the view, on a scale from 0. The first row is the southernmost."""
        view = self.view
        extent = (view.west, view.east, view.south, view.north)
        look: dict[str, Any] = {"origin": "lower", "interpolation": "none", "zorder": COLOUR_LEVEL, "rasterized": True}
        return self.axes.imshow(cells, colours, vmin=0, vmax=highest, extent=extent, aspect=view.stretch, **look)

    def colour_bar(self, colours: ScalarMappable, label: str) -> Colorbar:
        """A legend for the colours, beneath the map."""
        _, height = self._size()
        gap = 45 if self._has_ticks else 8
        thickness = 8
        bar_axes = self.axes.inset_axes((0.1, -(gap + thickness) / height, 0.8, thickness / height))
        bar = figure_of(self.axes).colorbar(colours, cax=bar_axes, orientation="horizontal", label=label)
        plain_numbers(bar_axes.xaxis)
        self._bottom_margin += 0.7
        return bar

    def keep_clear(self, coordinates: np.ndarray) -> None:
        """Write no number on these points, as far as there is room elsewhere."""
        self._kept_clear = self.view.shares(self.view.placed(coordinates)) * self._size()

    def number(self, coordinates: np.ndarray, numbers: Sequence[int], most: int) -> None:
        """Write their numbers beside the first `most` of these points that the map shows."""
        shown = np.flatnonzero(self.view.shows(coordinates))[:most]
        xy = self.view.placed(coordinates[shown])
        width, height = self._size()
        points = self.view.shares(xy) * (width, height)
        texts = [number(numbers[index]) for index in shown]
        slots = place_numbers(points, texts, width, height, self._scale_bar, self._kept_clear)
        line = {"arrowstyle": "-", "color": INK, "linewidth": 0.6, "shrinkA": 5.5, "shrinkB": 2, "patchA": None}
        for (x, y), point, text, slot in zip(xy, points, texts, slots):
            if slot:
                offset = (slot.box.x - point[0], slot.box.y - point[1])
                arrow = line if slot.needs_line else None
                written = self.axes.annotate(text, (x, y), offset, textcoords="offset points", arrowprops=arrow)
                written.set(ha="center", va="center_baseline", weight="bold", size=FONT_SIZE, path_effects=HALO)

    def as_svg(self) -> bytes:
        # A crowded picture compresses badly, and the report must stay small enough to send.
        dpi = DOTS_PER_INCH if self._dot_count < 10_000 else 130
        return as_svg(self.axes, left=0.01, right=0.01, bottom=self._bottom_margin, dpi=dpi)

    def _size(self) -> tuple[float, float]:
        """Its width and height in points."""
        width, height = self.axes.get_position().size * figure_of(self.axes).get_size_inches() * POINTS_PER_INCH
        return width, height

    def _frame_axes(self) -> None:
        self.axes.xaxis.set_visible(False)
        self.axes.yaxis.set_visible(False)
        for spine in self.axes.spines.values():
            spine.set(visible=True, color=LIGHT_GREY)

    def _label_axes(self) -> None:
        metric = self.view.metric
        plain_numbers(self.axes.xaxis)
        plain_numbers(self.axes.yaxis)
        if metric.on_ellipsoid:
            self.axes.set(xlabel=tr("Longitude (°)"), ylabel=tr("Latitude (°)"))
            self.axes.xaxis.set_major_formatter(FuncFormatter(_longitude_text))
        else:
            unit = metric.crs.unit_name or tr("layer units")
            self.axes.set(xlabel=f"X ({unit})", ylabel=f"Y ({unit})")

    def _draw_land(self, backdrop: Backdrop) -> None:
        for rings, fill, width, level in (
            (backdrop.countries, LAND, 0, LAND_LEVEL),
            (backdrop.states, "none", 0.2, BORDER_LEVEL),
            (backdrop.countries, "none", 0.45, BORDER_LEVEL),
        ):
            if rings:
                shapes = PolyCollection(rings, closed=False, facecolors=fill, edgecolors=BORDER, linewidths=width)
                shapes.set(zorder=level, rasterized=True)
                self.axes.add_collection(shapes, autolim=False)

    def _draw_shading(self, shading: Shading) -> None:
        """The stops stand evenly along the colour bar, so that each has room for its label."""
        stops = shading.stops
        positions = np.cumsum([0 if stop.is_step else 1 for stop in stops]) - 1
        last = max(positions[-1], 1)
        colours = [(position / last, stop.colour) for position, stop in zip(positions, stops)]
        ramp = LinearSegmentedColormap.from_list("surface", [*colours, (1, stops[-1].colour)])
        cells = np.interp(shading.scores, [stop.score for stop in stops], positions)
        bar = self.colour_bar(self.fill(cells, ramp, last), tr("The score that a new point would get"))
        labels = {position: wrap(stop.label, 15) for position, stop in zip(positions, stops) if not stop.is_step}
        bar.set_ticks(list(labels))
        bar.set_ticklabels(["\n".join(lines) for lines in labels.values()])
        self._bottom_margin += 0.14 * (max(map(len, labels.values())) - 1)
        bar.ax.tick_params(labelsize=8)

    def _draw_outline(self, outline: Outline) -> None:
        breaks = np.full((len(outline.segments), 1, 2), np.nan)
        x, y = np.concatenate([outline.segments, breaks], axis=1).reshape(-1, 2).T
        self.axes.plot(x, y, color=INK, linewidth=0.6, label=outline.label, zorder=BORDER_LEVEL, rasterized=True)

    def _draw_scale_bar(self) -> Box:
        """A round length in the lower left corner. Returns the room that it takes."""
        view = self.view
        latitude = (view.south + view.north) / 2
        is_uneven = view.metric.on_ellipsoid and view.height > EVEN_SCALE
        if is_uneven:
            latitude = round(latitude)
        whole_width = view.distance_across(latitude)
        length = _rounded_down(whole_width / 4)
        label = distance_text(length, view.metric)
        if is_uneven:
            label = tr("{distance} at latitude {degrees}°").format(distance=label, degrees=number(latitude))

        width, height = self._size()
        margin = 8
        left = margin / width
        right = left + length / whole_width
        look: dict[str, Any] = {"transform": self.axes.transAxes, "color": INK, "zorder": TEXT_LEVEL}
        self.axes.plot([left, right], [margin / height] * 2, marker="|", markersize=5, linewidth=1.2, **look)
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        self.axes.text(left, (margin + 6) / height, label, size=FONT_SIZE, bbox=backing, **look)
        room = margin + max(width * (right - left), 0.6 * FONT_SIZE * len(label))
        return Box(0, 0, room, margin + 6 + FONT_SIZE)


def _rounded_down(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(length))
    return power * (5 if length >= 5 * power else 2 if length >= 2 * power else 1)


def _longitude_text(x: float, position: int) -> str:
    longitude = 180 - (180 - x) % 360
    return number(round(longitude, 9), 9)
