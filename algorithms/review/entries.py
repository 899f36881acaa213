"""What each record of a new review starts with: the decision and the fix that it had in an earlier one."""

from __future__ import annotations

from math import isfinite
from typing import NamedTuple

from ...language import tr
from .projections import Place
from .work import RecordError, Work, stop_for


class Entry(NamedTuple):
    """What a record of the new review starts with."""

    decision: str
    fix: Place | None = None
    is_typed: bool = False


def entries_from(work: Work, with_corrections: bool) -> dict[int, Entry]:
    """By row. `with_corrections` makes a dragged point or edited columns a typed fix, as the new review lacks them."""
    found = {}
    errors = {}
    for row in work.rows_worked_on:
        try:
            found[row] = _entry(work, row, with_corrections)
        except RecordError as error:
            errors[row] = error
    stop_for(errors, work.review.points)
    return {row: entry for row, entry in found.items() if entry.decision or entry.fix}


def _entry(work: Work, row: int, with_corrections: bool) -> Entry:
    decision = work.decisions.get(row, "")
    if with_corrections and decision in ("", "keep", "move"):
        if row in work.history.corrections:
            return Entry("move", work.given_place(row, with_typed_fix=decision != "keep"), True)
        if row in work.history.cleared and decision != "move" and not work.has_typed_fix(row):
            return Entry("blank")
    fix = work.fixes.get(row)
    # A decision to move rests on the fix that the user saw, whatever the new run proposes.
    if fix is None or not (fix.is_typed or decision == "move"):
        return Entry(decision)
    if not isfinite(fix.place.x + fix.place.y):
        message = tr("{record} has the fix {fix}, which is not two numbers. Correct or clear its FIX_X and FIX_Y.")
        raise RecordError(message.format(record="{record}", fix=fix.written))
    return Entry(decision, fix.place, fix.is_typed)
