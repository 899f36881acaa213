"""The detection of misplaced records."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...language import number, shortened, tr
from .. import progress
from ..columns import Column, measured, texts
from ..detection import Detection
from ..labels import label_text
from ..ranks import rank
from ..wording import distance_text
from .causes import Cause


@dataclass(frozen=True, eq=False)
class Misplaced(Detection):
    """A score is the distance to the main body of the group: 0 within it, and NaN off the globe.

    A threshold is the widest gap that does not detach a record.
    """

    sensitivity: str
    causes: np.ndarray
    fixes: np.ndarray  # x and y in the layer's CRS; NaN unless just one repair fits
    map_fixes: np.ndarray  # the same in the coordinates of the metric
    fix_distances: np.ndarray  # from the best repair to the body, even if it has a rival; else NaN
    hosts: np.ndarray  # for OTHER_GROUP, the number of the group that it lies among; else -1
    finding_ids: np.ndarray  # from 0, shared by a stack or huddle of one group and cause; -1 for an inlier
    finding_sizes: np.ndarray  # the records in its finding
    stack_sizes: np.ndarray  # the records of its group on its very spot

    def columns(self) -> list[Column]:
        return [
            measured("OUT_DIST", self.scores),
            *self._verdict_columns(),
            texts("OUT_CAUSE", self.cause_codes()),
            measured("FIX_X", self.fixes[:, 0]),
            measured("FIX_Y", self.fixes[:, 1]),
            texts("OUT_NOTE", self.notes()),
            texts("DECISION", np.full(len(self.records), None)),
        ]

    def cause_codes(self) -> np.ndarray:
        """For each row the code of its cause, or None."""
        return np.array([cause.code if cause else None for cause in Cause], object)[self.causes]

    def notes(self) -> np.ndarray:
        notes = super().notes()
        for row in progress.steps(np.flatnonzero(self.is_outlier).tolist()):
            notes[row] = sentence(self, row)
        return notes

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        """Outliers come first, and then the farthest. Off the globe is farther than anywhere on it."""
        scores = np.nan_to_num(self.scores[rows], nan=np.inf)
        is_outlier = self.is_outlier[rows]
        ranks = np.empty(len(rows), np.int32)
        ranks[is_outlier] = rank(scores[is_outlier])
        ranks[~is_outlier] = np.count_nonzero(is_outlier) + rank(scores[~is_outlier])
        return ranks


def sentence(found: Misplaced, row: int) -> str:
    cause, xy, fix = Cause(found.causes[row]), found.records.coordinates[row], found.fixes[row]
    if not np.isnan(fix[0]):
        return _of_repair(found, cause, xy, fix, float(found.fix_distances[row]))
    gap = float(found.scores[row])
    rest = tr("{gap} from the rest of its group") if found.records.grouped_by else tr("{gap} from the rest")
    apart = tr("Off the globe") if np.isnan(gap) else rest.format(gap=distance_text(gap, found.metric))
    several = tr("{apart}. More than one repair would put it among the others, so no place is proposed.")
    template = {
        Cause.FAR: "{apart}.",
        Cause.OTHER_GROUP: tr("{apart}, among the records of {other}."),
        Cause.ZERO: tr("{apart}: {axis} is 0.") if xy.any() else tr("{apart}: both coordinates are 0."),
        Cause.EQUAL: tr("{apart}: one coordinate is a copy of the other."),
        Cause.IMPOSSIBLE: tr("{apart}, and no repair fits."),
    }.get(cause, several)
    axis, other = _axis(found, xy == 0).lower(), shortened(label_text(found.records.labels[found.hosts[row]]))
    parts = [template.format(apart=apart, axis=axis, other=other)]
    if found.finding_sizes[row] > found.stack_sizes[row]:
        parts.append(tr("It is one of {count} that lie together.").format(count=number(found.finding_sizes[row])))
    elif found.stack_sizes[row] > 1:
        parts.append(tr("This spot has {count} records.").format(count=number(found.stack_sizes[row])))
    return " ".join(parts)


def _of_repair(found: Misplaced, cause: Cause, xy: np.ndarray, fix: np.ndarray, distance: float) -> str:
    changed = xy != fix
    is_one = cause in (Cause.SIGN, Cause.DECIMAL) and not changed.all()
    if cause is Cause.SIGN:
        slip = tr("{axis} has the wrong sign") if is_one else tr("Both coordinates have the wrong sign")
    elif cause is Cause.DECIMAL:
        slip = tr("{axis} has its decimal point misplaced") if is_one else tr("Both decimal points are misplaced")
    else:
        slip = tr("The coordinates are swapped") if cause is Cause.SWAPPED else tr("The coordinates are degrees")
    return tr("{slip}: at {place} it lies {distance} from other records.").format(
        slip=slip.format(axis=_axis(found, changed)),
        place=f"{fix[changed][0]:.8g}" if is_one else f"({fix[0]:.8g}, {fix[1]:.8g})",
        distance=distance_text(distance, found.metric, 2),
    )


def _axis(found: Misplaced, which: np.ndarray) -> str:
    names = (tr("The longitude"), tr("The latitude")) if found.records.crs.is_geographic else ("X", "Y")
    return names[int(which.argmax())]
