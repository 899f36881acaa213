"""From a layer's coordinates to positions, between which a straight line measures distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..space.geodesy import cartesian, on_ground
from ..space.metric import METRES_PER_DEGREE, Metric, Transform
from .arrays import lengths


@dataclass(frozen=True)
class Ground:
    """A chord is the straight line between two positions. On an ellipsoid it runs through the Earth."""

    metric: Metric
    transform: Transform

    @property
    def kilometre(self) -> float:
        """As a chord. In a layer without a CRS it is 1,000 of its units."""
        is_in_degrees = self.metric.crs.is_geographic and not self.metric.on_ellipsoid
        return 1000 / METRES_PER_DEGREE if is_in_degrees else 1000.0

    @property
    def unit(self) -> float:
        """The layer's unit as a chord, roughly: a degree is counted as on the equator."""
        crs = self.metric.crs
        return crs.unit * (METRES_PER_DEGREE if crs.is_geographic and self.metric.on_ellipsoid else 1)

    @property
    def has_ellipsoid(self) -> bool:
        """False for a local grid, and for a layer without a CRS."""
        return self.metric.crs.ellipsoid is not None

    def measured(self, xy: np.ndarray) -> np.ndarray:
        """The layer's coordinates as those of the metric; NaN off the globe."""
        return self.metric.convert(xy, self.metric.crs, self.transform) if len(xy) else xy

    def positions(self, xy: np.ndarray) -> np.ndarray:
        """The layer's coordinates as positions; NaN off the globe."""
        return cartesian(self.measured(xy), self.metric.ellipsoid)

    def chords(self, xy: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Between pairs of the layer's coordinates; infinite where one is off the globe."""
        chords = lengths(self.positions(xy) - self.positions(others))
        return np.where(np.isnan(chords), np.inf, chords)

    def distances(self, chords: np.ndarray) -> np.ndarray:
        """The distances over the ground; NaN where a chord is not finite."""
        is_finite = np.isfinite(chords)
        distances = np.full(len(chords), np.nan)
        distances[is_finite] = on_ground(chords[is_finite], self.metric.ellipsoid)
        return distances
