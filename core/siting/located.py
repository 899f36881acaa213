"""A layer of points as the search takes it: distinct places, in an order that does not depend on the rows'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import WeightsError
from ..neighbors.locations import distinct_locations
from ..placement import Metric
from ..records import Reason, Records
from ..space.crs import Transform
from ..space.geodesy import cartesian
from .area import Area


class Located:
    def __init__(
        self, source: Records, metric: Metric, transform: Transform, weights: np.ndarray | None = None
    ) -> None:
        """Rows whose weight is NaN or 0 are left out."""
        self.source = source
        xy = metric.convert(source.coordinates[:, :2], source.crs, transform)
        self.points = replace(source, coordinates=xy).excluding(np.isnan(xy).any(axis=1), Reason.UNTRANSFORMABLE)
        self.points.check_any_usable()
        weights = np.ones(len(xy)) if weights is None else weights
        rows = np.flatnonzero(self.points.usable & (weights > 0))
        if (impossible := np.count_nonzero((weights < 0) | np.isinf(weights))) or not len(rows):
            raise WeightsError(source.name, int(impossible))
        rows = rows[weights[rows].argsort(kind="stable")]  # a sum depends on the order of its terms
        locations = distinct_locations(xy[rows])
        self.coordinates, self.places = locations.coordinates, cartesian(locations.coordinates, metric.ellipsoid)
        self.weights = np.bincount(locations.of_point, weights[rows] / weights[rows[-1]])
        self.rows = rows[np.unique(locations.of_point, return_index=True)[1]]  # the first at each place

    def covered_by(self, area: Area | None, transform: Transform) -> np.ndarray:
        if not area:
            return np.ones(len(self.rows), bool)
        return area.covers(transform(self.source.coordinates[self.rows, :2], self.source.crs, area.crs), transform)
