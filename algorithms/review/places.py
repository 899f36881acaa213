"""Places in the CRSs that a review names: reprojecting them, and telling whether two are the same."""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import NamedTuple, Optional

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core import progress
from ...core.space.metric import METRES_PER_DEGREE, Crs
from ..compat import PREFERRED_WKT
from ..read.crs import Transformer

# Two coordinates are the same if they differ by less than this tolerance, which allows for any export.
TOLERANCE_IN_METRES = 0.2
TOLERANCE_AS_SHARE = 1e-8
# Two places that a person gave were meant to be the same if they are within so many tolerances: 20 m.
ROUGHLY = 100
DECIMALS = range(-3, 13)  # to which a coordinate may have been rounded

Decimals = Sequence[Optional[int]]  # of x and of y; None where they were not rounded


class Place(NamedTuple):
    x: float
    y: float
    crs: str  # as `crs_text` writes it


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """A short text that means this CRS on any computer. Empty if there is no CRS."""
    if crs.description().lower().startswith("undefined"):  # as QGIS 3.22 opens a GeoPackage that has none
        return ""
    code = crs.authid()
    if code and not code.startswith("USER:"):
        return code
    return crs.toProj() or crs.toWkt(PREFERRED_WKT)


def crs_from(text: str) -> QgsCoordinateReferenceSystem:
    """The reverse of `crs_text`. A bare number, as a person may type it, is an EPSG code."""
    text = text.strip()
    if text.startswith("+"):
        return QgsCoordinateReferenceSystem.fromProj(text)
    return QgsCoordinateReferenceSystem(f"EPSG:{text}" if text.isdigit() else text)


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
        if crs.base and is_place(xy, crs)[0]:
            with progress.share(0):
                xy, crs = self._transform(xy, crs, crs.base), crs.base
        return bool(is_place(xy, crs)[0])

    def gaps(self, first: np.ndarray, second: np.ndarray, crs: str) -> np.ndarray:
        """How far apart each two rows are, in tolerances: up to 1, they are the same.

        Two rows without a place are the same too. One of them is infinitely far from any place.
        """
        progress.allow_cancel()
        described = self.described(crs)
        tolerance = TOLERANCE_AS_SHARE
        if described.is_known:
            tolerance = TOLERANCE_IN_METRES / described.unit / (METRES_PER_DEGREE if described.is_geographic else 1)
        # numpy takes ten times as long to reduce each row of two.
        has_first = np.logical_and(*np.isfinite(first).T)
        has_second = np.logical_and(*np.isfinite(second).T)
        with np.errstate(invalid="ignore", over="ignore"):
            tolerances = tolerance + TOLERANCE_AS_SHARE * np.abs(first)
            gaps = np.maximum(*(np.abs(first - second) / tolerances).T)
        return np.where(has_first & has_second, gaps, np.where(has_first == has_second, 0, inf))

    def edits(self, first: np.ndarray, written: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray, Decimals]:
        """What some columns mean now, which of their rows were edited, and to what decimals they were only rounded."""
        decimals = rounded_decimals(first, written)
        now = without_rounding(first, written, decimals)
        return now, self.gaps(first, now, crs) > 1, decimals

    def agree(self, written: np.ndarray, places: np.ndarray, crs: str) -> np.ndarray:
        """Whether each row of some columns holds its place, given that they may be rounded."""
        numbers = written[np.isfinite(written) & (written != 0)]
        steps = (10.0**-decimals for decimals in range(-3, 7) if 2 * _count_finer(numbers, decimals) < len(numbers))
        usual_step = next(steps, 0.0)  # the power of ten to which most are rounded
        is_rounded_place = (np.abs(written - places) <= usual_step).all(axis=1)
        return is_rounded_place | (self.gaps(places, written, crs) <= ROUGHLY)


def is_place(xy: np.ndarray, crs: Crs) -> np.ndarray:
    """Whether each row is two numbers and, in a geographic CRS, on the globe."""
    if crs.is_geographic:
        return (np.abs(xy) * crs.unit <= (360, 90)).all(axis=-1)
    return np.isfinite(xy).all(axis=-1)


def rounded_decimals(first: np.ndarray, now: np.ndarray, fewest: int = 1) -> Decimals:
    """For x and for y, the decimals to which a spreadsheet or an export has rounded them, if it has.

    Those round a whole column alike. That tells them from a person who types a round number. It takes `fewest` rounded
    cells in a column to show it, and two in all.
    """
    shown = _decimals_if_rounded(first, now)
    if np.count_nonzero(~np.isnan(shown)) < 2:
        return [None, None]

    def most_show(axis: int, decimals: int) -> bool:
        count = int(np.count_nonzero(shown[:, axis] >= decimals))
        return count >= fewest and 2 * count > _count_finer(first[:, axis], decimals)

    return [next(filter(partial(most_show, axis), reversed(DECIMALS)), None) for axis in (0, 1)]


def without_rounding(first: np.ndarray, now: np.ndarray, decimals: Decimals) -> np.ndarray:
    """x and y as they are now, but with their first value where that was only rounded to about these decimals.

    Where the number of digits is fixed, a longer number has one decimal fewer.
    """
    if set(decimals) == {None}:
        return now
    least = [inf if each is None else each - 1 for each in decimals]
    return np.where(_decimals_if_rounded(first, now) >= least, first, now)


@np.errstate(invalid="ignore", over="ignore")
def _decimals_if_rounded(first: np.ndarray, now: np.ndarray) -> np.ndarray:
    """For each number, the most decimals to which its first value rounds to it. NaN if there are none."""
    is_changed = np.abs(first - now) > 0
    before, after = first[is_changed], now[is_changed]
    found = np.full(len(before), np.nan)
    for decimals in DECIMALS:
        is_near = np.abs(before - after) <= 0.5001 * 10.0**-decimals  # programs differ on halves
        found[is_near & (after.round(decimals) == after)] = decimals
    shown = np.full(now.shape, np.nan)
    shown[is_changed] = found
    return shown


@np.errstate(invalid="ignore", over="ignore")
def _count_finer(numbers: np.ndarray, decimals: int) -> int:
    return int(np.count_nonzero(np.abs(numbers.round(decimals) - numbers) > 0))
