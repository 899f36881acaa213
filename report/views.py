"""What part of the world each map of a report shows. A host can fetch the land for it before anything is drawn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core import WGS84
from ..core.misplaced import Misplaced
from ..core.space.distance import Metric
from ..core.space.grid import compact_range
from .stories import MisplacedStory, ScoreStory, SitesStory, Story

MARGIN = 1.1

# The shape of a map, as its width divided by its height.
SQUAREST = 1.6
FLATTEST = 2.6


@dataclass(frozen=True)
class View:
    """A rectangle in longitude and latitude if distances were on the ellipsoid, and else in the units of the CRS."""

    metric: Metric
    west: float
    south: float
    east: float
    north: float
    stretch: float  # how much longer a unit of y is drawn than a unit of x
    seam: float  # longitudes are drawn from this one to 360° east of it

    @classmethod
    def around(cls, coordinates: np.ndarray, metric: Metric) -> View:
        """A view of all these points, in true proportions. They are in the metric's coordinates."""
        seam = _seam_opposite(coordinates[:, 0]) if metric.on_ellipsoid else 0.0
        x, y = _placed(coordinates, metric, seam).T
        low = np.array([x.min(), y.min()])
        high = np.array([x.max(), y.max()])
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
        return cls(metric, low[0], low[1], high[0], high[1], stretch, seam)

    @property
    def is_on_earth(self) -> bool:
        ellipsoid = self.metric.ellipsoid
        return ellipsoid is not None and abs(ellipsoid.semi_major / WGS84.semi_major - 1) < 0.01

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        """The metric's coordinates as x and y on the map."""
        return _placed(coordinates, self.metric, self.seam)

    def shares(self, xy: np.ndarray) -> np.ndarray:
        """How far across and up the map each x and y lies: from 0 to 1 within it."""
        return (xy - (self.west, self.south)) / (self.east - self.west, self.north - self.south)

    def shows(self, coordinates: np.ndarray) -> np.ndarray:
        across, up = self.shares(self.placed(coordinates)).T
        return (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)


def views_of(story: Story) -> list[View]:
    """The views of a story's maps, the nearest first. There is none if nothing was judged."""
    if isinstance(story, SitesStory):
        plan = story.plan
        return [View.around(np.concatenate([plan.served, plan.new]), plan.metric)]
    if isinstance(story, MisplacedStory) and story.detection.counts.inliers:
        return _views_of_misplaced(story.detection)
    if isinstance(story, ScoreStory) and story.detection.counts.judged:
        found = story.detection
        shown = [found.map_placement.records.coordinates[found.records.usable]]
        if found.reference:
            shown.append(found.reference.coordinates[found.reference.usable])
        return [View.around(np.concatenate(shown), found.metric)]
    return []


def _views_of_misplaced(found: Misplaced) -> list[View]:
    """The inliers with the proposed places and then, if that leaves any outlier out, everything."""
    coordinates = found.map_placement.records.coordinates
    inliers = coordinates[found.records.usable & ~found.is_outlier]
    fixes = found.map_fixes[~np.isnan(found.map_fixes[:, 0])]
    outliers = coordinates[found.is_outlier & ~np.isnan(coordinates[:, 0])]
    near = View.around(np.concatenate([inliers, fixes]), found.metric)
    if near.shows(outliers).all():
        return [near]
    return [near, View.around(np.concatenate([inliers, fixes, outliers]), found.metric)]


def _seam_opposite(longitudes: np.ndarray) -> float:
    west, east = compact_range((longitudes + 180) % 360 - 180, 360)
    return (west + east) / 2 - 180 - 1e-9


def _placed(coordinates: np.ndarray, metric: Metric, seam: float) -> np.ndarray:
    if not metric.on_ellipsoid:
        return coordinates[:, :2] / metric.crs.unit
    return np.column_stack([seam + (coordinates[:, 0] - seam) % 360, coordinates[:, 1]])
