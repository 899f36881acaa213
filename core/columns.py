"""The fields that each algorithm adds, to a layer and to a data frame alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .misplaced import Misplaced
from .misplaced.notes import cause_codes, findings_by_row
from .outliers.analysis import Analysis
from .outliers.detectors import LocalDetector
from .siting.plan import Plan
from .wording import notes_by_row


@dataclass(frozen=True, eq=False)
class Column:
    """A field to add, with a value for each row. It is NULL where `known` is false."""

    name: str
    kind: type[int | float | str]
    values: np.ndarray
    known: np.ndarray


def measured(name: str, values: np.ndarray) -> Column:
    """NULL where they are NaN."""
    return Column(name, float, values, ~np.isnan(values))


def texts(name: str, values: np.ndarray) -> Column:
    """NULL where they are None."""
    return Column(name, str, values, values.astype(bool))


def score_columns(analysis: Analysis) -> list[Column]:
    """The score comes first."""
    shared = [*_verdicts(analysis), texts("OUT_NOTE", notes_by_row(analysis.points.reasons))]
    if isinstance(analysis.detector, LocalDetector):
        return [measured("LOF", analysis.scores), *shared, measured("OUT_DIST", analysis.inlier_distances)]
    return [measured("NTHDIST", analysis.scores), *shared]


def misplaced_columns(found: Misplaced, with_decision: bool = True) -> list[Column]:
    return [
        measured("OUT_DIST", np.where(found.points.usable, found.scores, np.nan)),
        *_verdicts(found),
        texts("OUT_CAUSE", cause_codes(found)),
        measured("FIX_X", found.fixes[:, 0]),
        measured("FIX_Y", found.fixes[:, 1]),
        texts("OUT_NOTE", findings_by_row(found)),
        *([texts("DECISION", np.full(len(found.scores), None))] if with_decision else []),
    ]


def site_columns(plan: Plan) -> list[Column]:
    count = len(plan.gaps)
    return [
        Column("RANK", int, np.arange(1, count + 1), np.ones(count, bool)),
        measured("GAP", plan.gaps),
        measured("MEAN_AFTER", plan.means[1:]),
        measured("MAX_AFTER", plan.worsts[1:]),
    ]


def _verdicts(analysis: Analysis | Misplaced) -> list[Column]:
    judged = analysis.points.usable
    return [
        Column("OUTLIER", int, analysis.is_outlier.view("u1"), judged),
        Column("OUT_RANK", int, analysis.ranks, judged),
    ]
