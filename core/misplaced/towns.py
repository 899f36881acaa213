"""The built-in towns as a gazetteer, so that they are used just as a user's places are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from ...language import tr
from ..space.geometry import as_shapes
from ..space.metric import Crs
from ..town_list import degrees_for, town_list
from . import settings
from .ground import Ground
from .maps import Gazetteer, PlaceShapes
from .text import folded

LETTERS = re.compile(r"[^\W\d_]{2}")
SAINT = re.compile(r"\bst(e?)\b", re.IGNORECASE)


def checksum(name: str) -> int:
    """The names themselves would not fit the plugin. One unknown name in 5,000 meets a town's by chance."""
    without_remark = re.sub(r"\(.*\)", "", name)
    return crc32(folded(without_remark).encode())


def spellings(name: str) -> list[str]:
    """The list may have "St" in full, and a Japanese name without the ending that means town or village."""
    listed = SAINT.sub(r"saint\1", name[:2] + name[2:].rstrip("市区町村"))
    return list(dict.fromkeys([name, listed])) if LETTERS.search(name) else []


class Towns(Gazetteer):
    def __init__(self, crs: Crs) -> None:
        """For records in this CRS. Nothing is read until it is needed."""
        shapes = PlaceShapes(lambda town: as_shapes(town_list().lon_lat[[town]]), degrees_for(crs))
        super().__init__(tr("the towns of GeoNames (CC BY 4.0)"), (), shapes)

    def find(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        spelt = [(entry, checksum(each)) for entry, name in enumerate(names) for each in spellings(name)]
        entries, wanted = np.array(spelt, np.int64).reshape(-1, 2).T
        found, places = town_list().named(wanted.astype(np.uint32))
        return entries[found], places

    def reaches(self, places: np.ndarray) -> np.ndarray:
        return settings.TOWN_REACH_KM * np.sqrt(town_list().populations[places])

    def outlines(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return town_list().lon_lat[places], np.arange(len(places))

    def middles(self, places: np.ndarray, ground: Ground) -> np.ndarray:
        return ground.transform(town_list().lon_lat[places], self.shapes.crs, ground.metric.crs)

    def nearest(self, xy: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
        """The chord from each of the layer's coordinates to the nearest town, and that town; or infinite and -1."""
        metres, towns = town_list().nearest(ground.transform(xy, ground.metric.crs, self.shapes.crs))
        return metres * ground.kilometre / 1000, towns
