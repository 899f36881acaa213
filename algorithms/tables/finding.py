"""Finding the columns that hold coordinates, by their names and their values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from typing import Any, Callable, NamedTuple
from zlib import crc32

from ...core.column_types import heading_words
from .column_names import (
    COMPANIONS,
    DIRECTION,
    FAMILIES,
    HEMISPHERE,
    MINUTES,
    NOT_THE_COORDINATE,
    PLACE,
    SECONDS,
    Meaning,
    has_word,
    meaning_of,
    say_degrees,
)
from .numbers import is_coordinate, number_in
from .pairs import WKT, pair_in

SAMPLE_SIZE = 500
OUR_COLUMN = re.compile(r"(FIX|OLD|NEW)_[XY](_\d+)?", re.IGNORECASE)
DIGIT = re.compile(r"\d")
FINE_DECIMALS = re.compile(r"\d[.,]\d{3}|°")
LEAST_EASTING = 10_000  # a whole number below this is more likely a count than a projected coordinate
# By axis: a letter, or a word such as South, Sur, Ost or Oeste.
HEMISPHERE_CELLS = (
    re.compile(r"[ewo]|(east|west)(ern)?|este?|o\w{0,2}ste?", re.IGNORECASE),
    re.compile(r"[ns]|(north|south)(ern)?|norte|no?ord|s[uü][dlr]", re.IGNORECASE),
)
NO_VALUE = {"", "NA", "N/A", "NULL", "?", "-"}

Columns = Sequence[Sequence[Any]]


class Cells:
    """All the cells of a table. `blocks` reads some of its columns through, a run of rows at a time."""

    def __init__(self, names: Sequence[str], blocks: Callable[[Sequence[int]], Iterable[Columns]]) -> None:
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


def named_candidates(cells: Cells) -> list[Candidate]:
    """The columns that their names show to hold coordinates, the likeliest first."""
    meanings = {column: meaning_of(name) for column, name in enumerate(cells.names) if not OUR_COLUMN.fullmatch(name)}
    pairs = _paired({column: meaning for column, meaning in meanings.items() if meaning}, cells)
    sure = [pair for pair in pairs if _leave_no_doubt(pair, cells)]
    vague = [pair for pair in pairs if pair not in sure and _are_fine_or_large(cells.with_digits(*pair.columns), pair)]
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
    related = [_related_columns(column, axis, cells.names) for axis, column in enumerate(columns)]
    hemispheres = _hemisphere_columns(related, cells)
    minutes = [_first_named(each, MINUTES, other_than=hemispheres) for each in related]
    seconds = [_first_named(each, SECONDS, other_than=hemispheres) for each in related]
    # Only whole degrees have minutes, and then both do. Any other "min" is a minimum.
    if None in minutes or minutes[0] == minutes[1] or not all(_are_whole(cells.with_digits(each)) for each in columns):
        minutes = seconds = [None, None]
    return tuple(map(Parts, columns, minutes, seconds, hemispheres))


def hemisphere_in(cell: Any, axis: int) -> str:
    """The letter of the hemisphere that the cell names, if it does."""
    names_one = isinstance(cell, str) and HEMISPHERE_CELLS[axis].fullmatch(cell.strip())
    return cell.strip()[0].upper() if names_one else ""


def _as_texts(cells: Sequence[Any]) -> Iterable[str]:
    if set(map(type, cells)) <= {str}:
        return cells
    return (str(cell) for cell in cells if type(cell) in (str, int, float))


def _drawn_from(texts: set[str]) -> list[str]:
    """Those with the lowest checksums."""
    texts.discard("")
    return [text for _, text in nsmallest(SAMPLE_SIZE, zip(map(crc32, map(str.encode, texts)), texts))]


def _paired(meanings: dict[int, Meaning], cells: Cells) -> list[Candidate]:
    """Pairs of columns for x and y. The plainest names come first."""
    pairs = []
    for family in FAMILIES:
        members = {
            column: meaning
            for column, meaning in meanings.items()
            if meaning.family == family and not any(map(NOT_THE_COORDINATE.fullmatch, meaning.other_words))
        }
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


def _pairs_among(members: dict[int, Meaning], cells: Cells) -> Iterator[tuple[int, int]]:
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


def _leave_no_doubt(pair: Candidate, cells: Cells) -> bool:
    x, y = filter(None, (meaning_of(cells.names[column]) for column in pair.columns))
    if x.family.is_vague or (x.is_loose and not pair.in_degrees):
        return False
    x_words = set(x.other_words)
    y_words = set(y.other_words)
    # "stop_lon" and "stop_lat" are coordinates, but "size_x" and "size_y" need not be.
    to_explain = x_words ^ y_words if pair.in_degrees else x_words | y_words
    return all(map(COMPANIONS.fullmatch, to_explain))


def _is_unreadable(pair: Candidate, cells: Cells) -> bool:
    texts = cells.with_digits(*pair.columns)
    is_off_globe = pair.in_degrees and 2 * sum(abs(number_in(text)) > 360 for text in texts) > len(texts)
    return is_off_globe or not any(map(is_coordinate, texts))


def _are_fine_or_large(texts: list[str], candidate: Candidate) -> bool:
    """Whether most are as fine or as large as coordinates, and so are no counts or sizes."""
    readable = list(filter(is_coordinate, texts))
    fine = [text for text in readable if FINE_DECIMALS.search(text)]
    large = [] if candidate.in_degrees else [text for text in readable if abs(number_in(text)) >= LEAST_EASTING]
    return 2 * max(len(fine), len(large)) > len(texts)


def _are_whole(texts: list[str]) -> bool:
    return 2 * sum(number_in(text, 0).is_integer() for text in texts) > len(texts)


def _single_columns(cells: Cells, are_named: bool) -> list[Candidate]:
    """Those in which most cells hold both coordinates."""
    columns = [
        column for column, name in enumerate(cells.names) if (_names_both(name) or has_word(name, PLACE)) == are_named
    ]
    cells.samples(columns)  # in one reading
    found = []
    for column in columns:
        name = cells.names[column]
        texts = cells.with_digits(column)
        pairs = list(filter(None, map(pair_in, texts)))
        if 2 * len(pairs) <= len(texts):
            continue
        numbers = [text for pair in pairs for text in pair.group("first", "second")]
        # Under a name that says nothing, only degrees are taken.
        if _names_both(name) or pairs[0].re is WKT or _are_fine_or_large(numbers, Candidate((column,), not are_named)):
            found.append(Candidate((column,), say_degrees([name])))
    return found


def _names_both(name: str) -> bool:
    meaning = meaning_of(name)
    return bool(meaning and len(meaning.axes) == 2 and not meaning.is_loose)


def _related_columns(column: int, axis: int, names: Sequence[str]) -> dict[int, str]:
    """The columns that may hold a part of this coordinate, the likeliest first.

    Each has the words that set its name apart, run together: "min" for lat_min, and "ns" for N/S.
    """
    own = meaning_of(names[column])
    own_words = set(own.other_words if own else ())
    related = []
    is_right_behind = False
    for other, name in enumerate(names):
        meaning = meaning_of(name)
        has_axis = own and meaning and (meaning.family, meaning.axes) == (own.family, (axis,))
        words = meaning.other_words if meaning and has_axis else heading_words(name)
        extra = [word for word in words if word not in own_words and not word.isdigit()]
        joined = "".join(extra)
        # A column right behind need not repeat the name: Latitude, Min, Sec, Dir.
        is_part = any(part.fullmatch(joined) for part in (MINUTES, SECONDS, HEMISPHERE, DIRECTION))
        if has_axis and (is_part or len(extra) == 1):
            related.append((len(own_words - set(words)), abs(other - column), other, joined))
        elif not has_axis and ((is_right_behind and is_part) or HEMISPHERE.fullmatch(joined)):
            related.append((len(own_words), abs(other - column), other, joined))
        is_right_behind = other == column or (is_right_behind and is_part)
    return {other: joined for *_, other, joined in sorted(related)}


def _first_named(related: dict[int, str], pattern: re.Pattern[str], other_than: Sequence[int | None]) -> int | None:
    return next((each for each, words in related.items() if pattern.fullmatch(words) and each not in other_than), None)


def _hemisphere_columns(related: list[dict[int, str]], cells: Cells) -> list[int | None]:
    """For x and for y. One that has no partner needs a name that says what it is, for S and N may be sí and no."""
    found = [
        next((column for column in columns if _holds_hemispheres(column, axis, cells)), None)
        for axis, columns in enumerate(related)
    ]
    if None not in found:
        return found
    for axis, column in enumerate(found):
        if column is not None:
            words = related[axis][column]
            has_axis = meaning_of(cells.names[column]) is not None and words != "sn"
            if not (HEMISPHERE.fullmatch(words) or (has_axis and DIRECTION.fullmatch(words))):
                found[axis] = None
    return found


def _holds_hemispheres(column: int, axis: int, cells: Cells) -> bool:
    """Whether nearly all its filled cells do."""
    if not any(hemisphere_in(text, axis) for text in cells.samples([column])[0]):
        return False
    counts = Counter(text for (block,) in cells.blocks([column]) for text in _as_texts(block))
    matching = sum(count for text, count in counts.items() if hemisphere_in(text, axis))
    filled = sum(count for text, count in counts.items() if text.strip().upper() not in NO_VALUE)
    return matching >= 0.9 * filled
