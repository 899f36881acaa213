"""Recognising a review at the place where an output is to go, by what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import isclose

from ..language import tr
from .output.destinations import Destination
from .output.stored_tables import StoredTable
from .review.fields import DECISIONS, ReviewFields

# How a note quotes the fix that the detector proposed: as a pair, or in 2.0.0 as the one coordinate that changes.
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PAIR = re.compile(rf"\(({NUMBER}), ({NUMBER})\)")
QUOTED_COORDINATE = re.compile(rf": \w+ ({NUMBER}) ")
QUOTED_PRECISION = 1e-7  # a note gives eight digits


def protect_review(destination: Destination, tables: Iterable[StoredTable]) -> None:
    """Refuse the destination if one of its tables holds a decision or a typed fix."""
    if any(map(_holds_work, tables)):
        raise destination.refusal(tr("It holds review decisions, which would be lost."))


def _holds_work(table: StoredTable) -> bool:
    fields = ReviewFields(table.names)
    decision_fields = fields.named("DECISION")
    editable = decision_fields + fields.indices("FIX_X") + fields.indices("FIX_Y")
    if not editable:
        return False
    for row in table.rows(editable):
        missing = [""] * (len(table.names) - len(row))
        cells = [cell.strip() for cell in row] + missing
        decisions = _decisions(fields, decision_fields, cells)
        if (decisions or _has_typed_fix(fields, cells)) and not _is_applied(fields, cells, decisions):
            return True
    return False


def _decisions(fields: ReviewFields, decision_fields: list[int], cells: list[str]) -> set[str]:
    """Any text in our own field, even misspelt. In one that may be the data's own, only our words."""
    in_ours = {cells[index].lower() for index in fields.indices("DECISION")}
    in_any = {cells[index].lower() for index in decision_fields}
    return (in_ours - {""}) | in_any.intersection(DECISIONS)


def _has_typed_fix(fields: ReviewFields, cells: list[str]) -> bool:
    """Whether the row has a fix that none of its notes proposes."""
    notes = [cells[index] for index in fields.indices("OUT_NOTE")]
    for x_index, y_index in zip(fields.indices("FIX_X"), fields.indices("FIX_Y")):
        x, y = cells[x_index], cells[y_index]
        if (x or y) and not any(_proposes(note, x, y) for note in notes):
            return True
    return False


def _is_applied(fields: ReviewFields, cells: list[str], decisions: set[str]) -> bool:
    """Whether the row is only a copy, which “Apply review decisions” wrote among the removed or cleaned records."""
    our_reasons = (tr("Removed on review."), tr("Removed without review."))
    if any(cells[index].startswith(our_reasons) for index in fields.named("REASON")):
        return decisions <= {"remove"}
    is_cleaned = re.fullmatch(r"OLD_X(_\d+)? OLD_Y(_\d+)?", " ".join(fields.names[-2:]))
    return bool(is_cleaned) and decisions <= {"keep", "move"}


def _proposes(note: str, x: str, y: str) -> bool:
    pairs = QUOTED_PAIR.findall(note)
    if pairs:  # several are repairs for the user to choose from
        return len(pairs) == 1 and _is_same(x, pairs[0][0]) and _is_same(y, pairs[0][1])
    return any(_is_same(x, quoted) or _is_same(y, quoted) for quoted in QUOTED_COORDINATE.findall(note))


def _is_same(cell: str, quoted: str) -> bool:
    try:
        return isclose(float(cell.replace(",", ".")), float(quoted), rel_tol=QUOTED_PRECISION)
    except ValueError:
        return False
