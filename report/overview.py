"""The overview map."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..core import WGS84, progress
from ..core.detection import Detection
from ..core.outliers import Outliers
from ..core.space.distance import Metric
from ..core.space.grid import compact_range
from ..language import number, tr
from .canvas import as_svg, figure_of, legend, new_axes
from .palette import DARK_ORANGE, GREY, ORANGE

# Given west, south, east and north in degrees, the outlines of the land there.
Coastlines = Callable[[float, float, float, float], list[np.ndarray]]

NUMBERED = 10
DOTS_ACROSS = 300


class Map:
    """In longitude and latitude where distances were on the ellipsoid, and in map coordinates otherwise.

    It takes rows of the metric's coordinates, and shows all of those in `view`.
    """

    def __init__(self, metric: Metric, view: np.ndarray, coastlines: Coastlines, axes: Axes | None = None) -> None:
        self._metric, self._count, self._west = metric, len(view), 0.0
        self.axes = axes or new_axes(5, "")
        if metric.on_ellipsoid:
            self._west = sum(compact_range((view[:, 0] + 180) % 360 - 180, 360)) / 2 - 180 - 1e-9
            self.axes.set(xlabel=tr("Longitude (°)"), ylabel=tr("Latitude (°)"))
            self.axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: number(round(180 - (180 - x) % 360, 9), 9)))
        else:
            unit = metric.crs.unit_name or tr("layer units")
            self.axes.set(xlabel=f"X ({unit})", ylabel=f"Y ({unit})")
        self.axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 3, 6, 10]))
        self.low, self.high = low, high = _set_view(self.axes, self.placed(view), metric.on_ellipsoid)
        if not axes:
            height = 0.95 + 7.1 * float(self.axes.get_aspect()) * (high - low)[1] / (high - low)[0]
            figure_of(self.axes).set_figheight(min(6, height))
        if metric.ellipsoid and abs(metric.ellipsoid.semi_major / WGS84.semi_major - 1) < 0.01:
            _draw_land(self.axes, low, high, coastlines)
        progress.advance(0.2)

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        """As x and y on the axes."""
        if not self._metric.on_ellipsoid:
            return coordinates[:, :2] / self._metric.crs.unit
        return np.column_stack([self._west + (coordinates[:, 0] - self._west) % 360, coordinates[:, 1]])

    def shows(self, coordinates: np.ndarray) -> np.ndarray:
        xy = self.placed(coordinates)
        return np.asarray(((self.low <= xy) & (xy <= self.high)).all(axis=1))

    def dots(self, coordinates: np.ndarray, label: str, colour: str, size: float = 3, **look: Any) -> None:
        # One dot per small cell looks the same as a million, and draws at once.
        xy = self.placed(coordinates[self.shows(coordinates)])
        cells = ((xy - self.low) / (self.high - self.low) * DOTS_ACROSS).astype(np.intp)
        shown = np.full((DOTS_ACROSS + 1) ** 2, -1)
        shown[cells[:, 0] * (DOTS_ACROSS + 1) + cells[:, 1]] = np.arange(len(xy))
        look = {"marker": "o", "mec": "none", "mew": 0.5, "alpha": 0.5, **look}
        self.axes.plot(*xy[shown[shown >= 0]].T, ls="", ms=size, color=colour, label=label, rasterized=True, **look)

    def verdicts(self, detection: Detection, numbered: np.ndarray) -> None:
        """Inliers and outliers, the first of the `numbered` rows with their number in the table."""
        xy = detection.map_placement.records.coordinates
        self.dots(xy[detection.records.usable & ~detection.is_outlier], tr("Inliers"), GREY)
        size, edge = (5.5, DARK_ORANGE) if detection.counts.outliers < 2000 else (2, "none")
        self.dots(xy[detection.is_outlier], tr("Outliers"), ORANGE, size, mec=edge, alpha=1)
        self.number(xy[numbered[:NUMBERED]])

    def number(self, coordinates: np.ndarray) -> None:
        """From 1, skipping any number that would cover a lower one."""
        look: dict[str, Any] = {
            "weight": "bold",
            "size": 9,
            "path_effects": [withStroke(linewidth=2.5, foreground="w")],
        }
        taken: list[np.ndarray] = []
        for position, (point, is_shown) in enumerate(zip(self.placed(coordinates), self.shows(coordinates)), start=1):
            if is_shown and all((np.abs(point - other) / (self.high - self.low)).max() > 0.03 for other in taken):
                self.axes.annotate(str(position), tuple(point), xytext=(4, 3), textcoords="offset points", **look)
                taken.append(point)

    def as_svg(self) -> bytes:
        legend(self.axes)
        # A crowded picture compresses badly, and the report must stay small enough to send.
        return as_svg(self.axes, dpi=150 if self._count < 10_000 else 100)


def overview_map(detection: Outliers, top_rows: np.ndarray, coastlines: Coastlines, axes: Axes | None = None) -> Map:
    frame, judged = detection.map_placement, detection.map_placement.records.coordinates[detection.records.usable]
    reference = frame.reference.coordinates[frame.reference.usable] if frame.reference else judged[:0]
    drawn = Map(frame.metric, np.concatenate([judged, reference]), coastlines, axes)
    if frame.reference:
        drawn.dots(reference, tr("Reference points"), "#9ec5e8")
    drawn.verdicts(detection, top_rows)
    return drawn


def _set_view(axes: Axes, xy: np.ndarray, in_degrees: bool) -> tuple[np.ndarray, np.ndarray]:
    """Show everything, in true proportions, in a frame about as wide as the page."""
    low, high = np.array([axis.min() for axis in xy.T]), np.array([axis.max() for axis in xy.T])
    centre = (low + high) / 2
    stretch = 1 / max(np.cos(np.radians(centre[1])), 0.3) if in_degrees else 1
    width, height = 1.1 * (high - low) * (1, stretch)
    width = max(width, 1.6 * height) or 1
    half = np.array([width, max(height, width / 2.6) / stretch]) / 2
    low, high = centre - half, centre + half
    if in_degrees:
        low, high = np.maximum(low, (centre[0] - 185, -90)), np.minimum(high, (centre[0] + 185, 90))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=stretch)
    return low, high


def _draw_land(axes: Axes, low: np.ndarray, high: np.ndarray, coastlines: Coastlines) -> None:
    rings = [
        ring + (shift, 0)
        for shift in (-360, 0, 360)
        for ring in coastlines(low[0] - shift, low[1], high[0] - shift, high[1])
    ]
    land = "#ebe8df"
    axes.add_collection(
        PolyCollection(rings, facecolors=land, edgecolors=land, linewidths=0.8, rasterized=True), autolim=False
    )
