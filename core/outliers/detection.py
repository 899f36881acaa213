"""The detection of global or local outliers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..columns import Column, counted, measured, texts
from ..detection import Detection
from ..neighbors.locations import distinct_locations
from ..records import Records
from ..space.geodesy import cartesian
from .detectors import Detector, LocalDetector
from .fit import Fit, NewPoints


@dataclass(frozen=True)
class Stacks:
    shared: int  # points that share their location with another
    largest: int  # the most points on one location


@dataclass(frozen=True, eq=False)
class Outliers(Detection):
    """Both mappings have an entry for each group that was judged, by its number."""

    detector: Detector
    fits: Mapping[int, Fit]  # of its own points, or of the reference's
    scored: Mapping[int, Fit | NewPoints]  # what was found for its rows; without a reference, the fit itself

    def columns(self) -> list[Column]:
        shared = [*self._verdict_columns(), texts("OUT_NOTE", self.notes())]
        if isinstance(self.detector, LocalDetector):
            return [measured("LOF", self.scores), *shared, measured("OUT_DIST", self.inlier_distances)]
        return [measured("NTHDIST", self.scores), *shared]

    @property
    def reference(self) -> Records | None:
        return self.map_placement.reference

    @property
    def fit(self) -> Fit | None:
        """The only one, in a run without groups."""
        return None if self.records.grouped_by else self.fits.get(0)

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest inlier; NaN for the others."""
        distances = np.full(len(self.records), np.nan)
        with progress.share(0):
            for group, rows in self.records.rows_by_group().items():
                distances[rows] = self.scored[group].inlier_distances
        return distances

    @cached_property
    def stacks(self) -> Stacks:
        """Among all the input's points that have a place, whatever their groups."""
        placed = self.map_placement.records
        if not placed.usable.any():
            return Stacks(0, 0)
        if self.fit and not self.reference:
            counts = self.fit.locations.counts
        else:
            with progress.share(0):
                counts = distinct_locations(cartesian(placed.coordinates[placed.usable], self.metric.ellipsoid)).counts
        return Stacks(int(counts[counts > 1].sum()), int(counts.max()))

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        return self.scored[group].ranks

    def _setting_columns(self) -> list[Column]:
        neighbors = np.zeros(len(self.thresholds), np.int32)
        neighbors[list(self.fits)] = [fit.neighbors for fit in self.fits.values()]
        return [counted("NEIGHBORS", neighbors, neighbors > 0), *super()._setting_columns()]
