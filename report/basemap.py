"""What part of the world a map shows, and what lies beneath its points. The caller fetches that before any drawing."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ..core.space.metric import Metric, compact_range
from .palette import Stop

# A map is this many times as wide as its points.
MARGIN = 1.1

# The shape of a map, as its width divided by its height.
SQUAREST = 1.4
FLATTEST = 2.4

# A map is this many small cells wide. One dot in each looks the same as a million, and draws at once.
DOTS_ACROSS = 300
EMPTY = -1


class View:
    """A rectangle around some points, in true proportions. Its methods take points in the metric's coordinates.

    The map is in longitude and latitude if distances were on the ellipsoid, and else in the units of the CRS.
    """

    def __init__(self, coordinates: np.ndarray, metric: Metric) -> None:
        self.metric = metric
        self.crs = metric.coordinate_crs
        self.unit = 1 if metric.on_ellipsoid else metric.crs.unit  # of the map, in the metric's coordinates
        x, y = coordinates[:, :2].T / self.unit
        x_range = compact_range((x + 180) % 360 - 180, 360) if metric.on_ellipsoid else (x.min(), x.max())
        self.corners = np.column_stack([x_range, (y.min(), y.max())])  # of the points, on the map
        centre_x, centre_y = self.corners.mean(axis=0)
        # How much longer a unit of y is drawn than a unit of x.
        self.stretch = 1 / max(np.cos(np.radians(centre_y)), 0.3) if metric.on_ellipsoid else 1
        # Longitudes are drawn from this one to 360° east of it.
        self._seam = centre_x - 180 - 1e-9

        width, height = MARGIN * np.ptp(self.corners, axis=0) * (1, self.stretch)
        width = max(width, SQUAREST * height) or 1
        height = max(height, width / FLATTEST) / self.stretch
        widest, pole = (370, 90) if metric.on_ellipsoid else (np.inf, np.inf)
        self.width = min(width, widest)
        self.west = centre_x - self.width / 2
        self.east = centre_x + self.width / 2
        self.south = max(centre_y - height / 2, -pole)
        self.north = min(centre_y + height / 2, pole)
        self.height = self.north - self.south
        self.height_per_width = self.stretch * self.height / self.width  # as it is drawn

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        """The points as x and y on the map."""
        xy = coordinates[:, :2] / self.unit
        if self.metric.on_ellipsoid:
            xy[:, 0] = self._seam + (xy[:, 0] - self._seam) % 360
        return xy

    def shares(self, coordinates: np.ndarray) -> np.ndarray:
        """How far across and up the map each point lies: from 0 to 1 within it."""
        return (self.placed(coordinates) - (self.west, self.south)) / (self.width, self.height)

    def shows(self, coordinates: np.ndarray) -> np.ndarray:
        across, up = self.shares(coordinates).T
        return (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)

    def last_in_each_cell(self, coordinates: np.ndarray) -> np.ndarray:
        """Small cells that fill the map, each with the index of the last of these points that lies in it, or EMPTY."""
        cells = np.full((ceil(DOTS_ACROSS * self.height_per_width), DOTS_ACROSS), EMPTY)
        shown = np.flatnonzero(self.shows(coordinates))
        rows, columns = (self.shares(coordinates[shown])[:, ::-1] * cells.shape).astype(np.intp).T
        cells.put(np.ravel_multi_index((rows, columns), cells.shape, mode="clip"), shown)
        return cells


class Basemap(NamedTuple):
    """What lies beneath the points of one map. All coordinates are x and y on that map."""

    view: View
    countries: Sequence[np.ndarray] = ()  # their rings
    states: Sequence[np.ndarray] = ()
    outline: Sequence[np.ndarray] | np.ndarray = ()  # of a mask or an area: the start and the end of each of its pieces
    scores: np.ndarray | None = None  # of the raster, in cells that fill the view from the south; NaN for NoData
    stops: Sequence[Stop] = ()  # their colours
