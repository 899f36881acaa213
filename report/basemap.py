"""What part of the world a map shows, and what lies beneath its points. The caller fetches that before any drawing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from ..core.space.metric import Crs, Metric, compact_range
from .palette import Stop

# A map is this many times as wide as its points.
MARGIN = 1.1

# The shape of a map, as its width divided by its height.
SQUAREST = 1.4
FLATTEST = 2.4

# A view grows to at most this many times its width to take in a mask.
MOST_WIDENING = 3

# A map is this many small cells wide. One dot in each looks the same as a million, and draws at once.
DOTS_ACROSS = 300
EMPTY = -1


@dataclass(frozen=True, eq=False)
class View:
    """A rectangle in longitude and latitude if distances were on the ellipsoid, and else in the units of the CRS."""

    metric: Metric
    west: float
    south: float
    east: float
    north: float
    stretch: float  # how much longer a unit of y is drawn than a unit of x
    seam: float  # longitudes are drawn from this one to 360° east of it
    corners: np.ndarray  # of the points that it was made around, in the metric's coordinates

    @classmethod
    def around(cls, coordinates: np.ndarray, metric: Metric) -> View:
        """A view of all these points, in true proportions. They are in the metric's coordinates."""
        seam = _seam_opposite(coordinates[:, 0]) if metric.on_ellipsoid else 0.0
        x, y = _placed(coordinates, metric, seam).T
        low = np.array([x.min(), y.min()])
        high = np.array([x.max(), y.max()])
        corners = np.array([low, high]) * (1 if metric.on_ellipsoid else metric.crs.unit)
        centre = (low + high) / 2
        stretch = 1 / max(np.cos(np.radians(centre[1])), 0.3) if metric.on_ellipsoid else 1
        width, height = MARGIN * (high - low) * (1, stretch)
        width = max(width, SQUAREST * height) or 1
        height = max(height, width / FLATTEST)
        half = np.array([width, height / stretch]) / 2
        low = centre - half
        high = centre + half
        if metric.on_ellipsoid:
            low = np.maximum(low, (centre[0] - 185, -90))
            high = np.minimum(high, (centre[0] + 185, 90))
        return cls(metric, low[0], low[1], high[0], high[1], stretch, seam, corners)

    def widened_to(self, coordinates: np.ndarray) -> View:
        """A view that shows these points too, unless that would make it many times as wide."""
        # Points between the corners keep the seam from falling among them.
        inside = np.linspace(self.corners[0], self.corners[1], 50)
        wider = View.around(np.concatenate([inside, coordinates[~np.isnan(coordinates[:, 0])]]), self.metric)
        return wider if wider.width <= MOST_WIDENING * self.width else self

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def height(self) -> float:
        return self.north - self.south

    @property
    def crs(self) -> Crs:
        return self.metric.coordinate_crs

    def distance_across(self, latitude: float) -> float:
        """From west to east, as the metric measures. On the ellipsoid, that is along this latitude."""
        ellipsoid = self.metric.ellipsoid
        if ellipsoid is None:
            return self.width * self.crs.unit
        ((from_axis, _, _),) = ellipsoid.geocentric(np.array([[0, latitude]]))
        return from_axis * np.radians(self.width)

    def cells(self, columns: int) -> tuple[int, int]:
        """How many rows and columns of square cells fill the map."""
        return ceil(columns * self.stretch * self.height / self.width), columns

    def cell_centres(self, columns: int) -> np.ndarray:
        """x and y in the CRS of each of those cells, by row and column. The first row is the southernmost."""
        rows, columns = self.cells(columns)
        x = self.west + (np.arange(columns) + 0.5) * self.width / columns
        y = self.south + (np.arange(rows) + 0.5) * self.height / rows
        return np.stack(np.meshgrid(x, y), axis=-1) / (self.crs.unit if self.metric.on_ellipsoid else 1)

    def last_in_each_cell(self, coordinates: np.ndarray) -> np.ndarray:
        """Small cells that fill the map, each with the index of the last of these points that lies in it, or EMPTY."""
        cells = np.full(self.cells(DOTS_ACROSS), EMPTY)
        shown = np.flatnonzero(self.shows(coordinates))
        rows, columns = (self.shares(coordinates[shown])[:, ::-1] * cells.shape).astype(np.intp).T
        cells.put(np.ravel_multi_index((rows, columns), cells.shape, mode="clip"), shown)
        return cells

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        """The metric's coordinates as x and y on the map."""
        return _placed(coordinates, self.metric, self.seam)

    def shares(self, coordinates: np.ndarray) -> np.ndarray:
        """How far across and up the map each point lies: from 0 to 1 within it."""
        return (self.placed(coordinates) - (self.west, self.south)) / (self.width, self.height)

    def shows(self, coordinates: np.ndarray) -> np.ndarray:
        across, up = self.shares(coordinates).T
        return (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)


def _seam_opposite(longitudes: np.ndarray) -> float:
    west, east = compact_range((longitudes + 180) % 360 - 180, 360)
    return (west + east) / 2 - 180 - 1e-9


def _placed(coordinates: np.ndarray, metric: Metric, seam: float) -> np.ndarray:
    if not metric.on_ellipsoid:
        return coordinates[:, :2] / metric.crs.unit
    return np.column_stack([seam + (coordinates[:, 0] - seam) % 360, coordinates[:, 1]])


@dataclass(frozen=True, eq=False)
class Basemap:
    """What lies beneath the points of one map. All coordinates are x and y on that map."""

    view: View
    countries: Sequence[np.ndarray] = ()  # their rings
    states: Sequence[np.ndarray] = ()
    outline: np.ndarray | None = None  # of a mask or an area: the start and the end of each of its pieces
    outline_label: str = ""
    scores: np.ndarray | None = None  # of the raster, in the view's `cell_centres`; NaN where it has none
    stops: Sequence[Stop] = ()  # their colours
