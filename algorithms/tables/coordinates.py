"""The one reader that turns cells into coordinates, for a run, the panel and Apply alike. It also writes them back.

1. `finding` chooses the columns.
2. `decide` looks at all their cells, and settles their `Notation`. A review stores it, so this happens once.
3. `CoordinateColumns` then reads any row by itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain, product
from math import isfinite
from typing import Any, cast

import numpy as np

from ...core.column_types import heading_words
from ...core.origins import Notation
from ...language import tr
from . import TableError, numbers
from .column_names import ZONE, meaning_of, says_backwards, says_o_is_east
from .finding import Cells, Columns, Parts, hemisphere_in, most
from .numbers import (
    WKT,
    Pair,
    bare_form,
    has_x_first,
    is_coordinate,
    joined_text,
    number_in,
    numbers_in,
    pair_in,
    with_coordinates,
    x_and_y,
)

# A few latitudes beyond 90 are errors. More than this share of a column shows that they are longitudes.
MOST_ERRORS = 0.05
SAMPLE_PLACES = 40
LETTER_O = re.compile(r"(?<![a-z])o(?![a-z])", re.IGNORECASE)
LETTER_E = re.compile(r"(?<![a-z])e(?![a-z\d+-])", re.IGNORECASE)
AS_IN_GEOJSON = re.compile(r"\[\S+\]")  # Python and R would put a space in
UNIT_MARKS = "°º˚:'\"\N{PRIME}\N{DOUBLE PRIME} "
UTM_ZONE = re.compile(r"(?:UTM|zon[ae])?\s*0?([1-9]|[1-5]\d|60)(?:\.0)?\s*([C-X]?)", re.IGNORECASE)
UTM_EASTINGS = (100_000, 900_000)


class Support(IntEnum):
    """What the world map says of some points."""

    NONE = 0
    ON_LAND = 1
    IN_A_NAMED_PLACE = 2  # a country or a state that the table names


MapCheck = Callable[[np.ndarray], Support]


@dataclass(frozen=True)
class CoordinateColumns:
    """The columns of a table that hold its coordinates, and how they are written."""

    cells: Cells
    parts: tuple[Parts, ...]  # of x and of y, or of the one column that holds both
    in_degrees: bool
    notation: Notation

    @property
    def indices(self) -> list[int]:
        return [column for parts in self.parts for column in parts.columns]

    @property
    def names(self) -> list[str]:
        """Of x and y, or of the one column."""
        return [self.cells.names[parts.value] for parts in self.parts]

    def read(self, columns: Columns) -> np.ndarray:
        """x and y from the cells of `indices`; NaN where they hold no number."""
        xs, ys = self.texts(columns)
        if self.notation.o_is_east and LETTER_O.search(joined_text(xs, " ")):
            xs = [LETTER_O.sub("E", text) if isinstance(text, str) else text for text in xs]
        marks = self.notation.thousands_marks
        xy = np.column_stack([numbers_in(xs, self._axis(0), marks), numbers_in(ys, self._axis(1), marks)])
        return xy * self.notation.signs

    def texts(self, columns: Columns) -> tuple[Sequence[Any], Sequence[Any]]:
        """One cell for each x and one for each y, however many the table has for them."""
        if len(self.parts) == 1:
            pairs = [x_and_y(cell, self.notation.x_is_first) for cell in columns[0]]
            return [x for x, _ in pairs], [y for _, y in pairs]
        by_index = dict(zip(self.indices, columns))
        xs, ys = (_joined(parts, axis, by_index) for axis, parts in enumerate(self.parts))
        return xs, ys

    def written(self, row: Sequence[Any], kinds: Sequence[type], x: float, y: float) -> list[Any]:
        """The cells of `indices` for a new place, in the form of this row's. `kinds` are str, int or float."""
        if len(self.parts) == 1:
            return [self._written_pair(row[0], x, y)]
        old = dict(zip(self.indices, row))
        kind_of = dict(zip(self.indices, kinds))
        new: dict[int, Any] = {}
        for axis, (parts, value, sign) in enumerate(zip(self.parts, (x, y), self.notation.signs)):
            new |= self._written_parts(parts, old, kind_of, axis, value * sign)
        return [new[column] for column in self.indices]

    def with_notation(self, **decided: Any) -> CoordinateColumns:
        return replace(self, notation=self.notation._replace(**decided))

    def _axis(self, axis: int) -> int | None:
        return axis if self.in_degrees else None

    def _written_pair(self, cell: Any, x: float, y: float) -> str:
        example = pair_in(cell)
        if not example:
            others = self.cells.pairs(*self.indices)
            example = cast(Pair, pair_in(bare_form(others[0]) if others else "0, 0"))
        axes = (0, 1) if has_x_first(example, self.notation.x_is_first) else (1, 0)
        texts = [self._like(old, (x, y)[axis], axis) for old, axis in zip(example.group("first", "second"), axes)]
        if is_coordinate(with_coordinates(example, *texts)):  # -34,151 would be one number
            texts = [f"{text}.0" for text in texts]
        return with_coordinates(example, *texts)

    def _written_parts(
        self, parts: Parts, old: dict[int, Any], kinds: dict[int, type], axis: int, value: float
    ) -> dict[int, Any]:
        columns = [column for column in parts[:3] if column is not None]
        if kinds[columns[-1]] is int:
            units = 60 ** (len(columns) - 1)
            value = round(value * units) / units
        example = old[parts.value]
        if not is_coordinate(example):
            example = next(filter(is_coordinate, self.cells.with_digits(parts.value)), "")
        new: dict[int, Any] = {}
        if parts.hemisphere is not None:
            old_letter = hemisphere_in(old[parts.hemisphere], axis)
            letter = numbers.hemisphere_letter(value, axis, old_letter, self.notation.o_is_east)
            new[parts.hemisphere] = old[parts.hemisphere] if letter == old_letter else letter  # a word stays a word
            angle = numbers.ANGLE.fullmatch(_plain(example))
            if not (angle and any(angle.group("sign", "before", "after"))):  # the numbers have no sign of their own
                value = abs(value)

        if len(columns) == 1:
            kind = kinds[parts.value]
            return new | {parts.value: self._like(str(example), value, axis) if kind is str else kind(value)}
        texts = numbers.sexagesimal(value, len(columns), self.notation.decimal_mark)
        if value < 0:
            signed = next((place for place, text in enumerate(texts) if text != "0"), 0)  # a number has no -0
            texts[signed] = f"-{texts[signed]}"
        for column, text in zip(columns, texts):
            new[column] = text if kinds[column] is str else kinds[column](number_in(text))
        return new

    def _like(self, example: str, value: float, axis: int) -> str:
        notation = self.notation
        return numbers.written_like(example, value, self._axis(axis), notation.decimal_mark, notation.o_is_east)


def decide(
    cells: Cells, parts: tuple[Parts, ...], in_degrees: bool, presumed_decimal_marks: str, support: MapCheck
) -> tuple[CoordinateColumns, list[str]]:
    """How to read x and y, or the one column with both; and remarks for the log. Raises where nothing tells."""
    reader = CoordinateColumns(cells, parts, in_degrees, Notation(x_is_first=len(parts) == 1))
    x_is_first, remarks = _order(reader, support) if len(parts) == 1 else (False, [])
    reader = reader.with_notation(x_is_first=x_is_first)
    if not in_degrees:
        texts = chain.from_iterable(map(reader.texts, _blocks(reader)))
        decimal_mark, thousands_marks = numbers.settle_marks(texts, presumed_decimal_marks, cells.table)
        return reader.with_notation(decimal_mark=decimal_mark, thousands_marks=thousands_marks), remarks
    if len(parts) == 2:
        reader = reader.with_notation(signs=(_sign(reader, 0), _sign(reader, 1)))
    decimal_mark, letters = _mark_and_letters(reader)
    o_is_east = LETTER_O in letters and _is_o_east(reader, LETTER_E in letters, support)
    return reader.with_notation(decimal_mark=decimal_mark, o_is_east=o_is_east), remarks


def possible_readers(cells: Cells, parts: tuple[Parts, ...], in_degrees: bool) -> Iterator[CoordinateColumns]:
    """Every way to read these columns, the usual one first. For a caller that knows which places they should give."""
    reader = CoordinateColumns(cells, parts, in_degrees, Notation())
    usual_mark, _ = _mark_and_letters(reader)
    is_pair = len(parts) == 1
    choices = product(
        (not in_degrees, in_degrees) if is_pair else (False,),
        product((1, -1), repeat=2) if in_degrees and not is_pair else ((1, 1),),
        (False, True) if in_degrees else (False,),
        ("",) if in_degrees else ("", ",", "."),
    )
    for x_is_first, signs, o_is_east, thousands in choices:
        decimal_mark = {".": ",", ",": "."}.get(thousands, usual_mark)
        yield replace(reader, notation=Notation(x_is_first, tuple(signs), o_is_east, decimal_mark, thousands))


def can_be_degrees(cells: Cells, columns: Sequence[int]) -> bool:
    """Whether most values of x and y, or of one column with both, are small enough."""
    texts = cells.with_digits(*columns)
    if len(columns) == 1:
        texts = [text for pair in cells.pairs(*columns) for text in pair.group("first", "second")]
    return 2 * sum(abs(number_in(text)) > 360 for text in texts) < max(len(texts), 1)


def srid_in(cells: Cells, column: int) -> str:
    """The EPSG code that a column of WKT names, if any."""
    return next((pair["srid"] for pair in cells.pairs(column) if pair.re is WKT and pair["srid"]), "")


def check_one_zone(reader: CoordinateColumns, zone_of_crs: int | None) -> None:
    """Refuse eastings and northings from several UTM zones. `zone_of_crs` is 0 for a CRS that is not UTM."""
    cells = reader.cells
    for column, name in enumerate(cells.names):
        if not ZONE.fullmatch("".join(heading_words(name))):
            continue
        matches = [UTM_ZONE.fullmatch(text.strip()) for text in cells.with_digits(column)]
        zones = {(int(match[1]), match[2].upper()) for match in matches if match}
        zone_numbers = {number for number, _ in zones}
        letters = {letter for _, letter in zones} - {""}
        # N and S alone are hemispheres. Other letters are bands of latitude, of which M is the last in the south.
        hemispheres = letters if letters <= {"N", "S"} else {letter <= "M" for letter in letters}
        if len(zone_numbers) < 2 and len(hemispheres) < 2:
            continue
        # Zones that do not fit the given CRS are of another kind, such as for sales or fares.
        fits_crs = zone_of_crs is None or zone_of_crs in zone_numbers or (letters and zone_of_crs)
        is_utm = "utm" in name.lower() or fits_crs
        if is_utm and UTM_EASTINGS[0] < np.nanmedian(_sample(reader)[:, 0]) < UTM_EASTINGS[1]:
            message = tr(
                "“{layer}” has coordinates in several UTM zones: the column “{field}” names {zones}. Save the rows of "
                "each zone as a table of their own, and give each its CRS. If these are no UTM zones, rename that "
                "column."
            )
            listed = ", ".join(f"{number}{letter}" for number, letter in sorted(zones))
            raise TableError(message.format(layer=cells.table, field=name, zones=listed))


def _joined(parts: Parts, axis: int, by_index: dict[int, Sequence[Any]]) -> Sequence[Any]:
    """A coordinate that is spread over several cells, as one text."""
    if len(parts.columns) == 1:
        return by_index[parts.value]
    rows = zip(*(by_index[column] for column in parts[:3] if column is not None))
    texts = [_as_angle([_plain(cell) for cell in row]) for row in rows]
    if parts.hemisphere is None:
        return texts
    letters = [hemisphere_in(cell, axis) for cell in by_index[parts.hemisphere]]
    return [text if text.upper().endswith(letter) else f"{text} {letter}" for text, letter in zip(texts, letters)]


def _plain(cell: Any) -> str:
    """A number in plain digits, with no exponent. Any other text stays as it is."""
    if isfinite(number := number_in(cell)):
        return f"{number:.12f}"
    return numbers.tidied(cell) if isinstance(cell, str) else ""


def _as_angle(texts: list[str]) -> str:
    """From degrees, minutes and seconds. A minus on any of them is for the whole."""
    if len(texts) == 1:
        return texts[0]
    sign = "-" if any(text.startswith("-") for text in texts) else ""
    counts = [re.sub(r"[.,]0*$", "", text.lstrip("-").rstrip(UNIT_MARKS)) for text in texts]
    if not counts[0]:
        return ""
    while not counts[-1].strip("0") and len(counts) > 1:  # so that the minutes may have decimals
        counts.pop()
    return sign + "".join(f"{count or 0}{mark}" for count, mark in zip(counts, "°'\""))


def _blocks(reader: CoordinateColumns) -> Iterable[Columns]:
    """All the cells of its columns. Pairs are slow to take apart, so of those a sample will do."""
    cells = reader.cells
    return [[cells.with_digits(*reader.indices)]] if len(reader.parts) == 1 else cells.blocks(reader.indices)


def _sample(reader: CoordinateColumns) -> np.ndarray:
    """Some distinct places, whatever the order of the rows."""
    xy = np.concatenate(list(map(reader.read, _blocks(reader))))
    distinct = np.unique(xy[np.isfinite(xy).all(axis=1)], axis=0)
    return distinct[:: len(distinct) // SAMPLE_PLACES + 1]


def _order(reader: CoordinateColumns, support: MapCheck) -> tuple[bool, list[str]]:
    """Whether x is first in a pair, with remarks. The column's name tells, or for degrees their sizes or the map."""
    (field,) = reader.names
    meaning = meaning_of(field)
    # In degrees, a column called "xy" holds either order.
    if meaning and len(meaning.axes) == 2 and meaning.family.in_degrees == reader.in_degrees:
        return meaning.axes[0] == 0, []
    texts = [pair.string for pair in reader.cells.pairs(*reader.indices) if has_x_first(pair) is None]
    if not (texts and reader.in_degrees):
        return not reader.in_degrees, []
    as_written = reader.read([texts])
    first, second = np.abs(as_written).T
    need_x_first = np.count_nonzero((second <= 90) & (first > 90) & (first <= 360))
    need_y_first = np.count_nonzero((first <= 90) & (second > 90) & (second <= 360))
    if abs(need_x_first - need_y_first) > MOST_ERRORS * len(texts):
        return bool(need_x_first > need_y_first), []

    sample = as_written[np.isfinite(as_written).all(axis=1)][:SAMPLE_PLACES]
    for_x_first, for_y_first = support(sample), support(sample[:, ::-1])
    if for_y_first > for_x_first:
        return False, []
    if for_y_first == for_x_first:
        remark = tr(
            "The column “{field}” does not tell which coordinate is first, so latitude was taken to be. "
            "If longitude is, rename the column to lon_lat."
        )
        return False, [remark.format(field=field)]
    # Land alone does not tell, for ships and buoys are at sea. Together with GeoJSON's form, it does.
    if for_x_first == Support.ON_LAND and not AS_IN_GEOJSON.fullmatch(texts[0]):
        message = tr(
            "The places in the column “{field}” are at sea if latitude is first, and on land if longitude is. "
            "Rename the column to lat_lon or lon_lat, to say which."
        )
        raise TableError(message.format(field=field))
    return True, [tr("In the column “{field}” longitude is first, as the world map confirms.").format(field=field)]


def _sign(reader: CoordinateColumns, axis: int) -> int:
    """-1 if a name such as "Longitude (°W)" stands over numbers that have no sign of their own."""
    parts = reader.parts[axis]
    if parts.hemisphere is not None or not says_backwards(reader.names, axis):
        return 1
    values = (number_in(text, axis) for text in reader.cells.with_digits(parts.value))
    return -1 if most(value > 0 for value in values if value) else 1


def _mark_and_letters(reader: CoordinateColumns) -> tuple[str, set[re.Pattern[str]]]:
    """The decimal mark that most cells have, and which of the letters O and E stand in those of x."""
    commas = points = 0
    letters: set[re.Pattern[str]] = set()
    for xs, ys in map(reader.texts, _blocks(reader)):
        x_text = joined_text(xs, " ")
        text = x_text + joined_text(ys)
        commas += text.count(",")
        points += text.count(".")
        if any(letter in x_text for letter in "OEoe"):  # which is far quicker than the search
            letters.update(letter for letter in (LETTER_O, LETTER_E) if letter.search(x_text))
    return "," if commas > points else ".", letters


def _is_o_east(reader: CoordinateColumns, has_letter_e: bool, support: MapCheck) -> bool:
    """As the language of the headings tells, or else an E beside it, or else the map."""
    for names in (reader.names, reader.cells.names):
        if (is_east := says_o_is_east(names)) is not None:
            return is_east
    if has_letter_e:
        return False
    for_west, for_east = support(_sample(reader)), support(_sample(reader.with_notation(o_is_east=True)))
    if for_west != for_east and max(for_west, for_east) == Support.IN_A_NAMED_PLACE:
        return for_east > for_west
    if for_west >= for_east and "longitude" in heading_words(reader.names[0]):  # French or Portuguese: English has no O
        return False
    message = tr("In “{field}”, O could be west, as in Spanish, or east, as in German. Replace it with W or E.")
    raise TableError(message.format(field=reader.names[0]))
