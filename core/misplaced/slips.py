"""Slips of the pen: where a record would lie if each of them were undone."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..space.geodesy import is_on_globe
from ..space.metric import METRES_PER_DEGREE
from .causes import Cause
from .ground import Ground


def undone(xy: np.ndarray, largest: np.ndarray, ground: Ground) -> Iterator[tuple[Cause, np.ndarray]]:
    """Each slip, with the coordinates that undo it; NaN where a record cannot have suffered it.

    `largest` holds, for each record, the largest size that x and y have where it should lie.
    """
    for signs in ([-1, 1], [1, -1], [-1, -1]):
        yield Cause.SIGN, xy * signs
    for signs in ([1, 1], [-1, 1], [1, -1], [-1, -1]):
        yield Cause.SWAPPED, xy[:, ::-1] * signs
    for shifted in _decimal_shifts(xy, largest, is_off_globe=np.isnan(ground.measured(xy)[:, 0])):
        yield Cause.DECIMAL, shifted
    if ground.metric.crs.is_geographic:
        yield Cause.MINUTES, _from_minutes(xy, has_seconds=False)
        yield Cause.MINUTES, _from_minutes(xy, has_seconds=True)
    if ground.metric.crs.base:
        yield Cause.DEGREES, _projected(xy, ground)
        yield Cause.DEGREES, _projected(xy[:, ::-1], ground)


def shifted_by(xy: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Times these powers of ten. It divides by 10 rather than multiplying by 0.1, which is not exact."""
    return xy * 10 ** np.maximum(powers, 0) / 10 ** np.maximum(-powers, 0)


def from_minutes(xy: np.ndarray) -> np.ndarray:
    """Records that were all written alike: 12.3045 for 12° 30' 45" if all their digits allow it, or for 12° 30.45'."""
    with_seconds = _from_minutes(xy, has_seconds=True)
    is_telling = len(xy) >= 3 or np.array_equal(xy, xy.round(4))
    return with_seconds if is_telling and not np.isnan(with_seconds).any() else _from_minutes(xy, has_seconds=False)


def could_be_utm(xy: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Whether each pair is an easting, and the northing of a latitude within these bounds."""
    northings = xy[:, 1] - 10_000_000 * (highs[:, 1] < 0)
    latitudes = northings / METRES_PER_DEGREE
    is_easting = (xy[:, 0] >= 100_000) & (xy[:, 0] < 1_000_000)
    return np.asarray(is_easting & (latitudes > lows[:, 1] - 0.5) & (latitudes < highs[:, 1] + 0.5))


def _from_minutes(xy: np.ndarray, has_seconds: bool) -> np.ndarray:
    degrees, digits = np.divmod(np.round(np.abs(xy) * 10_000, 6), 10_000)
    minutes, rest = np.divmod(digits, 100)
    parts = 60 if has_seconds else 100
    repaired = np.round(np.sign(xy) * (degrees + (minutes + rest / parts) / 60), 6)
    return np.where((minutes < 60) & (rest <= parts), repaired, np.nan)


def _decimal_shifts(xy: np.ndarray, largest: np.ndarray, is_off_globe: np.ndarray) -> Iterator[np.ndarray]:
    # The highest power of ten that leaves a coordinate no larger than about those of the others.
    highest = np.floor(np.log10(np.maximum(2 * largest, 1e-30) / np.maximum(np.abs(xy), 1e-30)))
    for powers in (highest, highest - 1, highest - 2):
        yield shifted_by(xy, powers * [1, 0])
        yield shifted_by(xy, powers * [0, 1])
        yield shifted_by(xy, powers[:, :1])
        yield shifted_by(xy, powers[:, 1:])
    # A shift of its own for each coordinate would fit too much; but off the globe, both may have lost their point.
    yield np.where(is_off_globe[:, None], shifted_by(xy, highest), np.nan)


def _projected(degrees: np.ndarray, ground: Ground) -> np.ndarray:
    crs = ground.metric.crs
    projected = np.full_like(degrees, np.nan)
    is_possible = is_on_globe(degrees)
    if crs.base and is_possible.any():
        projected[is_possible] = ground.transform(degrees[is_possible] / crs.base.unit, crs.base, crs)
    return projected
