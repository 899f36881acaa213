"""The score that a new point would get at each cell centre of a grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import TooManyCellsError
from ..limits import MAX_RASTER_CELLS
from ..records import Records
from ..space.crs import Crs, Transform
from ..space.distance import Metric, world_width
from ..space.grid import Box, Grid, compact_range
from .fit import Fit

MARGIN = 0.05


@dataclass(frozen=True)
class Surface:
    grid: Grid
    crs: Crs
    world_width: float | None  # how far along x the map repeats itself

    @classmethod
    def covering(
        cls, layers: list[Records], to_cover: Records | None, cell: float | None, transform: Transform
    ) -> Surface:
        """A grid in the CRS of the first layer: just around `to_cover`, or else around the layers with a margin."""
        crs = layers[0].crs
        xy = np.concatenate([transform(layer.vertices()[0], layer.crs, crs) for layer in layers])
        width = world_width(crs, xy[0, 0], xy[0, 1], transform)
        edges = transform(to_cover.coordinates, to_cover.crs, crs) if to_cover else np.empty((0, 2))
        if np.isfinite(edges).all(axis=1).any():
            box = _box_around(edges, width)
        else:
            box = _with_margin(_box_around(xy, width), crs, width)
        grid = Grid.covering(*box, cell)
        if grid.columns * grid.rows > MAX_RASTER_CELLS:
            raise TooManyCellsError(grid.columns, grid.rows, MAX_RASTER_CELLS)
        return cls(grid, crs, width)

    def scores(
        self, window: Grid, wanted: np.ndarray | bool, fit: Fit, metric: Metric, transform: Transform
    ) -> np.ndarray:
        """Score the cells of a window, row by row from the top. NaN where one is not wanted or is off the globe."""
        centres = window.centres()
        if self.crs.is_geographic and self.world_width and metric.on_ellipsoid:
            centres[:, 0] = np.fmod(centres[:, 0], self.world_width)
        coordinates = metric.convert(centres, self.crs, transform)
        is_scored = wanted & ~np.isnan(coordinates[:, 0] + coordinates[:, 1])
        cells = window.cells_by_square()
        cells = cells[is_scored[cells]]
        scores = np.full(len(centres), np.nan, np.float32)
        scores[cells] = fit.score_new(coordinates.take(cells, axis=0))
        return scores


def _box_around(xy: np.ndarray, width: float | None) -> Box:
    x, y = xy[~np.isnan(xy[:, 0] + xy[:, 1])].T
    left, right = compact_range(x, width)
    return left, float(y.min()), right, float(y.max())


def _with_margin(box: Box, crs: Crs, width: float | None) -> Box:
    left, bottom, right, top = box
    # Points all on one spot are refused later, by the detector.
    margin = MARGIN * max(right - left, top - bottom) or 1.0
    sideways = min(margin, max(width - (right - left), 0) / 2) if width else margin
    pole = 90 / crs.unit if crs.is_geographic and max(-bottom, top) * crs.unit <= 90 else np.inf
    return left - sideways, max(bottom - margin, -pole), right + sideways, min(top + margin, pole)
