"""The overview map."""

from __future__ import annotations

from typing import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..core import WGS84, progress
from ..core.analysis import Analysis
from ..core.grid import compact_range
from .canvas import as_svg, figure_of, legend, new_axes
from .language import number, tr
from .palette import DARK_ORANGE, GREY, ORANGE

# Given west, south, east and north in degrees, the outlines of the land there.
Coastlines = Callable[[float, float, float, float], list[np.ndarray]]

NUMBERED = 10
DOTS_ACROSS = 300


def overview_map(analysis: Analysis, top_rows: np.ndarray, coastlines: Coastlines) -> bytes:
    """In longitude and latitude where distances were on the ellipsoid, and in map coordinates otherwise."""
    frame, judged = analysis.map_frame, analysis.points.usable
    metric = frame.metric
    xy = frame.points.coordinates[judged, :2]
    if frame.reference:
        xy = np.concatenate([xy, frame.reference.coordinates[frame.reference.usable, :2]])
    if metric.on_ellipsoid:
        west = compact_range((xy[:, 0] + 180) % 360 - 180, 360)[0] - 1e-9
        xy[:, 0] = west + (xy[:, 0] - west) % 360
        axes = new_axes(5, tr("Longitude (°)"), tr("Latitude (°)"))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: number(round(180 - (180 - x) % 360, 9), 9)))
    else:
        xy /= metric.crs.unit
        name = metric.crs.unit_name or tr("layer units")
        axes = new_axes(5, f"X ({name})", f"Y ({name})")
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 3, 6, 10]))
    low, high = _set_view(axes, xy, metric.on_ellipsoid)
    if metric.ellipsoid and abs(metric.ellipsoid.semi_major / WGS84.semi_major - 1) < 0.01:
        _draw_land(axes, low, high, coastlines)
    progress.advance(0.5)

    def draw(xy: np.ndarray, label: str, colour: str, size: float, edge: str = "none", alpha: float = 0.5) -> None:
        # One dot per small cell looks the same as a million, and draws at once.
        cells = ((xy - low) / (high - low) * DOTS_ACROSS).astype(int)
        shown = np.full((DOTS_ACROSS + 1) ** 2, -1)
        shown[cells[:, 0] * (DOTS_ACROSS + 1) + cells[:, 1]] = np.arange(len(xy))
        x, y = xy[shown[shown >= 0]].T
        axes.plot(x, y, "o", ms=size, color=colour, mec=edge, mew=0.5, alpha=alpha, label=label, rasterized=True)

    is_outlier = analysis.is_outlier[judged]
    own, reference = np.split(xy, [len(is_outlier)])
    if analysis.reference:
        draw(reference, tr("Reference points"), "#9ec5e8", 3)
    draw(own[~is_outlier], tr("Inliers"), GREY, 3)
    size, edge = (5.5, DARK_ORANGE) if analysis.counts.outliers < 2000 else (2, "none")
    draw(own[is_outlier], tr("Outliers"), ORANGE, size, edge, alpha=1)
    _number_outliers(axes, own[np.flatnonzero(judged).searchsorted(top_rows[:NUMBERED])], high - low)
    legend(axes)
    # A crowded picture compresses badly, and the report must stay small enough to send.
    return as_svg(axes, dpi=150 if len(xy) < 10_000 else 100)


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
    figure_of(axes).set_figheight(min(6, 0.95 + 7.1 * stretch * (high - low)[1] / (high - low)[0]))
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


def _number_outliers(axes: Axes, xy: np.ndarray, extent: np.ndarray) -> None:
    """Number them as the table does, skipping any number that would cover a higher one."""
    halo = [withStroke(linewidth=2.5, foreground="white")]
    labelled: list[np.ndarray] = []
    for position, point in enumerate(xy, start=1):
        if all((np.abs(point - other) / extent).max() > 0.03 for other in labelled):
            axes.annotate(
                str(position),
                tuple(point),
                xytext=(4, 3),
                textcoords="offset points",
                fontweight="bold",
                fontsize=9,
                path_effects=halo,
            )
            labelled.append(point)
