"""What shows in coordinates by themselves: zeros, copies, placeholders, rounding and series."""

import numpy as np

from ..space.metric import METRES_PER_DEGREE, Crs
from . import settings
from .causes import Cause
from .ground import LARGEST_COORDINATE, LocationIndex, spread

# 99, 999.9, 9999 and so on, with either sign; and the limits of 16 and 32 bits.
NINES = [round(10.0**whole - 10.0**-decimals, decimals) for whole in range(2, 11) for decimals in range(8)]
WRITTEN = np.array([*NINES, 32767, 32768, 2**31 - 1, 2**31], float)
PLACEHOLDERS = np.union1d(WRITTEN, WRITTEN.astype(np.float32))
NEARLY = 1e-7  # of a step


def is_origin(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) & (xy[:, 1] == 0)


def has_zero(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) | (xy[:, 1] == 0)


def is_placeholder(xy: np.ndarray, crs: Crs) -> np.ndarray:
    """For each coordinate, whether it is a number that people and programs write for "unknown"."""
    sizes = np.abs(xy)
    is_meant = sizes >= PLACEHOLDERS[0]
    large = sizes[is_meant]
    is_listed = PLACEHOLDERS.take(PLACEHOLDERS.searchsorted(large), mode="clip") == large
    is_meant[is_meant] = is_listed | (large > LARGEST_COORDINATE)
    if crs.is_geographic:  # 99.9 is also a real longitude
        is_meant[:, 0] &= (sizes[:, 0] > 180) | (sizes[:, 0] == 99) | is_meant[:, 1]
    return np.asarray(is_meant)


def is_lost(xy: np.ndarray, crs: Crs) -> np.ndarray:
    """A coordinate is 0, a copy of the other or a placeholder. No repair brings it back."""
    is_x_unknown, is_y_unknown = is_placeholder(xy, crs).T
    return has_zero(xy) | (xy[:, 0] == xy[:, 1]) | is_x_unknown | is_y_unknown


def is_too_large_for_degrees(xy: np.ndarray) -> np.ndarray:
    """Both coordinates are: they are metres or feet, or have lost their decimal points."""
    return (np.abs(xy[:, 0]) > 360) & (np.abs(xy[:, 1]) > 360)


def is_marked(locations: LocationIndex) -> np.ndarray:
    """Flags the rows that a lost coordinate makes suspect.

    None is suspect in a local grid, which starts at 0. Only 0, 0 is where half of the locations have such a mark.
    """
    has_mark = is_lost(locations.xy, locations.ground.metric.crs) & locations.is_placed & locations.ground.has_ellipsoid
    is_rare = 2 * np.count_nonzero(has_mark[locations.rows]) < np.count_nonzero(locations.is_placed[locations.rows])
    return has_mark & (is_rare | is_origin(locations.xy))


def causes_of(rows: np.ndarray, locations: LocationIndex) -> np.ndarray:
    """What the coordinates say of rows that are out of place, or NONE. Most marks can be real, so they only explain."""
    xy = locations.xy[rows]
    is_placed = locations.is_placed[rows]
    crs = locations.ground.metric.crs
    applies = {
        Cause.ZERO: has_zero(xy) & is_placed,
        Cause.PLACEHOLDER: is_placeholder(xy, crs).any(axis=1),
        # A longitude that was copied into the latitude may be off the globe, but -5000 in both is no copy.
        Cause.EQUAL: (xy[:, 0] == xy[:, 1]) & (is_placed | (np.abs(xy[:, 0]) <= 180)),
        Cause.PROJECTED: crs.is_geographic & is_too_large_for_degrees(xy) & (np.abs(xy) < 7e7).all(axis=1) & ~is_placed,
        Cause.IMPOSSIBLE: ~is_placed,
    }
    return np.select(list(applies.values()), list(applies), Cause.NONE).astype(np.uint8)


def series(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows over which a cell was dragged down, adding 1 to each; and for each the row where that began."""
    before = np.flatnonzero((np.abs(np.diff(xy, axis=0) - 1) < NEARLY).any(axis=1))
    steps = xy[before + 1] - xy[before]
    is_round = _is_whole(20 * xy[before]) | _is_whole(8 * xy[before])  # those may be a grid
    rows = 1 + before[(((np.abs(steps - 1) < NEARLY) & ~is_round) | (steps == 0)).all(axis=1)]
    starts = np.flatnonzero(np.diff(rows, prepend=-1) > 1)
    sizes = np.diff(starts, append=len(rows))
    is_grid = 2 * len(rows) > len(xy)
    is_series = (sizes.repeat(sizes) + 1 >= settings.QUORUM) & (not is_grid)
    return rows[is_series], (rows[starts] - 1).repeat(sizes)[is_series]


def rounding_steps(locations: LocationIndex) -> np.ndarray:
    """For a row that is far coarser than most, the step to which both its coordinates are rounded, as a chord; or 0."""
    xy = locations.xy
    metric = locations.ground.metric
    in_degrees = metric.crs.is_geographic
    steps = np.zeros(len(xy))
    sample = xy[spread(locations.rows, 3000)]
    sample = sample[~has_zero(sample)]
    is_in_minutes = in_degrees & _is_whole(60 * sample, tolerance=0.01).all(axis=1)  # then many are round by chance
    if not metric.crs.ellipsoid or not len(sample) or is_in_minutes.mean() > 1 - settings.NEARLY_ALL:
        return steps
    unit = metric.crs.unit * (METRES_PER_DEGREE if in_degrees and metric.on_ellipsoid else 1)
    candidates = (0.01, 0.1, 1.0) if in_degrees else (1e3, 1e4, 1e5)
    rows = np.flatnonzero(_is_whole(xy[:, 0] / candidates[0]) & locations.is_placed)
    for step in candidates:
        rows = rows[_is_whole(xy[rows] / step).all(axis=1)]
        if _is_whole(sample / (step / 10 ** (settings.FEWER_DIGITS - 1))).all(axis=1).mean() < 0.5:
            steps[rows] = step * unit
    return steps


def _is_whole(counts: np.ndarray, tolerance: float = NEARLY) -> np.ndarray:
    return np.abs(counts - np.round(counts)) < tolerance
