"""Finding a table's header, and the columns that hold its coordinates, by their names and their values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nsmallest
from statistics import median_high
from typing import Any, NamedTuple
from zlib import crc32

from . import column_names as naming
from .numbers import DECIMAL, WKT, Pair, is_coordinate, number_in, pair_in

SAMPLE_ROWS = 300  # the header is looked for among these, and the coordinate columns are tried on them
MOST_ROWS_OF_NUMBERS = 5  # among the notes above a header
YEAR = re.compile(r"(19|20)\d\d")
SAMPLE_SIZE = 500  # distinct texts of a column
DIGIT = re.compile(r"\d")
FINE_DECIMALS = re.compile(r"\d[.,]\d{3}|°")
LEAST_EASTING = 10_000  # a whole number below this is more likely a count than a projected coordinate
# By axis: a letter, or a word such as South, Sur, Ost or Oeste.
HEMISPHERE_CELLS = (
    re.compile(r"[ewo]|(east|west)(ern)?|este?|o\w{0,2}ste?", re.IGNORECASE),
    re.compile(r"[ns]|(north|south)(ern)?|norte|no?ord|s[uü][dlr]", re.IGNORECASE),
)
NO_VALUE = {"", "NA", "N/A", "NULL", "?", "-"}

Rows = Sequence[Sequence[str]]
Columns = Sequence[Sequence[Any]]


class Cells:
    """All the cells of a table. `blocks` reads some of its columns through, a run of rows at a time."""

    def __init__(
        self, names: Sequence[str], blocks: Callable[[Sequence[int]], Iterable[Columns]], table: str = ""
    ) -> None:
        self.table = table  # its name, for messages
        self.names = names
        self.blocks = blocks
        self._samples: dict[int, list[str]] = {}

    @classmethod
    def of_rows(cls, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Cells:
        return cls(names, lambda columns: [[[row[each] for row in rows if each < len(row)] for each in columns]])

    def samples(self, columns: Sequence[int]) -> list[list[str]]:
        """Some distinct texts of each column, drawn from all its rows in a way that their order does not change.

        A placeholder such as -9999 therefore counts once, however many rows have it.
        """
        drawn: dict[int, set[str]] = {column: set() for column in columns if column not in self._samples}
        for block in self.blocks(list(drawn)) if drawn else ():
            for column, cells in zip(drawn, block):
                drawn[column].update(_as_texts(cells))
                if len(drawn[column]) > 100 * SAMPLE_SIZE:
                    drawn[column] = set(_drawn_from(drawn[column]))
        self._samples |= {column: _drawn_from(texts) for column, texts in drawn.items()}
        return [self._samples[column] for column in columns]

    def with_digits(self, *columns: int) -> list[str]:
        """The samples of these columns together, without "NA" and the like."""
        return [text for sample in self.samples(columns) for text in sample if DIGIT.search(text)]

    def pairs(self, column: int) -> list[Pair]:
        """Those of its sample that hold both coordinates."""
        return list(filter(None, map(pair_in, self.with_digits(column))))


class Header(NamedTuple):
    names: list[str]  # an empty one where a column has none
    title_rows: list[list[str]]  # all that stands above it
    first_row: int  # the position of the first row of values
    has_coordinates: bool  # it names columns, and coordinates stand in them


class Candidate(NamedTuple):
    columns: tuple[int, ...]  # x and y, or the one that holds both
    in_degrees: bool  # as the names say


class Parts(NamedTuple):
    """The columns of one coordinate. Most have only the first."""

    value: int
    minutes: int | None = None
    seconds: int | None = None
    hemisphere: int | None = None

    @property
    def columns(self) -> list[int]:
        return [column for column in self if column is not None]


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


def named_candidates(cells: Cells) -> list[Candidate]:
    """The columns that their names show to hold coordinates, the likeliest first."""
    meanings = naming.single_axes(cells.names)
    pairs = _paired(meanings, cells)
    sure = [pair for pair in pairs if naming.leave_no_doubt(*(meanings[column] for column in pair.columns))]
    vague = [pair for pair in pairs if pair not in sure]
    vague = [pair for pair in vague if _are_fine_or_large(cells.with_digits(*pair.columns), pair.in_degrees)]
    singles = _single_columns(cells, are_named=True)
    # The values are read only where the names leave a choice.
    unreadable = [pair for pair in sure if len(sure + vague + singles) > 1 and _is_unreadable(pair, cells)]
    return [*(pair for pair in sure if pair not in unreadable), *singles, *vague, *unreadable]


def unnamed_candidates(cells: Cells) -> list[Candidate]:
    """The columns that hold both coordinates under a name that does not say so."""
    return _single_columns(cells, are_named=False)


def with_parts(columns: Sequence[int], in_degrees: bool, cells: Cells) -> tuple[Parts, ...]:
    """The columns of x and y, each with those that hold its minutes, seconds and hemisphere."""
    if not in_degrees or len(columns) == 1:
        return tuple(map(Parts, columns))
    related = [naming.related_columns(column, axis, cells.names) for axis, column in enumerate(columns)]
    hemispheres = [_hemisphere_column(each, axis, cells) for axis, each in enumerate(related)]
    if None in hemispheres:  # one that has no partner needs a name that says what it is
        hemispheres = [
            column if column is not None and naming.says_hemisphere(cells.names[column], words[column]) else None
            for column, words in zip(hemispheres, related)
        ]
    minutes = [_first_named(each, naming.MINUTES, other_than=hemispheres) for each in related]
    seconds = [_first_named(each, naming.SECONDS, other_than=hemispheres) for each in related]
    are_whole = (most(number_in(text, 0).is_integer() for text in cells.with_digits(each)) for each in columns)
    # Only whole degrees have minutes, and then both do. Any other "min" is a minimum.
    if None in minutes or minutes[0] == minutes[1] or not all(are_whole):
        minutes = seconds = [None, None]
    return tuple(map(Parts, columns, minutes, seconds, hemispheres))


def hemisphere_in(cell: Any, axis: int) -> str:
    """The letter of the hemisphere that the cell names, if it does."""
    names_one = isinstance(cell, str) and HEMISPHERE_CELLS[axis].fullmatch(cell.strip())
    return cell.strip()[0].upper() if names_one else ""


def most(answers: Iterable[object]) -> bool:
    """Whether over half are true."""
    return sum(1 if answer else -1 for answer in answers) > 0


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


def _as_texts(cells: Sequence[Any]) -> Iterable[str]:
    if set(map(type, cells)) <= {str}:
        return cells
    return (str(cell) for cell in cells if type(cell) in (str, int, float))


def _drawn_from(texts: set[str]) -> list[str]:
    """Those with the lowest checksums."""
    texts.discard("")
    return [text for _, text in nsmallest(SAMPLE_SIZE, zip(map(crc32, map(str.encode, texts)), texts))]


def _paired(meanings: dict[int, naming.Meaning], cells: Cells) -> list[Candidate]:
    """Pairs of columns for x and y. The plainest names come first."""
    pairs = []
    for family in naming.FAMILIES:
        members = {column: meaning for column, meaning in meanings.items() if meaning.family == family}
        pairs += [Candidate(columns, family.in_degrees) for columns in sorted(_pairs_among(members, cells))]
    pairs.sort(key=lambda pair: len(set(meanings[pair.columns[0]].other_words) - {"decimal"}))

    has_minutes = {}
    taken: set[int] = set()
    for pair in pairs:
        if taken.isdisjoint(pair.columns):
            parts = with_parts(pair.columns, pair.in_degrees, cells)
            has_minutes[pair] = parts[0].minutes is not None
            taken.update(*(each.columns for each in parts))
    return sorted(has_minutes, key=has_minutes.__getitem__)  # those come last, as they often lack their sign


def _pairs_among(members: dict[int, naming.Meaning], cells: Cells) -> Iterator[tuple[int, int]]:
    """Columns of x and y whose other words are the same, or the only two that are left with numbers."""
    xs = [column for column, meaning in members.items() if meaning.axes == (0,)]
    ys = [column for column, meaning in members.items() if meaning.axes == (1,)]
    alike = [(x, y) for x in xs for y in ys if members[x].other_words == members[y].other_words]
    # The nearest first: Lat goes with the Lon beside it, and not with a fish's Longitud.
    for x, y in sorted(alike, key=lambda pair: abs(pair[0] - pair[1])):
        if x in xs and y in ys:
            xs.remove(x)
            ys.remove(y)
            yield x, y
    xs, ys = ([column for column in side if not members[column].is_loose] for side in (xs, ys))
    if xs and ys:
        xs, ys = ([each for each in side if any(map(is_coordinate, cells.with_digits(each)))] for side in (xs, ys))
    if len(xs) == len(ys) == 1:
        yield xs[0], ys[0]


def _is_unreadable(pair: Candidate, cells: Cells) -> bool:
    texts = cells.with_digits(*pair.columns)
    is_off_globe = pair.in_degrees and most(abs(number_in(text)) > 360 for text in texts)
    return is_off_globe or not any(map(is_coordinate, texts))


def _are_fine_or_large(texts: list[str], in_degrees: bool) -> bool:
    """Whether most are as fine or as large as coordinates, and so are no counts or sizes."""
    are_fine = most(FINE_DECIMALS.search(text) and is_coordinate(text) for text in texts)
    return are_fine or (not in_degrees and most(abs(number_in(text)) >= LEAST_EASTING for text in texts))


def _single_columns(cells: Cells, are_named: bool) -> list[Candidate]:
    """Those in which most cells hold both coordinates."""
    names = {
        column: name
        for column, name in enumerate(cells.names)
        if (naming.says_both(name) or naming.has_word(name, naming.PLACE)) == are_named
    }
    cells.samples(list(names))  # in one reading
    found = []
    for column, name in names.items():
        pairs = cells.pairs(column)
        if 2 * len(pairs) > len(cells.with_digits(column)):
            numbers = [text for pair in pairs for text in pair.group("first", "second")]
            # Under a name that says nothing, only degrees are taken.
            if naming.says_both(name) or pairs[0].re is WKT or _are_fine_or_large(numbers, in_degrees=not are_named):
                found.append(Candidate((column,), naming.say_degrees([name])))
    return found


def _first_named(related: dict[int, str], pattern: re.Pattern[str], other_than: Sequence[int | None]) -> int | None:
    return next((each for each, words in related.items() if pattern.fullmatch(words) and each not in other_than), None)


def _hemisphere_column(columns: Iterable[int], axis: int, cells: Cells) -> int | None:
    """The first in which nearly all the filled cells name one."""
    for column in columns:
        if any(hemisphere_in(text, axis) for text in cells.samples([column])[0]):
            counts = Counter(text for (block,) in cells.blocks([column]) for text in _as_texts(block))
            matching = sum(count for text, count in counts.items() if hemisphere_in(text, axis))
            filled = sum(count for text, count in counts.items() if text.strip().upper() not in NO_VALUE)
            if matching >= 0.9 * filled:
                return column
    return None
