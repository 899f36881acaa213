"""Recognising a review at the place where an output is to go, by what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import isclose

from ..language import tr
from .output.destinations import Destination
from .output.stored_tables import StoredTable

DECISIONS = {"keep", "move", "remove", "blank"}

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
    columns = ReviewColumns(table.names)
    editable = columns.decisions + columns.fix_xs + columns.fix_ys
    if not editable:
        return False
    for row in table.rows(editable):
        cells = [cell.strip() for cell in row] + [""] * (len(table.names) - len(row))
        decisions = columns.decisions_in(cells)
        if (decisions or columns.has_typed_fix(cells)) and not columns.is_applied(cells, decisions):
            return True
    return False


class ReviewColumns:
    """The positions of a review's columns in a table, and what a row says in them."""

    def __init__(self, names: list[str]) -> None:
        self._names = [name.strip() for name in names]
        self._verdicts = self._named("OUTLIER")
        self._causes = self._named("OUT_CAUSE")
        self._notes = self._named("OUT_NOTE")
        self._reasons = self._named("REASON")
        self.decisions = self._named("DECISION")
        self._our_decisions = self._ours("DECISION")
        self.fix_xs = self._ours("FIX_X")
        self.fix_ys = self._ours("FIX_Y")

    def decisions_in(self, cells: list[str]) -> set[str]:
        """Any text in a column of ours, even misspelt. In one that may be the data's own, only our words."""
        ours = {cells[column].lower() for column in self._our_decisions}
        anywhere = {cells[column].lower() for column in self.decisions}
        return (ours - {""}) | (anywhere & DECISIONS)

    def has_typed_fix(self, cells: list[str]) -> bool:
        """Whether the row has a fix that none of its notes proposes."""
        for x_column, y_column in zip(self.fix_xs, self.fix_ys):
            x, y = cells[x_column], cells[y_column]
            if (x or y) and not any(_proposes(cells[note], x, y) for note in self._notes):
                return True
        return False

    def is_applied(self, cells: list[str], decisions: set[str]) -> bool:
        """Whether the row is only a copy, which “Apply review decisions” wrote among the removed or cleaned records."""
        our_reasons = (tr("Removed on review."), tr("Removed without review."))
        if any(cells[column].startswith(our_reasons) for column in self._reasons):
            return decisions <= {"remove"}
        is_cleaned = re.fullmatch(r"OLD_X(_\d+)? OLD_Y(_\d+)?", " ".join(self._names[-2:]))
        return bool(is_cleaned) and decisions <= {"keep", "move"}

    def _named(self, name: str) -> list[int]:
        """The columns NAME, NAME_2 and so on, in any letter case, in the order in which they were added."""
        numbers = {}
        for column, each in enumerate(self._names):
            if match := re.fullmatch(rf"{name}(?:_(\d+))?", each, re.IGNORECASE):
                numbers[column] = int(match[1] or 1)
        return sorted(numbers, key=lambda column: numbers[column])

    def _ours(self, name: str) -> list[int]:
        """Leaves out a column that the data had before any run, such as a planning decision."""
        columns = self._named(name)
        first_verdict = min(self._verdicts, default=len(self._names))
        # “Find misplaced records” always adds one, so there the newest is ours wherever it has been moved.
        newest = columns[-1:] if self._causes else []
        return [column for column in columns if column > first_verdict or column in newest]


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
