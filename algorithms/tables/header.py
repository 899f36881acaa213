"""Finding the header among the first rows of a text file or a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from statistics import median_high
from typing import NamedTuple

from .finding import Cells, named_candidates
from .numbers import DECIMAL, is_coordinate
from .pairs import pair_in

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 300  # the header is looked for among these, and the coordinate columns are tried on them
MOST_ROWS_OF_NUMBERS = 5  # among the notes above a header
YEAR = re.compile(r"(19|20)\d\d")


class Header(NamedTuple):
    names: list[str]  # an empty one where a column has none
    title_rows: list[list[str]]  # all that stands above it
    first_row: int  # the position of the first row of values
    has_coordinates: bool  # it names columns, and coordinates stand in them


def find_header(rows: Rows, wanted: Sequence[str] = ()) -> Header:
    """The first row that has the `wanted` names, or else names the coordinates, or else has the full width."""
    if naming := dict(_naming_rows(rows, wanted)):
        # A title may speak of longitude and latitude too, but it fills fewer cells.
        position = max(naming, key=lambda each: (naming[each], _filled(rows[each])))
        return _header_at(rows, position, naming[position])
    if wanted:
        return find_header(rows)
    filled = [position for position, row in enumerate(rows) if _filled(row)]
    if not filled:
        return Header([], [], len(rows), has_coordinates=False)
    usual_width = median_high(_width(rows[position]) for position in filled)
    position = next(each for each in filled if _width(rows[each]) >= usual_width)
    if not _holds_values(rows[position]):
        return _header_at(rows, position, has_coordinates=False)
    if position and _filled(rows[position - 1]) > 1:  # a header with too few names
        return _header_at(rows, position - 1, has_coordinates=False)
    return Header([""] * len(rows[position]), list(map(list, rows[:position])), position, has_coordinates=False)


def _header_at(rows: Rows, position: int, has_coordinates: bool) -> Header:
    names = [" ".join(name.strip().splitlines()) for name in rows[position]]
    return Header(names, list(map(list, rows[:position])), position + 1, has_coordinates)


def _naming_rows(rows: Rows, wanted: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """The positions of the rows that name the coordinates, each with whether any stand below it."""
    rows_of_numbers = 0
    for position, row in enumerate(rows):
        below = rows[position + 1 :]
        if columns := _named_columns(row, below, wanted):
            has_coordinates = all(_holds_coordinates(below, column) for column in columns)
            if has_coordinates or not rows_of_numbers:
                yield position, has_coordinates
            if has_coordinates and below and _holds_coordinates(below[:1], columns[0]):
                return
        rows_of_numbers += _holds_values(row)
        if rows_of_numbers > MOST_ROWS_OF_NUMBERS:
            return


def _named_columns(row: Sequence[str], below: Rows, wanted: Sequence[str]) -> Sequence[int]:
    if wanted:
        names = [cell.strip().casefold() for cell in row]
        columns = [names.index(name.casefold()) for name in wanted if name.casefold() in names]
        return columns if len(columns) == len(wanted) else ()
    candidates = named_candidates(Cells.of_rows(row, below))
    return candidates[0].columns if candidates and not any(map(pair_in, row)) else ()


def _holds_coordinates(rows: Rows, column: int) -> bool:
    return any(is_coordinate(cell) or pair_in(cell) for cell in Cells.of_rows((), rows).with_digits(column))


def _holds_values(row: Sequence[str]) -> bool:
    """Whether the row has a number or a place in it. A year may well be the name of a column."""
    cells = (cell.strip() for cell in row)
    return any(not YEAR.fullmatch(cell) if DECIMAL.fullmatch(cell) else pair_in(cell) for cell in cells)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(row: Sequence[str]) -> int:
    """Up to its last cell that is filled."""
    return max((column + 1 for column, cell in enumerate(row) if cell.strip()), default=0)
