"""A map, and the ways to draw on it: dots, shapes, colours, and numbers that do not cover each other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import floor, log10
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter

from ..core import progress
from ..core.space.geometry import Kind, Shapes
from ..core.space.metric import distance_text
from ..language import number, tr
from .basemap import EMPTY, Basemap, View
from .charts import DOTS_PER_INCH, WIDTH, as_svg, figure_of, new_axes, plain_numbers
from .palette import INK, LIGHT_GREY, Stop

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

# The numbers beside points. All their lengths are in typographic points.
FONT_SIZE = 9
DIGIT_WIDTH = 0.7 * FONT_SIZE
PADDING = 1
DOT_RADIUS = 3

# A number stands at the first of these gaps from its point if it can. Farther away, it needs a line to it.
GAPS = (DOT_RADIUS + 0.5, 11, 19, 28, 38)
ANGLES = np.radians([25, 155, -25, -155, 0, 180, 90, -90, 45, 135, -45, -135, 68, 112, -68, -112])
LEADER = {"arrowstyle": "-", "color": INK, "linewidth": 0.6, "shrinkA": 5.5, "shrinkB": 2, "patchA": None}

# As shares of the map's width.
SMALLEST = 1 / 250  # a smaller path is drawn as a dot
DETAIL = 1 / 2000  # nothing finer is drawn
FILL_OPACITY = 0.5


class Map:
    """Its methods take points in the coordinates of the view's metric.

    The report's maps have no ticks. One on the caller's own axes keeps them, since the caller may draw more on it.
    """

    def __init__(self, basemap: Basemap, axes: Axes | None = None) -> None:
        self.view = view = basemap.view
        self.axes = axes or new_axes(WIDTH * view.stretch * view.height / view.width)
        self.axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch)
        self._has_ticks = axes is not None
        self._bottom_margin = 0.02  # in inches
        self._dot_count = 0
        self._kept_clear = np.empty((0, 4))
        if self._has_ticks:
            self._label_axes()
        else:
            self._frame_axes()
        if basemap.countries:
            self._draw_land(basemap)
        if basemap.scores is not None:
            self._draw_scores(basemap.scores, basemap.stops)
        if basemap.outline is not None:
            self.lines(basemap.outline, INK, 0.6, label=basemap.outline_label)
        self._scale_bar = self._draw_scale_bar()
        progress.advance(0.2)

    def dots(self, coordinates: np.ndarray, label: str, colour: str, size: float = 2.5, **look: Any) -> None:
        if not len(coordinates):
            return
        cells = self.view.last_in_each_cell(coordinates)
        x, y = self.view.placed(coordinates[cells[cells != EMPTY]]).T
        look = {"marker": "o", "mec": "none", "mew": 0.5, "zorder": DOT_LEVEL, "rasterized": True, **look}
        self.axes.plot(x, y, linestyle="", markersize=size, color=colour, label=label, **look)
        self._dot_count += len(x)

    def lines(self, paths: Sequence[np.ndarray] | np.ndarray, colour: str, width: float, **look: Any) -> None:
        """Each path has x and y on the map. They become one line with gaps, which draws far sooner than many."""
        if len(paths):
            ends = np.cumsum([len(path) for path in paths])
            x, y = np.insert(np.concatenate(paths, dtype=float), ends, np.nan, axis=0).T
            self.axes.plot(x, y, color=colour, linewidth=width, zorder=BORDER_LEVEL, rasterized=True, **look)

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
        self._kept_clear = self._boxes_at(coordinates, DOT_RADIUS / 2)

    def number(self, coordinates: np.ndarray, numbers: Sequence[int], most: int) -> None:
        """Write their numbers beside the first `most` of these points that the map shows, where there is room.

        A number never covers another, a numbered point or the scale bar.
        """
        shown = np.flatnonzero(self.view.shows(coordinates))[:most]
        dots = self._boxes_at(coordinates[shown], DOT_RADIUS)
        taken = np.vstack([self._scale_bar, dots])
        for index, (x, y), point in zip(shown, self.view.placed(coordinates[shown]), dots[:, :2]):
            text = number(numbers[index])
            boxes = _boxes_around(point, text)
            centres, reaches = np.hsplit(boxes, 2)
            is_on_map = ((reaches <= centres) & (centres + reaches <= self._size())).all(axis=1)
            is_free = is_on_map & ~_overlap(boxes, taken)
            if not is_free.any():
                continue
            is_clear = is_free & ~_overlap(boxes, self._kept_clear)
            best = np.argmax(is_clear if is_clear.any() else is_free)
            taken = np.vstack([taken, boxes[best]])
            leader = None if best < len(ANGLES) else LEADER
            offset = centres[best] - point
            written = self.axes.annotate(text, (x, y), offset, textcoords="offset points", arrowprops=leader)
            written.set(ha="center", va="center_baseline", weight="bold", size=FONT_SIZE, path_effects=HALO)

    def as_svg(self) -> bytes:
        # A crowded picture compresses badly, and the report must stay small enough to send.
        dpi = DOTS_PER_INCH if self._dot_count < 10_000 else 130
        return as_svg(self.axes, left=0.01, right=0.01, bottom=self._bottom_margin, dpi=dpi)

    def _size(self) -> tuple[float, float]:
        """Its width and height in points."""
        width, height = self.axes.get_position().size * figure_of(self.axes).get_size_inches() * POINTS_PER_INCH
        return width, height

    def _boxes_at(self, coordinates: np.ndarray, radius: float) -> np.ndarray:
        """A box is a row of four lengths in points: x and y of its centre, and half its width and height."""
        centres = self.view.shares(coordinates) * self._size()
        return np.hstack([centres, np.full(centres.shape, radius)])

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

    def _draw_land(self, basemap: Basemap) -> None:
        land = PolyCollection(basemap.countries, closed=False, facecolors=LAND, linewidths=0)
        land.set(zorder=LAND_LEVEL, rasterized=True)
        self.axes.add_collection(land, autolim=False)
        self.lines(basemap.states, BORDER, 0.2)
        self.lines(basemap.countries, BORDER, 0.45)

    def _draw_scores(self, scores: np.ndarray, stops: Sequence[Stop]) -> None:
        """The stops stand evenly along the colour bar, so that each has room for its label."""
        positions = np.cumsum([0 if stop.is_step else 1 for stop in stops]) - 1
        last = max(positions[-1], 1)
        colours = [(position / last, stop.colour) for position, stop in zip(positions, stops)]
        ramp = LinearSegmentedColormap.from_list("surface", [*colours, (1, stops[-1].colour)])
        cells = np.interp(scores, [stop.score for stop in stops], positions)
        bar = self.colour_bar(self.fill(cells, ramp, last), tr("The score that a new point would get"))
        labels = {position: wrap(stop.label, 15) for position, stop in zip(positions, stops) if not stop.is_step}
        bar.set_ticks(list(labels))
        bar.set_ticklabels(["\n".join(lines) for lines in labels.values()])
        self._bottom_margin += 0.14 * (max(map(len, labels.values())) - 1)
        bar.ax.tick_params(labelsize=8)

    def _draw_scale_bar(self) -> np.ndarray:
        """A round length in the lower left corner. Returns the box that it takes."""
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
        return np.array([0, 0, room, margin + 6 + FONT_SIZE])


def _rounded_down(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(length))
    return power * (5 if length >= 5 * power else 2 if length >= 2 * power else 1)


def _longitude_text(x: float, position: int) -> str:
    longitude = 180 - (180 - x) % 360
    return number(round(longitude, 9), 9)


def _boxes_around(point: np.ndarray, text: str) -> np.ndarray:
    """Where a number could be written, the nearest first."""
    reach = np.array([len(text) * DIGIT_WIDTH + 2 * PADDING, FONT_SIZE + PADDING]) / 2
    circle = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    # On a circle, the corner of a box would come too near.
    square = circle / np.abs(circle).max(axis=1, keepdims=True)
    centres = point + np.concatenate([square * (gap + reach) for gap in GAPS])
    return np.hstack([centres, np.full(centres.shape, reach)])


def _overlap(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each box overlaps any of the others."""
    x, y, half_width, half_height = boxes.T[:, :, None]
    is_near_in_x = np.abs(x - others[:, 0]) < half_width + others[:, 2]
    is_near_in_y = np.abs(y - others[:, 1]) < half_height + others[:, 3]
    return (is_near_in_x & is_near_in_y).any(axis=1)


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
        is_shown = (highs[:, 0] + shift >= view.west) & (lows[:, 0] + shift <= view.east)
        shown = shapes.only_paths(np.flatnonzero(is_shown))
        copies.append(replace(shown, vertices=shown.vertices + (shift, 0)))
    return Shapes.joined(copies)


def _as_path(shapes: Shapes, detail: float) -> Path:
    """One path for all. matplotlib leaves a hole open only if it runs the other way round than its polygon."""
    x, y = shapes.vertices.T
    end_x, end_y = shapes.edge_ends.T
    is_clockwise = np.add.reduceat((end_x - x) * (end_y + y), shapes.firsts) > 0
    is_reversed = (is_clockwise != (shapes.kinds == Kind.HOLE)).repeat(shapes.sizes)
    numbers = np.arange(len(x))
    backwards = (shapes.firsts + shapes.lasts).repeat(shapes.sizes) - numbers
    vertices = shapes.vertices[np.where(is_reversed, backwards, numbers)]

    is_kept = np.diff(np.round(vertices / detail), axis=0, prepend=np.nan).any(axis=1)
    is_kept[shapes.firsts] = True
    is_kept[shapes.lasts] = True
    codes = np.full(len(vertices), Path.LINETO)
    codes[shapes.firsts] = Path.MOVETO
    return Path(vertices[is_kept], codes[is_kept])
