"""Each finding as a code and as a sentence."""

from __future__ import annotations

import numpy as np

from ...language import number, shortened, tr
from .. import progress
from ..wording import distance_text, group_name, notes_by_row
from .result import Cause, Misplaced


def cause_codes(found: Misplaced) -> np.ndarray:
    """For each row its code, or None."""
    return np.array([cause.code if cause else None for cause in Cause], object)[found.causes]


def findings_by_row(found: Misplaced) -> np.ndarray:
    """For each row its finding, why it was not judged, or None."""
    notes, outliers = notes_by_row(found.points.reasons), np.flatnonzero(found.is_outlier)
    for row in progress.steps(outliers.tolist()):
        notes[row] = sentence(found, row)
    return notes


def sentence(found: Misplaced, row: int) -> str:
    cause, xy, fix = Cause(found.causes[row]), found.points.coordinates[row], found.fixes[row]
    if not np.isnan(fix[0]):
        return _of_repair(found, cause, xy, fix, float(found.fix_distances[row]))
    gap = float(found.scores[row])
    rest = tr("{gap} from the rest of its group") if found.points.grouped_by else tr("{gap} from the rest")
    apart = tr("Off the globe") if np.isnan(gap) else rest.format(gap=distance_text(gap, found.metric))
    several = tr("{apart}. More than one repair would put it among the others, so no place is proposed.")
    template = {
        Cause.FAR: "{apart}.",
        Cause.OTHER_GROUP: tr("{apart}, among the records of {other}."),
        Cause.ZERO: tr("{apart}: {axis} is 0.") if xy.any() else tr("{apart}: both coordinates are 0."),
        Cause.EQUAL: tr("{apart}: one coordinate is a copy of the other."),
        Cause.IMPOSSIBLE: tr("{apart}, and no repair fits."),
    }.get(cause, several)
    axis, other = _axis(found, xy == 0).lower(), shortened(group_name(found.points.labels[found.hosts[row]]))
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
    names = (tr("The longitude"), tr("The latitude")) if found.points.crs.is_geographic else ("X", "Y")
    return names[int(which.argmax())]
