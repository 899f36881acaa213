"""The world's towns of 500 people or more, from GeoNames (CC BY 4.0). scripts/make_towns.py writes their file."""

import re
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from . import progress
from .neighbors.kdtree import Tree
from .space.geodesy import WGS84, is_on_globe
from .space.metric import Crs, Transform

PATH = Path(__file__).parents[1] / "resources" / "towns.npz"
STEPS_PER_DEGREE = 1000
FROM_GREENWICH = Crs(
    "EPSG:4326",
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]',
    unit_name="deg",
    ellipsoid=WGS84,
)


class TownList:
    """Each part of the file is read when it is first needed."""

    @cached_property
    def lon_lat(self) -> np.ndarray:
        return np.column_stack([_numbers(axis).cumsum(dtype=np.int32) for axis in ("lon", "lat")]) / STEPS_PER_DEGREE

    @cached_property
    def populations(self) -> np.ndarray:
        """To within a factor of √2."""
        return 2.0 ** _part("log_populations")

    def nearest(self, lon_lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance in metres to the nearest town, and its number; infinite and -1 off the globe."""
        distances = np.full(len(lon_lat), np.inf)
        towns = np.full(len(lon_lat), -1)
        rows = np.flatnonzero(is_on_globe(lon_lat))
        with progress.share(0):
            chords, towns[rows] = self._tree.closest(WGS84.geocentric(lon_lat[rows]))
        distances[rows] = WGS84.ground_distance(chords)
        return distances, towns

    def labels(self, towns: np.ndarray) -> list[str]:
        """Such as "Lyon, France" and "Portland, Maine"."""
        names, breaks, regions, region_of = self._names
        return [
            f"{names[breaks[town] + 1 : breaks[town + 1]].tobytes().decode()}, {regions[region_of[town]]}"
            for town in towns.tolist()
        ]

    @cached_property
    def by_name(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted checksums of all the names, and for each a town that goes by it."""
        return _numbers("checksums").cumsum(dtype=np.uint32), _numbers("named_towns")

    @cached_property
    def _names(self) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
        """The names stay bytes, with the breaks around them: a run needs only a few."""
        names = _part("names")
        breaks = np.r_[-1, np.flatnonzero(names == ord("\n")), len(names)]
        return names, breaks, _part("regions").tobytes().decode().split("\n"), _part("region_of")

    @cached_property
    def _tree(self) -> Tree:
        positions = WGS84.geocentric(self.lon_lat.astype(np.float32))  # true to a metre, and far quicker
        return Tree(positions, leaf_size=256)


town_list = cache(TownList)  # gives the same one every time


def degrees_for(crs: Crs) -> Crs:
    """The CRS in which to take the towns. They are too rough for a datum to matter, but a prime meridian does."""
    base = crs.base or crs
    return FROM_GREENWICH if base.unit != 1 or re.search(r'PRIMEM\["(?!Greenwich)', base.wkt) else base


def nearest_towns(xy: np.ndarray, crs: Crs, transform: Transform) -> np.ndarray:
    """The label of the town that is nearest to each point, or None if it is not on the Earth."""
    labels = np.full(len(xy), None)
    if crs.is_on_earth and len(xy):
        _, towns = town_list().nearest(transform(xy[:, :2], crs, degrees_for(crs)))
        labels[towns >= 0] = town_list().labels(towns[towns >= 0])
    return labels


def _part(name: str) -> np.ndarray:
    with np.load(PATH, allow_pickle=False) as file:
        return np.asarray(file[name])


def _numbers(name: str) -> np.ndarray:
    """They are stored as four rows of bytes, which the zip compresses far better than whole numbers."""
    return np.column_stack(list(_part(name))).view("<i4").ravel()
