"""The map of a result: what each algorithm shows, and then a `Map` to draw dots, shapes, colours and numbers on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from ..core import progress
from ..core.detection import Detection
from ..core.outliers import Outliers
from ..core.space.geometry import Kind, Shapes
from ..core.space.metric import distance_text
from ..language import number, tr
from .basemap import EMPTY, Basemap, View
from .charts import DOTS_PER_INCH, WIDTH, as_svg, new_axes, round_ticks, tick_text, use_ticks
from .misplaced_summary import MisplacedSummary
from .outlier_summary import OutlierSummary
from .palette import BLUE, DARK_ORANGE, GREY, INK, LIGHT_GREY, ORANGE, Stop
from .sites_summary import SitesSummary
from .summary import Summary

Look = dict[str, Any]  # keywords for matplotlib

FEW_REFERENCE_POINTS = 300
MOST_NUMBERED = 10
MOST_NUMBERED_SITES = 25
MOST_LINES = 500

# Neither the blue of the new sites nor the orange of outliers.
NEAR_TO_FAR = LinearSegmentedColormap.from_list("near_to_far", ["#e4f2cf", "#a5d69a", "#4fa86e", "#14603c"])
LAND = "#f1eee4"
BORDER = "#9a968a"
HALO = [withStroke(linewidth=2.5, foreground="white")]

# From the bottom up. All but the top one are rasterized, so that the size of the file does not grow with the data.
LAND_LEVEL: Look = {"zorder": 0, "rasterized": True}
COLOUR_LEVEL: Look = {"zorder": 1, "rasterized": True}
BORDER_LEVEL: Look = {"zorder": 1.5, "rasterized": True}
DOT_LEVEL: Look = {"zorder": 2, "rasterized": True}
TEXT_LEVEL: Look = {"zorder": 3}

# Over more degrees of latitude than this, a scale bar says where it holds.
EVEN_SCALE = 10

# The numbers beside points. All their lengths are in typographic points.
FONT_SIZE = 9
DIGIT_WIDTH = 0.7 * FONT_SIZE
DOT_RADIUS = 3
POINTS_PER_INCH = 72

# A number stands at the first of these gaps from its point if it can. Farther away, it needs a line to it.
GAPS = (DOT_RADIUS + 0.5, 11, 19, 28, 38)
# The ways from a point to the edge of a square around it, the best first.
SIDES = np.array([(1, 0.5), (-1, 0.5), (1, -0.5), (-1, -0.5), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
LEADER = {"arrowstyle": "-", "color": INK, "linewidth": 0.6, "shrinkA": 5.5, "shrinkB": 2, "patchA": None}

# As shares of the map's width.
SMALLEST = 1 / 250  # a smaller path is drawn as a dot
DETAIL = 1 / 2000  # nothing finer is drawn


def draw_result(chart: Map, summary: Summary, rows: np.ndarray) -> Map:
    """`rows` are the listed records, of which the first get their numbers."""
    if isinstance(summary, OutlierSummary):
        _draw_outliers(chart, summary.detection, rows)
    elif isinstance(summary, MisplacedSummary):
        _draw_misplaced(chart, summary, rows)
    elif isinstance(summary, SitesSummary):
        new = summary.plan.new
        draw_served(chart, summary, summary.plan.after)
        chart.dots(new, tr("New sites"), BLUE, 7 if len(new) < 100 else 4, mec="white", mew=1)
        chart.numbers(new, range(1, len(new) + 1), MOST_NUMBERED_SITES, new)
    return chart


def _draw_outliers(chart: Map, found: Outliers, rows: np.ndarray) -> None:
    reference = found.reference
    points = reference.coordinates[reference.usable] if reference and not reference.shapes else np.empty((0, 2))
    # A few centres go on top of the input, which crowds around them. Many would hide it.
    are_few = len(points) <= FEW_REFERENCE_POINTS
    if reference and reference.shapes:
        chart.shapes(reference.shapes.only_rows(reference.usable), tr("Reference layer"), BLUE)
    elif not are_few:
        chart.dots(points, tr("Reference points"), BLUE, 3, marker="s", alpha=0.6)
    spared = _draw_verdicts(chart, found)
    if are_few:
        chart.dots(points, tr("Reference points"), BLUE, 8 if len(points) < 30 else 5, marker="s", mec="white", mew=1)
    numbered = found.map_placement.records.coordinates[rows[:MOST_NUMBERED]]
    if not found.counts.outliers:
        chart.dots(numbered, tr("Nearest to being outliers"), INK, 4)
    chart.numbers(numbered, range(1, len(numbered) + 1), MOST_NUMBERED, spared)


def _draw_misplaced(chart: Map, summary: MisplacedSummary, rows: np.ndarray) -> None:
    """The verdicts, a line from each record to its fix, and the numbers of the findings."""
    found = summary.detection
    coordinates = found.map_placement.records.coordinates
    fixed = coordinates[~np.isnan(found.fixes[:, 0])]
    lines = np.stack([chart.view.placed(fixed), chart.view.placed(found.map_fixes)], axis=1)
    chart.lines(lines[:: 1 + len(lines) // MOST_LINES], DARK_ORANGE, 0.5, alpha=0.6)
    spared = _draw_verdicts(chart, found)
    chart.dots(found.map_fixes, tr("Proposed places"), "none", 5, mec=BLUE, mew=1.1)

    outliers = rows[found.is_outlier[rows] & chart.view.shows(coordinates[rows])]
    finding_ids, first_of_each = np.unique(found.finding_ids[outliers], return_index=True)
    chart.numbers(coordinates[outliers[first_of_each]], (finding_ids + 1).tolist(), MOST_NUMBERED, spared)


def _draw_verdicts(chart: Map, found: Detection) -> np.ndarray:
    """Returns the points that no number should cover: the outliers, unless they are too many to tell apart."""
    records = found.map_placement.records
    is_inlier = found.records.usable & ~found.is_outlier
    if records.shapes:
        chart.shapes(records.shapes.only_rows(is_inlier), tr("Inliers"), GREY)
        chart.shapes(records.shapes.only_rows(found.is_outlier), "", ORANGE)
    else:
        chart.dots(records.coordinates[is_inlier], tr("Inliers"), GREY, 3.5 if is_inlier.sum() < 500 else 2, alpha=0.6)
    outliers = records.coordinates[found.is_outlier]
    if len(outliers) < 2000:
        chart.dots(outliers, tr("Outliers"), ORANGE, 5 if len(outliers) < 100 else 3.5, mec=DARK_ORANGE)
        return outliers
    chart.dots(outliers, tr("Outliers"), ORANGE, 2)
    return outliers[:0]


def draw_served(chart: Map, summary: SitesSummary, distances: np.ndarray) -> Map:
    """The existing sites, over what is served. Its colour is its distance, on the same scale before and after."""
    plan = summary.plan
    unit_length, unit = summary.chart_unit()
    highest = np.nanmax(plan.worsts) / unit_length or 1
    nearest_first = np.argsort(distances)
    served = plan.served[nearest_first]
    distances = distances[nearest_first] / unit_length
    farthest = chart.view.last_in_each_cell(served)
    if plan.demand:
        shown = np.sort(farthest[farthest != EMPTY])  # the farthest on top
        x, y = chart.view.placed(served[shown]).T
        look: Look = {"cmap": NEAR_TO_FAR, "vmin": 0, "vmax": highest, "linewidths": 0, **DOT_LEVEL}
        colours: Any = chart.axes.scatter(x, y, 16 if len(shown) < 2000 else 5, distances[shown], **look)
    else:
        from scipy.ndimage import grey_closing  # it is slow to load, and no other map needs it

        # The points that stand for an area miss a cell here and there.
        farthest = np.where(farthest == EMPTY, grey_closing(farthest, size=(3, 3)), farthest)
        colours = chart.shade(np.where(farthest == EMPTY, np.nan, distances[farthest]), NEAR_TO_FAR, highest)
    bar = chart.colour_bar(colours, tr("To the nearest site ({unit})").format(unit=unit))
    use_ticks(bar.ax.xaxis, round_ticks(5))
    if plan.existing:
        existing = plan.existing.coordinates[plan.existing.usable]
        size = 5.5 if len(existing) < 100 else 2.2
        chart.dots(existing, tr("Existing sites"), INK, size if len(existing) < 5000 else 0.8, marker="^")
    return chart


class Map:
    """Its methods take points in the coordinates of the view's metric.

    The report's maps have no ticks. One on the caller's own axes keeps them, since the caller may draw more on it.
    """

    def __init__(self, basemap: Basemap, axes: Axes | None = None) -> None:
        self.view = view = basemap.view
        self.axes = axes or new_axes(WIDTH * view.height_per_width)
        self.axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch)
        self._figure = cast(Any, self.axes.figure)
        self._size = self.axes.get_position().size * self._figure.get_size_inches() * POINTS_PER_INCH
        self._bar_gap = 45 if axes else 8  # above a colour bar, in points
        self._bottom_margin = 0.02  # in inches
        self._dot_count = 0
        if axes:
            self._label_axes()
        if basemap.countries:
            land = PolyCollection(basemap.countries, closed=False, facecolors=LAND, linewidths=0, **LAND_LEVEL)
            self.axes.add_collection(land, autolim=False)
        self.lines(basemap.states, BORDER, 0.2)
        self.lines(basemap.countries, BORDER, 0.45)
        if basemap.scores is not None:
            self._draw_scores(basemap.scores, basemap.stops)
        self.lines(basemap.outline, INK, 0.6, label=tr("Area") if basemap.scores is None else tr("Mask"))
        self._scale_bar_corner = self._draw_scale_bar()
        progress.advance(0.2)

    def dots(self, coordinates: np.ndarray, label: str, colour: str, size: float, **look: Any) -> None:
        if len(coordinates):
            cells = self.view.last_in_each_cell(coordinates)
            x, y = self.view.placed(coordinates[cells[cells != EMPTY]]).T
            look = {"marker": "o", "mec": "none", "mew": 0.5, **DOT_LEVEL, **look}
            self.axes.plot(x, y, linestyle="", markersize=size, color=colour, label=label, **look)
            self._dot_count += len(x)

    def lines(self, paths: Sequence[np.ndarray] | np.ndarray, colour: str, width: float, **look: Any) -> None:
        """Each path has x and y on the map. They become one line with gaps, which draws far sooner than many."""
        if len(paths):
            ends = np.cumsum([len(path) for path in paths])
            x, y = np.insert(np.concatenate(paths, dtype=float), ends, np.nan, axis=0).T
            self.axes.plot(x, y, color=colour, linewidth=width, **BORDER_LEVEL, **look)

    def shapes(self, shapes: Shapes, label: str, colour: str) -> None:
        """Lines and polygons. Without a label they stay out of the legend."""
        if not len(shapes.rows):
            return
        shapes = _on_map(shapes, self.view)
        lows, highs = shapes.path_boxes()
        is_large = (highs - lows).max(axis=1) >= SMALLEST * self.view.width
        specks = shapes.vertices[shapes.firsts[~is_large & (shapes.kinds != Kind.HOLE)]]
        self.dots(specks * self.view.unit, "", colour, 1.5, alpha=0.8)
        for is_drawn, inside in ((shapes.is_ring, to_rgba(colour, 0.5)), (shapes.kinds == Kind.LINE, "none")):
            if len(paths := np.flatnonzero(is_large & is_drawn)):
                path = _as_path(shapes.only_paths(paths), DETAIL * self.view.width)
                self.axes.add_artist(PathPatch(path, fc=inside, ec=colour, lw=0.6, joinstyle="round", **DOT_LEVEL))
        self.axes.plot([], [], "s" if shapes.is_ring.any() else "-", color=colour, label=label)

    def shade(self, cells: np.ndarray, colours: Colormap, highest: float) -> ScalarMappable:
        """Colour equal cells that fill the view, on a scale from 0. The first row is the southernmost."""
        view = self.view
        look: Look = {"origin": "lower", "extent": (view.west, view.east, view.south, view.north), **COLOUR_LEVEL}
        return self.axes.imshow(cells, colours, vmin=0, vmax=highest, aspect=view.stretch, interpolation="none", **look)

    def colour_bar(self, colours: ScalarMappable, label: str) -> Colorbar:
        """A legend for the colours, beneath the map."""
        thickness, gap = np.array([8, self._bar_gap]) / self._size[1]
        bar_axes = self.axes.inset_axes((0.1, -gap - thickness, 0.8, thickness))
        self._bottom_margin += 0.7
        return self._figure.colorbar(colours, cax=bar_axes, orientation="horizontal", label=label)

    def numbers(self, coordinates: np.ndarray, numbers: Sequence[int], most: int, others: np.ndarray) -> None:
        """Write their numbers beside the first `most` of these points that the map shows, where there is room.

        A number never covers another, a numbered point or the scale bar. If it can, it spares the `others` too.
        """
        shown = np.flatnonzero(self.view.shows(coordinates))[:most]
        dots = self.view.shares(coordinates[shown]) * self._size
        others = self.view.shares(others) * self._size
        written = np.empty((0, 4))  # of each number: x and y of its centre, and its reach
        for index, dot, place in zip(shown, dots, self.view.placed(coordinates[shown])):
            text = number(numbers[index])
            reach = np.array([len(text) * DIGIT_WIDTH + 2, FONT_SIZE + 1]) / 2  # half its width and height, padded
            spots = dot + np.concatenate([SIDES * (gap + reach) for gap in GAPS])
            is_free = ((reach <= spots) & (spots + reach <= self._size)).all(axis=1)
            is_free &= (spots - reach >= self._scale_bar_corner).any(axis=1)
            is_free &= _is_clear(spots, dots, reach + DOT_RADIUS)
            is_free &= _is_clear(spots, written[:, :2], reach + written[:, 2:])
            if is_free.any():
                is_ideal = is_free & _is_clear(spots, others, reach + DOT_RADIUS / 2)
                best = np.argmax(is_ideal if is_ideal.any() else is_free)
                written = np.vstack([written, [*spots[best], *reach]])
                leader = None if best < len(SIDES) else LEADER
                note = self.axes.annotate(text, place, spots[best] - dot, textcoords="offset points", arrowprops=leader)
                note.set(ha="center", va="center_baseline", weight="bold", size=FONT_SIZE, path_effects=HALO)

    def as_svg(self) -> bytes:
        self.axes.set(xticks=[], yticks=[])
        for spine in self.axes.spines.values():
            spine.set(visible=True, color=LIGHT_GREY)
        # A crowded picture compresses badly, and the report must stay small enough to send.
        dpi = DOTS_PER_INCH if self._dot_count < 10_000 else 130
        return as_svg(self.axes, left=0.01, right=0.01, bottom=self._bottom_margin, dpi=dpi)

    def _label_axes(self) -> None:
        self.axes.yaxis.set_major_formatter(tick_text)
        if self.view.metric.on_ellipsoid:
            self.axes.set(xlabel=tr("Longitude (°)"), ylabel=tr("Latitude (°)"))
            self.axes.xaxis.set_major_formatter(lambda x, position: tick_text(180 - (180 - x) % 360, position))
        else:
            unit = self.view.crs.unit_name or tr("layer units")
            self.axes.set(xlabel=f"X ({unit})", ylabel=f"Y ({unit})")
            self.axes.xaxis.set_major_formatter(tick_text)

    def _draw_scores(self, scores: np.ndarray, stops: Sequence[Stop]) -> None:
        """The stops stand evenly along the colour bar, so that each has room for its label."""
        positions = np.cumsum([not stop.is_step for stop in stops]) - 1
        last = max(positions[-1], 1)
        colours = [(position / last, stop.colour) for position, stop in zip(positions, stops)]
        ramp = LinearSegmentedColormap.from_list("surface", [*colours, (1, stops[-1].colour)])
        cells = np.interp(scores, [stop.score for stop in stops], positions)
        bar = self.colour_bar(self.shade(cells, ramp, last), tr("The score that a new point would get"))
        labels = [fill(stop.label, 15) for stop in stops if not stop.is_step]
        bar.set_ticks(range(len(labels)))
        bar.set_ticklabels(labels)
        bar.ax.tick_params(labelsize=8)
        self._bottom_margin += 0.14 * max(label.count("\n") for label in labels)

    def _draw_scale_bar(self) -> tuple[float, float]:
        """A round length in the lower left corner. Returns how far across and up it reaches, in points."""
        view = self.view
        is_uneven = view.metric.on_ellipsoid and view.height > EVEN_SCALE
        middle = (view.south + view.north) / 2
        latitude = round(middle) if is_uneven else middle
        across = view.width * view.unit
        if ellipsoid := view.metric.ellipsoid:
            ((from_axis, _, _),) = ellipsoid.geocentric(np.array([[0, latitude]]))
            across = from_axis * np.radians(view.width)
        length = round_ticks(10).tick_values(0, across)[1]
        label = distance_text(length, view.metric)
        if is_uneven:
            label = tr("{distance} at latitude {degrees}°").format(distance=label, degrees=number(latitude))

        margin, text_height = 8, 14
        left, bottom = margin / self._size
        look: Look = {"transform": self.axes.transAxes, "color": INK, **TEXT_LEVEL}
        self.axes.plot([left, left + length / across], [bottom, bottom], marker="|", ms=5, linewidth=1.2, **look)
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        self.axes.text(left, text_height / self._size[1], label, size=FONT_SIZE, bbox=backing, **look)
        return margin + max(self._size[0] * length / across, 0.6 * FONT_SIZE * len(label)), text_height + FONT_SIZE


def _is_clear(spots: np.ndarray, points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Whether each spot has none of the points within this reach, in x and in y."""
    is_near = np.abs(spots[:, None] - points) < reach
    return ~(is_near[..., 0] & is_near[..., 1]).any(axis=1)


def _on_map(shapes: Shapes, view: View) -> Shapes:
    """In the map's x and y. On the ellipsoid, each path is at every longitude at which the map shows some of it."""
    if not view.metric.on_ellipsoid:
        return replace(shapes, vertices=view.placed(shapes.vertices))
    shapes = shapes.unwrapped()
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
    forwards = np.arange(len(x))
    backwards = (shapes.firsts + shapes.lasts).repeat(shapes.sizes) - forwards
    vertices = shapes.vertices[np.where(is_reversed, backwards, forwards)]

    is_kept = np.diff(np.round(vertices / detail), axis=0, prepend=np.nan).any(axis=1)
    is_kept[shapes.firsts] = is_kept[shapes.lasts] = True
    codes = np.full(len(vertices), Path.LINETO)
    codes[shapes.firsts] = Path.MOVETO
    return Path(vertices[is_kept], codes[is_kept])
