"""Longitude and latitude as x, y and z from the Earth's centre, where neither the poles nor 180° are special.

A chord is the straight line between two such points. Chords sort as distances on the ground do.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import sin

import numpy as np

from .. import progress


@dataclass(frozen=True)
class Ellipsoid:
    """The figure of the Earth, or of any other body, with its axes in metres."""

    semi_major: float
    semi_minor: float

    def geocentric(self, points: np.ndarray) -> np.ndarray:
        """Convert rows of longitude, latitude (degrees) and optional height (metres) to x, y, z."""
        longitude = np.radians(points[:, 0])
        latitude = np.radians(points[:, 1])
        height = points[:, 2] if points.shape[1] == 3 else 0.0
        squash = (self.semi_minor / self.semi_major) ** 2
        sine = np.sin(latitude)
        normal = self.semi_major / np.sqrt(1 - (1 - squash) * sine**2)
        from_axis = (normal + height) * np.cos(latitude)
        from_equator = (normal * squash + height) * sine
        return np.column_stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), from_equator])

    def ground_distance(self, chords: np.ndarray) -> np.ndarray:
        """Turn straight lines through the body into arcs over it."""
        diameter = _mean_diameter(self)
        if chords.max(initial=0) > diameter:  # near the antipode, or high above the ground
            return self.ground_distance(np.minimum(chords, diameter)) + np.maximum(chords - diameter, 0)
        arcs = chords / diameter
        np.arcsin(arcs, out=arcs)
        arcs *= diameter
        return arcs


WGS84 = Ellipsoid(6378137.0, 6356752.314245179)


def cartesian(points: np.ndarray, ellipsoid: Ellipsoid | None) -> np.ndarray:
    """Coordinates in which the nearest point by a straight line is the nearest on the ground."""
    if ellipsoid is None:
        return points
    xyz = np.empty((len(points), 3))
    blocks = progress.slices(len(points), 50_000)
    with progress.share(0):
        progress.parallel(lambda block: np.copyto(xyz[block], ellipsoid.geocentric(points[block])), blocks)
    return xyz


def on_ground(chords: np.ndarray, ellipsoid: Ellipsoid | None) -> np.ndarray:
    """The distances that straight lines between `cartesian` coordinates stand for."""
    return ellipsoid.ground_distance(chords) if ellipsoid else chords


def chord_of(distance: float, ellipsoid: Ellipsoid | None) -> float:
    """The inverse of `on_ground`."""
    if ellipsoid is None:
        return distance
    diameter = _mean_diameter(ellipsoid)
    angle = min(distance / diameter, np.pi / 2)
    return diameter * (sin(angle) - angle) + distance


def is_on_globe(points: np.ndarray) -> np.ndarray:
    """Which rows are a possible longitude and latitude, in either convention for longitude."""
    return (np.abs(points[:, 0]) <= 360) & (np.abs(points[:, 1]) <= 90)


def _mean_diameter(ellipsoid: Ellipsoid) -> float:
    return 2 * (2 * ellipsoid.semi_major + ellipsoid.semi_minor) / 3
