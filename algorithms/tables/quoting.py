"""What the quotation marks in a text file mean."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Callable

from .pairs import WKT

QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
LINE_ENDS = re.compile(r"[\r\n]+")
LOOSE_NUMBER = re.compile(r" ?[-+]?\d+([.,]\d+)?")


def has_quoted_cells(lines: Callable[[], Iterable[str]]) -> bool:
    """Whether the quotation marks of a tab-separated table enclose cells. In many, such as GBIF's, they are text.

    `lines` gives its lines from the header on, and may be called twice.
    """
    tab_counts = set()
    has_marks = False
    has_loose_marks = False
    for line in lines():
        if not line.isspace():
            tab_counts.add(line.count("\t"))
        if '"' in line and not has_loose_marks:
            cells = line.rstrip("\r\n").split("\t")
            has_marks = True
            has_loose_marks = any('"' in cell and not QUOTED_CELL.fullmatch(cell) for cell in cells)
    if not has_loose_marks:
        return has_marks
    if len(tab_counts) == 1:  # every line is a whole row as it stands
        return False
    # The loose marks may enclose cells that hold tabs or line ends.
    try:
        return not any(has_swallowed_rows(row, "\t") for row in csv.reader(lines(), delimiter="\t", strict=True))
    except csv.Error:
        return False


def has_swallowed_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether two stray quotation marks have made one row of several.

    An address may have several lines too, but they do not each line up with the table's columns.
    """
    for column, cell in enumerate(cells):
        if "\n" not in cell and "\r" not in cell:
            continue
        lines = [line.split(separator) for line in LINE_ENDS.split(cell)]
        lines[0] = [*cells[:column], *lines[0]]
        lines[-1] = [*lines[-1], *cells[column + 1 :]]
        if all(len(line) == len(cells) for line in lines) and _are_rows(lines):
            return True
    return False


def _are_rows(lines: list[list[str]]) -> bool:
    """Whether lines that have the table's width have it by more than chance."""
    if len(lines) > 2 and len(lines[0]) > 2:
        return True
    columns = list(zip(*lines))
    numbers = sum(all(map(LOOSE_NUMBER.fullmatch, column)) for column in columns)
    return numbers > 1 or any(all(map(WKT.fullmatch, column)) for column in columns)
