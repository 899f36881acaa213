"""What the core needs to know of a coordinate reference system. The caller supplies the transform."""

from __future__ import annotations

from dataclasses import dataclass
from math import isclose
from typing import Callable

import numpy as np

from .geodesy import WGS84, Ellipsoid

DEGREES = "EPSG:4326"  # longitude and latitude, as GPS gives them
# What a GeoPackage calls the CRS of a layer that was saved without one.
UNDEFINED = ("undefined geographic srs", "undefined cartesian srs", "undefined srs")


@dataclass(frozen=True)
class Crs:
    """A coordinate reference system. `Crs()` is an unknown one."""

    name: str = ""
    wkt: str = ""
    unit: float = 1.0  # in degrees if it is geographic, else in metres
    unit_name: str = ""
    z_unit: float = 1.0
    ellipsoid: Ellipsoid | None = None  # none in a local grid that is not tied to the Earth
    base: Crs | None = None  # the longitude and latitude that a projected one is made from

    @property
    def is_known(self) -> bool:
        return bool(self.wkt)

    @property
    def is_geographic(self) -> bool:
        return self.ellipsoid is not None and self.base is None

    @property
    def is_on_earth(self) -> bool:
        """False for a local grid, and for another planet."""
        return self.ellipsoid is not None and isclose(self.ellipsoid.semi_major, WGS84.semi_major, rel_tol=0.01)


# Moves rows of x and y from one CRS to another. Rows that cannot be moved come back as NaN.
Transform = Callable[[np.ndarray, Crs, Crs], np.ndarray]
