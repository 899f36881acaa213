"""The field OUT_ORIGIN, in which each record of a review remembers what it was when it was judged.

It is text, because a field of text is all that survives an export to any format. It has the form of a URL's query:

    v=3&crs=EPSG:4326&x=lon&y=lat&in=&separator=%3B&at=151.25+33.85&row=7&fix=151.25+-33.85&was=state|NSW

What stands before `at` describes the input, and is the same in every row. The rest describes the record.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count, zip_longest
from math import nan
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote_plus, unquote_plus, urlencode

import numpy as np

from .columns import Column, texts

# Version 1 has no such field. Version 2 lacks the notation, and the input's fields that are named like ours.
VERSION = 3
PLACE = "&at="
ROW = "&row="
LABEL = "&was="
PART_JOINT = "|"
LONGEST = 254  # bytes, which is all that a Shapefile holds

Labels = dict[str, str]  # the values that some fields of a record had in the delivery, by the field's name


class Notation(NamedTuple):
    """How the coordinate columns of a table are read, where a cell by itself does not tell."""

    x_is_first: bool = False  # in a cell that holds both
    signs: tuple[int, ...] = (1, 1)  # -1 where x counts westwards, or y southwards
    o_is_east: bool = False
    decimal_mark: str = "."
    thousands_marks: str = ""  # of a number such as 530,000

    def letters(self) -> str:
        """One for each way in which it differs from the usual."""
        flags = {
            "x": self.x_is_first,
            "w": self.signs[0] < 0,
            "s": self.signs[1] < 0,
            "o": self.o_is_east,
            "d": self.decimal_mark == ",",
            "c": "," in self.thousands_marks,
            "p": "." in self.thousands_marks,
        }
        return "".join(compress(flags, flags.values()))

    @classmethod
    def from_letters(cls, letters: str) -> Notation:
        return cls(
            x_is_first="x" in letters,
            signs=(-1 if "w" in letters else 1, -1 if "s" in letters else 1),
            o_is_east="o" in letters,
            decimal_mark="," if "d" in letters else ".",
            thousands_marks="," * ("c" in letters) + "." * ("p" in letters),
        )


class StoredColumns(NamedTuple):
    """The columns that hold a record's coordinates, by name."""

    x: str
    y: str  # empty if `x` holds both
    crs: str
    notation: Notation = Notation()
    # The columns with the minutes, seconds and hemisphere of x, and then of y. An empty name where there is none.
    parts: tuple[str, ...] = ()


class TextForm(NamedTuple):
    """How a CSV file is written."""

    separator: str = ","
    decimal_mark: str = "."
    has_bom: bool = False
    has_crlf: bool = False  # its lines end as on Windows


@dataclass(frozen=True)
class InputDescription:
    """What a review remembers of its input."""

    crs: str = ""
    coordinate_columns: tuple[StoredColumns, ...] = ()
    columns_were_added: bool = False  # the last of them, by us, for a format without geometry
    own_fields: tuple[str, ...] = ()  # those whose name could be taken for one of ours or a format's, such as fid
    knows_fields: bool = True  # false in Python, where the review is joined to any table afterwards
    text_form: TextForm = TextForm()  # noqa: RUF009 (it is a tuple)
    version: int = VERSION

    def text(self) -> str:
        items = [("v", str(self.version)), ("crs", self.crs)]
        for each in self.coordinate_columns:
            items += [("x", each.x), ("y", each.y), ("in", "" if each.crs == self.crs else each.crs)]
        if any(each.notation.letters() for each in self.coordinate_columns):
            items += [("read", each.notation.letters()) for each in self.coordinate_columns]
        if any(each.parts for each in self.coordinate_columns):
            items += [("parts", PART_JOINT.join(each.parts)) for each in self.coordinate_columns]
        items += [("own", name) for name in self.own_fields]
        separator, decimal_mark, has_bom, has_crlf = self.text_form
        optional = {
            "added": "1" if self.columns_were_added else "",
            "any": "" if self.knows_fields else "1",
            "separator": "" if separator == "," else separator,
            "decimal": "" if decimal_mark == "." else decimal_mark,
            "bom": "1" if has_bom else "",
            "crlf": "1" if has_crlf else "",
        }
        items += [(key, value) for key, value in optional.items() if value]
        return urlencode(items, safe=":|")

    @classmethod
    def from_text(cls, origin: str) -> InputDescription | None:
        """None if that is not the text of an origin."""
        head, has_place, _ = origin.partition(PLACE)
        items = parse_qs(head, keep_blank_values=True)
        first = {key: values[0] for key, values in items.items()}
        if not (has_place and first.get("v", "").isdigit()):
            return None
        crs = first.get("crs", "")
        pairs = zip_longest(*(items.get(key, []) for key in ("x", "y", "in", "read", "parts")), fillvalue="")
        columns = []
        for x, y, own_crs, letters, parts in pairs:
            names = parts.split(PART_JOINT) if parts else []
            columns.append(StoredColumns(x, y, own_crs or crs, Notation.from_letters(letters), tuple(names)))
        return cls(
            crs=crs,
            coordinate_columns=tuple(columns),
            columns_were_added="added" in items,
            own_fields=tuple(items.get("own", [])),
            knows_fields="any" not in items,
            text_form=TextForm(first.get("separator", ","), first.get("decimal", "."), "bom" in items, "crlf" in items),
            version=int(first["v"]),
        )


@dataclass(frozen=True)
class Origins:
    """What some records were when they were judged. NaN stands for nothing."""

    is_known: np.ndarray  # false for a record that was added to the review later
    numbers: np.ndarray  # of the record in the delivery, from 1; 0 if that is not known
    places: np.ndarray  # x and y, in the input's CRS
    proposals: np.ndarray  # the fix that the detector proposed, as it stands in FIX_X and FIX_Y
    # By row, for the records whose coordinate columns did not hold their place: x and y of each pair of columns.
    odd_cells: dict[int, list[float]]
    # By row, for the records that lie far from the place they name: x and y of that place, in the input's CRS.
    named_places: dict[int, list[float]]
    labels: dict[int, Labels]  # by row; a field that now has another value has been corrected
    spare_labels: Mapping[int, Labels] = field(default_factory=dict)  # likewise, but written only where there is room

    @classmethod
    def of(cls, places: np.ndarray, proposals: np.ndarray) -> Origins:
        return cls(np.ones(len(places), bool), np.arange(1, len(places) + 1), places, proposals, {}, {}, {})

    @classmethod
    def from_texts(cls, origins: Sequence[object]) -> Origins:
        made = cls.of(*np.full((2, len(origins), 2), nan))
        made.read(np.arange(len(origins)), origins)
        return made

    def read(self, rows: np.ndarray, origins: Sequence[object]) -> None:
        """Fill in these rows from their texts."""
        by_key: dict[str, Any] = {"fix": self.proposals, "cells": self.odd_cells, "home": self.named_places}
        numbers = []
        places: list[float] = []
        for row, origin in zip(rows.tolist(), map(str, origins)):
            place, _, rest = origin.partition(PLACE)[2].partition("&")
            number = "0"
            if rest.startswith(ROW[1:]):
                number, _, rest = rest.removeprefix(ROW[1:]).partition("&")
            numbers.append(int(number) if number.isdecimal() else 0)
            try:
                x, y = map(float, place.split("+"))
                if rest:  # few have more, and parsing it is slow
                    more = parse_qs(rest)
                    for key in more.keys() & by_key.keys():
                        by_key[key][row] = [float(part) for part in more[key][0].split()]
                    if "was" in more:
                        self.labels[row] = split_labels(origin)[1]
            except ValueError:
                x, y = nan, nan
                self.is_known[row] = False
            places += x, y
        self.numbers[rows] = numbers
        self.places[rows] = np.reshape(places, (-1, 2))

    def first_cells(self, number: int, places: np.ndarray) -> np.ndarray:
        """What the coordinate columns with this number in the description held, given the places in their CRS."""
        values = places.copy()
        for row, cells in self.odd_cells.items():
            if xy := cells[2 * number : 2 * number + 2]:
                values[row] = xy
        return values

    def with_named_places(self, named_places: np.ndarray) -> Origins:
        """From x and y, or NaN, for each row. They are only shown, so five decimals keep the text short."""
        rows = np.flatnonzero(~np.isnan(named_places[:, 0]))
        return replace(self, named_places=dict(zip(rows.tolist(), named_places[rows].round(5).tolist())))


@dataclass(frozen=True)
class OriginTexts:
    """The values of OUT_ORIGIN. Those of some rows are made when they are asked for, as all would fill the memory."""

    origins: Origins
    head: str

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        origins, head = self.origins, self.head
        places = origins.places[rows]
        numbers = origins.numbers[rows].tolist()
        made = np.array([f"{head}{x!r}+{y!r}{ROW}{n}" for (x, y), n in zip(places.tolist(), numbers)], object)
        # The exponent of a huge number has a plus too.
        for position in np.flatnonzero((np.abs(places) >= 1e16).any(axis=1)).tolist():
            made[position] = f"{head}{_joined(places[position].tolist())}{ROW}{numbers[position]}"
        proposals = origins.proposals[rows]
        for position in np.flatnonzero(~np.isnan(proposals[:, 0])).tolist():
            made[position] += "&fix=" + _joined(proposals[position].tolist())
        for key, by_row in (("&cells=", origins.odd_cells), ("&home=", origins.named_places)):
            for position, row in _among(rows, by_row):
                made[position] += key + _joined(by_row[row])
        for position, row in {*_among(rows, origins.labels), *_among(rows, origins.spare_labels)}:
            made[position] = with_labels(made[position], origins.labels.get(row, {}), origins.spare_labels.get(row, {}))
        return made


def review_columns(
    description: InputDescription, origins: Origins, fix_crss: np.ndarray, comments: np.ndarray | None = None
) -> list[Column]:
    """The fields that make a result a review. `fix_crss` and `comments` have a text, or None, for each row."""
    origin_texts = OriginTexts(origins, description.text() + PLACE)
    return [
        texts("FIX_CRS", fix_crss),
        Column("OUT_ORIGIN", str, origin_texts, np.ones(len(fix_crss), bool)),
        texts("OUT_COMMENT", np.full(len(fix_crss), None) if comments is None else comments),
    ]


def split_labels(origin: str) -> tuple[str, Labels]:
    """The text without its labels, and those."""
    rest, *entries = origin.split(LABEL)
    # A format that cuts a text short may have done so in the last entry.
    whole = entries if len(origin.encode()) != LONGEST else entries[:-1]
    pairs = (entry.partition(PART_JOINT) for entry in whole)
    return rest, {unquote_plus(name): unquote_plus(value).strip() for name, _, value in pairs}


def with_labels(origin: str, labels: Labels, spare: Labels) -> str:
    """A text that has none yet gets all these labels, and as many of the spare ones as leave it fit for any format."""
    for name, value in (labels | spare | labels).items():
        longer = f"{origin}{LABEL}{quote_plus(name)}{PART_JOINT}{quote_plus(value)}"
        if name in labels or len(longer) < LONGEST:
            origin = longer
    return f"{origin}+" if labels and len(origin) == LONGEST else origin  # a space, so that it does not look cut


def _among(rows: np.ndarray, by_row: Mapping[int, object]) -> list[tuple[int, int]]:
    """The position and the row of those that it has."""
    positions = compress(count(), map(by_row.__contains__, rows.tolist())) if by_row else ()
    return [(position, int(rows[position])) for position in positions]


def _joined(numbers: Sequence[float]) -> str:
    return "+".join(repr(number).replace("+", "") for number in numbers)
