"""What the quotation marks in a text file mean."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Callable

from .pairs import WKT

QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
NARROW = 4  # columns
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

    An address may have several lines too, but they are not each as wide as the table, with coordinates in them.
    """
    lines = [line for line in separator.join(cells).splitlines() if line.strip()]
    return len(lines) > 1 and _are_rows([line.split(separator) for line in lines], len(cells))


def _are_rows(lines: list[list[str]], width: int) -> bool:
    are_wide = all(len(pieces) >= width for pieces in lines)
    return are_wide and (sum(map(_has_coordinates, lines)) > 1 or _fit_exactly(lines, width))


def _fit_exactly(lines: list[list[str]], width: int) -> bool:
    """Rows without coordinates show themselves only by their width, which says little in a narrow table."""
    return width > NARROW and all(len(pieces) == width for pieces in lines)


def _has_coordinates(pieces: list[str]) -> bool:
    numbers = sum(bool(LOOSE_NUMBER.fullmatch(piece)) for piece in pieces)
    return numbers > 1 or any(map(WKT.fullmatch, pieces))
