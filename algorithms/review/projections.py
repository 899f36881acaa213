"""Coordinates in the CRSs that a review names: reprojecting them, and telling whether two places are the same."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core import progress
from ...core.space.metric import METRES_PER_DEGREE, Crs
from ..read.crs import Transformer
from .fixes import crs_from, crs_text

# An export or a spreadsheet rounds coordinates by less than this.
ROUNDING_IN_METRES = 0.2
ROUNDING_AS_SHARE = 1e-8
# Two places that are within this many roundings, 20 m, were meant to be the same.
LOOSELY = 100


class Place(NamedTuple):
    x: float
    y: float
    crs: str  # as `crs_text` writes it


class Projections:
    """The `Transformer`, for CRSs that are known by their text, as in FIX_CRS. An empty text is no CRS."""

    def __init__(self, transform: Transformer) -> None:
        self._transform = transform
        self._originals: dict[str, QgsCoordinateReferenceSystem] = {}
        self._described: dict[str, Crs] = {}

    def text_of(self, crs: QgsCoordinateReferenceSystem) -> str:
        text = crs_text(crs)
        self._originals.setdefault(text, crs if text else QgsCoordinateReferenceSystem())
        return text

    def crs(self, text: str) -> QgsCoordinateReferenceSystem:
        if text not in self._originals:
            self._originals[text] = crs_from(text)
        return self._originals[text]

    def described(self, text: str) -> Crs:
        if text not in self._described:
            self._described[text] = self._transform.describe(self.crs(text))
        return self._described[text]

    def reproject(self, xy: np.ndarray, source: str, target: str) -> np.ndarray:
        """Rows of x and y in another CRS; NaN for those that it cannot express."""
        if source == target or not (source and target):
            return xy
        carried = np.full(xy.shape, np.nan)
        rows = np.flatnonzero(is_place(xy, self.described(source)))
        with progress.share(0):
            carried[rows] = self._transform(xy[rows], self.described(source), self.described(target))
        return carried

    def xy(self, place: Place, target: str) -> np.ndarray:
        """x and y of one place in another CRS."""
        return self.reproject(np.array([[place.x, place.y]]), place.crs, target)[0]

    def is_on_the_globe(self, place: Place) -> bool:
        """Without a CRS, any two numbers are."""
        crs = self.described(place.crs)
        xy = np.array([[place.x, place.y]])
        if not is_place(xy, crs)[0]:
            return False
        if crs.base is None:
            return True
        with progress.share(0):
            return bool(is_place(self._transform(xy, crs, crs.base), crs.base)[0])

    def gaps(self, first: np.ndarray, second: np.ndarray, crs: str) -> np.ndarray:
        """How far apart each two rows are, in roundings: up to 1, they are the same.

        Two rows without a place are the same too. One of them is infinitely far from any place.
        """
        progress.allow_cancel()
        # numpy takes ten times as long to reduce each row of two.
        has_first = np.logical_and(*np.isfinite(first).T)
        has_second = np.logical_and(*np.isfinite(second).T)
        with np.errstate(invalid="ignore", over="ignore"):
            roundings = self._rounding(crs) + ROUNDING_AS_SHARE * np.abs(first)
            gaps = np.maximum(*(np.abs(first - second) / roundings).T)
        return np.where(has_first & has_second, gaps, np.where(has_first == has_second, 0, inf))

    def _rounding(self, text: str) -> float:
        crs = self.described(text)
        if not crs.is_known:
            return ROUNDING_AS_SHARE
        return ROUNDING_IN_METRES / crs.unit / (METRES_PER_DEGREE if crs.is_geographic else 1)


def is_place(xy: np.ndarray, crs: Crs) -> np.ndarray:
    """Whether each row is two numbers and, in a geographic CRS, on the globe."""
    if crs.is_geographic:
        return (np.abs(xy) * crs.unit <= (360, 90)).all(axis=-1)
    return np.isfinite(xy).all(axis=-1)
