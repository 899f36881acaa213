"""Evidence in the order of the rows: dragging a cell down in a spreadsheet adds 1 to each."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..causes import Cause
from ..claims import Claim
from ..homes import Repairs
from ..repairs.witnesses import Witnesses

FEWEST_STEPS = 2


def series(case: Case) -> Iterator[Claim]:
    """The fix is the value that was meant to be copied, if that fits what the row says."""
    if not case.ground.metric.crs.is_geographic:
        return
    rows = _rows_one_above_the_last(case.xy)
    starts = np.flatnonzero(np.diff(rows, prepend=-1) > 1)
    sizes = np.diff(starts, append=len(rows))
    is_long = sizes.repeat(sizes) >= FEWEST_STEPS
    firsts = (rows[starts] - 1).repeat(sizes)[is_long]
    rows = rows[is_long]
    is_grid = 2 * len(rows) > len(case.records)
    if not len(rows) or is_grid:
        return
    copies = Repairs(np.arange(len(rows)), np.full(len(rows), Cause.SERIES), case.xy[firsts], case.positions(firsts))
    accepted, _ = Witnesses(case, rows).accept(copies.taken(~case.verdicts.is_error[firsts]))
    fixes = np.full((len(rows), 2), np.nan)
    fixes[accepted.entries] = accepted.xy
    chords = case.ground.chords(case.xy[rows], case.xy[firsts])
    yield Claim(Cause.SERIES, rows, chords, fixes, findings=firsts)


def _rows_one_above_the_last(xy: np.ndarray) -> np.ndarray:
    """In one coordinate or both, with the other unchanged. Round numbers do not count: they may be a grid."""
    before = np.flatnonzero(_is_one(np.diff(xy[:, 0])) | _is_one(np.diff(xy[:, 1])))
    steps = xy[before + 1] - xy[before]
    twentieths = 20 * xy[before]
    is_round = (np.abs(twentieths - np.round(twentieths)) < 1e-6) | (8 * xy[before] % 1 == 0)
    is_step_or_copy = (_is_one(steps) & ~is_round) | (steps == 0)
    return 1 + before[is_step_or_copy.all(axis=1)]


def _is_one(steps: np.ndarray) -> np.ndarray:
    return (steps > 1 - 1e-9) & (steps < 1 + 1e-9)


EVIDENCE = (series,)
