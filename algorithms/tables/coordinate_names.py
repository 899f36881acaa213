"""Finding the columns that hold coordinates, by their names and their first values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from .notation import coordinate, is_coordinate
from .pairs import WKT, pair_in
from .vocabulary import (
    BACKWARDS,
    COMPANIONS,
    DIRECTIONS,
    FAMILIES,
    MINUTES,
    NOT_THE_COORDINATE,
    PLACE,
    Meaning,
    meaning_of,
    words_of,
)

Rows = Sequence[Sequence[Any]]

OUR_COLUMN = re.compile(r"(FIX|OLD|NEW)_[XY](_\d+)?", re.IGNORECASE)
DIGIT = re.compile(r"\d")
FINE_DECIMALS = re.compile(r"\d[.,]\d{3}|°")
LEAST_EASTING = 10_000  # a whole number below this is more likely a count than a projected coordinate
CELLS_TRIED = 20  # of each column


class Sureness(IntEnum):
    """How a candidate was found, the surest way first."""

    NAMED_PAIR = 0  # two columns with names that leave no doubt
    NAMED_COLUMN = 1  # one column with a fitting name, and pairs in it
    VAGUE_PAIR = 2  # two columns with names that could mean something else, and fitting values
    VALUES_ALONE = 3  # one column of pairs
    UNREADABLE_PAIR = 4  # names that leave no doubt, over values that cannot be such coordinates


class Candidate(NamedTuple):
    columns: tuple[int, ...]  # x and y, or the one that holds both
    in_degrees: bool  # as the names say
    sureness: Sureness


def find(names: Sequence[str], sample: Rows) -> list[Candidate]:
    """Every column or pair of columns that may hold the coordinates, the likeliest first."""
    meanings = _meanings(names)
    candidates = [*_two_columns(meanings, sample), *_single_columns(names, meanings, sample)]
    return sorted(candidates, key=lambda candidate: candidate.sureness)


def say_degrees(names: Sequence[str]) -> bool:
    """Whether these names, of x and y or of one column with both, speak of longitude and latitude."""
    meanings = [meaning_of(name) for name in names]
    axes = [axis for meaning in meanings if meaning and meaning.family.in_degrees for axis in meaning.axes]
    return axes == [0, 1] or (len(names) == 1 and axes == [1, 0])


def signs_of(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> list[int]:
    """For x and y: -1 where a name such as "Longitude (°W)" stands over numbers that have no sign of their own."""
    words = [set(words_of(name)) for name in names]
    signs = []
    for axis, cells in enumerate(columns):
        says_backwards = BACKWARDS[axis] & (words[axis] - words[1 - axis])
        positive = [cell for cell in cells if coordinate(cell) > 0]
        signs.append(-1 if says_backwards and 2 * len(positive) > len(cells) else 1)
    return signs


def speaks_of_coordinates(name: str) -> bool:
    return bool(meaning_of(name)) or any(map(PLACE.fullmatch, words_of(name)))


def filled_cells(sample: Rows, column: int) -> list[Any]:
    """The first cells of a column that hold a digit, which "NA" and the like do not."""
    cells = (row[column] for row in sample if column < len(row) and row[column] != "")
    return list(islice((cell for cell in cells if DIGIT.search(str(cell))), CELLS_TRIED))


def _meanings(names: Sequence[str]) -> dict[int, Meaning]:
    meanings = {column: meaning_of(name) for column, name in enumerate(names) if not OUR_COLUMN.fullmatch(name)}
    return {column: meaning for column, meaning in meanings.items() if meaning}


def _two_columns(meanings: dict[int, Meaning], sample: Rows) -> Iterator[Candidate]:
    """The plainest names come first."""
    has_minutes = any(MINUTES.intersection(meaning.other_words) for meaning in meanings.values())
    pairs = sorted(_paired(meanings, sample), key=lambda pair: len(set(meanings[pair[0]].other_words) - {"decimal"}))
    for x, y in pairs:
        family = meanings[x].family
        cells = filled_cells(sample, x) + filled_cells(sample, y)
        numbers = [abs(coordinate(cell)) for cell in cells]
        are_whole = bool(cells) and all(number.is_integer() for number in numbers)
        if has_minutes and are_whole:  # only the degrees of an angle that is spread over several columns
            continue
        is_off_globe = family.in_degrees and 2 * sum(number > 360 for number in numbers) > len(cells)
        is_readable = any(map(is_coordinate, cells)) and not is_off_globe
        if _leave_no_doubt(meanings[x], meanings[y]):
            sureness = Sureness.NAMED_PAIR if is_readable or not cells else Sureness.UNREADABLE_PAIR
        elif _could_be_coordinates(cells, family.in_degrees):
            sureness = Sureness.VAGUE_PAIR
        else:
            continue
        yield Candidate((x, y), family.in_degrees, sureness)


def _paired(meanings: dict[int, Meaning], sample: Rows) -> Iterator[tuple[int, int]]:
    """Columns of x and y whose other words are the same, or the only two of their family left with numbers."""
    for family in FAMILIES:
        members = {
            column: meaning
            for column, meaning in meanings.items()
            if meaning.family == family and NOT_THE_COORDINATE.isdisjoint(meaning.other_words)
        }
        xs = [column for column, meaning in members.items() if meaning.axes == (0,)]
        ys = [column for column, meaning in members.items() if meaning.axes == (1,)]
        for x in list(xs):
            y = next((y for y in ys if members[y].other_words == members[x].other_words), None)
            if y is not None:
                xs.remove(x)
                ys.remove(y)
                yield x, y
        xs, ys = ([each for each in side if any(map(is_coordinate, filled_cells(sample, each)))] for side in (xs, ys))
        if len(xs) == len(ys) == 1:
            yield xs[0], ys[0]


def _leave_no_doubt(x: Meaning, y: Meaning) -> bool:
    if x.family.is_vague:
        return False
    x_words = set(x.other_words)
    y_words = set(y.other_words)
    # "stop_lon" and "stop_lat" are coordinates, but "size_x" and "size_y" need not be.
    to_explain = x_words ^ y_words if x.family.in_degrees else x_words | y_words
    return all(word in DIRECTIONS or COMPANIONS.fullmatch(word) for word in to_explain)


def _could_be_coordinates(cells: list[Any], in_degrees: bool) -> bool:
    """Whether most cells are as fine or as large as coordinates, and not counts or sizes."""
    readable = list(filter(is_coordinate, cells))
    fine = [cell for cell in readable if FINE_DECIMALS.search(str(cell))]
    large = [] if in_degrees else [cell for cell in readable if abs(coordinate(cell)) >= LEAST_EASTING]
    return 2 * max(len(fine), len(large)) > len(cells)


def _single_columns(names: Sequence[str], meanings: dict[int, Meaning], sample: Rows) -> Iterator[Candidate]:
    for column, name in enumerate(names):
        cells = filled_cells(sample, column)
        pairs = list(filter(None, map(pair_in, cells)))
        names_both = column in meanings and len(meanings[column].axes) == 2
        if 2 * len(pairs) <= len(cells):
            continue
        is_named = names_both or any(map(PLACE.fullmatch, words_of(name)))
        parts = [part for pair in pairs for part in pair.group("first", "second")]
        if names_both or pairs[0].re is WKT or _could_be_coordinates(parts, in_degrees=not is_named):
            sureness = Sureness.NAMED_COLUMN if is_named else Sureness.VALUES_ALONE
            yield Candidate((column,), say_degrees([name]), sureness)
